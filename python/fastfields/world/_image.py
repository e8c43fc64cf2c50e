"""What `warp` needs from each kind of image."""

import abc
import contextlib
from typing import Any

from .._arrays.backend import Array, ArrayBackend
from .._arrays.numpy import NUMPY
from ._compound import Compound
from ._grid import Grid

# NIfTI's intent codes.
LABEL, NEURONAME, MATRIX, SYMMETRIC_MATRIX, WORLD_VECTOR, VECTOR = range(1002, 1008)


class Image(abc.ABC):
    """Its voxels have `ndim` spatial axes, which come first, and then the axes of `extra`."""

    grid: Grid
    ndim: int
    extra: tuple[int, ...]
    dtype: str  # as stored, before any scaling
    backend: ArrayBackend = NUMPY
    intent = 0
    frame = "ras"  # of the components, if the intent is WORLD_VECTOR
    has_channels = False  # the last axis is that of a pixel's components
    compound: Compound | None = None  # for RGB and complex voxels, which have channels of `dtype`
    is_interleaved = False  # the last axis is one of `extra`, and is innermost in memory

    @abc.abstractmethod
    def open(self, has_channels: bool) -> contextlib.AbstractContextManager[Any]:
        """The voxels, as something to slice one volume at a time, in Fortran order. With
        `has_channels`, a volume includes the last axis."""

    @abc.abstractmethod
    def rebuild(self, voxels: Array, grid: Grid, intent: int) -> Any:
        """An image of the same kind, from voxels `(x, y, z, *extra)`."""
