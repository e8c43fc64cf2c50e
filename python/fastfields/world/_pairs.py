"""Images that are pairs of an array and its voxel-to-world matrix."""

import contextlib
from typing import Any

import numpy as np

from .._arrays.backend import Array, ArrayLike
from .._options import is_list, read_shape
from ._grid import Grid, lies_in_xy, make_grid
from ._host import read_array, read_matrices
from ._image import Image


def _grid_of(name: str, shape: tuple[int, ...], affine: ArrayLike) -> tuple[Grid, int]:
    """And the dimension of the affine."""
    matrices, ndim = read_matrices(f"{name}'s affine", affine)
    if len(matrices) > 1:
        raise ValueError(f"{name} has {len(matrices)} affines, expected one")
    if len(shape) < 2:
        raise ValueError(f"{name}: shape is {shape}, expected at least 2 axes")
    return make_grid(name, shape[:ndim], matrices[0]), ndim


def read_grid(name: str, pair: Any) -> Grid:
    """The array may be replaced by its shape."""
    array, affine = pair
    if getattr(array, "ndim", 0) > 1:
        return _grid_of(name, tuple(array.shape), affine)[0]
    sizes = array if is_list(array) else [array]
    return _grid_of(name, read_shape(name, sizes, len(sizes)), affine)[0]


class PairImage(Image):
    def __init__(self, name: str, pair: Any) -> None:
        self.backend, self._array = read_array(name, pair[0])
        shape = tuple(self._array.shape)
        self.grid, self._world_ndim = _grid_of(name, shape, pair[1])
        self.ndim = min(self._world_ndim, len(shape))
        self.extra, self.dtype = shape[self.ndim :], self.backend.type_of(self._array)
        self.is_interleaved = bool(self.extra) and not self.backend.axes_in_memory(self._array)

    def open(self, has_channels: bool) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext(self._array)

    def rebuild(self, voxels: Array, grid: Grid, intent: int) -> tuple[Array, Array]:
        if self._world_ndim == 2 and lies_in_xy(grid):
            return voxels[:, :, 0], grid.to_world[np.ix_((0, 1, 3), (0, 1, 3))]
        if self.ndim == 2 and grid.shape[2] == 1 and not self.extra:
            voxels = voxels[:, :, 0]
        return voxels, grid.to_world.copy()
