"""Refusing what `np.asarray` would silently lose: a mask, or the tangent of a dual tensor."""

import itertools
import sys
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LISTS = (list, tuple, deque)
_NUMBERS = frozenset((bool, int, float))
_MAX_RANK = 64  # NumPy refuses a deeper list


def masked_error(name: str, filling: str) -> TypeError:
    return TypeError(
        f"{name} has masked entries, and the mask would be lost: give them a value first, with "
        f"{filling}(0), or {filling}(nan) in floats"
    )


def _refuse_dual(name: str, value: object) -> None:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return
    if torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
        raise NotImplementedError(
            f"{name} is read as a NumPy array, which has no forward-mode derivative: "
            "stack a list of dual tensors into one tensor, or detach them"
        )


def refuse_masked(name: str, value: object) -> None:
    """Searches nested lists a level at a time, so that no Python loop runs over their numbers."""
    level = [value]
    for _ in range(_MAX_RANK):
        kinds = set(map(type, level))
        if kinds <= _NUMBERS:
            return
        if not kinds.issubset(_LISTS):
            for item in level:
                mask = getattr(item, "_mask", None)  # as np.ma.getmask finds it
                if isinstance(mask, (np.ndarray, np.bool_)) and np.count_nonzero(mask):
                    raise masked_error(name, ".filled")
                _refuse_dual(name, item)
            level = [item for item in level if isinstance(item, _LISTS)]
        level = list(itertools.chain.from_iterable(level))  # type: ignore[arg-type]


def as_unmasked(name: str, value: Any) -> NDArray[Any]:
    """`np.asarray`, for a value with no masked entry."""
    if type(value) is np.ndarray:
        return value
    if hasattr(value, "__dask_graph__"):  # its own conversion drops the masks of its blocks
        value = value.compute()
    refuse_masked(name, value)
    try:
        array = np.asanyarray(value)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if type(array) is not np.ndarray and array is not value:  # as a netCDF variable gives
        refuse_masked(name, array)
    return np.asarray(array)
