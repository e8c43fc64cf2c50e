"""CuPy arrays, which come through DLPack."""

import cupy

from . import _settings
from ._library import Array, Arrays, Layout
from ._numpy import NumPy
from ._structs import Context

UNSYNCHRONISED = -1  # DLPack's name for a consumer that minds the stream itself


class CuPy(NumPy):
    xp = cupy

    def adopt(self, name: str, value: Arrays, like: Array) -> Array:
        if isinstance(value, cupy.ndarray) and value.device == like.device:
            return value
        if hasattr(value, "__dlpack_device__"):
            there = f"cuda:{value.device.id}" if isinstance(value, cupy.ndarray) else "cpu"
            raise ValueError(f"{name} is on {there}, but the call is on cuda:{like.device.id}")
        with like.device:
            return cupy.asarray(super().adopt(name, value, like))

    def adopt_output(self, out: Array, inputs: tuple[Array, ...], like: Array) -> bool:
        if not isinstance(out, cupy.ndarray):
            raise TypeError(f"out is a {type(out).__name__}, expected a CuPy array")
        return self.adopt("out", out, like) is out

    def convert(self, array: Array, dtype: str) -> Array:
        with array.device:
            return super().convert(array, dtype)

    def empty(self, layout: Layout, like: Array) -> Array:
        with like.device:
            return super().empty(layout, like)

    def export(self, array: Array | None) -> object:
        return None if array is None else array.__dlpack__(stream=UNSYNCHRONISED)

    def context(self, like: Array) -> Context:
        with like.device:
            stream = cupy.cuda.get_current_stream().ptr
        return _settings.context._replace(
            stream=stream,
            allocate=lambda size: self.export(self.empty(Layout((size,), "uint8"), like)),
        )


LIBRARY = CuPy()
