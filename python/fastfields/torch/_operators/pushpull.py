"""The functions of pushpull as an operator, and their gradients."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from ... import _core
from ..._arrays.dtypes import KERNEL_TYPES
from ..._arrays.layout import Layout
from ..._kernels.pushpull import PushPullStep, Sampling
from ..._ops.specs import Sizes
from ..._options import BOUNDS
from .._checks import no_forward_mode
from .._eager import EAGER, from_number, in_huge_pages
from .._internals import in_forward_mode
from .coordinates import coordinates_backward, coordinates_tangent, dot, gap_in_memory, sum_vectors
from .operator import Operands, Operator, total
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
    if (torch.is_grad_enabled() or in_forward_mode()) and step.name != "grad":
        backward = _coarse_backward if step.coarse_order else _differentiable_backward
        return *backward(step, wanted, d_out, source, *at), None
    gradients = _BACKWARD(Backward(step, wanted), d_out, source, *at)
    return *[g if is_wanted else None for g, is_wanted in zip(gradients, wanted, strict=True)], None


def _sizes(
    step: PushPullStep, result: Sizes, source: Tensor, points: Tensor, affine: Tensor
) -> tuple[Sizes, Sizes, Sizes]:
    """The shapes of the batch, of the field's spatial axes, and of the points."""
    ndim = affine.shape[-1] - 1 if points is None else points.shape[-1]
    if step.name in ("push", "count"):
        batch, spatial = result[: -ndim - 1], result[-ndim - 1 : -1]
        if points is not None and not step.displaced:
            return batch, spatial, points.shape[len(batch) : -1]
        if points is None or step.coarse_order:
            return batch, spatial, step.points_shape or source.shape[-ndim - 1 : -1]
        return batch, spatial, points.shape[-ndim - 1 : -1]
    end = -1 if step.name == "pull" else -2
    is_grid = points is not None and not step.displaced
    rank = source.ndim - ndim - 1 if is_grid else len(result) + end - ndim
    return result[:rank], source.shape[-ndim - 1 : -1], result[rank:end]


def _coarse_spline(
    step: PushPullStep, sizes: Sizes, controls: Tensor, matrix: Tensor | None
) -> tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]:
    """The map from control points to a dense displacement, and its transpose."""
    ndim = controls.shape[-1]
    if matrix is None:
        scales = [m / max(n, 1) for m, n in zip(controls.shape[-ndim - 1 : -1], sizes, strict=True)]
        rows = [[a * (d == e) for e in range(ndim)] + [(a - 1) / 2] for d, a in enumerate(scales)]
        entries = [from_number(entry, controls) for row in rows for entry in row]
        matrix = torch.stack(entries).view(ndim, ndim + 1)
    spline = Sampling((step.coarse_order,) * ndim, (BOUNDS.index("replicate"),) * ndim)

    def run(name: str, shape: Sizes, array: Tensor) -> Tensor:
        result = Layout(tuple(shape), EAGER.type_of(controls), EAGER.axes_in_memory(controls))
        return PUSHPULL(
            PushPullStep(name, result, spline), array.to(controls.dtype), None, matrix, None
        )

    dense = (*controls.shape[: -ndim - 1], *sizes, ndim)
    return partial(run, "pull", dense), partial(run, "push", controls.shape)


def _coarse_backward(
    step: PushPullStep, wanted: tuple[bool, ...], d_out: Tensor, *inputs: Tensor
) -> Operands:
    """`_differentiable_backward` through the dense displacement."""
    source, controls, affine, matrix = inputs
    _, _, sizes = _sizes(step, d_out.shape, source, controls, affine)
    to_dense, to_controls = _coarse_spline(step, sizes, controls, matrix)
    d_source, d_dense, d_affine = _differentiable_backward(
        step._replace(coarse_order=0), wanted, d_out, source, to_dense(controls), affine, None
    )
    return d_source, None if d_dense is None else to_controls(d_dense), d_affine


def _run_linear(
    step: PushPullStep, name: str, shape: Sizes, source: Tensor, *at: Tensor | None
) -> Tensor:
    """Another function at the step's points, with no fill."""
    sampling, result = step.sampling._replace(fill=0.0), Layout(shape, step.result.dtype)
    linear = step._replace(name=name, result=result, sampling=sampling, points_shape=())
    return PUSHPULL(linear, source, *at)


def _finite_gradient(
    step: PushPullStep, shape: Sizes, field: Tensor, *at: Tensor | None
) -> tuple[Tensor, Tensor]:
    """grad with 0 for what is not finite, and an array that is NaN where pull is not finite and 0
    elsewhere. As in the backward kernel, a finite result then has a finite derivative."""
    constants = [None if t is None else t.detach() for t in at]
    value = _run_linear(step, "pull", shape[:-1], field.detach(), *constants)
    lost = 0 * value if any(step.sampling.order[: shape[-1]]) else torch.zeros_like(value)
    return _run_linear(step, "grad", shape, field, *at).nan_to_num(0, 0, 0), lost


