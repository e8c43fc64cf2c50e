"""SimpleITK's images. Their world is LPS, and their arrays list the axes in reverse."""

import contextlib
from typing import Any

import numpy as np
import SimpleITK as sitk

from .._arrays.backend import Array
from .._arrays.dtypes import kernel_type
from .._arrays.numpy import NUMPY
from ._grid import LPS, Grid, homogeneous, lies_in_xy, make_grid, shared_axes, voxel_size
from ._image import VECTOR, WORLD_VECTOR, Image

# The metadata that ITK's readers derive from the grid and the pixel type.
_GRID_KEYS = (
    *("dim[", "pixdim[", "srow_", "quatern_", "qoffset_", "qto_xyz", "qfac", "ITK_original_"),
    *("dim_info", "slice_", "0020|0032", "0020|0037", "0028|0030", "0028|0010", "0028|0011"),
)
_TYPE_KEYS = ("datatype", "bitpix", "scl_")


def _direction(image: Any) -> Array:
    return np.reshape(image.GetDirection(), (image.GetDimension(), -1))


def placed_grid(name: str, size: Any, origin: Any, spacing: Any, direction: Any) -> Grid:
    """From ITK's description of two or three axes."""
    linear = np.reshape(direction, (len(size), -1)) * spacing
    return make_grid(name, size, LPS @ homogeneous(linear, origin))


def placement(grid: Grid, ndim: int) -> tuple[Array, Array, Array]:
    """ITK's origin, spacing and direction matrix."""
    to_lps, spacing = LPS @ grid.to_world, voxel_size(grid.to_world)[:ndim]
    return to_lps[:ndim, 3], spacing, to_lps[:ndim, :ndim] / spacing


def read_grid(name: str, image: Any) -> Grid:
    if not isinstance(image, sitk.Image):
        raise TypeError(f"{name} is a SimpleITK {type(image).__name__}, expected an image")
    direction = _direction(image)
    if direction[:3, 3:].any() or direction[3:, :3].any():
        raise ValueError(f"{name}: its direction mixes the three spatial axes with the others")
    axes = image.GetSize()[:3], image.GetOrigin()[:3], image.GetSpacing()[:3]
    return placed_grid(name, *axes, direction[:3, :3])


def reverse_axes(array: Array, ndim: int) -> Array:
    """Between ITK's order of indices and NumPy's. Components stay last."""
    return array.transpose(*reversed(range(ndim)), *range(ndim, array.ndim))


def view_of(image: Any) -> Array:
    """The pixels by ITK's indices. The view is valid while the image exists."""
    return reverse_axes(sitk.GetArrayViewFromImage(image), image.GetDimension())


class SimpleItkImage(Image):
    frame = "lps"  # ITK converts the components when it reads intent 1006

    def __init__(self, name: str, image: Any) -> None:
        self._image, self.grid = image, read_grid(name, image)
        if "label" in image.GetPixelIDTypeAsString():
            raise TypeError(f"{name} is a LabelMap, expected an image: see sitk.LabelMapToLabel")
        self._voxels, self.ndim = view_of(image), min(image.GetDimension(), 3)
        self.has_channels = "vector" in image.GetPixelIDTypeAsString()
        if self.has_channels and self._voxels.ndim == image.GetDimension():
            self._voxels = self._voxels[..., None]
        self.extra, self.dtype = self._voxels.shape[self.ndim :], NUMPY.type_of(self._voxels)
        kernel_type(name, self.dtype)
        code = image.GetMetaData("intent_code") if image.HasMetaDataKey("intent_code") else ""
        self.intent = (int(code) if code.isdigit() else 0) or (VECTOR if self.has_channels else 0)

    def open(self, has_channels: bool) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext(self._voxels)

    def rebuild(self, voxels: Array, grid: Grid, intent: int) -> Any:
        image, ndim = self._image, 2 if self.ndim == 2 and lies_in_xy(grid) else 3
        voxels = voxels[:, :, 0] if ndim == 2 else voxels
        rank = voxels.ndim - self.has_channels
        result = sitk.GetImageFromArray(reverse_axes(voxels, rank), isVector=self.has_channels)
        origin, spacing, spatial = placement(grid, ndim)
        direction = _direction(image) if rank > 3 else np.eye(ndim)
        direction[:ndim, :ndim] = spatial
        result.SetOrigin((*origin, *image.GetOrigin()[3:]))
        result.SetSpacing((*spacing, *image.GetSpacing()[3:]))
        result.SetDirection(direction.ravel().tolist())

        stale = _TYPE_KEYS if all(shared_axes(self.grid, grid)) else _TYPE_KEYS + _GRID_KEYS
        for key in image.GetMetaDataKeys():
            if not key.startswith(stale):
                # Text that is not UTF-8 comes back with surrogates, which SimpleITK does not take.
                result.SetMetaData(key, image.GetMetaData(key).encode(errors="replace").decode())
        if intent != self.intent:
            result.SetMetaData("intent_code", str(intent))
        elif intent == WORLD_VECTOR:  # SimpleITK cannot write that, and these components are LPS
            result.SetMetaData("intent_code", str(VECTOR))
        return result
