"""The functions of pushpull as an operator, and their gradients."""

from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from ... import _core
from ..._arrays.layout import Layout
from ..._kernels.pushpull import PushPullStep, Sampling
from ..._options import BOUNDS
from .._eager import EAGER, from_number, in_huge_pages
from .coordinates import coordinates_backward
from .operator import Operands, Operator
from .schema import RESULT, Schema, padded, with_prefix, write_result


class Backward(NamedTuple):
    step: PushPullStep
    wanted: tuple[bool, ...]  # for the source, the points and the affine


def _write(step: PushPullStep) -> tuple[Any, ...]:
    sampling = step.sampling
    return (
        step.name,
        *write_result(step.result),
        padded(sampling.order),
        padded(sampling.bound),
        sampling.extrapolate,
        step.mode,
        sampling.margin,
        sampling.fill,
        sampling.ties,
        sampling.abs,
        step.displaced,
        padded(step.points_shape, -1),
        step.units,
        step.coarse_order,
    )


def _read(*arguments: Any) -> PushPullStep:
    """The orders and boundaries keep their padding, which the kernels ignore."""
    name, shape, dtype, axes, order, bound, extrapolate, mode, *rest = arguments
    margin, fill, ties, abs, displaced, points_shape, units, coarse_order = rest
    sampling = Sampling(order, bound, extrapolate, margin, fill, ties, abs)
    result, points = Layout(shape, dtype, axes), tuple([n for n in points_shape if n != -1])
    return PushPullStep(name, result, sampling, displaced, units, coarse_order, points, mode)


_SCHEMA = Schema(
    f"str name, {RESULT}, SymInt[] sampling_order, SymInt[] sampling_bound, "
    "int sampling_extrapolate, int sampling_mode, float sampling_margin, float sampling_fill, "
    "int sampling_ties, bool sampling_abs, bool displaced, SymInt[] points_shape, int units, "
    "int coarse_order",
    _write,
    _read,
)
_BACKWARD_SCHEMA = Schema(
    with_prefix("step_", _SCHEMA.declaration) + ", bool[] wanted",
    lambda options: (*_write(options.step), options.wanted),
    lambda *arguments: Backward(_read(*arguments[:-1]), arguments[-1]),
)


