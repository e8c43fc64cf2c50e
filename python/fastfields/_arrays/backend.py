"""The primitives that an array library provides, and `run`, which calls a kernel with them."""

import abc
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from .. import _core
from .._settings import Settings
from .layout import Layout

Array: TypeAlias = Any  # of NumPy, PyTorch or CuPy
ArrayLike: TypeAlias = Any  # an Array, or whatever NumPy can convert to one
Inputs: TypeAlias = Sequence[Array | None]


class Step(Protocol):
    """One call of a C function, without its arrays; see `fastfields._kernels`."""

    @property
    def name(self) -> str: ...

    @property
    def result(self) -> Layout: ...


class ArrayBackend(abc.ABC):
    """Types go by their NumPy names. `like` is an array on the call's device."""

    caches_plans = True

    @abc.abstractmethod
    def asarray(self, name: str, value: ArrayLike, like: Array) -> Array:
        """An argument as an array of this library, which is copied only if it must be."""

    @abc.abstractmethod
    def check_output(self, out: Array, like: Array) -> bool:
        """Checks `out`, and returns whether a kernel of its type can write to it directly."""

    @abc.abstractmethod
    def type_of(self, array: Array) -> str: ...

    @abc.abstractmethod
    def type_named(self, dtype: object) -> str: ...

    @abc.abstractmethod
    def astype(self, array: Array, dtype: str) -> Array:
        """The array itself if it has that type. Floats are rounded and saturated to integers, with
        NaN as 0."""

    @abc.abstractmethod
    def axes_in_memory(self, array: Array) -> tuple[int, ...] | None:
        """The array's `Layout.axes`. A single channel keeps its place too, because PyTorch tells
        NCHW from channels-last by that stride."""

    @abc.abstractmethod
    def permute(self, array: Array, axes: tuple[int, ...]) -> Array: ...

    @abc.abstractmethod
    def add_last_axis(self, array: Array) -> Array: ...

    @abc.abstractmethod
    def drop_axis(self, result: Array, axis: int) -> Array:
        """Removes an axis of length 1 from a new result, which it may change."""

    @abc.abstractmethod
    def empty(
        self, shape: tuple[int, ...], dtype: str, axes: tuple[int, ...] | None, like: Array
    ) -> Array: ...

    @abc.abstractmethod
    def export(self, arrays: Inputs) -> Sequence[object]:
        """The arrays as buffers or DLPack capsules. None stays None."""

    @abc.abstractmethod
    def copy_to_host(self, array: Array) -> Array:
        """A new NumPy array."""

    @abc.abstractmethod
    def settings(self, like: Array) -> Settings: ...

    def assign(self, target: Array, values: Array, accumulate: bool = False) -> None:
        if accumulate:
            target += values
        else:
            target[...] = values

    def are_equal(self, a: Array, b: Array) -> bool:
        return bool((a == b).all())

    def may_overwrite(self, temporary: Array) -> bool:
        """Whether an array that the call itself has made may be the `out` of a step."""
        return True

    def empty_result(self, result: Layout, inputs: Inputs) -> Array:
        """An unwritten result, on the inputs' device."""
        shape, dtype, axes, order_from, _ = result
        like = inputs[0] if order_from < 0 else inputs[order_from]
        if like is None:
            like = next((array for array in inputs if array is not None), None)
        elif order_from >= 0 and like.ndim == len(shape):
            axes = self.axes_in_memory(like)
        return self.empty(shape, dtype, axes, like)

    def run(self, step: Step, inputs: Inputs, out: Array | None = None) -> Any:
        """Calls the step's C function on `(out, *inputs)`, with a new `out` if none is given.

        It returns `out`, or `out, report` for a function that has a report.
        """
        if out is None:
            result = step.result
            out = self.empty_result(result, inputs)
            if result.values_from >= 0 and inputs[result.values_from] is not None:
                self.assign(out, inputs[result.values_from])
        report = getattr(_core, step.name)(self.settings(out), step, *self.export((out, *inputs)))
        return out if report is None else (out, report)
