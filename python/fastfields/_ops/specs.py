"""What a planner knows about a call's arrays."""

from typing import NamedTuple, TypeAlias

Sizes: TypeAlias = tuple[int, ...]


class ArraySpec(NamedTuple):
    """An array argument."""

    name: str
    shape: Sizes
    dtype: str


class ResultSpec(NamedTuple):
    """What the caller asks of the result."""

    dtype: str | None  # that of `out`, or else the `dtype` argument
    accumulate: bool
    shape: Sizes | None  # that of `out`
    is_writable: bool  # a kernel of its type can write to `out` directly
