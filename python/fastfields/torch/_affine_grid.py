"""`torch.nn.functional.affine_grid`. An affine map is linear along each axis, so the grid is a
linear resize of its corners."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from .._arrays.dtypes import KERNEL_TYPES
from .._arrays.layout import Layout
from .._kernels.resize import ResizeStep, read_resizing
from .._ops.specs import Sizes
from .._options import integer
from ._checks import check_tensor
from ._eager import EAGER
from ._errors import ArgumentError
from ._internals import is_eager, is_known
from ._operators.resize import RESIZE

_TYPES = ("float16", "bfloat16", "float32", "float64")
_FEW_POINTS = 4096  # up to which a second resize costs more than it saves
_ROW = 64  # points in a row of a split axis
_ASPECT = 64  # an axis is split if it is this much longer than the product of the others
_LINEAR = {n: read_resizing(n, 1, "replicate", "centers", False, None, None) for n in (1, 2, 3)}


def _read_size(theta: Tensor, size: Sequence[int]) -> tuple[int, Sizes]:
    sizes, ndim = tuple([integer("size", n) for n in size]), len(size) - 2
    if ndim not in (2, 3):
        raise NotImplementedError(f"size is {sizes}, expected (N, C, H, W) or (N, C, D, H, W)")
    if any(n <= 0 for n in sizes):
        raise ArgumentError(f"size is {sizes}, expected lengths above 0")
    if tuple(theta.shape) != (sizes[0], ndim, ndim + 1):
        raise ArgumentError(
            f"theta has shape {tuple(theta.shape)}, expected {(sizes[0], ndim, ndim + 1)} for a "
            f"size of {sizes}"
        )
    return sizes[0], sizes[2:]


def _split(n: int, spatial: Sizes) -> Sizes:
    """The axes that stand for one of length n in the resize. That is slow on a grid that is nearly
    a line, so a long axis is split into whole rows, and one of length 1 is left out."""
    if is_known(n > 4 * _ROW) and is_known(n * n > _ASPECT * math.prod(spatial)):
        return (n + _ROW - 1) // _ROW, _ROW
    return () if is_known(n == 1) else (n,)


def _corners(spatial: Sizes, aligned: bool, device: torch.device) -> Tensor:
    """A row `(x, y, 1)` or `(x, y, z, 1)` for each corner of the split grid. It is made on the
    device, since a graph could not capture a copy from the host."""
    ends, coordinates = torch.arange(2, dtype=torch.float64, device=device), []
    for n in spatial:
        index = ends[:1]
        for length in _split(n, spatial):
            index = (index[:, None] * length + ends * (length - 1)).flatten()
        coordinates.append((2 * index - (n - 1)) / (torch.sym_max(n - 1, 1) if aligned else n))
    return torch.cartesian_prod(ends[1:], *coordinates).flip(-1)


@functools.lru_cache(64)
def _cached_corners(spatial: Sizes, aligned: bool) -> NDArray[Any]:
    """An array, since a tensor made in inference mode could not serve autograd later."""
    corners: NDArray[Any] = _corners(spatial, aligned, torch.device("cpu")).numpy()
    return corners


def _resize(source: Tensor, shape: Sizes, dtype: str, ndim: int) -> Tensor:
    step = ResizeStep("resize", Layout(shape, dtype), tuple(source.shape), _LINEAR[ndim])
    return RESIZE(step, source)


def _resize_in_two_steps(corners: Tensor, shape: Sizes, dtype: str) -> Tensor:
    """Fills the first and last slice, and then those between them. That step is contiguous however
    short the rows, and its transpose has enough outputs for many threads."""
    batch, slices, *rest, ndim = shape
    faces = _resize(corners, (batch, 2, *rest, ndim), KERNEL_TYPES[dtype], len(rest))
    length = math.prod(rest) * ndim
    grid = _resize(faces.view(batch, 2, length, 1), (batch, slices, length, 1), dtype, 2)
    return grid.view(shape)


def _join(grid: Tensor, parts: list[Sizes], spatial: Sizes) -> Tensor:
    """Undoes `_split`, and drops the points that filled the last row."""
    if all(len(part) == 1 for part in parts):
        return grid
    grid = grid.view(grid.shape[0], *[math.prod(part) for part in parts], len(spatial))
    return grid[(slice(None), *[slice(n) for n in spatial])].contiguous()


def affine_grid(theta: Tensor, size: Sequence[int], align_corners: bool | None = None) -> Tensor:
    """The grid for `grid_sample` of a batch of affines, as `torch.nn.functional.affine_grid` does.

    docs/pytorch.md lists the differences.

    Args:
        theta: `(N, 2, 3)` or `(N, 3, 4)`, on coordinates from -1 to 1, with the one along W first.
        size: That of the image to be made: `(N, C, H, W)` or `(N, C, D, H, W)`.
        align_corners: -1 and 1 are the centres of the outer voxels, and not their outer edges.
    """
    if not isinstance(theta, Tensor):
        raise TypeError(f"theta is a {type(theta).__name__}, expected a tensor")
    theta = check_tensor("theta", theta, theta)
    dtype = EAGER.type_of(theta)
    if dtype not in _TYPES:
        raise ArgumentError(f"theta is {theta.dtype}, expected one of: {', '.join(_TYPES)}")
    batch, spatial = _read_size(theta, size)
    if align_corners is not None and not isinstance(align_corners, bool):
        raise TypeError(f"align_corners is {align_corners!r}, expected True, False or None")

    ndim, aligned = len(spatial), bool(align_corners)
    is_plain = theta.is_cpu and is_eager((theta,))
    if is_plain:
        corners = torch.from_numpy(_cached_corners(spatial, aligned))
    else:
        corners = _corners(spatial, aligned, theta.device)
    moved = corners @ theta.double().mT  # neither autocast nor TF32 rounds a product in float64
    parts = [_split(n, spatial) for n in spatial]
    sizes = [length for part in parts for length in part]
    grid = EAGER.astype(moved, KERNEL_TYPES[dtype]).view(batch, *[2] * len(sizes), ndim)
    is_small = is_plain and len(sizes) <= 3 and batch * math.prod(sizes) <= _FEW_POINTS
    if not sizes:
        grid = EAGER.astype(grid, dtype)
    elif len(sizes) == 1 or is_small:
        grid = _resize(grid, (batch, *sizes, ndim), dtype, len(sizes))
    else:
        grid = _resize_in_two_steps(grid, (batch, *sizes, ndim), dtype)
    return _join(grid, parts, spatial)
