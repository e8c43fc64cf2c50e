"""CuPy arrays, which reach the kernels through DLPack."""

from collections.abc import Sequence

import cupy
import numpy as np

from .. import _settings
from .backend import Array, ArrayLike, Inputs
from .dtypes import kernel_type
from .layout import refuse_self_overlap
from .numpy import NumPyBackend

NO_SYNCHRONISATION = -1  # DLPack's stream for a consumer that orders its own work


def _check_device(name: str, array: Array, like: Array) -> None:
    expected, found = like.device.id, array.device.id
    if found != expected:
        raise ValueError(f"{name} is on cuda:{found}, but the call is on cuda:{expected}")


def _has_whole_strides(array: Array) -> bool:
    """DLPack counts strides in elements."""
    return all(stride % array.itemsize == 0 for stride in array.strides)


def _capsule(array: Array) -> object:
    return array.__dlpack__(stream=NO_SYNCHRONISATION)


class CuPyBackend(NumPyBackend):
    """CuPy computes on the current device, so each primitive selects that of its array."""

    xp = cupy

    def asarray(self, name: str, value: ArrayLike, like: Array) -> Array:
        if isinstance(value, cupy.ndarray):
            _check_device(name, value, like)
            if _has_whole_strides(value):
                return value
            with like.device:
                return value.copy()
        if isinstance(value, np.ndarray):
            raise ValueError(
                f"{name} is a NumPy array, on cpu, but the call is on cuda:{like.device.id}"
            )
        if hasattr(value, "__dlpack__"):
            raise TypeError(
                f"{name} is a {type(value).__module__} array beside a CuPy array, expected one "
                "library"
            )
        array = super().asarray(name, value, like)
        kernel_type(name, self.type_of(array))
        with like.device:
            return cupy.asarray(array)

    def check_output(self, out: Array, like: Array) -> bool:
        if not isinstance(out, cupy.ndarray):
            raise TypeError(f"out is a {type(out).__name__}, expected a CuPy array")
        _check_device("out", out, like)
        if not out.flags.c_contiguous:
            refuse_self_overlap("out", out.shape, out.strides, out.itemsize)
        return _has_whole_strides(out)

    def astype(self, array: Array, dtype: str) -> Array:
        with array.device:
            return super().astype(array, dtype)

    def empty(
        self, shape: tuple[int, ...], dtype: str, axes: tuple[int, ...] | None, like: Array
    ) -> Array:
        with like.device:
            return super().empty(shape, dtype, axes, like)

    def assign(self, target: Array, values: Array, accumulate: bool = False) -> None:
        with target.device:
            super().assign(target, values, accumulate)

    def are_equal(self, a: Array, b: Array) -> bool:
        with a.device:
            return super().are_equal(a, b)

    def export(self, arrays: Inputs) -> Sequence[object]:
        return [None if array is None else _capsule(array) for array in arrays]

    def copy_to_host(self, array: Array) -> Array:
        with array.device:
            return array.get()

    def settings(self, like: Array) -> _settings.Settings:
        with like.device:
            stream = cupy.cuda.get_current_stream().ptr
        return _settings.shared._replace(
            stream=stream, allocate=lambda size: _capsule(self.empty((size,), "uint8", None, like))
        )


CUPY = CuPyBackend()
