"""Splatting values onto fields, the adjoint of sampling."""

from typing import Any, Unpack

from .._arrays.backend import Array, ArrayLike
from .._arrays.dtypes import KERNEL_TYPES
from .._kernels.pushpull import MoreOptions, PushPullStep, Sampling, read_sampling
from .._kernels.splinc import prefilter_step
from .._options import Bounds, Extrapolate, Orders, Shape, integer_in, read_shape
from .call import Call
from .plan import Output, Plan, plan_input, plan_output
from .points import Points, pushpull_arguments
from .promotion import choose_types
from .shapes import channel_gap, channel_last, is_empty
from .specs import ArraySpec, ResultSpec, Sizes


def push(
    values: ArrayLike,
    grid: ArrayLike | None = None,
    *,
    shape: Shape,
    displacement: ArrayLike | None = None,
    affine: ArrayLike | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    prefilter: bool = True,
    channel_axis: int | None = None,
    component_axis: int = -1,
    batch_ndim: int | None = None,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **more: Unpack[MoreOptions],
) -> Array:
    """Splats values onto a field: the exact adjoint of `pull` from a field of that shape.

    Args:
        values: `(*batch, *points)`, and perhaps a channel axis, last or just before the points.
        shape: The result's spatial shape.
        prefilter: Apply the transposed prefilter to the result. False is a plain splat.
        batch_ndim: How many of a grid's leading axes are batch axes. By default `out` decides, or a
            component or channel axis that is not last, and otherwise the last `ndim` axes are the
            points. So a batch of point lists, `(B, N, ndim)`, needs `batch_ndim=1`.

    The other arguments are as in `pull`. A point that is not kept, or not finite, adds nothing.
    """
    arguments = pushpull_arguments("values", values, grid, displacement, affine, more)
    call = Call(arguments, out, dtype, accumulate)
    options = shape, order, bound, extrapolate, prefilter, channel_axis, batch_ndim
    return call.run(call.plan(_plan_push, (*options, component_axis, *more.items())))


def count(
    grid: ArrayLike | None = None,
    *,
    shape: Shape,
    displacement: ArrayLike | None = None,
    affine: ArrayLike | None = None,
    points_shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    component_axis: int = -1,
    batch_ndim: int | None = None,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **more: Unpack[MoreOptions],
) -> Array:
    """Pushes ones, with no prefilter: how much weight each voxel of `(*batch, *shape)` receives.

    An affine alone or a coarse displacement needs `points_shape`. The result has the coordinates'
    type by default. The other arguments are as in `push`.
    """
    arguments = pushpull_arguments("values", None, grid, displacement, affine, more)
    call = Call(arguments, out, dtype, accumulate, required=0)
    options = shape, points_shape, order, bound, extrapolate, batch_ndim
    return call.run(call.plan(_plan_count, (*options, component_axis, *more.items())))


