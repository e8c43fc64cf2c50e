"""Tells from its header which tool's field a NIfTI image is."""

import math
from typing import Any

import nibabel as nib
import numpy as np

from .._arrays.dtypes import KERNEL_TYPES
from .._arrays.numpy import NUMPY
from ._image import VECTOR, WORLD_VECTOR
from ._nibabel import NibabelImage
from ._transforms import Field

_COMPOSE = "write it as an ITK field with `fastfields compose`"
_FNIRT = f"{_COMPOSE}, as fsl:FILE,SOURCE,REFERENCE"
_FSL_INTENTS = {
    2006: f"a FNIRT field, which means nothing without both of its images; {_FNIRT}",
    **dict.fromkeys(
        (2007, 2008, 2009),
        f"FNIRT's coefficients; make a field with fnirtfileutils --withaff, and {_FNIRT}",
    ),
    **dict.fromkeys((2016, 2017, 2018), "TOPUP's field map or its coefficients; use applytopup"),
}
# By intent_p1. Types 0 and 1 are fields of positions and of displacements.
_NIFTYREG_TYPES = {
    **dict.fromkeys((2, 6), "control point grid"),
    **dict.fromkeys((3, 4), "velocity field"),
    5: "velocity grid",
}


def _text(header: Any, field: str) -> str:
    return bytes(header[field].item()).partition(b"\0")[0].decode("latin-1")


def _is_from_spm(header: Any, is_5d: bool) -> bool:
    """Segment, Shoot and Longitudinal set no intent."""
    description = _text(header, "descrip").partition(" (")[0]
    is_described = description in ("Deformation", "Inverse Deformation")
    has_no_intent = header["intent_code"] == 0
    return _text(header, "intent_name") == "Mapping" or (is_described and has_no_intent and is_5d)


def _convention(name: str, header: Any, is_5d: bool) -> tuple[bool, bool]:
    """Whether the values are LPS, and whether they are positions."""
    if _text(header, "intent_name") == "NREG_TRANS":
        kind = header["intent_p1"].item()
        if kind in (0, 1):
            return False, kind == 0
        raise ValueError(
            f"{name} is a NiftyReg {_NIFTYREG_TYPES.get(kind, 'transform of an unknown type')}; "
            "write it as a field with reg_transform -ref REFERENCE -def FILE OUT"
        )
    if _is_from_spm(header, is_5d):
        return False, True
    if _text(header, "descrip").lower().startswith(("flow field", "velocity")):
        raise ValueError(f"{name} is an SPM flow field or velocity field; use its y_ file")
    if is_5d and header["intent_code"] in (WORLD_VECTOR, VECTOR):
        return header["intent_code"] == VECTOR, False
    if header.extensions.count("afni"):
        raise ValueError(f'{name} is from AFNI; use nitransforms.nonlinear.load(path, fmt="afni")')
    raise ValueError(
        f"{name}: its header does not say what the field holds, as ITK's does with the shape "
        f"(x, y, z, 1, 3) and intent {VECTOR} for LPS displacements, or {WORLD_VECTOR} for RAS"
    )


def read_field(name: str, image: Any) -> Field:
    source = NibabelImage(name, image)
    if not isinstance(image, nib.Nifti1Pair):
        raise TypeError(
            f"{name} is a {type(image).__name__}, whose header cannot say what a field holds, "
            "expected a NIfTI image"
        )
    if source.compound:
        raise TypeError(f"{name} holds {source.compound.kind} voxels, which cannot be a field")
    if source.intent in _FSL_INTENTS:
        raise ValueError(f"{name} is {_FSL_INTENTS[source.intent]}")
    ndim, grid = math.prod(source.extra), source.grid
    if ndim != 3 and (ndim != 2 or grid.shape[2] > 1):
        raise ValueError(
            f"{name} is not a field: its shape is {image.shape}, expected 3 values a voxel, or 2 "
            "in 2-D"
        )
    is_lps, holds_positions = _convention(name, image.header, source.extra[:2] == (1, ndim))
    with source.open(has_channels=True) as voxels:
        values = NUMPY.astype(NUMPY.asarray(name, voxels, None), KERNEL_TYPES[source.dtype])
    values = np.reshape(values, (*grid.shape[:ndim], ndim), order="F")
    return Field(name, ndim, values, grid, bool(is_lps), holds_positions)
