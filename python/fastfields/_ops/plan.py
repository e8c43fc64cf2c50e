"""A plan, and the rules by which planners convert arguments and results."""

from typing import NamedTuple

from .._arrays.backend import Step
from .._arrays.dtypes import KERNEL_TYPES, stored_type
from .._arrays.layout import Layout, inverse
from .._options import MODE_ADD, MODE_SET
from .shapes import channel_last
from .specs import ArraySpec, ResultSpec, Sizes


class Input(NamedTuple):
    """How an argument becomes an input of the kernel."""

    adds_channel: bool
    axes: Sizes | None  # a permutation
    dtype: str | None  # the type to convert it to


_WITHOUT_CHANNELS = Input(True, None, None)


class Output(NamedTuple):
    """How the kernel's result becomes the caller's."""

    layout: Layout  # of the kernel's result
    dtype: str
    channel: int | None  # the axis to drop, if the caller has no channel axis
    is_direct: bool  # the kernel writes to a view of `out`
    mode: int  # the kernel's `ff_mode`


class Plan(NamedTuple):
    """All of a call that does not depend on the arrays' values or strides."""

    inputs: tuple[Input | None, ...]  # None for an argument that is passed as it is
    step: Step
    output: Output
    before: Step | None = None  # applied to the first input
    after: Step | None = None  # applied to the result


def plan_input(array: ArraySpec, gap: int | None, dtype: str) -> Input | None:
    converted = None if array.dtype == dtype or stored_type(array.dtype) == dtype else dtype
    if not gap and converted is None:
        return _WITHOUT_CHANNELS if gap is None else None
    axes = channel_last(tuple(range(len(array.shape))), gap) if gap else None
    return Input(gap is None, axes, converted)


def is_copy(conversion: Input | None) -> bool:
    return conversion is not None and conversion.dtype is not None


def plan_floats(array: ArraySpec | None, gap: int = 0) -> Input | None:
    """For coordinates, which the kernels read in float32 or float64."""
    return None if array is None else plan_input(array, gap, KERNEL_TYPES[array.dtype])


def plan_inputs(
    arrays: tuple[ArraySpec | None, ...], gap: int | None, dtype: str, plain_rank: int = 0
) -> tuple[tuple[Input | None, ...], dict[str, Sizes]]:
    """For arrays that share a type and a gap: their plans, and their channel-last shapes by name.

    One with `plain_rank` axes, or with none, has one channel and no axis for that.
    """
    inputs: list[Input | None] = []
    shapes = {}
    for array in arrays:
        if array is None:
            inputs.append(None)
            continue
        own_gap = None if len(array.shape) in (0, plain_rank) else gap
        if own_gap is not None and len(array.shape) <= own_gap:
            raise ValueError(
                f"{array.name}: shape is {array.shape}, expected {gap} axes after its channels"
            )
        inputs.append(plan_input(array, own_gap, dtype))
        shapes[array.name] = channel_last(array.shape, own_gap)
    return tuple(inputs), shapes


def plan_output(
    result: ResultSpec,
    shape: Sizes,
    written: str,
    dtype: str,
    gap: int | None,
    *,
    trailing: int = 0,
    may_be_direct: bool = True,
    order_from: int = -1,
    values_from: int = -1,
) -> Output:
    """Checks `out`, and lays a new result out in the caller's C order.

    Args:
        shape, written: The shape and type that the kernel writes.
        dtype: The type that the caller gets.
        trailing: How many axes follow the kernel's channel axis. They stay last.
        order_from, values_from: As in `Layout`.
    """
    rank, axes = len(shape), None
    channel = rank - 1 - trailing
    if gap:
        moved = inverse(channel_last(tuple(range(channel + 1)), gap))
        axes = (*moved, *range(channel + 1, rank))
    if result.shape is not None:
        expected = shape if axes is None else tuple([shape[a] for a in axes])
        if gap is None:
            expected = shape[:channel] + shape[channel + 1 :]
        if result.shape != expected:
            raise ValueError(f"out: shape is {result.shape}, expected {expected}")
    is_direct = may_be_direct and result.is_writable and dtype == written
    return Output(
        Layout(shape, written, axes, order_from, values_from),
        dtype,
        channel if gap is None else None,
        is_direct,
        MODE_ADD if is_direct and result.accumulate else MODE_SET,
    )
