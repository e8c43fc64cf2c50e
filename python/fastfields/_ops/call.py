"""What every public function does to its arrays: library, types, channel axis and `out`."""

import sys
from typing import cast

import numpy as np

from .._arrays import numpy as _numpy
from .._arrays.backend import Array, Arrays, Layout, Library, inverse
from .._options import BOUNDS, integer
from .tape import Slot

# The type that the kernels compute in, for each type that they take.
KERNEL_TYPES = {
    **dict.fromkeys(("bool", "int8", "uint8", "int16", "uint16"), "float32"),
    **dict.fromkeys(("float16", "bfloat16", "float32"), "float32"),
    **dict.fromkeys(("int32", "uint32", "int64", "uint64", "float64", "float128"), "float64"),
}


# Those that pull and resize read and write as they are, in float32 arithmetic.
COMPACT_TYPES = ("float16", "bfloat16", "uint8", "int16", "uint16")
_NEGATING = (BOUNDS.index("dst1"), BOUNDS.index("dst2"))


def stored_type(dtype: str) -> str:
    return "uint8" if dtype == "bool" else dtype


def is_float(dtype: str) -> bool:
    return "float" in dtype


def kernel_type(name: str, dtype: str) -> str:
    if dtype not in KERNEL_TYPES:
        raise TypeError(
            f"{name}: type is {dtype}, expected floats of 16 bits or more, integers or bool"
        )
    return KERNEL_TYPES[dtype]


def broadcast(batches: dict[str, tuple[int, ...]], what: str = "batch") -> tuple[int, ...]:
    result: tuple[int, ...] = ()
    for batch in batches.values():
        if not result or not batch or result == batch:
            result = result or batch
            continue
        rank = max(len(result), len(batch))
        pairs = zip((1,) * (rank - len(result)) + result, (1,) * (rank - len(batch)) + batch)  # noqa: B905
        sizes = [(a, b) if b != 1 else (a, a) for a, b in pairs]
        if any(a != 1 and a != b for a, b in sizes):
            found = ", ".join([f"{name} has {axes}" for name, axes in batches.items() if axes])
            raise ValueError(f"the {what} axes do not broadcast: {found}")
        result = tuple([b for _, b in sizes])
    return result


def find_library(arguments: tuple[Arrays, ...]) -> tuple[Library, Array]:
    """The library of the first tensor or CuPy array, and that array, or else a tensor that requires
    a gradient. Neither library is imported here unless the caller has imported it."""
    for value in arguments:
        if value is None or type(value) is np.ndarray:
            continue
        if type(value) is Slot:
            return cast(Library, value.recorder), value.recorder.like
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            import fastfields.torch._backend as tensors  # a relative import is twice as slow

            return tensors.LIBRARY, tensors.leading(value, arguments)
        if "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray):
            import fastfields._arrays.cupy as cupy_arrays

            return cupy_arrays.LIBRARY, value
    return _numpy.LIBRARY, None


