"""The structs of the C interface, as the tuples that `_core` reads."""

from collections.abc import Callable
from typing import NamedTuple

MODE_SET, MODE_ADD = 0, 1
FIELD, FLOW = 0, 1


class Context(NamedTuple):
    """`ff_context`. `allocate` returns a DLPack capsule of that many bytes of CUDA workspace."""

    threads: int = 0
    deterministic: bool = False
    stream: int = 0
    allocate: Callable[[int], object] | None = None


class Coords(NamedTuple):
    """`ff_coords`. Each array is a buffer, a DLPack capsule or None."""

    grid: object = None
    displacement: object = None
    affine: object = None
    coarse_affine: object = None
    points_shape: tuple[int, ...] = (-1, -1, -1)
    units: int = 0
    coarse_order: int = 0


class Sampling(NamedTuple):
    """`ff_sampling`. There are always three orders and boundaries."""

    order: tuple[int, ...]
    bound: tuple[int, ...]
    extrapolate: int = 0
    mode: int = 0
    margin: float = 0.05
    fill: float = 0.0
    ties: int = 0
    abs: bool = False


class Resizing(NamedTuple):
    """`ff_resizing`. Each tuple always has three entries."""

    ndim: int
    order: tuple[int, ...]
    bound: tuple[int, ...]
    anchor: tuple[int, ...]
    antialias: tuple[bool, ...]
    scale: tuple[float, ...]
    shift: tuple[float, ...]
    mode: int = 0


class FilteredAxis(NamedTuple):
    """One axis of `ff_prefilter`."""

    axis: int
    order: int
    bound: int


class Regulariser(NamedTuple):
    """`ff_regulariser`. There are always three boundaries and voxel sizes."""

    kind: int
    ndim: int
    mode: int
    bound: tuple[int, ...]
    voxel_size: tuple[float, ...]
    penalties: tuple[float, ...]  # absolute, membrane, bending, shears and div
    per_channel: tuple[float, ...]  # the first three of those for each channel in turn, or empty
