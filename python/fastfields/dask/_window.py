"""Windows: the part of one axis to read, so that taps get the values of the whole array."""

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._ops.pull import pull
from .._options import BOUNDS

Span: TypeAlias = tuple[int, int]  # a start and a stop

TOLERANCE = 0.01  # voxels, for coordinates that round differently in the kernels
MAX_COORDINATE = 2.0**40  # beyond which a coordinate may round by more


class Window(NamedTuple):
    """The spans are concatenated, and extended with the axis's boundary. Index k of the axis is
    index k - offset of the window. No tap passes an end that is not an end of the axis."""

    spans: tuple[Span, ...]
    offset: int


def period_of(n: int, bound: int) -> int:
    """The period of the extended axis, or 0 if the boundary does not repeat."""
    periods = {"dct1": max(2 * n - 2, 1), "dct2": 2 * n, "dst1": 2 * n + 2, "dst2": 2 * n, "dft": n}
    return periods.get(BOUNDS[bound], 0)


def _mirrored(first: int, last: int, n: int, bound: int) -> tuple[int, int, int]:
    """The window's first and last voxels, and its offset. Taps on a mirror image of the axis fall
    on a mirror image of the window, so nothing is flipped or negated here."""
    period = period_of(n, bound)
    mirror = {"dct1": period, "dst1": 2 * n}.get(BOUNDS[bound], period - 1)
    origin = first - first % period
    first, last = first - origin, last - origin
    if first < n:
        low = first if last < n else min(first, mirror - last)
        return low, min(last, n - 1), origin + low
    if last >= period:
        return 0, max(mirror - first, last - period), origin + period
    low, high = min(max(mirror - last, 0), n - 1), min(max(mirror - first, 0), n - 1)
    return low, high, origin + 2 * (n - 1 - high) + low


def window(first: int, last: int, halo: int, n: int, bound: int) -> Window:
    """For the taps from `first` to `last`, which depend on `halo` more voxels on each side."""
    name, whole = BOUNDS[bound], Window(((0, n),), 0)
    if name in ("zero", "replicate"):
        start = max(min(first, n - 1) - halo, 0)
        return Window(((start, min(max(last, 0) + halo + 1, n)),), start)
    first, last = first - halo, last + halo
    if n == 1 or max(-first, last) >= MAX_COORDINATE or (name == "dft" and last - first + 1 >= n):
        return whole
    if name == "dft":
        start, stop = first % n, last % n + 1
        return Window(((start, stop),) if start < stop else ((start, n), (0, stop)), first)
    low, high, offset = _mirrored(first, last, n, bound)
    return whole if low <= 0 and high >= n - 1 else Window(((low, high + 1),), offset)


def taps(low: float, high: float, order: int, stretch: float = 1) -> tuple[int, int]:
    """The first and last taps of all points from `low` to `high`."""
    radius = stretch * (order + 1) / 2 + TOLERANCE
    first, last = (
        min(max(x, -2 * MAX_COORDINATE), 2 * MAX_COORDINATE) for x in (low - radius, high + radius)
    )
    return math.floor(first) + 1, max(math.floor(last), math.floor(first) + 1)


def nearest(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rounds halves up. floor(x + 0.5) would add a rounding error."""
    whole = np.floor(x)
    with np.errstate(invalid="ignore"):
        whole += x - whole >= 0.5
    return whole


@functools.cache
def prefilter_halo(order: int, dtype: str) -> int:
    """The distance over which the largest pole decays to an eighth of the type's epsilon."""
    if order < 2:
        return 0
    whole_taps = np.arange(-(order // 2), order // 2 + 1.0)[:, None]
    poles = np.abs(np.roots(pull([1.0], whole_taps, order=order, bound="zero", prefilter=False)))
    return math.ceil(math.log(np.finfo(dtype).eps / 8) / math.log(poles[poles < 1].max()))
