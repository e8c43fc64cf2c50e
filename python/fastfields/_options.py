"""The option structs of the C interface, as the tuples that `_core` reads."""

from typing import NamedTuple


class Coords(NamedTuple):
    """`ff_coords`. Each array is a buffer, a DLPack capsule or None."""

    grid: object = None
    displacement: object = None
    affine: object = None
    points_shape: tuple[int, int, int] = (-1, -1, -1)


class Sampling(NamedTuple):
    """`ff_sampling`."""

    order: tuple[int, int, int]
    bound: tuple[int, int, int]
    extrapolate: int = 0
    mode: int = 0
    margin: float = 0.05
    fill: float = 0.0
    abs: bool = False


class FilteredAxis(NamedTuple):
    """One axis of `ff_prefilter`."""

    axis: int
    order: int
    bound: int
