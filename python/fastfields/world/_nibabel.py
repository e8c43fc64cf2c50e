"""nibabel's images."""

import contextlib
from collections.abc import Iterator
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.brikhead import AFNIArrayProxy
from nibabel.ecat import EcatImage
from nibabel.openers import ImageOpener

from .._arrays.backend import Array
from .._arrays.dtypes import kernel_type
from .._arrays.numpy import NUMPY
from . import _nifti
from ._compound import Components, compound_of
from ._grid import Grid, make_grid
from ._image import Image

_CIFTI_INTENTS = range(3000, 3100)
_NIFTI1_MAX_SIZE = 32767
_LARGER_FORMATS = {nib.Nifti1Image: nib.Nifti2Image, nib.Nifti1Pair: nib.Nifti2Pair}


def intent_of(image: Any) -> int:
    return int(image.header["intent_code"]) if isinstance(image, nib.Nifti1Pair) else 0


def read_grid(name: str, image: Any) -> Grid:
    if isinstance(image, nib.Cifti2Image) or intent_of(image) in _CIFTI_INTENTS:
        raise TypeError(f"{name} is a CIFTI file, which is not an image on a grid")
    if not isinstance(image, nib.spatialimages.SpatialImage):
        raise TypeError(
            f"{name} is a {type(image).__name__}, expected an image on a grid; to move a surface, "
            "give its vertices to transform_points"
        )
    if isinstance(image, nib.Nifti1Pair):
        return _nifti.read_grid(name, image)
    if isinstance(image, nib.Minc1Image) and image.ndim > 3:
        raise ValueError(
            f"{name} is a MINC series, whose spatial axes may not be first: give (array, affine)"
        )
    if image.affine is None:
        raise ValueError(f"{name} has no affine")
    return make_grid(name, image.shape[:3], image.affine)


def _result_class(image: Any, shape: tuple[int, ...]) -> Any:
    can_be_made = image.makeable and not isinstance(image, EcatImage)
    kind = type(image) if can_be_made else nib.Nifti1Image
    return _LARGER_FORMATS.get(kind, kind) if max(shape) > _NIFTI1_MAX_SIZE else kind


class NibabelImage(Image):
    def __init__(self, name: str, image: Any) -> None:
        self._image, self.grid, self.intent = image, read_grid(name, image), intent_of(image)
        self.ndim, self.extra = min(image.ndim, 3), tuple(map(int, image.shape[3:]))
        # A NIfTI file may have axes of length 1 after that of its components.
        while isinstance(image, nib.Nifti1Pair) and self.extra[-1:] == (1,):
            self.extra = self.extra[:-1]
        self._shape = (*image.shape[:3], *self.extra)
        stored = np.dtype(getattr(image.dataobj, "dtype", "float64"))
        self.compound = compound_of(stored)
        if self.compound:
            self.extra, self.has_channels = (*self.extra, self.compound.components), True
        self.dtype = NUMPY.type_named(self.compound.component if self.compound else stored)
        kernel_type(name, self.dtype)

    @contextlib.contextmanager
    def open(self, has_channels: bool) -> Iterator[Any]:
        with self._open_proxy() as voxels:
            if self.compound:
                yield Components(voxels)
            else:
                # A vector's components are the outermost axis, so they cannot be read in order.
                yield np.asarray(voxels) if has_channels else voxels

    @contextlib.contextmanager
    def _open_proxy(self) -> Iterator[Any]:
        """nibabel would open the file again for each slice, and inflate it from its start."""
        proxy = self._image.dataobj
        if self._shape != self._image.shape:
            proxy = proxy.reshape(self._shape)
        if type(proxy) not in (ArrayProxy, AFNIArrayProxy):
            yield proxy
            return
        with ImageOpener(proxy.file_like) as file:
            if type(proxy) is AFNIArrayProxy:
                voxels = AFNIArrayProxy(file, self._image.header, mmap=False)
            else:
                is_colour = self.compound and self.compound.kind == "RGB"  # NIfTI never scales it
                scaling = (1.0, 0.0) if is_colour else (proxy.slope, proxy.inter)
                layout = proxy.shape, proxy.dtype, proxy.offset, *scaling
                voxels = ArrayProxy(file, layout, mmap=False, order=proxy.order)
            yield voxels
            file.read(1)  # a gzip stream is checked at its end

    def rebuild(self, voxels: Array, grid: Grid, intent: int) -> Any:
        image = self._image
        if self.compound:
            voxels = self.compound.join(voxels)
        voxels = voxels.reshape(*voxels.shape[:3], *image.shape[3:])
        while voxels.ndim > image.ndim and voxels.shape[-1] == 1:
            voxels = voxels[..., 0]
        kind = _result_class(image, voxels.shape)
        if issubclass(kind, nib.Nifti1Pair):
            source = None if isinstance(image, EcatImage) else image.header  # it does not convert
            header = kind.header_class.from_header(source, check=False)
            header["sizeof_hdr"] = header.sizeof_hdr
            header.set_data_shape(voxels.shape)
            _nifti.write_grid(header, grid, self.grid)
            if intent != self.intent:
                header.set_intent(intent)
        else:
            header = image.header.copy()
        header.set_data_dtype(voxels.dtype)
        return kind(voxels, grid.to_world, header, image.extra)
