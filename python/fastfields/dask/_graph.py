"""From an operation to a Dask array, with a task for each chunk."""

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

from .._library import Array
from .._options import integer
from ._operand import Region
from ._operation import Operation

Budget: TypeAlias = int | str
Chunks: TypeAlias = Any

BUDGET = "256 MiB"
CHUNKS_IN_BUDGET, UNCHUNKED_SIDE = 8, 64


def refuse_unsupported(options: Mapping[str, object]) -> None:
    for name, value in options.items():
        if name in ("out", "accumulate"):
            raise TypeError(f"{name} is not supported on lazy arrays: store the result instead")
        raise TypeError(f"{name}={value!r} is not an option of this function on lazy arrays")


def _default_chunks(operation: Operation, source: Array) -> list[int]:
    """A task reads each stored chunk that its box touches, so large boxes waste the least."""
    rank, spatial = len(operation.shape), operation.spatial
    stored = getattr(source, "chunksize", None) or getattr(source, "chunks", None)
    stored = (1,) * (rank - source.ndim) + stored if stored else [UNCHUNKED_SIDE] * rank
    sizes = [
        n if a == operation.channel and side >= min(n, 2) else min(side, n)
        for a, (side, n) in enumerate(zip(stored, operation.shape, strict=True))
    ]
    most = operation.budget // CHUNKS_IN_BUDGET // operation.dtype.itemsize
    while not isinstance(source, da.Array) and 0 < 2 * math.prod(sizes) <= most:
        short = [a for a in spatial if sizes[a] < operation.shape[a]]
        short = short or [a for a in operation.batch if sizes[a] < operation.shape[a]]
        if not short:
            break
        sizes[min(reversed(short), key=sizes.__getitem__)] *= 2
    return [max(size, 1) for size in sizes]


def _check_budget(operation: Operation) -> None:
    """With less, the pieces would be far smaller than their halos."""
    if 0 not in operation.shape:
        least = 2 * operation.voxel_size()
        if operation.budget < least:
            raise ValueError(
                f"memory_budget is {operation.budget} bytes, expected at least {least}: twice what "
                "one voxel needs, with its halo and any max_displacement"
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
        """A task holds all of its blocks at once, so with those a region is split here too."""
        operation, numbers = self.operation, {}
        if self.blocks and all(start < stop for start, stop in region):
            plan = operation.plan(region, None)
            if plan.size > operation.budget:
                axis, *halves = operation.halves(region, plan.size)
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
    operation.budget = (
        parse_bytes(budget) if isinstance(budget, str) else integer("memory_budget", budget)
    )
    _check_budget(operation)
    if chunks is None:
        chunks = tuple(_default_chunks(operation, next(iter(arrays.values()))))
    chunks = list(da.core.normalize_chunks(chunks, operation.shape, dtype=operation.dtype))
    if operation.channel is not None and not operation.splits_channels:
        chunks[operation.channel] = (operation.shape[operation.channel],)

    lazy = {role: array for role, array in arrays.items() if isinstance(array, da.Array)}
    graph = _Graph(f"{name}-{uuid.uuid4().hex}", operation, lazy)
    spans = [enumerate(itertools.pairwise([0, *itertools.accumulate(sizes)])) for sizes in chunks]
    for chunk in itertools.product(*spans):
        graph.add((graph.name, *[k for k, _ in chunk]), tuple([span for _, span in chunk]))
    layers = HighLevelGraph.from_collections(graph.name, graph.tasks, list(lazy.values()))
    return da.Array(layers, graph.name, tuple(chunks), dtype=operation.dtype)
