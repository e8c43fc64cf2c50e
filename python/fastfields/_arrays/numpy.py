"""NumPy arrays, which come through the buffer protocol."""

from typing import Any

import numpy as np

from .._masks import as_unmasked, refuse_masked
from .backend import Array, Arrays, Layout, Library, inverse, refuse_self_overlap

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


class NumPy(Library):
    xp: Any = np

    def adopt(self, name: str, value: Arrays, like: Array) -> Array:
        array = as_unmasked(name, value)
        if array.dtype.isnative and array.flags.aligned:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def adopt_output(self, out: Array, inputs: tuple[Array, ...], like: Array) -> bool:
        check_output("out", out)
        return bool(
            type(out) in (np.ndarray, np.memmap) and out.dtype.isnative and out.flags.aligned
        )

    def type_of(self, array: Array) -> str:
        return _NAMES.get(array.dtype.char) or str(array.dtype)

    def type_named(self, dtype: Any) -> str:
        return str(np.dtype(dtype).name)

    def convert(self, array: Array, dtype: str) -> Array:
        if self.type_of(array) == dtype:
            return array
        xp = self.xp
        if array.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
            return array.astype(dtype)
        limits = np.iinfo(dtype)
        # The largest integer may be no float, but the one after it is.
        whole, end = xp.nan_to_num(xp.rint(array.astype(np.float64))), float(limits.max + 1)
        result = xp.clip(whole, limits.min, np.nextafter(end, 0)).astype(dtype)
        return xp.where(whole < end, result, np.dtype(dtype).type(limits.max))

    def permute(self, array: Array, axes: tuple[int, ...]) -> Array:
        return array.transpose(axes)

    def empty(self, layout: Layout, like: Array) -> Array:
        shape, dtype, axes = layout
        if axes is None:
            return self.xp.empty(shape, dtype)
        return self.xp.empty([shape[axis] for axis in axes], dtype).transpose(inverse(axes))

    def export(self, array: Array | None) -> object:
        return array

    def copy_to_host(self, array: Array) -> Array:
        return array.copy()

    def strides_of(self, array: Array) -> tuple[int, ...]:
        return tuple(array.strides)


LIBRARY = NumPy()
