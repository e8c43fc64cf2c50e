"""`zoom`, whose points form a regular grid that `resize` can sample."""

import warnings
from typing import Any

import numpy as np

from .._arrays.backend import Array, ArrayLike
from .._kernels.nearest import shift_for_indices
from .._options import MAX_DIM, per_axis
from ._arrays import namespace, read_array, read_output, read_per_axis
from ._sampler import Points, Sampler


def _read_shape(input: Array, zoom: ArrayLike) -> tuple[int, ...]:
    if not input.ndim:
        raise ValueError("input: shape is (), expected at least 1 axis")
    # Each product is in its factor's own type, as in SciPy.
    pairs = zip(input.shape, per_axis("zoom", zoom, input.ndim), strict=True)
    sizes = np.rint([float(size * factor) for size, factor in pairs])
    if sizes.min() < 0 or sizes.max() >= 2**63:
        raise ValueError(f"zoom is {zoom}, expected sizes from 0 to below 2**63")
    return tuple(map(int, sizes))


def _spatial_axes(sampler: Sampler, before: tuple[int, ...], after: tuple[int, ...]) -> list[int]:
    """The axes to interpolate. The others keep their length and values, and so are batch axes."""
    smooths = sampler.order > 1 and not sampler.prefilter
    axes = [d for d, size in enumerate(before) if smooths or size != after[d]]
    if len(axes) > MAX_DIM:
        raise ValueError(
            f"input: shape is {before}, and this zoom interpolates {len(axes)} axes, but only 1 to "
            f"{MAX_DIM} dimensions are supported"
        )
    return axes or [len(before) - 1]


def _resample(sampler: Sampler, input: Array, output: Array, ndim: int, grid_mode: bool) -> None:
    """Zooms the last `ndim` axes."""
    xp, half = namespace(input), 0.5 if grid_mode else 0.0
    before, after = np.array(input.shape[-ndim:]), np.array(output.shape[-ndim:])
    scale = before / after if grid_mode else (before - 1) / np.maximum(after - 1, 1)
    affine = np.column_stack([np.diag(scale), half * (scale - 1)])
    # How many samples at each end lie beyond the input's outer centres.
    outside = np.maximum(-((before - after) // (2 * before)), 0) * grid_mode

    if sampler.mode.extrapolate == "wrap" and outside.any():
        affine[:, -1] = -half
        centres = xp.broadcast_to(xp.asarray(half), (*output.shape[-ndim:], ndim))
        sampler.sample(input, Points(ndim, displacement=centres, affine=affine), output)
        return
    for d in range(ndim if sampler.order == 0 else 0):
        indices = np.floor((np.arange(after[d]) + half) * scale[d] - half + 0.5).astype(np.int64)
        shift = shift_for_indices(indices, scale[d])
        if shift is None:
            input = xp.take(input, xp.asarray(indices), d - ndim)
        affine[d, [d, -1]] = (1, 0) if shift is None else (scale[d], shift)
    dropped = outside * (sampler.mode.extrapolate == "centers")
    sampler.sample(input, Points(ndim, affine=affine, dropped=tuple(dropped.tolist())), output)


def zoom(
    input: ArrayLike,
    zoom: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Multiplies the length of each axis by `zoom`, which is one value or one an axis, and rounds.

    The input and the output share the centres of their end voxels, or with `grid_mode` their outer
    edges. The other arguments are as in `map_coordinates`.
    """
    sampler, input = Sampler(order, mode, cval, prefilter), read_array("input", input)
    factors = read_per_axis("zoom", zoom, input.ndim)
    result = read_output(output, input, _read_shape(input, zoom))
    if prefilter and (factors == 1).all():
        result[...] = input  # SciPy casts here, and does not round
        return result
    if grid_mode and mode in ("constant", "wrap"):
        advice = f"use mode = grid-{mode} instead of {mode} when grid_mode is True."
        warnings.warn(f"It is recommended to {advice}", stacklevel=2)
    spatial = _spatial_axes(sampler, input.shape, result.shape)
    axes = [d for d in range(input.ndim) if d not in spatial] + spatial
    if result.size:
        moved = input.transpose(axes), result.transpose(axes)
        _resample(sampler, *moved, len(spatial), bool(grid_mode))
    return result
