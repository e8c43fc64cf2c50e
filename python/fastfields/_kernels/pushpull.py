"""The options that pull and push share."""

from typing import TypedDict

from .._arrays.backend import Arrays
from .._options import (
    EXTRAPOLATE,
    MAX_DIM,
    TIES,
    Bounds,
    Orders,
    Ties,
    Units,
    choice,
    read_bounds,
    read_orders,
    real,
)
from .._structs import Sampling

# The arguments that are arrays of coordinates.
POINTS = ("grid", "displacement", "affine", "displacement_affine")


class MoreOptions(TypedDict, total=False):
    """The rarer options; `pull` describes them."""

    coarse: bool
    displacement_order: int
    displacement_affine: Arrays | None
    margin: float
    ties: Ties
    units: Units


_NAMES = tuple(MoreOptions.__annotations__)


def read_sampling(
    ndim: int, order: Orders, bound: Bounds, extrapolate: str, fill: float, more: MoreOptions
) -> Sampling:
    for name in more:
        if name not in _NAMES:
            raise TypeError(
                f"unknown option {name!r}, expected one in the function's signature, or: "
                + ", ".join(_NAMES)
            )
    unused = (0,) * (MAX_DIM - ndim)
    return Sampling(
        read_orders(order, ndim) + unused,
        read_bounds(bound, ndim) + unused,
        choice("extrapolate", extrapolate, EXTRAPOLATE),
        margin=real("margin", more.get("margin", 0.05)),
        fill=real("fill", fill),
        ties=choice("ties", more.get("ties", "up"), TIES),
    )
