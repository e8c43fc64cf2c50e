"""The similarity measures as operators.

Where plain autograd will want gradients, the forward pass keeps something for them: for LNCC the
gradients themselves, and for mutual information its small table. Elsewhere, as under `torch.func`,
the backward pass computes the measure again.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.similarity import TABLE_EXTRA, SimilarityStep
from .._checks import needs_gradient
from .._eager import EAGER, in_huge_pages
from .._internals import is_eager
from .operator import Operands, Operator, total
from .schema import Schema

_DECLARATION = (
    "str function, SymInt[] result_shape, str result_dtype, int ndim, SymInt[] window, "
    "SymInt[] bound, bool eps_is_absolute, float eps, int bins, bool normalised, bool[] has_range, "
    "float[] range"
)


def _write(step: SimilarityStep) -> tuple[Any, ...]:
    lncc = step.window, step.bound, step.eps_is_absolute, step.eps
    histogram = step.bins, step.normalised, step.has_range, step.range
    return step.name, step.result.shape, step.result.dtype, step.ndim, *lncc, *histogram


def _read(name: str, shape: tuple[int, ...], dtype: str, *options: Any) -> SimilarityStep:
    return SimilarityStep(name, Layout(shape, dtype), *options)


class _Gradients(NamedTuple):
    step: SimilarityStep
    wanted: tuple[bool, ...]  # for a and b


_STEP_SCHEMA = Schema(_DECLARATION, _write, _read)
_GRADIENTS_SCHEMA = Schema(
    f"{_DECLARATION}, bool[] wanted",
    lambda options: (*_write(options.step), options.wanted),
    lambda *arguments: _Gradients(_read(*arguments[:-1]), arguments[-1]),
)


def _empty_gradients(options: _Gradients, *inputs: Tensor) -> tuple[Tensor, ...]:
    """Each has all the batch axes, and its image's order in memory. An unwanted one is empty."""
    step = options.step
    shape = (*step.result.shape[:-1], *inputs[0].shape[-step.ndim - 1 :])
    gradients = []
    for image, is_wanted in zip(inputs[:2], options.wanted, strict=True):
        layout = Layout(shape if is_wanted else (0,), step.result.dtype, order_from=0)
        gradients.append(EAGER.empty_result(layout, (image[(None,) * (len(shape) - image.ndim)],)))
    return tuple(gradients)


def _run_with_gradients(options: _Gradients, *inputs: Tensor) -> tuple[Tensor, ...]:
    gradients = _empty_gradients(options, *inputs)
    outputs = [g if w else None for g, w in zip(gradients, options.wanted, strict=True)]
    return EAGER.run(options.step, (*outputs, *inputs)), *gradients


def _for_each_voxel(step: SimilarityStep, d_value: Tensor) -> Tensor:
    return d_value[(..., *(None,) * step.ndim)]


