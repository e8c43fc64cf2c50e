"""Sampling fields at points with B-splines."""

from typing import Unpack

from .._arrays.backend import Array, Arrays, Step
from .._kernels.pushpull import POINTS, MoreOptions, read_sampling
from .._options import Bounds, Extrapolate, Orders, Shape, read_shape
from .._structs import Sampling
from .call import Call, is_float
from .points import Points
from .replay import replayed
from .splinc import filtered_axes


def _gather(
    name: str,
    call: Call,
    field: Arrays,
    at: Points,
    shape: Shape | None,
    sampling: Sampling,
    prefilter: bool,
    channel_axis: int | None,
    dtype: object,
) -> Array:
    library, ndim = call.library, at.ndim
    role = "labels" if name == "pull_labels" else "field"
    field = call.adopt(role, field)
    if field.ndim < ndim + (channel_axis is not None):
        raise ValueError(
            f"{role}: shape is {tuple(field.shape)}, but the points need {ndim} spatial axes"
            + ("" if channel_axis is None else " beside the channel axis")
        )
    field = call.channel_last(role, field, channel_axis, ndim)
    sizes = tuple(field.shape)
    if any(size == 0 for size in sizes[-ndim - 1 : -1]):
        raise ValueError(
            f"{role}: spatial shape is {sizes[-ndim - 1 : -1]}, expected no axis of length 0"
        )
    batch, points = at.split(role, sizes[: -ndim - 1])
    if points is None:
        points = sizes[-ndim - 1 : -1] if shape is None else read_shape("shape", shape, ndim)
    elif shape is not None and read_shape("shape", shape, len(points)) != points:
        raise ValueError(f"shape is {shape}, but the {at.name} has points of shape {points}")
    if call.channel_gap:
        call.channel_gap = len(points)

    source, prefilter = library.type_of(field), prefilter and max(sampling.order) > 1
    terms: tuple[int, ...] = ()
    if name == "pull_labels":
        read = written = call.choose_label_type(source)
    elif name == "pull":
        read, written = call.choose_resampled_types(
            source, dtype, sampling.order, sampling.bound, prefilter
        )
    else:
        read = written = call.choose_types(source, dtype)
        terms = (ndim if name == "grad" else ndim * (ndim + 1) // 2,)
    result = call.plan_result((*batch, *points, sizes[-1], *terms), written, len(terms))
    coefficients = call.convert_input(field, read)
    if prefilter:
        axes = filtered_axes(sampling.order[:ndim], sampling.bound[:ndim])
        scratch = None if coefficients is field else library.as_scratch(coefficients)
        coefficients = library.prefilter(coefficients, axes, False, scratch)
    step = Step(name, result, sampling, at.displaced, (-1, -1, -1), at.units, at.coarse_order)
    target = None if call.accumulate else call.target
    return call.deliver(
        library.pushpull(step, coefficients, at.array, at.affine, at.coarse_affine, target)
    )


@replayed("field", *POINTS)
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
    call = Call((field, grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, fill, more)
    return _gather("pull", call, field, at, shape, sampling, prefilter, channel_axis, dtype)


def _check_fill_label(fill: float, dtype: str) -> None:
    """The kernels take `fill` as a float64 and saturate it, which would give another label."""
    if is_float(dtype):
        return  # refused with the labels
    bits = 1 if dtype == "bool" else int(dtype.lstrip("uint"))
    low = -(2 ** (bits - 1)) if dtype.startswith("int") else 0
    high = low + 2**bits - 1
    if not low <= float(fill) <= float(high) or int(fill) != fill or int(fill) > high:
        raise ValueError(f"fill is {fill}, expected a label of type {dtype}: {low} to {high}")
    if min(int(float(fill)), high) != int(fill):
        raise ValueError(f"fill is {fill}, expected a label that float64 holds exactly, or {high}")


@replayed("labels", *POINTS)
def pull_labels(
    labels: Arrays,
    grid: Arrays | None = None,
    *,
    displacement: Arrays | None = None,
    affine: Arrays | None = None,
    shape: Shape | None = None,
    order: Orders = 1,
    bound: Bounds = "dct2",
    extrapolate: Extrapolate = "always",
    fill: int = 0,
    channel_axis: int | None = None,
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
    call = Call((labels, grid, displacement, affine), out, False)
    at = Points(call, grid, displacement, affine, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, fill, more)
    labels = call.adopt("labels", labels)
    _check_fill_label(fill, call.library.type_of(labels))
    return _gather("pull_labels", call, labels, at, shape, sampling, False, channel_axis, None)


@replayed("field", *POINTS)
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
    **more: Unpack[MoreOptions],
) -> Array:
    """The derivatives of `pull` along the field's axes, per voxel, on a new last axis.

    At a knot the piece on the right applies, and a point that is not kept gives 0. With `abs`, each
    tap has the magnitude of its weight; that has no gradient with respect to the points.
    """
    call = Call((field, grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, 0, more)
    sampling = Sampling(*sampling[:-1], bool(abs))
    return _gather("grad", call, field, at, shape, sampling, prefilter, channel_axis, dtype)


@replayed("field", *POINTS)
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
    **more: Unpack[MoreOptions],
) -> Array:
    """The second derivatives of `pull`, on a new last axis. They have no gradient.

    That axis holds the diagonal, then the upper triangle by rows: (00, 11, 01) in 2-D, and
    (00, 11, 22, 01, 02, 12) in 3-D.
    """
    call = Call((field, grid, displacement, affine), out, accumulate)
    at = Points(call, grid, displacement, affine, more)
    sampling = read_sampling(at.ndim, order, bound, extrapolate, 0, more)
    return _gather("hess", call, field, at, shape, sampling, prefilter, channel_axis, dtype)
