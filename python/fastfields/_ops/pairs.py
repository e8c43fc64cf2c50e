"""The arguments that every similarity measure takes: two images and a weight."""

from typing import NamedTuple

from .._arrays.backend import Array
from .._options import MAX_DIM, integer_in
from .call import Call
from .plan import Input, Output, Plan, plan_input, plan_output
from .promotion import choose_types
from .shapes import (
    broadcast,
    channel_gap,
    channel_last,
    is_empty,
    refuse_crossed_batches,
    spatial_shape,
)
from .specs import ArraySpec, ResultSpec, Sizes


class PairPlan(NamedTuple):
    """The kernel's value is `(*batch, 1)`, and the caller's has no last axis."""

    ndim: int
    inputs: tuple[Input | None, ...]
    output: Output


def plan_pair(
    result: ResultSpec,
    a: ArraySpec,
    b: ArraySpec,
    weight: ArraySpec | None,
    ndim: int,
    channel_axis: int | None,
) -> PairPlan:
    """A weight with only the spatial axes serves every channel and item."""
    ndim = integer_in("ndim", ndim, 1, MAX_DIM)
    is_double = "float64" in (choose_types(result, a.dtype)[1], choose_types(result, b.dtype)[1])
    working = "float64" if is_double else "float32"
    longest = b if len(b.shape) > len(a.shape) else a  # `channel_axis` counts in its axes
    inputs: list[Input | None] = []
    shapes: dict[str, Sizes] = {}
    for array in (a, b, weight):
        if array is None:
            inputs.append(None)
            continue
        is_plain = channel_axis is None or (array is weight and len(array.shape) == ndim)
        if len(array.shape) < ndim + (not is_plain):
            raise ValueError(
                f"{array.name}: shape is {array.shape}, expected {ndim} spatial axes"
                + ("" if is_plain else " and a channel axis")
            )
        gap = None if is_plain else channel_gap(longest, channel_axis, ndim)
        if array is weight and gap is not None and _lacks_channels(array, a, b, gap, ndim):
            raise ValueError(
                f"weight: shape is {array.shape}, expected a channel axis like the images', "
                "where a length of 1 serves every channel"
            )
        inputs.append(plan_input(array, gap, working))
        shapes[array.name] = channel_last(array.shape, gap)
        _check_like(array, shapes[array.name], a, shapes["a"], ndim)
    batches = {name: shape[: -ndim - 1] for name, shape in shapes.items()}
    refuse_crossed_batches(batches)
    batch = broadcast(batches)
    output = plan_output(result, (*batch, 1), working, result.dtype or working, None)
    return PairPlan(ndim, tuple(inputs), output)


def run_pair(call: Call, plan: Plan) -> Array:
    """Runs a `SimilarityStep` for its value alone."""
    value = call.backend.run(plan.step, (None, None, *call.inputs(plan)), call.target(plan.output))
    return call.finish(plan.output, value)


def _lacks_channels(weight: ArraySpec, a: ArraySpec, b: ArraySpec, gap: int, ndim: int) -> bool:
    """Whether it is `(*batch, *spatial)`. With as many items as channels that would broadcast, and
    each item's weight would go to a channel."""
    rank = len(weight.shape)
    if rank in (len(a.shape), len(b.shape)) or weight.shape[-ndim - 1] == 1:
        return False
    return weight.shape in (channel_last(a.shape, gap)[:-1], channel_last(b.shape, gap)[:-1])


def _check_like(array: ArraySpec, sizes: Sizes, a: ArraySpec, a_sizes: Sizes, ndim: int) -> None:
    if spatial_shape(array.name, sizes, ndim) != a_sizes[-ndim - 1 : -1]:
        raise ValueError(
            f"{array.name}: shape is {array.shape}, expected the spatial axes of a, {a.shape}"
        )
    if is_empty(sizes[-1:]):
        raise ValueError(f"{array.name}: shape is {array.shape}, expected at least one channel")
    if sizes[-1] != a_sizes[-1] and not (array.name == "weight" and sizes[-1] == 1):
        raise ValueError(f"{array.name} has {sizes[-1]} channels, but a has {a_sizes[-1]}")
