"""Splatting values onto fields, the adjoint of sampling."""

from typing import Unpack

from .._arrays.backend import Array, Arrays, Step
from .._kernels.pushpull import POINTS, MoreOptions, read_sampling
from .._options import MAX_DIM, Bounds, Extrapolate, Orders, Shape, integer_in, read_shape
from .._structs import MODE_ADD, Sampling
from .call import Call
from .points import Points
from .replay import replayed
from .splinc import filtered_axes


def _count_point_axes(call: Call, at: Points, batch_ndim: int | None) -> int | None:
    """The number of point axes in a scatter, if the points or the arguments say it."""
    leading = len(at.shape) - 1
    if not at.is_grid:
        return at.ndim
    if batch_ndim is not None:
        return leading - integer_in("batch_ndim", batch_ndim, 0, leading)
    if call.out is not None:
        return leading - min(max(call.out.ndim - call.has_channels - at.ndim, 0), leading)
    return None


def _guess_point_axes(at: Points) -> int:
    leading = len(at.shape) - 1
    return max(min(at.ndim, leading - max(len(at.affine_shape) - 2, 0)), 0)


def _scatter(
    call: Call,
    values: Array | None,
    at: Points,
    shape: tuple[int, ...],
    points: tuple[int, ...],
    sampling: Sampling,
    prefilter: bool,
    kernel_type: str,
) -> Array:
    library, ndim = call.library, at.ndim
    if any(size == 0 for size in shape[-ndim - 1 : -1]):
        raise ValueError(f"shape is {shape[-ndim - 1 : -1]}, expected no axis of length 0")
    result = call.plan_result(shape, kernel_type)
    axes = filtered_axes(sampling.order[:ndim], sampling.bound[:ndim]) if prefilter else ()
    target = None if call.accumulate and axes else call.target
    if call.accumulate and target is not None:
        sampling = sampling._replace(mode=MODE_ADD)
    points_shape = (*points, -1, -1)[:MAX_DIM] if at.is_shapeless else (-1, -1, -1)
    name = "count" if values is None else "push"
    step = Step(name, result, sampling, at.displaced, points_shape, at.units, at.coarse_order)
    field = library.pushpull(step, values, at.array, at.affine, at.coarse_affine, target)
    if axes:
        field = library.prefilter(field, axes, True, library.as_scratch(field))
    return call.deliver(field)


@replayed("values", *POINTS)
def push(
    values: Arrays,
    grid: Arrays | None = None,
    *,
    shape: Shape,
    displacement: Arrays | None = None,
    affine: Arrays | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    prefilter: bool = True,
    channel_axis: int | None = None,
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
        batch_ndim: How many of a grid's leading axes are batch axes. By default `out` or a channel
            axis that is not last decides, and otherwise the last `ndim` axes are the points. So a
            batch of point lists, `(B, N, ndim)`, needs `batch_ndim=1`.

    The other arguments are as in `pull`. A point that is not kept, or not finite, adds nothing.
    """
    call = Call((values, grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, 0, more)
    values = call.adopt("values", values)
    given_shape, call.has_channels = tuple(values.shape), channel_axis is not None
    point_axes = _count_point_axes(call, at, batch_ndim)
    values = call.channel_last("values", values, channel_axis, point_axes)
    if point_axes is None:
        point_axes = call.channel_gap or _guess_point_axes(at)

    sizes = tuple(values.shape)
    rank = len(sizes) - 1 - point_axes
    points = sizes[max(rank, 0) : -1]
    if at.is_grid:
        fits = at.shape[rank:-1] == points and len(at.shape) == len(sizes)
    else:
        fits = at.is_shapeless or at.shape[-at.ndim - 1 : -1] == points
    if rank < 0 or not fits:
        expected = "an affine" if at.array is None else f"the {at.name} of shape {at.shape}"
        raise ValueError(
            f"values: shape is {given_shape}, which with channel_axis={channel_axis} is not "
            f"(*batch, *points) for {expected} in {at.ndim}-D"
        )
    batch, _ = at.split("values", sizes[:rank])
    if call.channel_gap:
        call.channel_gap = at.ndim
    kernel_type = call.choose_types(call.library.type_of(values), dtype)
    field_shape = (*batch, *read_shape("shape", shape, at.ndim), sizes[-1])
    values = call.library.convert(values, kernel_type)
    return _scatter(call, values, at, field_shape, points, sampling, prefilter, kernel_type)


@replayed(*POINTS)
def count(
    grid: Arrays | None = None,
    *,
    shape: Shape,
    displacement: Arrays | None = None,
    affine: Arrays | None = None,
    points_shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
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
    call = Call((grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, 0, more)
    point_axes = _count_point_axes(call, at, batch_ndim)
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
    source = call.library.type_of(at.affine if at.array is None else at.array)
    field_shape = (*batch, *read_shape("shape", shape, at.ndim), 1)
    kernel_type = call.choose_types(source, dtype)
    return _scatter(call, None, at, field_shape, points, sampling, False, kernel_type)