def _run_gradients(options: _Gradients, d_value: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    gradients = _run_with_gradients(options, *inputs)[1:]
    for gradient, is_wanted in zip(gradients, options.wanted, strict=True):
        if is_wanted:
            gradient.mul_(_for_each_voxel(options.step, d_value))
    return gradients


def _refuse_second_derivatives(options: _Gradients, *arguments: object) -> Any:
    raise NotImplementedError(f"{options.step.name} has no second derivatives")


def _refuse_weight(step: SimilarityStep) -> None:
    raise NotImplementedError(f"{step.name} has no derivative with respect to weight: detach it")


_GRADIENTS = Operator(
    "similarity_backward",
    ("d_value", "a", "b", "weight"),
    _GRADIENTS_SCHEMA,
    _refuse_second_derivatives,
    kernel=_run_gradients,
    fake=lambda options, d_value, *inputs: _empty_gradients(options, *inputs),
    outputs=2,
    is_linear=True,
    jvp=_refuse_second_derivatives,
)


def _backward(
    step: SimilarityStep,
    inputs: tuple[Tensor, ...],
    wanted: tuple[bool, ...],
    d_value: Tensor,
    table: Tensor | None = None,
) -> Operands:
    if wanted[2]:
        _refuse_weight(step)
    options = _Gradients(step, wanted[:2])
    if table is None:
        gradients = _GRADIENTS(options, d_value, *inputs)
    else:
        gradients = _TABLE_GRADIENTS(options, d_value, table, *inputs)
    return *[gradients[i].sum_to_size(inputs[i].shape) if wanted[i] else None for i in (0, 1)], None


def _jvp(step: SimilarityStep, inputs: tuple[Tensor, ...], tangents: Operands) -> Tensor:
    if tangents[2] is not None:
        _refuse_weight(step)
    ones = torch.ones(step.result.shape, dtype=inputs[0].dtype, device=inputs[0].device)
    wanted = tangents[0] is not None, tangents[1] is not None
    gradients = _GRADIENTS(_Gradients(step, wanted), ones, *inputs)
    change = total(
        *[None if t is None else g * t for g, t in zip(gradients, tangents[:2], strict=True)]
    )
    return change.sum(list(range(-step.ndim - 1, 0))).unsqueeze(-1)


SIMILARITY = Operator(
    "similarity",
    ("a", "b", "weight"),
    _STEP_SCHEMA,
    _backward,
    kernel=lambda step, *inputs: EAGER.run(step, (None, None, *inputs)),
    jvp=_jvp,
)

_WITH_GRADIENTS = Operator(
    "similarity_with_gradients",
    ("a", "b", "weight"),
    _GRADIENTS_SCHEMA,
    _refuse_second_derivatives,
    kernel=_run_with_gradients,
    fake=lambda options, *inputs: (
        EAGER.empty_result(options.step.result, inputs),
        *_empty_gradients(options, *inputs),
    ),
    outputs=3,
)


def _times(gradient: Tensor, factor: Tensor) -> Tensor:
    if not is_eager((gradient, factor)):
        return gradient * factor
    return torch.mul(gradient, factor, out=in_huge_pages(torch.empty_like(gradient)))


def _backward_from_kept(
    options: _Gradients, tensors: tuple[Tensor, ...], wanted: tuple[bool, ...], d_value: Tensor
) -> Operands:
    """The kept gradients are constants, so they do not serve a pass that makes a graph. An exported
    program may also want one that was not kept."""
    inputs, kept = tensors[:3], tensors[3:5]
    is_missing = any(wanted[i] and not options.wanted[i] for i in (0, 1))
    if torch.is_grad_enabled() or is_missing or wanted[2]:
        return *_backward(options.step, inputs, wanted[:3], d_value), None, None, None
    factor = _for_each_voxel(options.step, d_value)
    d_a, d_b = [
        _times(kept[i], factor).sum_to_size(inputs[i].shape) if wanted[i] else None for i in (0, 1)
    ]
    return d_a, d_b, None, None, None, None


# The value, as a function of the images whose gradients are known.
_FROM_KEPT = Operator(
    "similarity_from_gradients",
    ("a", "b", "weight", "d_a", "d_b", "value"),
    _GRADIENTS_SCHEMA,
    _backward_from_kept,
    kernel=lambda options, *tensors: tensors[-1].clone(),
    fake=lambda options, *tensors: torch.empty_like(tensors[-1]),
)


def _will_differentiate(inputs: tuple[Tensor, ...]) -> bool:
    return needs_gradient(inputs[:2]) and (torch.compiler.is_compiling() or is_eager(inputs))


def _detached(inputs: tuple[Tensor, ...]) -> list[Tensor | None]:
    return [None if x is None else x.detach() for x in inputs]


def _lncc(step: SimilarityStep, d_a: None, d_b: None, *inputs: Tensor) -> Any:
    if not _will_differentiate(inputs):
        return SIMILARITY(step, *inputs)
    options = _Gradients(step, (inputs[0].requires_grad, inputs[1].requires_grad))
    value, *kept = _WITH_GRADIENTS(options, *_detached(inputs))
    return _FROM_KEPT(options, *inputs, *kept, value)


def _empty_value_and_table(step: SimilarityStep, *inputs: Tensor) -> tuple[Tensor, Tensor]:
    shape = (*step.result.shape[:-1], inputs[0].shape[-1], step.bins * step.bins + TABLE_EXTRA)
    return EAGER.empty_result(step.result, inputs), inputs[0].new_empty(shape)


def _run_with_table(step: SimilarityStep, *inputs: Tensor) -> tuple[Tensor, Tensor]:
    value, table = _empty_value_and_table(step, *inputs)
    EAGER.run(step._replace(name="mutual_information_forward"), (table, *inputs), value)
    return value, table


def _run_from_table(
    options: _Gradients, d_value: Tensor, table: Tensor, *inputs: Tensor
) -> tuple[Tensor, ...]:
    gradients = _empty_gradients(options, *inputs)
    outputs = [g if w else None for g, w in zip(gradients, options.wanted, strict=True)]
    step = options.step._replace(name="mutual_information_backward")
    EAGER.run(step, (*outputs, table.contiguous(), *inputs), d_value)
    return gradients


_WITH_TABLE = Operator(
    "mutual_information_forward",
    ("a", "b", "weight"),
    _STEP_SCHEMA,
    _refuse_second_derivatives,
    kernel=_run_with_table,
    fake=_empty_value_and_table,
    outputs=2,
)
_TABLE_GRADIENTS = Operator(
    "mutual_information_backward",
    ("d_value", "table", "a", "b", "weight"),
    _GRADIENTS_SCHEMA,
    _refuse_second_derivatives,
    kernel=_run_from_table,
    fake=lambda options, d_value, table, *inputs: _empty_gradients(options, *inputs),
    outputs=2,
    is_linear=True,
    jvp=_refuse_second_derivatives,
)


def _backward_from_table(
    step: SimilarityStep, tensors: tuple[Tensor, ...], wanted: tuple[bool, ...], d_value: Tensor
) -> Operands:
    return *_backward(step, tensors[:3], wanted[:3], d_value, tensors[3]), None, None


# The value, as a function of the images whose table is known.
_FROM_TABLE = Operator(
    "mutual_information_from_table",
    ("a", "b", "weight", "table", "value"),
    _STEP_SCHEMA,
    _backward_from_table,
    kernel=lambda step, *tensors: tensors[-1].clone(),
    fake=lambda step, *tensors: torch.empty_like(tensors[-1]),
)


def _mutual_information(step: SimilarityStep, d_a: None, d_b: None, *inputs: Tensor) -> Any:
    if not _will_differentiate(inputs):
        return SIMILARITY(step, *inputs)
    value, table = _WITH_TABLE(step, *_detached(inputs))
    return _FROM_TABLE(step, *inputs, table, value)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "lncc": _lncc,
    "mutual_information": _mutual_information,
}
