"""The step of pull, push and their relatives, and the options that they share."""

from typing import NamedTuple, TypedDict

from .._arrays.backend import ArrayLike
from .._arrays.layout import Layout
from .._options import (
    EXTRAPOLATE,
    MODE_SET,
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


class Sampling(NamedTuple):
    """`ff_sampling`."""

    order: tuple[int, ...]
    bound: tuple[int, ...]
    extrapolate: int = 0
    margin: float = 0.05
    fill: float = 0.0
    ties: int = 0
    abs: bool = False


class PushPullStep(NamedTuple):
    """pull, pull_labels, push, count, grad or hess, on `(source, points, affine, coarse_affine)`.

    The source is the field or the values, and None for count.
    """

    name: str
    result: Layout
    sampling: Sampling
    displaced: bool = False  # the points are a displacement, and not a grid
    units: int = 0
    coarse_order: int = 0
    points_shape: tuple[int, ...] = ()  # of a scatter, if `points` does not have that shape
    mode: int = MODE_SET


class MoreOptions(TypedDict, total=False):
    """The rarer options; `pull` describes them."""

    coarse: bool
    displacement_order: int
    displacement_affine: ArrayLike | None
    margin: float
    ties: Ties
    units: Units


_NAMES = tuple(MoreOptions.__annotations__)


def read_sampling(
    ndim: int,
    order: Orders,
    bound: Bounds,
    extrapolate: str,
    more: MoreOptions,
    fill: float = 0.0,
    abs: bool = False,
) -> Sampling:
    for name in more:
        if name not in _NAMES:
            raise TypeError(
                f"unknown option {name!r}, expected one in the function's signature, or: "
                + ", ".join(_NAMES)
            )
    return Sampling(
        read_orders(order, ndim),
        read_bounds(bound, ndim),
        choice("extrapolate", extrapolate, EXTRAPOLATE),
        real("margin", more["margin"]) if "margin" in more else 0.05,
        real("fill", fill),
        choice("ties", more["ties"], TIES) if "ties" in more else 0,
        bool(abs),
    )
