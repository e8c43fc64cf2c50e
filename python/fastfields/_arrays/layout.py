"""Shapes, strides and the order of axes in memory."""

from collections.abc import Sequence
from typing import NamedTuple


class Layout(NamedTuple):
    """An array to allocate, with its axes in the kernels' order."""

    shape: tuple[int, ...]
    dtype: str
    axes: tuple[int, ...] | None = None  # from the outermost in memory; None for C order
    # Each of these is the index of one of the kernel's inputs, or -1.
    order_from: int = -1  # its memory order replaces `axes`, if it has as many axes
    values_from: int = -1  # the array starts as a copy of it, if it is given


def inverse(axes: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(axes.index, range(len(axes))))


def memory_order(strides: Sequence[int]) -> tuple[int, ...]:
    """The axes from the outermost to the innermost. Broadcast axes go outermost."""
    return tuple(sorted(range(len(strides)), key=lambda a: (strides[a] != 0, -abs(strides[a]))))


def refuse_self_overlap(
    name: str, shape: Sequence[int], strides: Sequence[int], itemsize: int
) -> None:
    """Each stride must be at least the extent of the axes with smaller strides. The kernels check
    this too, but do not see an output that is filled by a copy."""
    axes = [(a, abs(strides[a]), shape[a]) for a in range(len(shape)) if shape[a] != 1]
    for axis, stride, _ in axes:
        extent = itemsize
        for other, step, size in axes:
            if other != axis and step <= stride:
                extent += step * (size - 1)
        if stride < extent and 0 not in shape:
            raise ValueError(
                f"{name} overlaps itself: axis {axis} has stride {strides[axis]}, expected an "
                "array whose elements each have their own memory, such as a copy"
            )
