"""The arrays that a Dask graph reads, and whether a target is one of them."""

from collections.abc import Iterator

import numpy as np
from dask.blockwise import Blockwise
from dask.highlevelgraph import MaterializedLayer
from dask.task_spec import DataNode, Task, TaskRef

from .._arrays.backend import Array
from ._external import External, is_external, is_xarray, wrapper_for
from ._operation import Operation

_PLAIN = frozenset((str, int, float, slice, type(None), TaskRef))
_XARRAY_LINKS = ("variable", "_data", "array", "_array")  # from a DataArray down to its file


def sources_of(array: Array) -> Iterator[Array]:
    """The arrays among its tasks' arguments. Any that a function opens or captures is missed."""
    pending, seen = list(array.dask.layers.values()), set()
    while pending:
        item = pending.pop()
        if type(item) in _PLAIN or id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, (list, tuple)):
            pending += item
        elif isinstance(item, (dict, MaterializedLayer)):
            pending += item.values()
        elif isinstance(item, Task):
            pending += item.args, item.kwargs
        elif isinstance(item, DataNode):
            pending.append(item.value)
        elif isinstance(item, Blockwise):
            pending += item.indices, item.task
        elif isinstance(item, Operation):
            pending += [operand.array for operand in item.operands.values()]
        elif isinstance(item, External):
            pending.append(item.given)
        elif is_xarray(item):
            pending += [getattr(item, link, None) for link in _XARRAY_LINKS]
        elif isinstance(item, np.ndarray) or is_external(item):
            yield item


def share_storage(source: Array, target: Array) -> bool:
    """True for views of one stored array, except NumPy views with no element in common."""
    if isinstance(source, np.ndarray) and isinstance(target, np.ndarray):
        if np.shares_memory(source, target):
            return True
        if _owner(source) is _owner(target):  # separate parts of one memory map
            return False
    here, there = (wrapper_for(array).storage_id(array) for array in (source, target))
    return type(here) is type(there) and here == there


def _owner(array: Array) -> Array:
    return _owner(array.base) if isinstance(array.base, np.ndarray) else array
