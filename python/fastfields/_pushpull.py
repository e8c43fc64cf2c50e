"""Sampling fields at points with B-splines, and splatting values onto fields."""

from typing import Any, TypedDict, Unpack

from ._call import Call
from ._library import Array, Arrays, Step
from ._options import (
    EXTRAPOLATE,
    MAX_DIM,
    TIES,
    UNITS,
    Bounds,
    Extrapolate,
    Orders,
    Shape,
    Ties,
    Units,
    choice,
    integer_in,
    read_bounds,
    read_orders,
    read_shape,
    real,
)
from ._points import Points
from ._replay import replayed
from ._splinc import filtered_axes
from ._structs import Sampling

MODE_ADD = 1
_POINTS = ("grid", "displacement", "affine")


class Conventions(TypedDict, total=False):
    """The rarer options of sampling; `pull` describes them."""

    margin: float
    ties: Ties
    units: Units


_DEFAULTS: dict[str, Any] = {"margin": 0.05, "ties": "up", "units": "voxels"}


def _read_options(
    ndim: int, order: Orders, bound: Bounds, extrapolate: str, fill: float, more: Conventions
) -> tuple[Sampling, int]:
    """The sampling, and the units."""
    margin, ties, units = _DEFAULTS["margin"], 0, 0
    if more:
        for name in more:
            if name not in _DEFAULTS:
                raise TypeError(
                    f"unknown option {name!r}, expected one in the function's signature, or: "
                    + ", ".join(_DEFAULTS)
                )
        given = {**_DEFAULTS, **more}
        margin = real("margin", given["margin"])
        ties, units = choice("ties", given["ties"], TIES), choice("units", given["units"], UNITS)
    unused = (0,) * (MAX_DIM - ndim)
    orders, bounds = read_orders(order, ndim) + unused, read_bounds(bound, ndim) + unused
    kept = choice("extrapolate", extrapolate, EXTRAPOLATE)
    return Sampling(orders, bounds, kept, 0, margin, real("fill", fill), ties, False), units


