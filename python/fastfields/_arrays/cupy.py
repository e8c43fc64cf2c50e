"""CuPy arrays, which come through DLPack."""

import cupy
import numpy as np

from .. import _settings
from .._ops.call import kernel_type
from .._ops.replay import ARRAY_KEYS
from .._structs import Context
from .backend import Array, Arrays, Layout, refuse_self_overlap
from .numpy import NumPy

UNSYNCHRONISED = -1  # DLPack's name for a consumer that minds the stream itself


def _check_device(name: str, array: Array, like: Array) -> None:
    here, there = like.device.id, array.device.id
    if here != there:
        raise ValueError(f"{name} is on cuda:{there}, but the call is on cuda:{here}")


def _exports_correctly(array: Array) -> bool:
    """Many releases of CuPy turn a negative stride into a huge positive one."""
    return all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)


class CuPy(NumPy):
    xp = cupy

    def adopt(self, name: str, value: Arrays, like: Array) -> Array:
        if isinstance(value, cupy.ndarray):
            _check_device(name, value, like)
            if _exports_correctly(value):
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
        array = super().adopt(name, value, like)
        kernel_type(name, self.type_of(array))
        with like.device:
            return cupy.asarray(array)

    def adopt_output(self, out: Array, inputs: tuple[Array, ...], like: Array) -> bool:
        if not isinstance(out, cupy.ndarray):
            raise TypeError(f"out is a {type(out).__name__}, expected a CuPy array")
        _check_device("out", out, like)
        if not out.flags.c_contiguous:
            refuse_self_overlap("out", out.shape, out.strides, out.itemsize)
        return _exports_correctly(out)

    def convert(self, array: Array, dtype: str) -> Array:
        with array.device:
            return super().convert(array, dtype)

    def empty(self, layout: Layout, like: Array) -> Array:
        with like.device:
            return super().empty(layout, like)

    def export(self, array: Array | None) -> object:
        return None if array is None else array.__dlpack__(stream=UNSYNCHRONISED)

    def copy_to_host(self, array: Array) -> Array:
        return array.get()

    def context(self, like: Array) -> Context:
        with like.device:
            stream = cupy.cuda.get_current_stream().ptr
        return _settings.context._replace(
            stream=stream,
            allocate=lambda size: self.export(self.empty(Layout((size,), "uint8"), like)),
        )


LIBRARY = CuPy()
ARRAY_KEYS[cupy.ndarray] = lambda array: (array.shape, array.dtype, array.strides, array.device.id)
