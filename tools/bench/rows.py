"""The rows of the benchmark, and the project's targets for them."""

from typing import NamedTuple

from .workload import Case

OUR_PULL = "our pull"
CHANNEL_LAST = "channel-last"


class Row(NamedTuple):
    """The target is to be `speedup` times as fast as `rival`; by default, as every peer."""

    case: Case
    rival: str | None = None
    speedup: float = 1


def headline(device: str) -> list[Row]:
    if device == "cuda":
        cube = (256, 256, 256)
        return [
            Row(Case("pull", 1, cube), "CuPy", 2.3),
            Row(Case("pull", 3, cube), "CuPy", 2),
            Row(Case("affine", 1, cube), "CuPy", 5),
            Row(Case("push", 1, cube), OUR_PULL, 1 / 2.5),
            Row(Case("push", 3, cube), OUR_PULL, 1 / 2),
            Row(Case("backward", 1, cube), "PyTorch", 1.75),
            Row(Case("prefilter", 3, cube), "CuPy", 10),
        ]
    cube = (192, 192, 192)
    return [
        Row(Case("pull", 1, cube), "PyTorch", 10),
        Row(Case("pull", 3, cube), "SciPy", 35),
        Row(Case("affine", 1, cube)),
        Row(Case("push", 1, cube), OUR_PULL, 1 / 2),
        Row(Case("push", 3, cube), OUR_PULL, 1 / 2),
        Row(Case("backward", 1, cube), "PyTorch", 10),
        Row(Case("prefilter", 3, cube), "SciPy", 12),
    ]


def breadth(device: str) -> list[Row]:
    """Other cases, so that nothing is fast only in the headline."""
    cube = headline(device)[0].case.shape
    large = (round(cube[0] * 10 ** (1 / 3)),) * 3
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
    return [Row(case, CHANNEL_LAST, 1 / 1.3) for case in layouts] + [Row(case) for case in others]
