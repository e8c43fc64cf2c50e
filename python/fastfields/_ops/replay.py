"""A call like an earlier one repeats its steps, and skips the checks, which cost more."""

import functools
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np

from .._arrays.backend import Array
from .call import find_library
from .tape import Recorder, Tape

Function = TypeVar("Function", bound=Callable[..., Array])

MAX_TAPES = 256  # for each function

# Not in the closures, all of whose contents torch.compile must be able to trace.
_TAPES: defaultdict[object, dict[Hashable, Tape]] = defaultdict(dict)

# For each exact type of array: all that its library's `adopt` and `convert` may go by when they
# leave it as it is, and its shape. None if it is not to be replayed.
ARRAY_KEYS: dict[type, Callable[[Array], Hashable]] = {
    np.ndarray: lambda array: (array.shape, array.dtype, array.flags.aligned)
}


def _option_key(value: Any) -> Any:
    """Equality alone would confuse 1, 1.0 and True, or 0.0 and -0.0."""
    kind: Any = type(value)
    if kind is str or kind is int:
        return value
    if value is None or kind is bool or kind is float or kind is type:
        return kind, value.hex() if kind is float else value
    if isinstance(value, (tuple, list)):
        keys = tuple(map(_option_key, value))
        return None if None in keys else (kind, keys)
    if hasattr(kind, "_replay_key"):
        return value._replay_key
    return (kind, value) if kind.__name__ == "dtype" or isinstance(value, np.dtype) else None


def replayed(*array_names: str) -> Callable[[Function], Function]:
    """For a function that touches those arguments only through the Library of its Call, and whose
    steps follow from their shapes and types and from its other arguments. A call with anything
    that has no key, such as an `out`, is not replayed."""

    def decorate(function: Function) -> Function:
        parameters = inspect.signature(function).parameters.values()
        positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Array:
            compiler = getattr(sys.modules.get("torch"), "compiler", None)
            if compiler is not None and compiler.is_compiling():
                return function(*args, **kwargs)
            given = dict(zip(positional, args), **kwargs)  # noqa: B905
            if len(given) != len(args) + len(kwargs):  # too many, or one given twice
                return function(*args, **kwargs)
            arrays: list[Array] = []
            parts: list[Hashable] = [*given]
            for name, value in given.items():
                if name not in array_names or value is None:
                    part = _option_key(value)
                else:
                    part = ARRAY_KEYS[type(value)](value) if type(value) in ARRAY_KEYS else None
                    arrays.append(value)
                if part is None:
                    return function(*args, **kwargs)
                parts.append(part)
            tapes = _TAPES[function]
            tape = tapes.get(key := tuple(parts))
            if tape is not None:
                return tape.replay(arrays)

            names = [name for name in given if name in array_names and given[name] is not None]
            recorder = Recorder(*find_library(tuple(arrays)), arrays)
            try:
                result = function(**{**given, **dict(zip(names, recorder.inputs, strict=True))})
            finally:
                recorder.release()
            if len(tapes) >= MAX_TAPES:
                tapes.clear()
            tapes[key] = recorder.tape
            return result.array

        return cast(Function, call)

    return decorate
