"""Writing a lazy array, so that no two tasks write to one stored chunk."""

import itertools
import math
import os
import uuid
from typing import Any

import dask
import dask.array as da
import numpy as np
import zarr
from dask.system import CPU_COUNT
from zarr.abc.store import Store

from .._arrays.backend import Array, ArrayLike
from .._arrays.numpy import check_output
from .._masks import as_unmasked
from ._external import External, Slices, is_external
from ._graph import rechunked
from ._operand import open_array
from ._sources import share_storage, sources_of

BATCH_BYTES = 256 << 20  # of the results that come back from other processes at once


def _open_target(target: Any) -> Array:
    if isinstance(target, (str, os.PathLike, Store)):
        target = zarr.open(target, mode="r+")
    if isinstance(target, zarr.Group) or is_external(target):
        opened = open_array("target", target)
        if not isinstance(opened, External):
            raise TypeError("target is a Dask array, expected the array that stores its values")
        if not opened.is_writable():
            raise ValueError("target is read-only")
        return opened
    check_output("target", target)
    return target


def _in_blocks(source: External) -> Array:
    chunks = "auto" if all(source.shape) else -1
    return da.from_array(
        source, chunks, name=False, meta=np.empty((0,) * source.ndim, source.dtype)
    )


def _check_cast(source: np.dtype[Any], target: np.dtype[Any]) -> None:
    """NumPy calls it safe to round 64-bit integers to floats."""
    rounds = source.kind in "iu" and target.kind in "fc"
    if not np.can_cast(source, target) or (rounds and 8 * source.itemsize > np.finfo(target).nmant):
        raise TypeError(
            f"target: type is {target}, which does not hold every {source}: give "
            f"dtype={target.name!r} to the function that made the array, or use its astype"
        )


def _aligned_chunks(array: Array, target: External) -> tuple[tuple[int, ...], ...]:
    """Whole stored chunks, of about the shape and the size of the array's own."""
    units = [min(unit or 1, n) for unit, n in zip(target.grid, array.shape, strict=True)]
    counts = [max(round(size / unit), 1) for size, unit in zip(array.chunksize, units, strict=True)]
    shrunk = set()
    while max(counts) > 1 and math.prod(counts + units) > 2 * math.prod(array.chunksize):
        axis = max(range(array.ndim), key=lambda a: (counts[a] > 1) * counts[a] * units[a])
        counts[axis] = (counts[axis] + 1) // 2
        shrunk.add(axis)
    chunks = []
    for axis, (sizes, n) in enumerate(zip(array.chunks, array.shape, strict=True)):
        unit, origin = target.grid[axis] or 1, target.origin[axis]
        cuts = [*itertools.accumulate(sizes[:-1])]
        if axis in shrunk or any((cut - origin) % unit for cut in cuts):
            step = counts[axis] * unit
            cuts = [*range(step - -origin % unit, n, step)]
        chunks.append(tuple(b - a for a, b in itertools.pairwise([0, *cuts, n])))
    return tuple(chunks)


class _Writer:
    """What the tasks write to. Pickling drops the target unless its storage is shared."""

    def __init__(self, target: Array | None) -> None:
        self.target, self.token = target, uuid.uuid4().hex
        self.is_shared = isinstance(target, External) and target.is_shared()

    def __dask_tokenize__(self) -> str:
        """Dask would merge the tasks of two targets with equal values."""
        return self.token

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"target": self.target if self.is_shared else None}

    def __setitem__(self, box: Slices, block: ArrayLike) -> None:
        if self.target is None:
            raise ValueError(
                "target is open in the calling process only, and this task runs in another: "
                "call store with compute=True, under the scheduler that is to run it"
            )
        values, shape = as_unmasked("array", block), tuple(s.stop - s.start for s in box)
        if values.shape != shape:
            raise ValueError(f"array: a chunk's shape is {values.shape}, expected {shape}")
        _check_cast(values.dtype, self.target.dtype)
        self.target[box] = values.astype(self.target.dtype, copy=False)


def _write_in_this_process(array: Array, writer: _Writer) -> None:
    boxes, blocks = da.core.slices_from_chunks(array.chunks), array.to_delayed().ravel()
    count = max(BATCH_BYTES // max(math.prod(array.chunksize) * array.itemsize, 1), CPU_COUNT)
    for start in range(0, len(boxes), count):
        batch = slice(start, start + count)
        for box, block in zip(boxes[batch], dask.compute(*blocks[batch]), strict=True):
            writer[box] = block


def store(array: ArrayLike, target: Any, *, compute: bool = True) -> Any:
    """Writes a lazy array to a target of the same shape, whatever the chunks or shards of each.

    Args:
        array: A Dask array, or any other source. It must not read from the target.
        target: A Zarr array, its store or its path, a TensorStore, an h5py dataset, a NumPy array,
            or any other store that takes `target[slices] = values`. Its type must hold every value
            of the array's. If workers in other processes would get only a copy of it, they send
            their chunks back, and this process writes them.
        compute: If False, nothing is written until the Dask collection that is returned is
            computed. In other processes, that raises for a target of which they would get a copy.
    """
    array, target = open_array("array", array), _open_target(target)
    if array.shape != target.shape:
        raise ValueError(f"target: shape is {target.shape}, expected the array's {array.shape}")
    _check_cast(array.dtype, target.dtype)
    if not isinstance(array, da.Array):
        array = _in_blocks(array if isinstance(array, External) else External("array", array))
    given = target.given if isinstance(target, External) else target
    if any(share_storage(source, given) for source in sources_of(array)):
        raise ValueError(
            "target is also a source of the array, so tasks would overwrite what others have yet "
            "to read: store to another array"
        )
    if isinstance(target, External) and array.ndim and array.size:
        array = rechunked(array, _aligned_chunks(array, target))

    writer, scheduler = _Writer(target), dask.base.get_scheduler(collections=[array])
    if not compute or writer.is_shared or scheduler in (dask.threaded.get, dask.get):
        return da.store(array, writer, lock=False, compute=compute)
    _write_in_this_process(array, writer)
    return None
