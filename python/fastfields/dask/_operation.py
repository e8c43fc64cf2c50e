"""What the lazy functions share: a result that is made a region at a time, within a budget."""

import abc
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _settings
from .._arrays.backend import Array
from .._arrays.dtypes import COMPACT_TYPES, KERNEL_TYPES
from .._options import MAX_ORDER, integer_in
from ._operand import Blocks, Box, Operand, Region, box_shape
from ._window import Window

Read: TypeAlias = Callable[[str, Box], NDArray[Any]]


class Plan(NamedTuple):
    """How to make a region. `compute` takes a way to read the boxes, and the array to fill."""

    boxes: Mapping[str, Box]
    size: int  # in bytes
    compute: Callable[[Read, NDArray[Any]], object] | None  # None if it is over the budget


def read_channel_axis(array: Array, channel_axis: int | None) -> int | None:
    """Counted back from the end, so that it also suits a result with more batch axes."""
    if channel_axis is None:
        return None
    rank: int = array.ndim
    return integer_in("channel_axis", channel_axis, -rank, rank - 1) % rank - rank


def spatial_axes(ndim: int, channel_axis: int | None) -> range:
    return range(-ndim - 1, -1) if channel_axis == -1 else range(-ndim, 0)


def spatial_shape(name: str, array: Array, ndim: int, channel_axis: int | None) -> tuple[int, ...]:
    if array.ndim < ndim + (channel_axis is not None):
        raise ValueError(f"{name}: shape is {array.shape}, which lacks {ndim} spatial axes")
    return tuple(array.shape[axis] for axis in spatial_axes(ndim, channel_axis))


class Operation(abc.ABC):
    """One call of a lazy function. It is sent to the workers.

    Args:
        model: The result for the placeholders, which has the right type, batch and channels.
        sizes: Its true spatial shape.
    """

    budget: int
    halos: Sequence[int]
    splits_channels = True

    def __init__(self, model: NDArray[Any], sizes: Sequence[int], channel_axis: int | None) -> None:
        end = model.ndim - (channel_axis == -1)
        self.spatial, self.channel_axis = range(end - len(sizes), end), channel_axis
        self.shape = (*model.shape[: self.spatial.start], *sizes, *model.shape[end:])
        self.dtype = model.dtype
        self.channel = None if channel_axis is None else model.ndim + channel_axis
        self.batch = range(self.spatial.start - (channel_axis not in (None, -1)))
        self.stretch = [1.0] * len(sizes)  # source voxels for each step along a spatial axis
        self.operands: dict[str, Operand] = {}

    @abc.abstractmethod
    def plan(self, region: Region, read: Read | None) -> Plan:
        """With no `read`, the boxes cover any part of the region, for any lazy displacement."""

    def add_field(self, name: str, array: Any) -> None:
        """Adds an operand whose axes are the result's last axes."""
        rank = len(self.shape)
        self.operands[name] = Operand(name, array, range(rank - array.ndim, rank))
        types = (KERNEL_TYPES[array.dtype.name], KERNEL_TYPES[self.dtype.name])
        self.working_type = max(types)
        unconverted = ("float64",) if "float64" in types else ("float32", *COMPACT_TYPES)
        self.converts = array.dtype.name not in unconverted

    def field_box(self, name: str, region: Region, windows: Sequence[Window]) -> Box:
        return self.operands[name].box(region, dict(zip(self.spatial, windows, strict=True)))

    def size_of(self, name: str, box: Box, copies: int) -> int:
        """The bytes of a box, with that many more in the working type."""
        each = self.operands[name].dtype.itemsize + copies * np.dtype(self.working_type).itemsize
        return int(math.prod(box_shape(box)) * each)

    def bytes_per_voxel(self) -> int:
        """Estimates the most that a voxel of the result needs. The middle one may be at an edge."""
        name, source = next(iter(self.operands.items()))
        middle = tuple((n // 2, n // 2 + 1) for n in self.shape)
        windows = [
            Window(((0, min(source.shape[a - len(self.shape)], MAX_ORDER + 2 + 2 * halo)),), 0)
            for a, halo in zip(self.spatial, self.halos, strict=True)
        ]
        inside = self.size_of(name, self.field_box(name, middle, windows), 1)
        return max(inside, self.plan(middle, None).size)

    def bisect(self, region: Region, size: int) -> tuple[int, Region, Region]:
        """The axis to cut, and both parts. Batch items share no voxels, so they go first."""
        lengths = [math.inf if stop - start > 1 else 0 for start, stop in region]
        for axis, stretch in zip(self.spatial, self.stretch, strict=True):
            lengths[axis] = (region[axis][1] - region[axis][0] - 1) * max(stretch, 0.1)
        if self.channel is not None and not self.splits_channels:
            lengths[self.channel] = 0
        if max(lengths) == 0:
            raise ValueError(f"memory_budget is {self.budget} bytes, but one voxel needs {size}")
        axis = lengths.index(max(lengths))
        start, stop = region[axis]
        low, high = (start, (start + stop) // 2), ((start + stop) // 2, stop)
        return axis, *[(*region[:axis], span, *region[axis + 1 :]) for span in (low, high)]  # type: ignore[return-value]

    def _fill(self, out: NDArray[Any], region: Region, read: Read) -> None:
        plan = self.plan(region, read)
        if plan.compute and plan.size <= self.budget:
            plan.compute(read, out)
            return
        axis, low, high = self.bisect(region, plan.size)
        del plan  # which may hold a displacement
        parts = np.split(out, [low[axis][1] - low[axis][0]], axis)
        self._fill(parts[0], low, read)
        self._fill(parts[1], high, read)

    def run(self, region: Region, blocks: Mapping[str, Blocks]) -> NDArray[Any]:
        out = np.empty([stop - start for start, stop in region], self.dtype)
        if out.size:
            with _settings.on_one_thread():  # Dask runs a task on each core
                self._fill(out, region, lambda n, box: self.operands[n].read(box, blocks.get(n)))
        return out