def _plan_push(
    result: ResultSpec,
    values: ArraySpec,
    coordinates: ArraySpec | None,
    affine: ArraySpec | None,
    coarse_affine: ArraySpec | None,
    shape: Shape,
    order: Orders,
    bound: Bounds,
    extrapolate: Extrapolate,
    prefilter: bool,
    channel_axis: int | None,
    batch_ndim: int | None,
    component_axis: int,
    *more_items: tuple[str, Any],
) -> Plan:
    more: Any = dict(more_items)
    at = Points(coordinates, affine, coarse_affine, component_axis, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, more)
    point_axes = _count_point_axes(result, at, batch_ndim, channel_axis is not None)
    gap = channel_gap(values, channel_axis, point_axes)
    if point_axes is None:
        point_axes = gap or _guess_point_axes(at)

    sizes = channel_last(values.shape, gap)
    rank = len(sizes) - 1 - point_axes
    points = sizes[max(rank, 0) : -1]
    if at.is_grid:
        fits = at.shape[rank:-1] == points and len(at.shape) == len(sizes)
    else:
        fits = at.is_shapeless or at.shape[-at.ndim - 1 : -1] == points
    if rank < 0 or not fits:
        expected = "an affine" if at.array is None else f"the {at.name} of shape {at.given_shape}"
        raise ValueError(
            f"values: shape is {values.shape}, which with channel_axis={channel_axis} is not "
            f"(*batch, *points) for {expected} in {at.ndim}-D"
        )
    batch, _ = at.split("values", sizes[:rank], channel_axis is not None)
    dtype, working = choose_types(result, values.dtype)
    field = (*batch, *_read_field_shape(shape, at.ndim), sizes[-1])
    prefilter = prefilter and max(sampling.order) > 1
    output = plan_output(
        result,
        field,
        working,
        dtype,
        at.ndim if gap else gap,
        may_be_direct=not (prefilter and result.accumulate),
    )
    after = (
        prefilter_step(field, working, sampling.order, sampling.bound, True) if prefilter else None
    )
    step = _scatter_step("push", output, sampling, at, points)
    return Plan((plan_input(values, gap, working), *at.inputs), step, output, after=after)


def _plan_count(
    result: ResultSpec,
    values: None,
    coordinates: ArraySpec | None,
    affine: ArraySpec | None,
    coarse_affine: ArraySpec | None,
    shape: Shape,
    points_shape: Shape | None,
    order: Orders,
    bound: Bounds,
    extrapolate: Extrapolate,
    batch_ndim: int | None,
    component_axis: int,
    *more_items: tuple[str, Any],
) -> Plan:
    more: Any = dict(more_items)
    at = Points(coordinates, affine, coarse_affine, component_axis, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, more)
    point_axes = _count_point_axes(result, at, batch_ndim, False)
    if point_axes is None:
        point_axes = _guess_point_axes(at)
    batch, points = at.split(at.name, at.shape[: max(len(at.shape) - 1 - point_axes, 0)])
    if points is None:
        if points_shape is None:
            raise ValueError(
                "counting with an affine alone or a coarse displacement needs points_shape"
            )
        points = read_shape("points_shape", points_shape, at.ndim)
    elif points_shape is not None:
        raise ValueError(f"points_shape is given, but the {at.name} has that shape already")
    source = affine if coordinates is None else coordinates
    assert source is not None
    dtype, working = choose_types(result, KERNEL_TYPES[source.dtype])
    field = (*batch, *_read_field_shape(shape, at.ndim), 1)
    output = plan_output(result, field, working, dtype, None)
    return Plan((None, *at.inputs), _scatter_step("count", output, sampling, at, points), output)


def _count_point_axes(
    result: ResultSpec, at: Points, batch_ndim: int | None, has_channels: bool
) -> int | None:
    """The number of point axes, if the points or the arguments determine it."""
    leading = len(at.shape) - 1
    if not at.is_grid:
        return at.ndim
    if batch_ndim is not None:
        return leading - integer_in("batch_ndim", batch_ndim, 0, leading)
    if at.gap:
        return at.gap
    if result.shape is not None:
        return leading - min(max(len(result.shape) - has_channels - at.ndim, 0), leading)
    return None


def _guess_point_axes(at: Points) -> int:
    leading = len(at.shape) - 1
    return max(min(at.ndim, leading - max(len(at.affine_shape) - 2, 0)), 0)


def _read_field_shape(shape: Shape, ndim: int) -> Sizes:
    sizes = read_shape("shape", shape, ndim)
    if is_empty(sizes):
        raise ValueError(f"shape is {sizes}, expected no axis of length 0")
    return sizes


def _scatter_step(
    name: str, output: Output, sampling: Sampling, at: Points, points: Sizes
) -> PushPullStep:
    points_shape = points if at.is_shapeless else ()
    return PushPullStep(
        name,
        output.layout,
        sampling,
        at.displaced,
        at.units,
        at.coarse_order,
        points_shape,
        output.mode,
    )
