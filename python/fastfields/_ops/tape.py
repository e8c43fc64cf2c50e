"""The steps that one call asks of its array library, to be run again on other arrays."""

from collections.abc import Callable
from typing import Any

from .._arrays.backend import Array, Library

_QUESTIONS = ("type_of", "type_named")


class Slot:
    """Stands for an array in a recorded call. It shows only what any replay will share."""

    def __init__(self, recorder: "Recorder", array: Array, index: int) -> None:
        self.recorder, self.array, self.index = recorder, array, index
        if array is not None:
            self.shape, self.ndim = array.shape, array.ndim


class Tape:
    """`values` has a place for each input, then for each constant and result as it came."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.steps: list[tuple[Callable[..., Array], list[int], int]] = []

    def place(self, constant: object = None) -> int:
        self.values.append(constant)
        return len(self.values) - 1

    def replay(self, inputs: list[Array]) -> Array:
        values = inputs + self.values[len(inputs) :]
        for method, arguments, result in self.steps:
            values[result] = method(*[values[index] for index in arguments])
        return values[result]


class Recorder:
    """Stands for a Library, whose methods it runs and writes down."""

    def __init__(self, library: Library, like: Array, inputs: list[Array]) -> None:
        self.library, self.tape = library, Tape()
        self.inputs = [Slot(self, array, self.tape.place()) for array in inputs]
        self.like = next((slot for slot in self.inputs if slot.array is like), None)

    def release(self) -> None:
        """Breaks the cycle with the slots, which would keep the caller's arrays alive."""
        self.inputs, self.like = [], None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return lambda *arguments: self._record(name, arguments)

    def _record(self, name: str, arguments: tuple[Any, ...]) -> Any:
        method, tape = getattr(self.library, name), self.tape
        result = method(*[value.array if type(value) is Slot else value for value in arguments])
        if name in _QUESTIONS:
            return result
        if name in ("adopt", "convert"):
            given = arguments[1 if name == "adopt" else 0]
            if type(given) is Slot and given.array is result:
                return given
        places = [value.index if type(value) is Slot else tape.place(value) for value in arguments]
        slot = Slot(self, result, tape.place())
        tape.steps.append((method, places, slot.index))
        return slot
