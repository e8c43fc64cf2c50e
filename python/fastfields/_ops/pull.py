"""Sampling fields at points with B-splines."""

from typing import Any, Unpack

from .._arrays.backend import Array, ArrayLike
from .._arrays.dtypes import stored_type
from .._kernels.pushpull import MoreOptions, PushPullStep, read_sampling
from .._kernels.splinc import prefilter_step
from .._options import Bounds, Extrapolate, Orders, Shape, read_shape
from .call import Call
from .plan import Plan, plan_input, plan_output
from .points import Points, pushpull_arguments
from .promotion import check_label_type, choose_resampled_types, choose_types
from .shapes import channel_gap, channel_last, spatial_shape
from .specs import ArraySpec, ResultSpec

# For the functions that lack these options.
_NO_FILL, _NO_PREFILTER, _NO_ABS = 0, False, False


def pull(
    field: ArrayLike,
    grid: ArrayLike | None = None,
    *,
    displacement: ArrayLike | None = None,
    affine: ArrayLike | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    fill: float = 0,
    prefilter: bool = True,
    channel_axis: int | None = None,
    component_axis: int = -1,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **more: Unpack[MoreOptions],
) -> Array:
    """Samples a field at points.

    Coordinates are in voxels of the field: 0 is the centre of the first voxel, and component d
    addresses spatial axis d. With p the index of a point, and A the affine or else the identity,
    the points are `A grid[p]`, `A (p + displacement[p])`, or `A p`. A NaN or infinite voxel
    reaches only the points that give it a weight.

    Args:
        field: `(*batch, *spatial)` with 1 to 3 spatial axes, and perhaps a channel axis.
        grid: `(*batch, *points, ndim)`, with exactly the field's number of batch axes, where size 1
            broadcasts, and any number of point axes.
        displacement: `(*batch, *spatial, ndim)`.
        affine: `(*batch, ndim or ndim + 1, ndim + 1)`. A last row is ignored.
        shape: The result's spatial shape. With an affine alone or a coarse displacement, it is the
            field's by default.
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
        component_axis: Where the grid or the displacement has its `ndim` components: on the last
            axis, or on the one just after the batch axes, as in `(B, 3, X, Y, Z)`. Neither is
            copied.
        dtype: The result's type. By default floats keep theirs, and integers give float32, or
            float64 above 16 bits, except at order 0. Integer results are rounded and saturated.
        out: An array for the result. It is refused under autograd.
        accumulate: Add to `out`, rather than overwrite it.
        coarse: The displacement holds the control points of a spline, on a grid of any size. They
            are in voxels of the result, are not prefiltered, and are replicated past their ends.
        displacement_order: The order of that spline, 1 (the default) to 7.
        displacement_affine: One `(ndim or ndim + 1, ndim + 1)` matrix from p to the control points'
            indices. By default the two grids share their outer edges.
        margin: For `extrapolate`, in voxels; 0.05 by default.
        ties: What order 0 takes halfway between two voxels: the one further "up" (the default), or
            the one whose stored index is "higher" or "even".
        units: What a grid counts in: "voxels" (the default), or with -1 and 1 at the outer voxels'
            "centers" or "edges". Those two take no affine.

    Returns:
        `(*batch, *points)` and any channel axis, of the inputs' library and device.
    """
    arguments = pushpull_arguments("field", field, grid, displacement, affine, more)
    call = Call(arguments, out, dtype, accumulate)
    options = shape, order, bound, extrapolate, fill, prefilter, _NO_ABS, channel_axis
    return call.run(call.plan(_plan_gather, (*options, component_axis, *more.items()), ("pull",)))


def pull_labels(
    labels: ArrayLike,
    grid: ArrayLike | None = None,
    *,
    displacement: ArrayLike | None = None,
    affine: ArrayLike | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    fill: int = 0,
    channel_axis: int | None = None,
    component_axis: int = -1,
    out: Array | None = None,
    **more: Unpack[MoreOptions],
) -> Array:
    """Gives each point the label with the largest sum of linear weights.

    Ties go by position, first to the voxel that order 0 takes, so they favour no label.

    The labels are integers or bool, and the result has their type. An axis of order 0 takes the
    nearest voxel. What lies past a "zero" boundary is label 0, and so is a point that is not
    finite. "dst1" and "dst2" are refused, and so is a `fill` that the result cannot hold exactly.
    The other arguments are as in `pull`.
    """
    arguments = pushpull_arguments("labels", labels, grid, displacement, affine, more)
    call = Call(arguments, out)
    options = shape, order, bound, extrapolate, fill, _NO_PREFILTER, _NO_ABS, channel_axis
    plan = call.plan(_plan_gather, (*options, component_axis, *more.items()), ("pull_labels",))
    return call.run(plan)