def _differentiable_backward(
    step: PushPullStep, wanted: tuple[bool, ...], d_out: Tensor, *inputs: Tensor
) -> Operands:
    """The backward pass of pull, push or count, from operators that have their own."""
    source, points, affine, _ = inputs
    field, values = (source, d_out) if step.name == "pull" else (d_out, source)
    batch, spatial, sizes = _sizes(step, d_out.shape, source, points, affine)

    def run(name: str, array: Tensor, *shape: int) -> Tensor:
        return _run_linear(step, name, (*batch, *shape), array, points, affine, None)

    d_source = None
    if wanted[0] and step.name == "pull":
        d_source = run("push", d_out, *spatial, field.shape[-1]).sum_to_size(source.shape)
    elif wanted[0]:
        d_source = run("pull", d_out, *sizes, field.shape[-1]).sum_to_size(source.shape)
    if not (wanted[1] or wanted[2]):
        return d_source, None, None
    shape = (*batch, *sizes, field.shape[-1], len(spatial))
    gradient, lost = _finite_gradient(step, shape, field, points, affine, None)
    weights = 1 + lost if values is None else values + lost.where(values != 0, 0)
    d_voxels = sum_vectors(gradient * weights[..., None], gap_in_memory(points, len(sizes)))
    return d_source, *coordinates_backward(
        step, spatial, sizes, d_voxels, points, affine, wanted[1:]
    )


def _jvp(step: PushPullStep, inputs: tuple[Tensor, ...], tangents: Operands) -> Tensor:
    """Each function is linear in its source, but for the fill."""
    (source, points, affine, matrix), (t_source, t_points, t_affine, t_matrix) = inputs, tangents
    if t_matrix is not None:
        raise no_forward_mode("displacement_affine")
    tangent = None
    if t_source is not None:
        linear = step._replace(sampling=step.sampling._replace(fill=0.0))
        tangent = PUSHPULL(linear, t_source, points, affine, matrix)
    if t_points is None and t_affine is None:
        return tangent
    if step.name == "hess" or step.sampling.abs:
        name = "hess" if step.name == "hess" else "grad with abs=True"
        raise NotImplementedError(f"{name} has no forward-mode derivative in the points")

    _, spatial, sizes = _sizes(step, step.result.shape, source, points, affine)
    dense = points
    if step.coarse_order:
        to_dense, _ = _coarse_spline(step, sizes, points, matrix)
        dense = None if t_affine is None else to_dense(points)
        t_points = None if t_points is None else to_dense(t_points)
    t_voxels = coordinates_tangent(step, spatial, sizes, (dense, affine), (t_points, t_affine))
    dtype = KERNEL_TYPES[step.result.dtype]  # only the forward pass takes compact types
    working = step._replace(result=step.result._replace(dtype=dtype))
    source = None if source is None else EAGER.astype(source, dtype)
    moved = _MOVED[step.name](working, EAGER.astype(t_voxels, dtype), source, *inputs[1:])
    return EAGER.astype(total(tangent, moved), step.result.dtype)


def _moved_pull(step: PushPullStep, t_voxels: Tensor, field: Tensor, *at: Tensor) -> Tensor:
    gradient, lost = _finite_gradient(step, (*step.result.shape, t_voxels.shape[-1]), field, *at)
    return dot(gradient, t_voxels) + lost


def _moved_grad(step: PushPullStep, t_voxels: Tensor, field: Tensor, *at: Tensor) -> Tensor:
    ndim = t_voxels.shape[-1]
    shape = (*step.result.shape[:-1], ndim * (ndim + 1) // 2)
    packed = _run_linear(step, "hess", shape, field, *at)
    rows = [[d if d == e else ndim + d + e - 1 for e in range(ndim)] for d in range(ndim)]
    matrices = [torch.stack([packed[..., entry] for entry in row], -1) for row in rows]
    return torch.stack([dot(row, t_voxels) for row in matrices], -1)


def _moved_push(step: PushPullStep, t_voxels: Tensor, values: Tensor, *at: Tensor) -> Tensor:
    """The transpose of grad, on each value times its point's tangent."""
    batch, _, sizes = _sizes(step, step.result.shape, values, *at[:2])
    vectors = t_voxels[..., None, :]
    if values is not None:
        vectors = values[..., None] * vectors
    vectors = vectors.expand(*batch, *sizes, *vectors.shape[-2:])
    field = from_number(0, vectors).to(vectors.dtype).expand(step.result.shape)  # for its shape
    result = Layout(tuple(vectors.shape), step.result.dtype)
    gather = step._replace(name="grad", result=result, points_shape=())
    return _BACKWARD(Backward(gather, (True, False, False)), vectors, field, *at)[0]


# The change in each function's result, as its points move by `t_voxels`.
_MOVED = {"pull": _moved_pull, "grad": _moved_grad, "push": _moved_push, "count": _moved_push}


def _refuse_backward(options: Backward, *arguments: object) -> Operands:
    raise NotImplementedError(
        "fastfields differentiates pull, push and count twice in the points, and grad only once"
    )


_INPUTS = ("source", "points", "affine", "coarse_affine")
PUSHPULL: Operator = Operator("pushpull", _INPUTS, _SCHEMA, _backward, jvp=_jvp)
_BACKWARD: Operator = Operator(
    "pushpull_backward",
    ("d_out", *_INPUTS),
    _BACKWARD_SCHEMA,
    _refuse_backward,
    kernel=_backward_kernel,
    fake=_empty_gradients,
    outputs=3,
    jvp=_refuse_backward,
)
FUNCTIONS = dict.fromkeys(("pull", "pull_labels", "push", "count", "grad", "hess"), PUSHPULL)
