"""Tells which library an image or a transform comes from, and only then imports its adapter."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _pairs
from ._grid import Grid
from ._host import read_matrices
from ._image import Image
from ._transforms import Affine, Transform

_LIBRARIES = ("nibabel", "SimpleITK", "nitransforms")


@dataclass(frozen=True, eq=False)
class Inverse:
    """The inverse of a transform or of a chain."""

    transforms: Any


def inverse(transforms: Any) -> Inverse:
    """The inverse of a transform, or of a list of them as a chain, for use as a transform.

    A field's inverse is solved for at each point. One that does not converge gives a
    RuntimeWarning.
    """
    return Inverse(transforms)


def _library_of(name: str, value: object) -> str | None:
    if isinstance(value, (str, bytes, os.PathLike)):
        raise TypeError(
            f"{name} is a file name, expected an object: load it with nibabel, SimpleITK or "
            "nitransforms"
        )
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((package for package in packages if package in _LIBRARIES), None)


def _check_pair(name: str, value: object) -> None:
    if not isinstance(value, (tuple, list)) or len(value) != 2:
        raise TypeError(
            f"{name} is a {type(value).__name__}, expected a nibabel image, a SimpleITK image or "
            "a pair (array, affine)"
        )


def read_image(name: str, value: object) -> Image:
    library = _library_of(name, value)
    if library == "nibabel":
        from ._nibabel import NibabelImage

        return NibabelImage(name, value)
    if library == "SimpleITK":
        from ._simpleitk import SimpleItkImage

        return SimpleItkImage(name, value)
    _check_pair(name, value)
    return _pairs.PairImage(name, value)


def read_grid(name: str, value: object) -> Grid:
    """An image's grid, without its voxels."""
    library = _library_of(name, value)
    if library == "nibabel":
        from . import _nibabel

        return _nibabel.read_grid(name, value)
    if library == "SimpleITK":
        from . import _simpleitk

        return _simpleitk.read_grid(name, value)
    _check_pair(name, value)
    return _pairs.read_grid(name, value)


def _is_list(value: Any) -> bool:
    """Whether it is a list of transforms, and not the rows of one matrix."""
    if not isinstance(value, (tuple, list)):
        return False
    row = value[0] if value else None
    if isinstance(row, (tuple, list)):
        return not (row and np.isscalar(row[0]))
    return not (isinstance(row, np.ndarray) and row.ndim == 1)


def _read_series(name: str, values: Any) -> Affine:
    affines = []
    for index, value in enumerate(values):
        found = _read_transform(f"{name}[{index}]", value)
        if len(found) != 1 or not isinstance(found[0], Affine) or len(found[0].matrices) > 1:
            raise ValueError(
                f"{name}[{index}] is not an affine, but a list within a chain has one affine for "
                "each volume"
            )
        affines.append(found[0])
    if not affines:
        raise ValueError(f"{name} is empty, expected one affine for each volume")
    ndim = max(affine.ndim for affine in affines)
    return Affine(name, ndim, np.concatenate([affine.matrices for affine in affines]))


def _read_transform(name: str, value: Any) -> list[Transform]:
    if isinstance(value, Inverse):
        return [t.inverted() for t in reversed(read_chain(name, value.transforms))]
    if _is_list(value):
        return [_read_series(name, value)]
    library = _library_of(name, value)
    if library == "nibabel":
        from ._nifti_fields import read_field

        return [read_field(name, value)]
    if library == "SimpleITK":
        from . import _simpleitk_transforms

        return _simpleitk_transforms.read_transform(name, value)
    if library == "nitransforms":
        from . import _nitransforms

        return _nitransforms.read_transform(name, value)
    if not isinstance(value, (tuple, list)) and not hasattr(value, "shape"):
        raise TypeError(
            f"{name} is a {type(value).__name__}, expected a matrix, a field as a nibabel image, "
            "or a SimpleITK or nitransforms transform"
        )
    matrices, ndim = read_matrices(name, value)
    return [Affine(name, ndim, matrices)]


def read_chain(name: str, value: Any) -> list[Transform]:
    """One transform or a list of them, in the order in which they act on a point."""
    if not _is_list(value):
        return _read_transform(name, value)
    return [t for i, entry in enumerate(value) for t in _read_transform(f"{name}[{i}]", entry)]
