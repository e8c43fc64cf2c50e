"""The data types that the kernels take, by their NumPy names."""

# The type that the kernels compute in, for each type that they take.
KERNEL_TYPES = {
    **dict.fromkeys(("bool", "int8", "uint8", "int16", "uint16"), "float32"),
    **dict.fromkeys(("float16", "bfloat16", "float32"), "float32"),
    **dict.fromkeys(("int32", "uint32", "int64", "uint64", "float64", "float128"), "float64"),
}

# Those that pull and resize read and write without a conversion, in float32 arithmetic.
COMPACT_TYPES = ("float16", "bfloat16", "uint8", "int16", "uint16")


def stored_type(dtype: str) -> str:
    """The binding passes bool as uint8."""
    return "uint8" if dtype == "bool" else dtype


def is_float(dtype: str) -> bool:
    return "float" in dtype


def kernel_type(name: str, dtype: str) -> str:
    if dtype not in KERNEL_TYPES:
        raise TypeError(
            f"{name}: type is {dtype}, expected floats of 16 bits or more, integers or bool"
        )
    return KERNEL_TYPES[dtype]
