"""Exact distance transforms."""

from typing import Any, cast

from .._arrays.backend import Array, ArrayLike
from .._arrays.dtypes import KERNEL_TYPES, is_float
from .._kernels.distance import (
    COSTS,
    SIGNED,
    ZEROS,
    Axes,
    Metric,
    Spacing,
    TransformStep,
    transform_step,
)
from .call import Call
from .plan import Plan, plan_input, plan_output
from .promotion import choose_types
from .specs import ArraySpec, ResultSpec


def distance_transform(
    mask: ArrayLike,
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
    call = Call({"mask": mask}, out, dtype)
    return _transform(call, return_indices, ZEROS, axes, spacing, metric, squared)


def signed_distance(
    mask: ArrayLike,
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
    call = Call({"mask": mask}, out, dtype)
    return _transform(call, False, SIGNED, axes, spacing, metric, squared)


def distance_from_costs(
    costs: ArrayLike,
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
    call = Call({"costs": costs}, out, dtype)
    return _transform(call, return_indices, COSTS, axes, spacing, metric, squared)


def _transform(
    call: Call, return_indices: bool, features: int, *options: object
) -> Array | tuple[Array, Array]:
    backend, plan = call.backend, call.plan(_plan, (features, *options))
    (source,), step = call.inputs(plan), cast(TransformStep, plan.step)
    if features != COSTS and is_float(backend.type_of(source)):
        source = source != 0
    nearest = None
    if return_indices:
        axes = backend.axes_in_memory(source)
        axes = None if axes is None else (*axes, source.ndim)
        nearest = backend.empty((*source.shape, step.ndim), "int64", axes, source)
    result = backend.run(step, (nearest, source), call.target(plan.output))
    result = call.finish(plan.output, result)
    return (result, nearest) if return_indices else result


def _plan(result: ResultSpec, source: ArraySpec, features: int, *options: Any) -> Plan:
    """The kernel has no channel axis, so a gap of 0 passes every array with its own shape."""
    dtype, working = choose_types(result, source.dtype)
    conversion = None
    if features == COSTS:
        conversion = plan_input(source, 0, working)
    else:
        working = KERNEL_TYPES[dtype]
    output = plan_output(result, source.shape, working, dtype, 0, order_from=1)
    return Plan((conversion,), transform_step(output.layout, features, *options), output)
