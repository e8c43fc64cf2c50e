"""The rows of the benchmark, and the project's targets for them."""

from typing import NamedTuple

from .workload import Case

OURS = "fastfields"
FLOOR = "the floor"
OUR_PULL = "our pull"
OUR_LINEAR = "our order 1"
OUR_CUBIC = "our order 3"
OUR_FLOAT32 = "our float32"
OUR_FINITE = "our finite data"
CHANNEL_LAST = "channel-last"
RESIZE_THEN_PULL = "our resize, then pull"


class Row(NamedTuple):
    """The target is to be `speedup` times as fast as `baseline`; by default, as every peer."""

    case: Case
    baseline: str | None = None
    speedup: float = 1


def headline(device: str, side: int) -> list[Row]:
    cube, half = (side,) * 3, (side // 2,) * 3
    if device == "cuda":
        return [
            Row(Case("pull", 1, cube), "CuPy", 2.3),
            Row(Case("pull", 2, cube), OUR_CUBIC),
            *(Row(Case("pull", 3, cube, bound=b), "CuPy", 2) for b in ("dct2", "zero", "dft")),
            Row(Case("pull", 5, cube), "CuPy"),
            Row(Case("affine", 1, cube), "CuPy", 5),
            Row(Case("affine and displacement", 1, cube), OUR_PULL, 1 / 1.3),
            Row(Case("push", 1, cube), OUR_PULL, 1 / 2.5),
            Row(Case("push", 3, cube), OUR_PULL, 1 / 2),
            Row(Case("backward", 1, cube), "PyTorch", 1.75),
            Row(Case("prefilter", 3, cube), "CuPy", 10),
            Row(Case("resize", 1, cube, source=half), "CuPy", 5),
            Row(Case("resize", 3, cube, source=half), "CuPy", 8),
            Row(Case("restrict", 1, cube, source=half), "PyTorch", 5),
            Row(Case("distance", 0, cube), "CuPy", 2),
            Row(Case("compose", 1, cube, channels=3), FLOOR, 1 / 1.3),
        ]
    return [
        Row(Case("pull", 1, cube), "PyTorch", 10),
        Row(Case("pull", 3, cube), "SciPy", 35),
        Row(Case("affine", 1, cube)),
        Row(Case("push", 1, cube), OUR_PULL, 1 / 2),
        Row(Case("push", 3, cube), OUR_PULL, 1 / 2),
        Row(Case("backward", 1, cube), "PyTorch", 10),
        Row(Case("prefilter", 3, cube), "SciPy", 12),
        Row(Case("resize", 1, cube, source=half), "PyTorch", 6),
        Row(Case("resize", 3, cube, source=half), OUR_LINEAR, 1 / 2),
        Row(Case("restrict", 1, cube, source=half), "PyTorch", 20),
    ]


def _planes() -> list[Row]:
    large, small = (2048, 2048), (512, 512)
    cases = [
        case
        for channels in (1, 3)
        for case in (
            Case("resize", 1, large, channels, source=(1024, 1024)),
            Case("restrict", 1, large, channels, source=(1024, 1024)),
            Case("resize", 1, small, channels, bound="replicate", source=large, antialias=True),
            Case("resize", 0, small, channels, source=large, antialias=True),
        )
    ]
    return [Row(case, "PyTorch") for case in cases]


def _stored(cube: tuple[int, ...]) -> list[Row]:
    """Compact types, labels and control points."""
    half = tuple(size // 2 for size in cube)
    compact = ("uint8", "uint16", "float16")
    labels = [(5, "uint8"), (5, "int32"), (5, "int64"), (5000, "int32"), (5000, "int64")]
    return [
        *(Row(Case("pull", 1, cube, dtype=t), OUR_FLOAT32) for t in compact),
        *(Row(Case("resize", 1, cube, dtype=t, source=half), OUR_FLOAT32) for t in compact),
        *(Row(Case("labels", 1, cube, dtype=t, labels=n), OUR_PULL, 1 / 3) for n, t in labels),
        Row(Case("coarse", 3, cube), RESIZE_THEN_PULL),
    ]


def _holes(cube: tuple[int, ...]) -> list[Row]:
    cases = [
        *(Case("pull", order, cube, holes="voxels") for order in (1, 3)),
        *(Case("pull", order, cube, holes="points") for order in (1, 3)),
        Case("prefilter", 3, cube, holes="voxels"),
    ]
    return [Row(case, OUR_FINITE, 1 / 2) for case in cases]


def breadth(side: int) -> list[Row]:
    """Other cases, so that nothing is fast only in the headline."""
    cube, large = (side,) * 3, (round(side * 10 ** (1 / 3)),) * 3
    layouts = [
        Case("pull", 1, cube, channels=3, layout="channel-first"),
        Case("pull", 3, cube, channels=3, layout="channel-first"),
        Case("push", 1, cube, channels=3, layout="channel-first"),
        Case("prefilter", 3, cube, channels=3, layout="channel-first"),
        Case("pull", 1, cube, layout="fortran"),
        Case("pull", 3, cube, layout="fortran"),
        Case("push", 1, cube, layout="fortran"),
        Case("prefilter", 3, cube, layout="fortran"),
        Case("pull", 1, cube, layout="fortran-field"),
        Case("pull", 3, cube, layout="fortran-field"),
    ]
    bounds = ("zero", "replicate", "dct1", "dst1", "dst2", "dft")
    others = [
        *(Case("pull", order, (2048, 2048), channels=c) for order in (1, 3) for c in (1, 3)),
        *(Case("pull", order, cube, dtype="float64") for order in (1, 3)),
        *(Case("pull", order, cube) for order in (0, 2, 5, 7)),
        *(Case("pull", 3, cube, bound=bound) for bound in bounds),
        *(Case("pull", order, (181, 217, 181)) for order in (1, 3)),
        Case("prefilter", 3, (181, 217, 181)),
        Case("pull", 1, (32, 32), batch=1000),
        Case("push", 1, (32, 32), batch=1000),
        Case("pull", 1, cube, random_points=True),
        Case("push", 1, cube, random_points=True),
        Case("pull", 1, large),
    ]
    rows = [Row(case, CHANNEL_LAST, 1 / 1.3) for case in layouts] + [Row(case) for case in others]
    return rows + _planes() + _stored(cube) + _holes(cube)
