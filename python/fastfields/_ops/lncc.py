"""Local normalised cross-correlation."""

import math
from collections.abc import Sequence
from typing import Any

from .._arrays.backend import Array, ArrayLike
from .._kernels.similarity import SimilarityStep
from .._options import Bounds, integer, not_negative, per_axis, read_bounds
from .call import Call
from .pairs import plan_pair, run_pair
from .plan import Plan
from .specs import ArraySpec, ResultSpec

MAX_WINDOW, MAX_BOX_VOXELS = 4095, 2**24


def lncc(
    a: ArrayLike,
    b: ArrayLike,
    window: int | Sequence[int] = 9,
    *,
    ndim: int,
    weight: ArrayLike | None = None,
    eps: float | None = None,
    bound: Bounds = "dct2",
    channel_axis: int | None = None,
    dtype: Any = None,
    out: Array | None = None,
) -> Array:
    """The local normalised cross-correlation of two images: one value for each batch item.

    It is the mean of `cov**2 / (var_a * var_b + eps)` over the boxes centred on each voxel, and
    over any channels. It is from 0 to 1, and larger is better. A flat box in either image gives 0.

    Args:
        window: The box's length in voxels, or one for each axis. It is odd.
        weight: A weight or a mask for the box centred on each voxel. Only its ratios matter. To
            leave a voxel out of its neighbours' boxes too, give it weight 0 and make it NaN.
        eps: By default there is none, and 1e-7 of each image's variance is added to that of each
            box. The value then does not depend on either image's units.
        bound: How both images extend beyond their faces.
    """
    call = Call({"a": a, "b": b, "weight": weight}, out, dtype, required=2)
    return run_pair(call, call.plan(_plan, (window, ndim, eps, bound, channel_axis)))


def _read_windows(window: int | Sequence[int], ndim: int) -> tuple[int, ...]:
    windows = tuple([integer("window", size) for size in per_axis("window", window, ndim)])
    for size in windows:
        if not 1 <= size <= MAX_WINDOW or size % 2 == 0:
            raise ValueError(f"window is {size}, expected an odd number from 1 to {MAX_WINDOW}")
    if math.prod(windows) > MAX_BOX_VOXELS:
        raise ValueError(f"window is {windows}, expected a box of at most 2**24 voxels")
    return windows


def _plan(
    result: ResultSpec,
    a: ArraySpec,
    b: ArraySpec,
    weight: ArraySpec | None,
    window: int | Sequence[int],
    ndim: int,
    eps: float | None,
    bound: Bounds,
    channel_axis: int | None,
) -> Plan:
    pair = plan_pair(result, a, b, weight, ndim, channel_axis)
    step = SimilarityStep(
        "lncc",
        pair.output.layout,
        pair.ndim,
        _read_windows(window, pair.ndim),
        read_bounds(bound, pair.ndim),
        eps_is_absolute=eps is not None,
        eps=0.0 if eps is None else not_negative("eps", eps),
    )
    return Plan(pair.inputs, step, pair.output)
