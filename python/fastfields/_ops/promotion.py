"""Type promotion: the type of a result, and the types that its kernel reads and writes."""

from .._arrays.dtypes import COMPACT_TYPES, KERNEL_TYPES, is_float, kernel_type, stored_type
from .._options import BOUNDS
from .specs import ResultSpec, Sizes

_NEGATING = (BOUNDS.index("dst1"), BOUNDS.index("dst2"))


def choose_types(result: ResultSpec, source: str, copies: bool = False) -> tuple[str, str]:
    """The result's type, and the one to compute in. A call that only copies keeps integers."""
    working, dtype = KERNEL_TYPES[source], result.dtype
    if dtype is None:
        return source if copies or is_float(source) else working, working
    if result.accumulate and not is_float(dtype):
        raise TypeError(f"out: type is {dtype}, but accumulate=True needs floats")
    wanted = kernel_type("dtype" if result.shape is None else "out", dtype)
    return dtype, "float64" if wanted == "float64" else working


def choose_resampled_types(
    result: ResultSpec, source: str, copies: bool, bounds: Sizes, prefilters: bool
) -> tuple[str, str, str]:
    """For pull and resize: the result's type, and those that the kernel reads and writes."""
    dtype, working = choose_types(result, source, copies)
    if source == dtype == working:
        return dtype, dtype, dtype
    read, written = stored_type(source), stored_type(dtype)
    if copies and read == written and not (is_float(read) or any(b in _NEGATING for b in bounds)):
        return dtype, read, written
    if working == "float64":
        return dtype, working, working
    return (
        dtype,
        read if read in COMPACT_TYPES and not prefilters else working,
        written if written in COMPACT_TYPES and not result.accumulate else working,
    )


def check_label_type(result: ResultSpec, source: str) -> None:
    if is_float(source):
        raise TypeError(f"labels: type is {source}, expected integers or bool: convert them first")
    if result.dtype not in (None, source):
        raise TypeError(f"out: type is {result.dtype}, expected {source}")
