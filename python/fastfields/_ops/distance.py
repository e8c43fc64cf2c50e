"""Exact distance transforms."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from .._arrays.backend import Array, Arrays, Layout
from .._options import choice, integer_in, is_list, per_axis, real
from .._structs import Measuring
from .call import KERNEL_TYPES, Call, is_float

Metric: TypeAlias = Literal["euclidean", "l1"]
Axes: TypeAlias = int | Sequence[int] | None
Spacing: TypeAlias = float | Sequence[float]

MAX_AXES = 8
ZEROS, SIGNED, COSTS = range(3)


def read_measuring(
    rank: int,
    axes: Axes,
    spacing: Spacing,
    metric: Metric,
    features: int,
    squared: bool,
    name: str = "spacing",
) -> Measuring:
    given = range(rank) if axes is None else axes if is_list(axes) else [axes]
    chosen = [integer_in("axes", a, -rank, rank - 1) % rank for a in given]  # type: ignore[union-attr]
    integer_in("the number of axes", len(chosen), 1, MAX_AXES)
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"axes is {axes}, which names an axis twice")
    spacings = [real(name, s) for s in per_axis(name, spacing, len(chosen))]
    if not all(0 < s < float("inf") for s in spacings):
        raise ValueError(f"{name} is {spacing}, expected finite, positive numbers")
    pairs = tuple(zip(chosen, spacings, strict=True))
    return Measuring(pairs, choice("metric", metric, get_args(Metric)), features, bool(squared))


def _transform(
    features: int,
    source: Arrays,
    axes: Axes,
    spacing: Spacing,
    metric: Metric,
    squared: bool,
    return_indices: bool,
    dtype: object,
    out: Array | None,
) -> Array | tuple[Array, Array]:
    call = Call((source,), out, False)
    library = call.library
    source = call.adopt("costs" if features == COSTS else "mask", source)
    measuring = read_measuring(source.ndim, axes, spacing, metric, features, squared)
    working = call.choose_types(library.type_of(source), dtype)
    if features == COSTS:
        source = library.convert(source, working)
    else:
        working = KERNEL_TYPES[call.dtype]
        source = source != 0 if is_float(library.type_of(source)) else source
    layout = library.laid_out_like(Layout(tuple(source.shape), working), source)
    call.plan_result((*layout.shape, 1), working)
    result = library.empty(layout, source) if call.target is None else out
    nearest = None
    if return_indices:
        order = (*(layout.axes or ()), source.ndim)
        nearest = library.empty(
            Layout((*layout.shape, len(measuring.axes)), "int64", order), source
        )
    library.measure("distance_transform", (result, nearest, source), measuring)
    if result is not out:
        result = call.deliver(library.add_last_axis(result))
    return (result, nearest) if return_indices else result


def distance_transform(
    mask: Arrays,
    *,
    axes: Axes = None,
    spacing: Spacing = 1,
    metric: Metric = "euclidean",
    squared: bool = False,
    return_indices: bool = False,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """The distance from each element to the nearest zero of a mask, or infinity if there is none.

    Args:
        axes: Up to 8 that distances run along; by default, all. The others are a batch.
        spacing: Between neighbours: one length, or one for each of `axes`.
        squared: A Euclidean distance takes no root.
        return_indices: The result is `distance, indices`. The indices `(*shape, len(axes))` are
            those of one nearest zero, or -1, in int64.
        dtype: By default float32, or float64 for a mask of that type or of integers above 16 bits.
    """
    return _transform(ZEROS, mask, axes, spacing, metric, squared, return_indices, dtype, out)


def signed_distance(
    mask: Arrays,
    *,
    axes: Axes = None,
    spacing: Spacing = 1,
    metric: Metric = "euclidean",
    squared: bool = False,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """From a zero, the distance to the nearest nonzero. From a nonzero, minus that to a zero.

    So it steps from -spacing to spacing across a surface. The arguments are as in
    `distance_transform`, and a squared distance keeps its sign.
    """
    return _transform(SIGNED, mask, axes, spacing, metric, squared, False, dtype, out)


def distance_from_costs(
    costs: Arrays,
    *,
    axes: Axes = None,
    spacing: Spacing = 1,
    metric: Metric = "euclidean",
    squared: bool = False,
    return_indices: bool = False,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """At each p, the least of `costs[q] + |p - q|` for "l1", or of `costs[q] + |p - q|**2`.

    A root of the second follows unless `squared`, so negative costs need that. A cost that is not
    finite counts as infinity. `out` may be `costs`. The rest is as in `distance_transform`.
    """
    return _transform(COSTS, costs, axes, spacing, metric, squared, return_indices, dtype, out)