def grad(
    field: ArrayLike,
    grid: ArrayLike | None = None,
    *,
    displacement: ArrayLike | None = None,
    affine: ArrayLike | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    prefilter: bool = True,
    abs: bool = False,
    channel_axis: int | None = None,
    component_axis: int = -1,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **more: Unpack[MoreOptions],
) -> Array:
    """The derivatives of `pull` along the field's axes, per voxel, on a new last axis.

    At a knot the piece on the right applies, and a point that is not kept gives 0. With `abs`, each
    tap has the magnitude of its weight; that has no gradient with respect to the points.
    `component_axis` describes only the points, so the new axis is last whatever it is.
    """
    arguments = pushpull_arguments("field", field, grid, displacement, affine, more)
    call = Call(arguments, out, dtype, accumulate)
    options = shape, order, bound, extrapolate, _NO_FILL, prefilter, abs, channel_axis
    return call.run(call.plan(_plan_gather, (*options, component_axis, *more.items()), ("grad",)))


def hess(
    field: ArrayLike,
    grid: ArrayLike | None = None,
    *,
    displacement: ArrayLike | None = None,
    affine: ArrayLike | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    prefilter: bool = True,
    channel_axis: int | None = None,
    component_axis: int = -1,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
    **more: Unpack[MoreOptions],
) -> Array:
    """The second derivatives of `pull`, on a new last axis. They have no gradient.

    That axis holds the diagonal, then the upper triangle by rows: (00, 11, 01) in 2-D, and
    (00, 11, 22, 01, 02, 12) in 3-D.
    """
    arguments = pushpull_arguments("field", field, grid, displacement, affine, more)
    call = Call(arguments, out, dtype, accumulate)
    options = shape, order, bound, extrapolate, _NO_FILL, prefilter, _NO_ABS, channel_axis
    return call.run(call.plan(_plan_gather, (*options, component_axis, *more.items()), ("hess",)))


def _plan_gather(
    result: ResultSpec,
    field: ArraySpec,
    coordinates: ArraySpec | None,
    affine: ArraySpec | None,
    coarse_affine: ArraySpec | None,
    name: str,
    shape: Shape | None,
    order: Orders,
    bound: Bounds,
    extrapolate: Extrapolate,
    fill: float,
    prefilter: bool,
    abs: bool,
    channel_axis: int | None,
    component_axis: int,
    *more_items: tuple[str, Any],
) -> Plan:
    more: Any = dict(more_items)
    at = Points(coordinates, affine, coarse_affine, component_axis, more)
    ndim = at.ndim
    sampling = read_sampling(ndim, order, bound, extrapolate, more, fill, abs)
    if len(field.shape) < ndim + (channel_axis is not None):
        raise ValueError(
            f"{field.name}: shape is {field.shape}, but the points need {ndim} spatial axes"
            + ("" if channel_axis is None else " beside the channel axis")
        )
    gap = channel_gap(field, channel_axis, ndim)
    sizes = channel_last(field.shape, gap)
    spatial = spatial_shape(field.name, sizes, ndim)
    batch, points = at.split(field.name, sizes[: -ndim - 1], gap is not None)
    if points is None:
        points = spatial if shape is None else read_shape("shape", shape, ndim)
    elif shape is not None and read_shape("shape", shape, len(points)) != points:
        raise ValueError(f"shape is {shape}, but the {at.name} has points of shape {points}")

    highest = max(sampling.order)
    prefilter = prefilter and highest > 1
    derivatives: tuple[int, ...] = ()
    if name == "pull_labels":
        check_label_type(result, field.dtype)
        _check_fill_label(fill, field.dtype)
        dtype = field.dtype
        read = written = stored_type(dtype)
    elif name == "pull":
        dtype, read, written = choose_resampled_types(
            result, field.dtype, highest == 0, sampling.bound, prefilter
        )
    else:
        dtype, read = choose_types(result, field.dtype)
        written, derivatives = read, (ndim if name == "grad" else ndim * (ndim + 1) // 2,)
    output = plan_output(
        result,
        (*batch, *points, sizes[-1], *derivatives),
        written,
        dtype,
        len(points) if gap else gap,
        trailing=len(derivatives),
        may_be_direct=not result.accumulate,
    )
    return Plan(
        (plan_input(field, gap, read), *at.inputs),
        PushPullStep(name, output.layout, sampling, at.displaced, at.units, at.coarse_order),
        output,
        prefilter_step(sizes, read, sampling.order, sampling.bound) if prefilter else None,
    )


def _check_fill_label(fill: float, dtype: str) -> None:
    """The kernels take `fill` as a float64 and saturate it, which would give another label."""
    bits = 1 if dtype == "bool" else int(dtype.lstrip("uint"))
    low = -(2 ** (bits - 1)) if dtype.startswith("int") else 0
    high = low + 2**bits - 1
    if not low <= float(fill) <= float(high) or int(fill) != fill or int(fill) > high:
        raise ValueError(f"fill is {fill}, expected a label of type {dtype}: {low} to {high}")
    if min(int(float(fill)), high) != int(fill):
        raise ValueError(f"fill is {fill}, expected a label that float64 holds exactly, or {high}")
