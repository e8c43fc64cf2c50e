"""What planners are given and what they return, and their rules for types, channels and `out`.

The kernels take arrays with a channel axis, which comes last. A `gap` is the number of axes that
follow the channel axis in the caller's array, or None if that array has no channel axis.
"""

import math
from typing import NamedTuple, TypeAlias

from .._arrays.backend import Step
from .._arrays.dtypes import COMPACT_TYPES, KERNEL_TYPES, is_float, kernel_type, stored_type
from .._arrays.layout import Layout, inverse
from .._options import BOUNDS, MODE_ADD, MODE_SET, integer

Sizes: TypeAlias = tuple[int, ...]

_NEGATING = (BOUNDS.index("dst1"), BOUNDS.index("dst2"))


class ArraySpec(NamedTuple):
    """An array argument."""

    name: str
    shape: Sizes
    dtype: str


class ResultSpec(NamedTuple):
    """What the caller asks of the result."""

    dtype: str | None  # that of `out`, or else the `dtype` argument
    accumulate: bool
    shape: Sizes | None  # that of `out`
    is_writable: bool  # a kernel of its type can write to `out` directly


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


def choose_types(result: ResultSpec, source: str, copies: bool = False) -> tuple[str, str]:
    """The result's type, and the one to compute in. A call that only copies keeps integers."""
    working, dtype = KERNEL_TYPES[source], result.dtype
    if dtype is None:
        return source if copies or is_float(source) else working, working
    if result.accumulate and not is_float(dtype):
        raise TypeError(f"out: type is {dtype}, but accumulate=True needs floats")
    wanted = kernel_type("dtype" if result.shape is None else "out", dtype)
    return dtype, "float64" if wanted == "float64" else working


def choose_resampled_types(
    result: ResultSpec, source: str, copies: bool, bounds: Sizes, prefilters: bool
) -> tuple[str, str, str]:
    """For pull and resize: the result's type, and those that the kernel reads and writes."""
    dtype, working = choose_types(result, source, copies)
    if source == dtype == working:
        return dtype, dtype, dtype
    read, written = stored_type(source), stored_type(dtype)
    if copies and read == written and not (is_float(read) or any(b in _NEGATING for b in bounds)):
        return dtype, read, written
    if working == "float64":
        return dtype, working, working
    return (
        dtype,
        read if read in COMPACT_TYPES and not prefilters else working,
        written if written in COMPACT_TYPES and not result.accumulate else working,
    )


def check_label_type(result: ResultSpec, source: str) -> None:
    if is_float(source):
        raise TypeError(f"labels: type is {source}, expected integers or bool: convert them first")
    if result.dtype not in (None, source):
        raise TypeError(f"out: type is {result.dtype}, expected {source}")


def channel_gap(array: ArraySpec, channel_axis: int | None, ndim: int | None) -> int | None:
    """With an `ndim`, the channel axis must be last or come just before that many axes."""
    if channel_axis is None:
        return None
    rank, axis = len(array.shape), integer("channel_axis", channel_axis)
    gap = rank - 1 - axis if axis >= 0 else -1 - axis
    if not -rank <= axis < rank or (ndim is not None and gap not in (0, ndim)):
        raise ValueError(
            f"channel_axis is {axis}, but {array.name} has shape {array.shape}: expected "
            "None, its last axis, or the one just before its spatial axes"
        )
    return gap


def channel_last(shape: Sizes, gap: int | None) -> Sizes:
    """A caller's shape, as the kernels see it."""
    if gap is None:
        return (*shape, 1)
    return (*shape[: -gap - 1], *shape[-gap:], shape[-gap - 1]) if gap else shape


def has_zero(sizes: Sizes) -> bool:
    """torch.compile cannot trace `0 in sizes` for symbolic sizes."""
    return math.prod(sizes) == 0


def spatial_shape(name: str, sizes: Sizes, ndim: int) -> Sizes:
    """Of a channel-last field that is to be sampled, and so must not be empty."""
    spatial = sizes[-ndim - 1 : -1]
    if has_zero(spatial):
        raise ValueError(f"{name}: spatial shape is {spatial}, expected no axis of length 0")
    return spatial


def plan_input(array: ArraySpec, gap: int | None, dtype: str) -> Input | None:
    converted = None if array.dtype == dtype or stored_type(array.dtype) == dtype else dtype
    if not gap and converted is None:
        return _WITHOUT_CHANNELS if gap is None else None
    axes = channel_last(tuple(range(len(array.shape))), gap) if gap else None
    return Input(gap is None, axes, converted)


def is_copy(conversion: Input | None) -> bool:
    return conversion is not None and conversion.dtype is not None


def plan_floats(array: ArraySpec | None) -> Input | None:
    """For coordinates, which the kernels read in float32 or float64."""
    if array is None or KERNEL_TYPES[array.dtype] == array.dtype:
        return None
    return Input(False, None, KERNEL_TYPES[array.dtype])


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


def broadcast(batches: dict[str, Sizes], what: str = "batch") -> Sizes:
    result: Sizes = ()
    for batch in batches.values():
        if not result or not batch or result == batch:
            result = result or batch
            continue
        rank = max(len(result), len(batch))
        pairs = zip((1,) * (rank - len(result)) + result, (1,) * (rank - len(batch)) + batch)  # noqa: B905
        sizes = [(a, b) if b != 1 else (a, a) for a, b in pairs]
        if any(a != 1 and a != b for a, b in sizes):
            found = ", ".join([f"{name} has {axes}" for name, axes in batches.items() if axes])
            raise ValueError(f"the {what} axes do not broadcast: {found}")
        result = tuple([b for _, b in sizes])
    return result
