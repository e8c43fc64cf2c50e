"""The cache of plans."""

import functools
from collections.abc import Callable
from typing import Any

from .plan import ArraySpec, Plan, ResultSpec

MAX_PLANS = 1024

# Two values of one of these types are interchangeable if they are equal.
_EXACT = frozenset((type(None), bool, int, str))
_SCALARS = _EXACT | {float}

Planner = Callable[..., Plan]


def new_plan(
    planner: Planner, result: Any, arrays: Any, options: tuple[Any, ...], **parsed: object
) -> Plan:
    """`result` and each of `arrays` come as plain tuples, which are quicker to make for a key."""
    specs = [None if array is None else ArraySpec(*array) for array in arrays]
    return planner(ResultSpec(*result), *specs, *options, **parsed)


@functools.lru_cache(MAX_PLANS, typed=True)
def _cached(
    planner: Planner, result: Any, arrays: Any, reprs: str, *options: object, **parsed: object
) -> Plan:
    return new_plan(planner, result, arrays, options, **parsed)


def cached_plan(
    planner: Planner, result: Any, arrays: Any, options: tuple[Any, ...], **parsed: object
) -> Plan:
    """`new_plan`, from the cache if each option is a scalar, or a list or tuple of scalars.

    Anything else, such as an array or a tensor, may be mutable or unhashable, and is planned anew.
    `typed` tells 1 from 1.0 and True, but not (1,) from (1.0,), nor 0.0 from -0.0. So the key also
    has the repr of each float and sequence.
    """
    if _EXACT.issuperset(map(type, options)):
        return _cached(planner, result, arrays, "", *options, **parsed)
    reprs, hashable = "", []
    for option in options:
        if type(option) is float:
            reprs += repr(option)
        elif type(option) not in _EXACT:
            if not (isinstance(option, (tuple, list)) and _SCALARS.issuperset(map(type, option))):
                return new_plan(planner, result, arrays, options, **parsed)
            option = tuple(option)
            reprs += repr(option)
        hashable.append(option)
    return _cached(planner, result, arrays, reprs, *hashable, **parsed)
