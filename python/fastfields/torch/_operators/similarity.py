"""The similarity measures as an operator. Its backward pass computes the measure again, with its
gradients, so only the inputs are kept."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.similarity import SimilarityStep
from .._eager import EAGER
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


def _empty_gradients(options: _Gradients, d_value: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    """Each has all the batch axes, and its image's order in memory. An unwanted one is empty."""
    step = options.step
    shape = (*step.result.shape[:-1], *inputs[0].shape[-step.ndim - 1 :])
    gradients = []
    for image, is_wanted in zip(inputs[:2], options.wanted, strict=True):
        layout = Layout(shape if is_wanted else (0,), step.result.dtype, order_from=0)
        gradients.append(EAGER.empty_result(layout, (image[(None,) * (len(shape) - image.ndim)],)))
    return tuple(gradients)


def _run_gradients(options: _Gradients, d_value: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    step, gradients = options.step, _empty_gradients(options, d_value, *inputs)
    outputs = [g if w else None for g, w in zip(gradients, options.wanted, strict=True)]
    EAGER.run(step, (*outputs, *inputs))
    for gradient in outputs:
        if gradient is not None:
            gradient.mul_(d_value[(..., *(None,) * step.ndim)])
    return gradients


def _refuse_second_derivatives(options: _Gradients, *arguments: object) -> Any:
    raise NotImplementedError(f"{options.step.name} has no second derivatives")


def _refuse_weight(step: SimilarityStep) -> None:
    raise NotImplementedError(f"{step.name} has no derivative with respect to weight: detach it")


_GRADIENTS = Operator(
    "similarity_backward",
    ("d_value", "a", "b", "weight"),
    Schema(
        f"{_DECLARATION}, bool[] wanted",
        lambda options: (*_write(options.step), options.wanted),
        lambda *arguments: _Gradients(_read(*arguments[:-1]), arguments[-1]),
    ),
    _refuse_second_derivatives,
    kernel=_run_gradients,
    fake=_empty_gradients,
    outputs=2,
    is_linear=True,
    jvp=_refuse_second_derivatives,
)


def _backward(
    step: SimilarityStep, inputs: tuple[Tensor, ...], wanted: tuple[bool, ...], d_value: Tensor
) -> Operands:
    if wanted[2]:
        _refuse_weight(step)
    gradients = _GRADIENTS(_Gradients(step, wanted[:2]), d_value, *inputs)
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
    Schema(_DECLARATION, _write, _read),
    _backward,
    kernel=lambda step, *inputs: EAGER.run(step, (None, None, *inputs)),
    jvp=_jvp,
)
FUNCTIONS = dict.fromkeys(
    ("lncc", "mutual_information"), lambda step, d_a, d_b, *inputs: SIMILARITY(step, *inputs)
)
