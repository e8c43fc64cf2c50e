"""NumPy arrays, which reach the kernels through the buffer protocol."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _settings
from .._masks import as_unmasked, refuse_masked
from .backend import Array, ArrayBackend, ArrayLike, Inputs
from .layout import inverse, memory_order, refuse_self_overlap

# dtype.name is slow.
_NAMES = {code: np.dtype(code).name for code in np.typecodes["All"]}


def check_output(name: str, out: Array) -> None:
    if type(out) is not np.ndarray:
        if not isinstance(out, np.ndarray):
            raise TypeError(f"{name} is a {type(out).__name__}, expected a NumPy array")
        refuse_masked(name, out)
    flags = out.flags
    if not flags.writeable:
        raise ValueError(f"{name} is read-only")
    if not flags.forc:
        refuse_self_overlap(name, out.shape, out.strides, out.itemsize)


class NumPyBackend(ArrayBackend):
    xp: Any = np

    def asarray(self, name: str, value: ArrayLike, like: Array) -> Array:
        array = value if type(value) is np.ndarray else as_unmasked(name, value)
        if array.dtype.isnative and array.flags.aligned:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def check_output(self, out: Array, like: Array) -> bool:
        check_output("out", out)
        return type(out) in (np.ndarray, np.memmap) and out.dtype.isnative and out.flags.aligned

    def type_of(self, array: Array) -> str:
        return _NAMES.get(array.dtype.char) or str(array.dtype)

    def type_named(self, dtype: Any) -> str:
        dtype = np.dtype(dtype)
        return _NAMES.get(dtype.char) or str(dtype.name)

    def astype(self, array: Array, dtype: str) -> Array:
        if self.type_of(array) == dtype:
            return array
        xp = self.xp
        if array.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
            return array.astype(dtype)
        limits = np.iinfo(dtype)
        # float64 may not represent limits.max, but does represent limits.max + 1.
        whole, end = xp.nan_to_num(xp.rint(array.astype(np.float64))), float(limits.max + 1)
        result = xp.clip(whole, limits.min, np.nextafter(end, 0)).astype(dtype)
        return xp.where(whole < end, result, np.dtype(dtype).type(limits.max))

    def axes_in_memory(self, array: Array) -> tuple[int, ...] | None:
        is_c_order = array.flags.c_contiguous and array.strides[-1:] <= (array.itemsize,)
        return None if is_c_order else memory_order(array.strides)

    def permute(self, array: Array, axes: tuple[int, ...]) -> Array:
        return array.transpose(axes)

    def add_last_axis(self, array: Array) -> Array:
        return array[..., None]

    def drop_axis(self, result: Array, axis: int) -> Array:
        return result.squeeze(axis)

    def empty(
        self, shape: tuple[int, ...], dtype: str, axes: tuple[int, ...] | None, like: Array
    ) -> Array:
        if axes is None:
            return self.xp.empty(shape, dtype)
        return self.xp.empty([shape[axis] for axis in axes], dtype).transpose(inverse(axes))

    def export(self, arrays: Inputs) -> Sequence[object]:
        return arrays

    def copy_to_host(self, array: Array) -> Array:
        return array.copy()

    def settings(self, like: Array) -> _settings.Settings:
        return _settings.override.get(_settings.shared)


NUMPY = NumPyBackend()
