"""From an operation to a Dask array, with a task for each chunk."""

import functools
import itertools
import math
import uuid
from collections.abc import Mapping
from typing import Any, TypeAlias

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, List, Task, TaskRef
from dask.utils import parse_bytes
from numpy.typing import NDArray

from .._arrays.backend import Array
from .._options import not_negative
from ._operand import Region
from ._operation import Operation

Budget: TypeAlias = float | str
Chunks: TypeAlias = Any

BUDGET = "256 MiB"
CHUNKS_IN_BUDGET, UNCHUNKED_SIDE = 8, 64


def refuse_unsupported(options: Mapping[str, object]) -> None:
    """An in-memory option is accepted if it has its default value."""
    defaults = {"out": None, "accumulate": False, "units": "voxels", "ties": "up"}
    for name, value in options.items():
        if name in defaults and type(value) is type(defaults[name]) and value == defaults[name]:
            continue
        if name in ("out", "accumulate"):
            raise TypeError(f"{name} is not supported on lazy arrays: store the result instead")
        raise TypeError(f"{name}={value!r} is not an option of this function on lazy arrays")


def _default_chunks(operation: Operation, source: Array) -> tuple[int, ...]:
    """The source's chunks, scaled to the result. A task reads each stored chunk that its box
    touches, so large boxes waste the least."""
    shape, is_dask = operation.shape, isinstance(source, da.Array)
    stored = (UNCHUNKED_SIDE,) * source.ndim
    if not isinstance(source, np.ndarray):
        stored = source.chunksize if is_dask else tuple(n or UNCHUNKED_SIDE for n in source.grid)
    sizes = [1] * (len(shape) - source.ndim) + list(stored)
    zooms = {
        a: 2.0 ** round(math.log2(max(stretch, 2**-20)))
        for a, stretch in zip(operation.spatial, operation.stretch, strict=True)
    }
    sizes = [max(min(int(n / zooms.get(a, 1)), shape[a]), 1) for a, n in enumerate(sizes)]
    most = operation.budget // CHUNKS_IN_BUDGET // operation.dtype.itemsize
    while math.prod(sizes) > max(most, math.prod(stored)):
        sizes[sizes.index(max(sizes))] = (max(sizes) + 1) // 2

    most = int(most / max(math.prod(zooms.values()), 1))
    for axes in (operation.spatial, range(len(shape))):
        free = [
            a for a in axes if not is_dask or (a in zooms and source.numblocks[a - len(shape)] == 1)
        ]
        while 2 * math.prod(sizes) <= most and (short := [a for a in free if sizes[a] < shape[a]]):
            axis = min(reversed(short), key=sizes.__getitem__)
            sizes[axis] = min(2 * sizes[axis], shape[axis])
    return tuple(sizes)


def _check_budget(operation: Operation) -> None:
    """With a smaller budget, the pieces would be far smaller than their halos."""
    if 0 not in operation.shape:
        least = 2 * operation.bytes_per_voxel()
        if operation.budget < least:
            raise ValueError(
                f"memory_budget is {operation.budget} bytes, expected at least {least}: twice what "
                "one voxel needs, with its halo, any max_displacement, and all that it averages"
            )


def _run(
    operation: Operation, region: Region, numbers: Mapping[str, list[list[int]]], *lists: Any
) -> NDArray[Any]:
    blocks = {
        name: dict(zip(itertools.product(*each), given, strict=True))
        for (name, each), given in zip(numbers.items(), lists, strict=True)
    }
    return operation.run(region, blocks)


class _Graph:
    def __init__(self, name: str, operation: Operation, lazy: Mapping[str, Array]) -> None:
        self.name, self.operation, self.shared = name, operation, TaskRef(f"arguments-{name}")
        self.tasks: dict[Any, Any] = {self.shared.key: DataNode(self.shared.key, operation)}
        self.blocks = {}
        for role, array in lazy.items():
            self.blocks[role] = refs = np.empty(array.numblocks, object)
            for index in np.ndindex(refs.shape):
                refs[index] = TaskRef((array.name, *index))

    def add(self, key: tuple[Any, ...], region: Region) -> None:
        """A task holds all its Dask blocks at once, so a region over the budget is split."""
        operation, numbers = self.operation, {}
        if self.blocks and all(start < stop for start, stop in region):
            plan = operation.plan(region, None)
            if plan.size > operation.budget:
                axis, *halves = operation.bisect(region, plan.size)
                keys = [(f"piece-{self.name}", *itertools.chain(*half)) for half in halves]
                for piece, half in zip(keys, halves, strict=True):
                    self.add(piece, half)
                self.tasks[key] = Task(key, np.concatenate, List(*map(TaskRef, keys)), axis)
                return
            numbers = {
                role: operation.operands[role].block_numbers(box)
                for role, box in plan.boxes.items()
                if role in self.blocks
            }
        lists = [List(*self.blocks[role][np.ix_(*each)].flat) for role, each in numbers.items()]
        self.tasks[key] = Task(key, _run, self.shared, region, numbers, *lists)


def lazy_result(
    name: str, operation: Operation, arrays: Mapping[str, Array], chunks: Chunks, budget: Budget
) -> Array:
    """The first of the arrays sets the default chunks."""
    if math.prod(operation.shape) > 2**48:
        raise ValueError(
            f"the result's shape is {operation.shape}, past the limit of 2**48 elements"
        )
    operation.budget = (
        parse_bytes(budget)
        if isinstance(budget, str)
        else int(not_negative("memory_budget", budget))
    )
    _check_budget(operation)
    if chunks is None:
        chunks = _default_chunks(operation, next(iter(arrays.values())))
    if 0 in (chunks if isinstance(chunks, (tuple, list)) else [chunks]):
        raise ValueError(f"chunks is {chunks}, expected sizes above 0")
    lazy = {role: array.copy() for role, array in arrays.items() if isinstance(array, da.Array)}
    return _build(name, operation, lazy, chunks)


def _build(name: str, operation: Operation, lazy: Mapping[str, Array], chunks: Chunks) -> Array:
    chunks = list(da.core.normalize_chunks(chunks, operation.shape, dtype=operation.dtype))
    if operation.channel is not None and not operation.splits_channels:
        chunks[operation.channel] = (operation.shape[operation.channel],)

    graph = _Graph(f"{name}-{uuid.uuid4().hex}", operation, lazy)
    spans = [enumerate(itertools.pairwise([0, *itertools.accumulate(sizes)])) for sizes in chunks]
    for chunk in itertools.product(*spans):
        graph.add((graph.name, *[k for k, _ in chunk]), tuple([span for _, span in chunk]))
    layers = HighLevelGraph.from_collections(graph.name, graph.tasks, list(lazy.values()))
    result = da.Array(layers, graph.name, tuple(chunks), dtype=operation.dtype)
    # The key is the array's name, which changes if the array is assigned to.
    result._fastfields_builders = {graph.name: functools.partial(_build, name, operation, lazy)}
    return result


def rechunked(array: Array, chunks: Chunks) -> Array:
    """A fastfields result is rebuilt with these chunks, which avoids Dask's rechunking."""
    if chunks == array.chunks:
        return array
    return getattr(array, "_fastfields_builders", {}).get(array.name, array.rechunk)(chunks)
