"""The three forms to which every library's transforms are converted. All map RAS millimetres."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from .._arrays.backend import Array
from ._grid import Grid, Matrix, homogeneous, is_invertible

_SAMPLES_PER_CELL, _MAX_SAMPLES = 16, 2**21


@dataclass(frozen=True, eq=False)
class Transform:
    name: str  # for messages
    ndim: int
    _: KW_ONLY
    reference: Grid | None = None  # the output grid that its library gives it
    is_inverse: bool = False

    def inverted(self) -> "Transform":
        return replace(self, is_inverse=not self.is_inverse, reference=None)


@dataclass(frozen=True, eq=False)
class Affine(Transform):
    matrices: Matrix  # (1, 4, 4), or one for each volume

    def inverted(self) -> "Affine":
        if not all(map(is_invertible, self.matrices)):
            raise ValueError(f"{self.name} is singular, and has no inverse")
        return Affine(self.name, self.ndim, np.linalg.inv(self.matrices))


@dataclass(frozen=True, eq=False)
class Field(Transform):
    values: Array  # (*spatial, ndim), in float32 or float64
    grid: Grid
    is_lps: bool = False
    holds_positions: bool = False
    owner: object = None  # of the memory of `values`, if that is a view


@dataclass(frozen=True, eq=False)
class Spline(Transform):
    """A B-spline, which is the identity outside a box of cells between its knots."""

    cells: Grid  # each voxel is a cell
    sample: Callable[[Grid], Field]
    map_points: Callable[[Matrix], Matrix]

    def to_field(self) -> Field:
        """Sampled finely on a grid with the same outer edges as the cells."""
        cells, ndim = self.cells, self.ndim
        budget = int((_MAX_SAMPLES / np.prod(cells.shape)) ** (1 / ndim))
        factor = min(max(budget, 2), _SAMPLES_PER_CELL)
        to_cells = homogeneous(np.eye(ndim) / factor, np.full(ndim, 0.5 / factor - 0.5))
        shape = (*[n * factor for n in cells.shape[:ndim]], 1)[:3]
        field = self.sample(Grid(shape, cells.to_world @ to_cells))
        return replace(field, is_inverse=self.is_inverse)
