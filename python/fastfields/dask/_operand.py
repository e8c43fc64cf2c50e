"""An array that tasks read boxes of."""

import bisect
import contextlib
import itertools
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import dask
import dask.array as da
import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.abc.store import Store

from .._arrays.backend import Array, ArrayLike
from .._masks import as_unmasked
from ._external import is_external, wrapper_for
from ._window import Span, Window

Region: TypeAlias = tuple[Span, ...]  # of the result
Box: TypeAlias = tuple[tuple[Span, ...], ...]  # for each axis of an operand, spans end to end
Blocks: TypeAlias = Mapping[tuple[int, ...], Array]


def open_array(name: str, value: ArrayLike) -> Array:
    """A Dask array, an External or a NumPy array. It reads no voxel of a lazy array."""
    if isinstance(value, (str, os.PathLike, Store)):
        value = zarr.open(value, mode="r")
    if isinstance(value, zarr.Group):
        raise TypeError(f"{name} is a Zarr group, expected one of its arrays: {sorted(value)}")
    if dask.is_dask_collection(value) and isinstance(getattr(value, "data", None), da.Array):
        value = value.data  # xarray's
    if isinstance(value, da.Array):
        if any(math.isnan(size) for size in value.shape):
            raise ValueError(f"{name} has chunks of unknown size: call compute_chunk_sizes first")
        if not isinstance(value._meta, np.ndarray):
            raise TypeError(f"{name} has chunks of {type(value._meta)}, expected NumPy arrays")
        return value
    return wrapper_for(value)(name, value) if is_external(value) else as_unmasked(name, value)


@contextlib.contextmanager
def on_placeholders() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if "shape is" in str(error):
            error.add_note("Spatial axes longer than 2 were checked, and are shown, as 2.")
        raise


def placeholder(array: Array, shrunk: Iterable[int]) -> NDArray[Any]:
    """Zeros with some axes shortened, on which the in-memory function checks the arguments."""
    shape = list(array.shape)
    for axis in shrunk:
        if -len(shape) <= axis < len(shape):
            shape[axis] = min(shape[axis], 2)
    return np.broadcast_to(np.zeros((), array.dtype), shape)


class Operand:
    """An input array. This object is sent to the workers, so it does not hold a Dask array.

    Args:
        result_axes: For each of its axes, the result's axis, or None if it is read whole.
    """

    def __init__(self, name: str, array: Array, result_axes: Sequence[int | None]) -> None:
        self.name, self.shape, self.dtype = name, array.shape, array.dtype
        self.result_axes = result_axes
        self.array = None if isinstance(array, da.Array) else array
        chunks = array.chunks if self.array is None else [(n,) for n in self.shape]
        self.edges = [[0, *itertools.accumulate(sizes)] for sizes in chunks]

    def box(self, region: Region, windows: Mapping[int, Window]) -> Box:
        """An axis with no window has the span of the result's."""
        return tuple(
            ((0, n),) if a is None or n == 1 else windows[a].spans if a in windows else (region[a],)
            for a, n in zip(self.result_axes, self.shape, strict=True)
        )

    def _cuts(self, axis: int, spans: tuple[Span, ...]) -> list[tuple[int, slice, slice]]:
        """Each block's number, its part of the spans, and where that goes."""
        edges, cuts, done = self.edges[axis], [], 0
        for start, stop in spans:
            for k in range(bisect.bisect(edges, start) - 1, bisect.bisect_left(edges, stop)):
                low, high = max(start, edges[k]), min(stop, edges[k + 1])
                part = slice(low - edges[k], high - edges[k])
                cuts.append((k, part, slice(done, done := done + high - low)))
        return cuts

    def block_numbers(self, box: Box) -> list[list[int]]:
        return [sorted({cut[0] for cut in self._cuts(a, spans)}) for a, spans in enumerate(box)]

    def read(self, box: Box, blocks: Blocks | None = None) -> NDArray[Any]:
        """The box's values. They may be a view, so they must not be written to."""
        pieces = list(itertools.product(*[self._cuts(a, spans) for a, spans in enumerate(box)]))
        result = np.empty(box_shape(box), self.dtype)
        for piece in pieces:
            index, source, target = (tuple(cut[i] for cut in piece) for i in range(3))
            part = (self.array if blocks is None else blocks[index])[source]  # type: ignore[index]
            values = as_unmasked(self.name, part)
            if len(pieces) == 1:
                return values
            result[target] = values
        return result


def box_shape(box: Box) -> tuple[int, ...]:
    return tuple(sum(stop - start for start, stop in spans) for spans in box)
