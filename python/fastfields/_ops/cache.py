"""The cache of plans."""

import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

from .plan import Plan
from .specs import ArraySpec, ResultSpec

MAX_PLANS = 256

# Equal values of one of these types are interchangeable.
_EXACT = frozenset((type(None), bool, int, str))

Planner: TypeAlias = Callable[..., Plan]
Values: TypeAlias = tuple[Any, ...]


def new_plan(
    planner: Planner, specs: Values, options: Values, parsed: Values, tags: object = None
) -> Plan:
    """Calls `planner(result_spec, *array_specs, *parsed, *options)`.

    Args:
        specs: Those specs, as plain tuples, which are quicker to make.
        options: As the user gave them.
        parsed: Options that have been checked, and are immutable and hashable.
        tags: Only a part of the cache's key.
    """
    arrays = [spec and ArraySpec(spec[0], tuple(spec[1]), spec[2]) for spec in specs[1:]]
    return planner(ResultSpec(*specs[0]), *arrays, *parsed, *options)


_lookup = functools.lru_cache(MAX_PLANS)(new_plan)


def _freeze(option: Any) -> Any:
    """Lists become tuples, and every NaN one object, since a NaN matches only by identity."""
    if isinstance(option, (tuple, list)):
        return tuple(map(_freeze, option))
    return math.nan if option != option else option


def cached_plan(planner: Planner, specs: Values, options: Values, parsed: Values) -> Plan:
    """`new_plan`, from the cache if each option is a scalar, or a list or tuple of scalars.

    Any other option, such as an array, may be mutable or unhashable, so it is planned anew.
    Equality does not tell 1 from 1.0 and True, nor 0.0 from -0.0, so the key has a tag for each
    scalar: its type, or its exact digits if it is a float.
    """
    tags: list[object] = []
    needs_freezing = False
    for option in options:
        if type(option) in _EXACT:
            tags.append(type(option))
            continue
        needs_freezing = needs_freezing or isinstance(option, list)
        for item in option if isinstance(option, (tuple, list)) else (option,):
            if type(item) in _EXACT:
                tags.append(type(item))
            elif type(item) is float:
                tags.append(item.hex())
                needs_freezing = needs_freezing or item != item
            else:
                return new_plan(planner, specs, options, parsed)
    if needs_freezing:
        options = tuple(map(_freeze, options))
    return _lookup(planner, specs, options, parsed, tuple(tags))