def _gather(
    name: str,
    call: Call,
    field: Arrays,
    at: Points,
    shape: Shape | None,
    options: tuple[Sampling, int],
    prefilter: bool,
    channel_axis: int | None,
    dtype: object,
) -> Array:
    library, ndim, (sampling, units) = call.library, at.ndim, options
    field = call.adopt("field", field)
    if field.ndim < ndim + (channel_axis is not None):
        raise ValueError(
            f"field: shape is {tuple(field.shape)}, but the points need {ndim} spatial axes"
            + ("" if channel_axis is None else " beside the channel axis")
        )
    field = call.channel_last("field", field, channel_axis, ndim)
    sizes = tuple(field.shape)
    batch, points = at.split("field", sizes[: -ndim - 1])
    if points is None:
        points = sizes[-ndim - 1 : -1] if shape is None else read_shape("shape", shape, ndim)
    elif shape is not None and read_shape("shape", shape, len(points)) != points:
        raise ValueError(f"shape is {shape}, but the {at.name} has points of shape {points}")
    if call.channel_gap:
        call.channel_gap = len(points)

    copies = name == "pull" and sampling.order == (0, 0, 0)
    kernel_type = call.choose_types(library.type_of(field), dtype, copies)
    terms = () if name == "pull" else (ndim if name == "grad" else ndim * (ndim + 1) // 2,)
    result = call.plan_result((*batch, *points, sizes[-1], *terms), kernel_type, len(terms))
    coefficients = library.convert(field, kernel_type)
    if prefilter and max(sampling.order) > 1:
        axes = filtered_axes(sampling.order[:ndim], sampling.bound[:ndim])
        scratch = None if coefficients is field else library.as_scratch(coefficients)
        coefficients = library.prefilter(coefficients, axes, False, scratch)
    step = Step(name, result, sampling, at.displaced, (-1, -1, -1), units)
    target = None if call.accumulate else call.target
    return call.deliver(library.pushpull(step, coefficients, at.array, at.affine, target))


@replayed("field", *_POINTS)
def pull(
    field: Arrays,
    grid: Arrays | None = None,
    *,
    displacement: Arrays | None = None,
    affine: Arrays | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    fill: float = 0,
    prefilter: bool = True,
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **conventions: Unpack[Conventions],
) -> Array:
    """Samples a field at points.

    Coordinates are in voxels of the field: 0 is the centre of the first voxel, and component d
    addresses spatial axis d. With p the index of a point, and A the affine or else the identity,
    the points are `A grid[p]`, `A (p + displacement[p])`, or `A p`.

    Args:
        field: `(*batch, *spatial)` with 1 to 3 spatial axes, and perhaps a channel axis.
        grid: `(*batch, *points, ndim)`, with exactly the field's number of batch axes, where size 1
            broadcasts, and any number of point axes.
        displacement: `(*batch, *spatial, ndim)`.
        affine: `(*batch, ndim or ndim + 1, ndim + 1)`. A last row is ignored.
        shape: The result's spatial shape. With an affine alone it is the field's by default.
        order: The spline order, 0 to 7; one value, or one an axis.
        bound: How the field extends: "zero", "replicate", "dct1", "dct2", "dst1", "dst2" or "dft";
            one value, or one an axis.
        extrapolate: Which points are kept: "always"; those within the outer voxels' "centers" or
            "edges", plus the margin; or those in the "voxels", -1/2 <= x < n - 1/2. "wrap" keeps
            all, after moving them into [0, n - 1] by multiples of n - 1.
        fill: The value of a point that is not kept. One with a NaN or infinite coordinate is NaN.
        prefilter: False if the field already holds spline coefficients. It matters above order 1.
        channel_axis: None, the last axis, or the one just before the spatial axes. The result has
            its channels last or first too.
        dtype: The result's type. By default floats keep theirs, and integers give float32, or
            float64 above 16 bits, except at order 0. Integer results are rounded and saturated.
        out: An array for the result. It is refused under autograd.
        accumulate: Add to `out`, rather than overwrite it.
        margin: For `extrapolate`, in voxels; 0.05 by default.
        ties: What order 0 takes halfway between two voxels: the one further "up" (the default), or
            the one whose stored index is "higher" or "even".
        units: What a grid counts in: "voxels" (the default), or with -1 and 1 at the outer voxels'
            "centers" or "edges". Those two take no affine.

    Returns:
        `(*batch, *points)` and any channel axis, of the inputs' library and device.
    """
    call = Call((field, grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine)
    options = _read_options(at.ndim, order, bound, extrapolate, fill, conventions)
    return _gather("pull", call, field, at, shape, options, prefilter, channel_axis, dtype)


@replayed("field", *_POINTS)
def grad(
    field: Arrays,
    grid: Arrays | None = None,
    *,
    displacement: Arrays | None = None,
    affine: Arrays | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    prefilter: bool = True,
    abs: bool = False,
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **conventions: Unpack[Conventions],
) -> Array:
    """The derivatives of `pull` along the field's axes, per voxel, on a new last axis.

    At a knot the piece on the right applies, and a point that is not kept gives 0. With `abs`, each
    tap has the magnitude of its weight; that has no gradient with respect to the points.
    """
    call = Call((field, grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine)
    sampling, units = _read_options(at.ndim, order, bound, extrapolate, 0, conventions)
    options = Sampling(*sampling[:-1], True) if abs else sampling, units
    return _gather("grad", call, field, at, shape, options, prefilter, channel_axis, dtype)


@replayed("field", *_POINTS)
def hess(
    field: Arrays,
    grid: Arrays | None = None,
    *,
    displacement: Arrays | None = None,
    affine: Arrays | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    prefilter: bool = True,
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **conventions: Unpack[Conventions],
) -> Array:
    """The second derivatives of `pull`, on a new last axis. They have no gradient.

    That axis holds the diagonal, then the upper triangle by rows: (00, 11, 01) in 2-D, and
    (00, 11, 22, 01, 02, 12) in 3-D.
    """
    call = Call((field, grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine)
    options = _read_options(at.ndim, order, bound, extrapolate, 0, conventions)
    return _gather("hess", call, field, at, shape, options, prefilter, channel_axis, dtype)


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
    options: tuple[Sampling, int],
    prefilter: bool,
    kernel_type: str,
) -> Array:
    library, ndim, (sampling, units) = call.library, at.ndim, options
    result = call.plan_result(shape, kernel_type)
    axes = filtered_axes(sampling.order[:ndim], sampling.bound[:ndim]) if prefilter else ()
    target = None if call.accumulate and axes else call.target
    if call.accumulate and target is not None:
        sampling = sampling._replace(mode=MODE_ADD)
    points_shape = (*points, -1, -1)[:MAX_DIM] if at.array is None else (-1, -1, -1)
    step = Step(
        "count" if values is None else "push", result, sampling, at.displaced, points_shape, units
    )
    field = library.pushpull(step, values, at.array, at.affine, target)
    if axes:
        field = library.prefilter(field, axes, True, library.as_scratch(field))
    return call.deliver(field)


@replayed("values", *_POINTS)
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
    **conventions: Unpack[Conventions],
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
    at = Points(call, grid, displacement, affine)
    options = _read_options(at.ndim, order, bound, extrapolate, 0, conventions)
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
        fits = at.array is None or at.shape[-at.ndim - 1 : -1] == points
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
    return _scatter(call, values, at, field_shape, points, options, prefilter, kernel_type)


@replayed(*_POINTS)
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
    **conventions: Unpack[Conventions],
) -> Array:
    """Pushes ones, with no prefilter: how much weight each voxel of `(*batch, *shape)` receives.

    An affine alone needs `points_shape`. The result has the coordinates' type by default. The other
    arguments are as in `push`.
    """
    call = Call((grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine)
    options = _read_options(at.ndim, order, bound, extrapolate, 0, conventions)
    point_axes = _count_point_axes(call, at, batch_ndim)
    if point_axes is None:
        point_axes = _guess_point_axes(at)
    batch, points = at.split(at.name, at.shape[: max(len(at.shape) - 1 - point_axes, 0)])
    if points is None:
        if points_shape is None:
            raise ValueError("counting with an affine alone needs points_shape")
        points = read_shape("points_shape", points_shape, at.ndim)
    elif points_shape is not None:
        raise ValueError(f"points_shape is only for an affine alone, but there is a {at.name}")
    source = call.library.type_of(at.affine if at.array is None else at.array)
    field_shape = (*batch, *read_shape("shape", shape, at.ndim), 1)
    kernel_type = call.choose_types(source, dtype)
    return _scatter(call, None, at, field_shape, points, options, False, kernel_type)