def _empty_gradients(options: Backward, d_out: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    """An operator cannot return None, so a gradient that is not wanted has no elements."""
    pairs = zip(inputs[:3], options.wanted, strict=True)
    return tuple([torch.empty_like(x) if wanted else d_out.new_empty(0) for x, wanted in pairs])


def _backward_kernel(options: Backward, d_out: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    gradients = _empty_gradients(options, d_out, *inputs)
    pairs = zip(gradients, options.wanted, strict=True)
    outputs = [in_huge_pages(gradient) if wanted else None for gradient, wanted in pairs]
    function = getattr(_core, f"{options.step.name}_backward")
    function(EAGER.settings(d_out), options.step, *EAGER.export((*outputs, d_out, *inputs)))
    return gradients


def _backward(
    step: PushPullStep, inputs: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    if step.name == "hess":
        raise NotImplementedError("hess has no gradient: detach its arguments or its result")
    if step.sampling.abs and (wanted[1] or wanted[2]):
        raise NotImplementedError("grad with abs=True has no gradient with respect to the points")
    if wanted[3]:
        raise NotImplementedError("displacement_affine has no gradient: detach it")
    source, *at = inputs
    if d_out.dtype.itemsize < 4 or (source is not None and source.dtype != d_out.dtype):
        # Only the forward pass takes compact types.
        step = step._replace(result=step.result._replace(dtype="float32"))
        d_out, source = d_out.float(), cast(Tensor, source).float()
    wanted = wanted[:3]
    if torch.is_grad_enabled() and step.name != "grad":
        backward = _coarse_backward if step.coarse_order else _differentiable_backward
        return *backward(step, wanted, d_out, source, *at), None
    gradients = _BACKWARD(Backward(step, wanted), d_out, source, *at)
    return *[g if is_wanted else None for g, is_wanted in zip(gradients, wanted, strict=True)], None


def _coarse_backward(
    step: PushPullStep, wanted: tuple[bool, ...], d_out: Tensor, *inputs: Tensor
) -> Operands:
    """`_differentiable_backward` through the dense displacement."""
    source, controls, affine, matrix = inputs
    ndim, values = controls.shape[-1], d_out if step.name == "pull" else source
    sizes = step.points_shape if values is None else values.shape[-ndim - 1 : -1]
    if matrix is None:
        scales = [m / max(n, 1) for m, n in zip(controls.shape[-ndim - 1 : -1], sizes, strict=True)]
        rows = [[a * (d == e) for e in range(ndim)] + [(a - 1) / 2] for d, a in enumerate(scales)]
        entries = [from_number(entry, controls) for row in rows for entry in row]
        matrix = torch.stack(entries).view(ndim, ndim + 1)
    spline = Sampling((step.coarse_order,) * ndim, (BOUNDS.index("replicate"),) * ndim)

    def run(name: str, array: Tensor, shape: tuple[int, ...]) -> Tensor:
        result = Layout(tuple(shape), EAGER.type_of(controls))
        return PUSHPULL(PushPullStep(name, result, spline), array, None, matrix, None)

    dense = run("pull", controls, (*controls.shape[: -ndim - 1], *sizes, ndim))
    d_source, d_dense, d_affine = _differentiable_backward(
        step._replace(coarse_order=0), wanted, d_out, source, dense, affine, None
    )
    return (
        d_source,
        None if d_dense is None else run("push", d_dense.to(controls.dtype), controls.shape),
        d_affine,
    )


def _differentiable_backward(
    step: PushPullStep, wanted: tuple[bool, ...], d_out: Tensor, *inputs: Tensor
) -> Operands:
    """The backward pass of pull, push or count, from operators that have their own."""
    source, points, affine, _ = inputs
    ndim = affine.shape[-1] - 1 if points is None else points.shape[-1]
    field, values = (source, d_out) if step.name == "pull" else (d_out, source)
    is_grid = points is not None and not step.displaced
    batch = d_out.shape[: (field if is_grid else d_out).ndim - ndim - 1]
    if is_grid:
        sizes = points.shape[len(batch) : -1]
    elif values is None and points is None:
        sizes = step.points_shape
    else:
        sizes = (points if values is None else values).shape[-ndim - 1 : -1]
    linear = step._replace(sampling=step.sampling._replace(fill=0.0), points_shape=())

    def run(name: str, array: Tensor, *shape: int) -> Tensor:
        result = Layout((*batch, *shape), step.result.dtype)
        return PUSHPULL(linear._replace(name=name, result=result), array, points, affine, None)

    d_source = None
    if wanted[0] and step.name == "pull":
        d_source = run("push", d_out, *field.shape[-ndim - 1 :]).sum_to_size(source.shape)
    elif wanted[0]:
        d_source = run("pull", d_out, *sizes, field.shape[-1]).sum_to_size(source.shape)
    if not (wanted[1] or wanted[2]):
        return d_source, None, None
    gradient = run("grad", field, *sizes, field.shape[-1], ndim)
    d_voxels = (gradient if values is None else gradient * values[..., None]).sum(-2)
    spatial = field.shape[-ndim - 1 : -1]
    return d_source, *coordinates_backward(
        step, spatial, sizes, d_voxels, points, affine, wanted[1:]
    )


def _refuse_backward(options: Backward, *arguments: object) -> Operands:
    raise NotImplementedError(
        "fastfields differentiates pull, push and count twice in the points, and grad only once"
    )


_INPUTS = ("source", "points", "affine", "coarse_affine")
PUSHPULL: Operator = Operator("pushpull", _INPUTS, _SCHEMA, _backward)
_BACKWARD: Operator = Operator(
    "pushpull_backward",
    ("d_out", *_INPUTS),
    _BACKWARD_SCHEMA,
    _refuse_backward,
    kernel=_backward_kernel,
    fake=_empty_gradients,
    outputs=3,
)
FUNCTIONS = dict.fromkeys(("pull", "pull_labels", "push", "count", "grad", "hess"), PUSHPULL)
