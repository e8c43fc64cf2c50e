"""Parsing the options that several surfaces share into the numbers of the C interface."""

import numbers
import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, cast, get_args

from ._masks import refuse_masked

Bound: TypeAlias = Literal["zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft"]
Extrapolate: TypeAlias = Literal["always", "centers", "edges", "voxels", "wrap"]
Ties: TypeAlias = Literal["up", "higher", "even"]
Units: TypeAlias = Literal["voxels", "centers", "edges"]
Anchor: TypeAlias = Literal["edges", "centers", "first", "last"]
Anchors: TypeAlias = Anchor | Sequence[Anchor]
Orders: TypeAlias = int | Sequence[int]
Bounds: TypeAlias = Bound | Sequence[Bound]
FlowBound: TypeAlias = Bound | Literal["sliding"]
FlowBounds: TypeAlias = FlowBound | Sequence[FlowBound]
Shape: TypeAlias = int | Sequence[int]

# Each name's index is its value in C.
BOUNDS, EXTRAPOLATE, TIES, UNITS, ANCHORS = map(get_args, (Bound, Extrapolate, Ties, Units, Anchor))
MAX_DIM, MAX_ORDER, MAX_INT = 3, 7, 2**31 - 1
_MAX_FLOAT = 2**1023
SLIDING = len(BOUNDS)
MODE_SET, MODE_ADD = 0, 1


def choice(name: str, value: object, choices: tuple[str, ...]) -> int:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} is {value!r}, expected one of: {', '.join(choices)}")
    return choices.index(value)


def integer(name: str, value: Any) -> int:
    if isinstance(value, int) or type(value).__name__ == "SymInt":  # torch.export's dynamic size
        return cast(int, value)
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, expected an integer") from None


def integer_in(name: str, value: object, low: int, high: int) -> int:
    number = integer(name, value)
    if not low <= number <= high:
        raise ValueError(f"{name} is {number}, expected {low} to {high}")
    return number


def real(name: str, value: object) -> float:
    if not isinstance(value, (float, int, numbers.Real)):
        raise TypeError(f"{name} is {value!r}, expected a real number")
    if isinstance(value, int) and abs(value) >= _MAX_FLOAT:
        raise ValueError(f"{name} is too large for a float")
    return float(value)


def not_negative(name: str, value: object) -> float:
    number = real(name, value)
    if not 0 <= number < float("inf"):
        raise ValueError(f"{name} is {number}, expected a finite number that is not negative")
    return number


def is_list(value: object) -> bool:
    return isinstance(value, (tuple, list, range)) or getattr(value, "ndim", 0) > 0


def as_tuple(values: Any) -> tuple[Any, ...]:
    """The elements of an array become Python scalars."""
    return tuple(values.tolist() if hasattr(values, "tolist") else values)


def per_axis(name: str, value: Any, ndim: int) -> tuple[Any, ...]:
    """Repeats one value, or checks that there is one an axis."""
    if not is_list(value):
        return (value,) * ndim
    if len(value) != ndim:
        raise ValueError(f"{name} has {len(value)} values, expected one, or {ndim}: one an axis")
    if hasattr(value, "filled"):  # its list would have None for a masked entry
        refuse_masked(name, value)
    return as_tuple(value)


def read_orders(order: Orders, ndim: int) -> tuple[int, ...]:
    if isinstance(order, int) and 0 <= order <= MAX_ORDER:
        return (order,) * ndim
    return tuple([integer_in("order", n, 0, MAX_ORDER) for n in per_axis("order", order, ndim)])


def read_bounds(bound: Bounds, ndim: int) -> tuple[int, ...]:
    if isinstance(bound, str) and bound in BOUNDS:
        return (BOUNDS.index(bound),) * ndim
    return tuple([choice("bound", name, BOUNDS) for name in per_axis("bound", bound, ndim)])


def read_flow_bounds(bound: FlowBounds, ndim: int) -> tuple[int, ...]:
    names = per_axis("bound", bound, ndim)
    return tuple([choice("bound", name, (*BOUNDS, "sliding")) for name in names])


def read_shape(name: str, shape: Any, ndim: int) -> tuple[int, ...]:
    sizes = tuple([integer(name, size) for size in (shape if is_list(shape) else (shape,))])
    is_valid = len(sizes) == ndim
    for size in sizes:
        is_valid = is_valid and 0 <= size < 2**63
    if not is_valid:
        raise ValueError(f"{name} is {sizes}, expected {ndim} sizes, none negative, below 2**63")
    return sizes
