"""Mutual information."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from .._arrays.backend import Array, ArrayLike
from .._kernels.similarity import SimilarityStep
from .._options import integer_in, is_list, real
from .call import Call
from .filter import read_constant
from .pairs import plan_pair, run_pair
from .plan import Plan
from .specs import ArraySpec, ResultSpec

MIN_BINS, MAX_BINS = 4, 256

Range: TypeAlias = Sequence[float] | None


def mutual_information(
    a: ArrayLike,
    b: ArrayLike,
    bins: int = 32,
    *,
    ndim: int,
    weight: ArrayLike | None = None,
    range: Range | Sequence[Range] = None,
    normalised: bool = False,
    channel_axis: int | None = None,
    dtype: Any = None,
    out: Array | None = None,
) -> Array:
    """The mutual information of two images, in nats: one value for each batch item.

    It comes from a joint histogram with cubic B-spline Parzen windows on both images, so it is
    differentiable in both. Larger is better. With channels, it is the mean over them.

    Args:
        bins: For each image, from 4 to 256. The range spans `bins - 3` of their spacings, so that
            every window is inside the histogram.
        weight: A weight or a mask for each voxel. Only its ratios matter.
        range: `(low, high)` for both images, or such a pair or None for each. Intensities beyond
            it are clamped. None is the image's own, over the voxels of nonzero weight, for each
            item and channel. The value then does not depend on that image's units or offset.
        normalised: Gives `(H(a) + H(b)) / H(a, b)` instead, which is from 1 to 2.
    """
    call = Call({"a": a, "b": b, "weight": weight}, out, dtype, required=2)
    options = (bins, ndim, normalised, channel_axis, *_split_ranges(range))
    return run_pair(call, call.plan(_plan, options))


def _split_ranges(ranges: Any) -> tuple[Any, Any]:
    """One range or None for each image, which the cache of plans can take as keys."""
    if ranges is None:
        return None, None
    ranges = read_constant("range", ranges)
    if not is_list(ranges) or len(ranges) != 2:
        raise ValueError(f"range is {ranges!r}, expected (low, high), or one for each image")
    first, second = ranges
    if first is None or is_list(first) or is_list(second):
        return first, second
    return (first, second), (first, second)


def _read_range(ends: Any) -> tuple[float, float]:
    if ends is None:
        return 0.0, 0.0
    if not is_list(ends) or len(ends) != 2:
        raise ValueError(f"range has {ends!r} for an image, expected (low, high) or None")
    low, high = [real("an end of range", end) for end in ends]
    if not -float("inf") < low < high < float("inf"):
        raise ValueError(f"range is {low} to {high}, expected finite and increasing")
    return low, high


def _plan(
    result: ResultSpec,
    a: ArraySpec,
    b: ArraySpec,
    weight: ArraySpec | None,
    bins: int,
    ndim: int,
    normalised: bool,
    channel_axis: int | None,
    range_a: Any,
    range_b: Any,
) -> Plan:
    pair = plan_pair(result, a, b, weight, ndim, channel_axis)
    step = SimilarityStep(
        "mutual_information",
        pair.output.layout,
        pair.ndim,
        bins=integer_in("bins", bins, MIN_BINS, MAX_BINS),
        normalised=bool(normalised),
        has_range=(range_a is not None, range_b is not None),
        range=(*_read_range(range_a), *_read_range(range_b)),
    )
    return Plan(pair.inputs, step, pair.output)
