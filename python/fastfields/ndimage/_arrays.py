"""Array arguments as SciPy reads them, and results as it stores them."""

import sys
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._arrays.backend import Array, ArrayLike
from .._arrays.layout import refuse_self_overlap

ROUNDING_BLOCK = 1 << 15  # elements, which stay in cache from one step to the next
ALMOST_ONE = 1 - 1e-12


def namespace(array: object) -> Any:
    cupy = sys.modules.get("cupy")
    return cupy if cupy is not None and isinstance(array, cupy.ndarray) else np


def read_array(
    name: str, value: ArrayLike, like: Array | None = None, kinds: str = "biufc"
) -> Array:
    """A NumPy or CuPy array, of the same library as `like`. A mask is ignored, as in SciPy."""
    xp = namespace(value)
    if like is not None and xp is not namespace(like):
        if xp is np and not hasattr(value, "__dlpack_device__"):
            return namespace(like).asarray(read_array(name, value, None, kinds))
        raise ValueError(f"{name} and input are on different devices, expected one device")
    if getattr(value, "is_cuda", False):
        raise TypeError(
            f"{name} is a CUDA tensor, expected a NumPy or CuPy array: "
            "convert it with cupy.asarray, or call fastfields.pull"
        )
    try:
        array = xp.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if array.dtype.kind not in kinds:
        expected = "numbers" if "c" in kinds else "real numbers"
        raise TypeError(f"{name}: type is {array.dtype}, expected {expected}")
    return array


def read_target(name: str, value: ArrayLike, like: Array) -> Array:
    """An array to write to. CuPy would return a copy of one that is not on the current device."""
    array = read_array(name, value, like)
    if namespace(value) is not np and value.device.id != array.device.id:
        raise ValueError(
            f"{name} is on cuda:{value.device.id}, but the current device is cuda:{array.device.id}"
        )
    return array


def read_parameters(name: str, value: ArrayLike) -> Array:
    """A few finite numbers, in float64 on the host."""
    array = read_array(name, value, kinds="biuf")
    array = (array if namespace(array) is np else array.get()).astype(np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} is {array.tolist()}, expected finite numbers")
    return array


def read_per_axis(name: str, value: ArrayLike, ndim: int) -> Array:
    array = read_parameters(name, value)
    if array.shape not in ((), (ndim,)):
        raise ValueError(f"{name}: shape is {array.shape}, expected one value, or {ndim}")
    return array


def names_type(output: object) -> bool:
    return output is None or isinstance(output, (type, np.dtype, str))


def read_output(output: Any, input: Array, shape: tuple[int, ...]) -> Array:
    """The array to return: the one given, or a new one of the type named."""
    is_complex = input.dtype.kind == "c"
    if names_type(output):
        dtype = input.dtype.newbyteorder("=") if output is None else np.dtype(output)
        if is_complex and dtype.kind in "biuf" and not isinstance(output, str):
            warnings.warn("the input is complex, so the output is made complex too", stacklevel=3)
            dtype = np.promote_types(dtype, np.complex64)
        output = namespace(input).empty(shape, dtype)
    else:
        output = read_target("output", output, input)
        if output.shape != shape:
            raise ValueError(f"output: shape is {output.shape}, expected {shape}")
        if namespace(output) is np and not output.flags.writeable:
            raise ValueError("output is read-only")
        if not output.flags.c_contiguous:
            refuse_self_overlap("output", shape, output.strides, output.itemsize)
    if output.dtype.kind not in ("c" if is_complex else "biuf"):
        expected = "complex" if is_complex else "real"
        raise TypeError(
            f"output: type is {output.dtype}, expected {expected} numbers, as the input has"
        )
    return output


def overlap(a: Array, b: Array) -> bool:
    return bool(namespace(a).may_share_memory(a, b))


def memory_order(array: Array) -> list[int]:
    """The axes, from the outermost to the innermost."""
    return sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))


def working_type(input: Array, output: Array) -> type:
    """SciPy always computes in float64, but float32 suffices for a result of 32 bits or less."""
    is_short = output.dtype.kind == "f" and output.itemsize <= 4
    return np.float32 if is_short and np.can_cast(input.dtype, np.float32) else np.float64


def cast(value: float, dtype: Any) -> float:
    """A number after a plain cast to that type."""
    with np.errstate(all="ignore"):
        return float(np.array(value).astype(dtype))


def _blocks(output: Array, values: Array) -> Iterable[tuple[Array, Array]]:
    """Matching pieces of both, or the whole arrays where cutting gains nothing."""
    if namespace(output) is np and output.size > ROUNDING_BLOCK:
        axes, cuts = memory_order(output), range(ROUNDING_BLOCK, output.size, ROUNDING_BLOCK)
        output, values = output.transpose(axes), values.transpose(axes)
        if output.flags.c_contiguous:
            return zip(np.split(output.ravel(), cuts), np.split(values.ravel(), cuts), strict=True)
    return [(output, values)]


def store_rounded(output: Array, values: Array) -> None:
    """Fills an integer or bool array from float64 values, which it overwrites."""
    xp = namespace(output)
    if output.dtype.kind == "b":
        # SciPy truncates. The allowance keeps round-off from making holes in a mask.
        xp.greater_equal(xp.abs(values, out=values), ALMOST_ONE, out=output)
        return
    if xp is not np:
        xp.nan_to_num(values, copy=False)  # a GPU casts a float64 NaN to the lowest integer
    limits = np.iinfo(output.dtype)
    # float64 may not represent limits.max, but does represent limits.max + 1.
    low, end = float(limits.min), float(limits.max + 1)
    high = np.nextafter(end, 0)
    with np.errstate(invalid="ignore"):
        for target, block in _blocks(output, values):
            block += xp.copysign(0.5, block) if low else 0.5
            beyond = block >= end if output.itemsize == 8 else None
            target[...] = block.clip(low, high, out=block)
            if beyond is not None:
                target[beyond] = limits.max


def rounded(value: float, dtype: Any) -> float:
    """One number as `store_rounded` stores it, with NaN as 0."""
    stored = np.empty(1, dtype)
    store_rounded(stored, np.nan_to_num(np.array([value])))
    return int(stored[0])