class Call:
    """The arrays of one call. The kernels see them with a channel axis, which comes last."""

    def __init__(self, inputs: tuple[Arrays, ...], out: Array | None, accumulate: bool) -> None:
        self.library, self.like = find_library((*inputs, out))
        self.out, self.accumulate = out, accumulate
        if accumulate and out is None:
            raise ValueError("accumulate=True needs out")
        self.can_write = out is not None and self.library.adopt_output(out, inputs, self.like)
        self.has_channels = False
        self.channel_gap = 0  # how many axes follow the channel axis in the caller's arrays

    def adopt(self, name: str, value: Arrays) -> Array:
        array = self.library.adopt(name, value, self.like)
        kernel_type(name, self.library.type_of(array))
        return array

    def adopt_coordinates(self, name: str, value: Arrays | None) -> Array | None:
        if value is None:
            return None
        array = self.library.adopt(name, value, self.like)
        dtype = self.library.type_of(array)
        wanted = kernel_type(name, dtype)
        return array if dtype == wanted else self.library.convert(array, wanted)

    def choose_types(self, source: str, dtype: object, copies: bool = False) -> str:
        """Sets the result's type, and returns the one to compute in. A call that only copies values
        keeps integers too."""
        self.dtype = source if copies or is_float(source) else KERNEL_TYPES[source]
        if dtype is not None:
            self.dtype = self.library.type_named(dtype)
        if self.out is not None:
            if dtype is not None and self.dtype != self.library.type_of(self.out):
                raise TypeError(f"out: type is {self.out.dtype}, expected {self.dtype}")
            self.dtype = self.library.type_of(self.out)
        if self.accumulate and not is_float(self.dtype):
            raise TypeError(f"out: type is {self.dtype}, but accumulate=True needs floats")
        wanted = kernel_type("dtype" if self.out is None else "out", self.dtype)
        return "float64" if wanted == "float64" else KERNEL_TYPES[source]

    def choose_resampled_types(
        self,
        source: str,
        dtype: object,
        orders: tuple[int, ...],
        bounds: tuple[int, ...],
        prefilters: bool,
    ) -> tuple[str, str]:
        """`choose_types` for pull and resize: the types that the kernel reads and writes. An axis
        that is averaged must not be given as order 0."""
        copies = max(orders) == 0
        working = self.choose_types(source, dtype, copies)
        read, written = stored_type(source), stored_type(self.dtype)
        if (
            copies
            and read == written
            and not is_float(read)
            and not any(b in _NEGATING for b in bounds)
        ):
            return read, written
        if working == "float64":
            return working, working
        return (
            read if read in COMPACT_TYPES and not prefilters else working,
            written if written in COMPACT_TYPES and not self.accumulate else working,
        )

    def choose_label_type(self, source: str) -> str:
        if is_float(source):
            raise TypeError(
                f"labels: type is {source}, expected integers or bool: convert them first"
            )
        self.choose_types(source, source, True)
        return stored_type(source)

    def convert_input(self, array: Array, dtype: str) -> Array:
        is_ready = stored_type(self.library.type_of(array)) == dtype
        return array if is_ready else self.library.convert(array, dtype)

    def channel_last(
        self, name: str, array: Array, channel_axis: int | None, ndim: int | None
    ) -> Array:
        """With an `ndim`, the channel axis must be last or come before that many axes."""
        if channel_axis is None:
            return self.library.add_last_axis(array)
        rank, axis = array.ndim, integer("channel_axis", channel_axis)
        self.has_channels, self.channel_gap = True, rank - 1 - axis if axis >= 0 else -1 - axis
        if not -rank <= axis < rank or (ndim is not None and self.channel_gap not in (0, ndim)):
            raise ValueError(
                f"channel_axis is {axis}, but {name} has shape {tuple(array.shape)}: expected "
                "None, its last axis, or the one just before its spatial axes"
            )
        axes = self.callers_axes(rank, 0)
        return array if axes is None else self.library.permute(array, inverse(axes))

    def adopt_beside(self, name: str, value: Arrays, dtype: str, plain_rank: int = 0) -> Array:
        """An array that has its channels where the last one had. With `plain_rank` axes, or with
        none, it has one channel and no axis for that."""
        if value is None:
            raise TypeError(f"{name} is None, expected an array")
        array = self.library.convert(self.adopt(name, value), dtype)
        if not self.has_channels or array.ndim in (0, plain_rank):
            return self.library.add_last_axis(array)
        if array.ndim <= self.channel_gap:
            raise ValueError(
                f"{name}: shape is {tuple(array.shape)}, "
                f"expected {self.channel_gap} axes after its channels"
            )
        return self.channel_last(name, array, -1 - self.channel_gap, None)

    def callers_axes(self, rank: int, terms: int) -> tuple[int, ...] | None:
        """The kernels' axes in the caller's order. Any axis of `terms` stays last."""
        if self.channel_gap == 0:
            return None
        channel = rank - 1 - terms
        place = channel - self.channel_gap
        return (*range(place), channel, *range(place, channel), *range(channel + 1, rank))

    def plan_result(self, shape: tuple[int, ...], dtype: str, terms: int = 0) -> Layout:
        """Lays the result out in the caller's C order, and sets `target`: the kernels' view of
        `out`, if they can write to it."""
        self.channel, self.axes = len(shape) - 1 - terms, self.callers_axes(len(shape), terms)
        self.target = None
        if self.out is not None:
            expected = shape if self.axes is None else tuple([shape[a] for a in self.axes])
            if not self.has_channels:
                expected = shape[: self.channel] + shape[self.channel + 1 :]
            if tuple(self.out.shape) != expected:
                raise ValueError(f"out: shape is {tuple(self.out.shape)}, expected {expected}")
        if self.out is not None and self.can_write and self.dtype == dtype:
            self.target = self.out
            if not self.has_channels:
                self.target = self.out[..., None, :] if terms else self.out[..., None]
            elif self.axes is not None:
                self.target = self.library.permute(self.out, inverse(self.axes))
        return Layout(shape, dtype, self.axes)

    def deliver(self, result: Array) -> Array:
        """Hands over a result from the kernels, which may be `target`."""
        if result is self.target:
            return self.out
        if not self.has_channels:
            result = self.library.drop_axis(result, self.channel)
        elif self.axes is not None:
            result = self.library.permute(result, self.axes)
        if self.dtype == "bool":  # rounded, like any integer
            result = self.library.convert(result, "uint8")
        if self.out is None:
            return self.library.convert(result, self.dtype)
        if self.accumulate:
            self.out += result
        else:
            self.out[...] = self.library.convert(result, self.dtype)
        return self.out
