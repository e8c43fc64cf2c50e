"""The structs of the C interface, as the tuples that `_core` reads."""

from collections.abc import Callable
from struct import Struct
from typing import NamedTuple, TypeAlias

MODE_SET, MODE_ADD = 0, 1
FIELD, FLOW = 0, 1

SOLVE_REPORT, INVERT_REPORT = Struct("iid"), Struct("dqqq")
Progress: TypeAlias = Callable[[int, float], object]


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


class LabelResizing(NamedTuple):
    """`ff_resize_labels_options`, with anchors only. There are always three."""

    ndim: int
    anchor: tuple[int, ...]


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


class Solver(NamedTuple):
    """`ff_solver`, without its callback."""

    method: int
    preconditioner: int
    max_iterations: int
    warm_start: bool
    tolerance: float


class Deforming(NamedTuple):
    """`ff_deforming`. There are always three boundaries."""

    ndim: int
    bound: tuple[int, ...]
    steps: int = 0
    max_iterations: int = 0
    tolerance: float = 0.0


class Measuring(NamedTuple):
    """`ff_measuring`."""

    axes: tuple[tuple[int, float], ...]  # each with its spacing
    metric: int
    features: int
    squared: bool


class CurveSearch(NamedTuple):
    """`ff_curve_search`, without its times."""

    order: int
    bound: int
    samples: int
    refinement: int
    max_iterations: int
    squared: bool
    tolerance: float
