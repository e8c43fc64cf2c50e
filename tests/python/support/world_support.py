"""Small images and transforms for the tests of fastfields.world."""

import nibabel as nib
import numpy as np
import SimpleITK as sitk

from command_support import oblique, wave

LPS = np.diag([-1.0, -1, 1, 1])
GRID = oblique()
LIKE_SHAPE, FIELD_SHAPE = (10, 14, 8), (24, 22, 20)
LIKE_GRID = oblique(LIKE_SHAPE, (-1.3, 1.2, 1.9), (-0.1, 0.2, 0.1))
FIELD_GRID = oblique(FIELD_SHAPE, (2, -2.2, 2.4), (0.1, 0, -0.2))  # it covers both images
LIKE = (LIKE_SHAPE, LIKE_GRID)
DISPLACEMENTS = wave(FIELD_SHAPE, 2, 2, 8).astype(float)
TURN = np.array([[0.0, -1, 0, 1], [1, 0, 0, -5], [0, 0, 1, 0], [0, 0, 0, 1]])  # about GRID's middle


def shift(x=0, y=0, z=0):
    return nib.affines.from_matvec(np.eye(3), [x, y, z])


def nifti(data, matrix=GRID, kind=nib.Nifti1Image, **fields):
    image = kind(data, matrix, dtype=data.dtype)
    for name, value in fields.items():
        image.header[name] = value
    return image


def nifti_field(values=DISPLACEMENTS, matrix=FIELD_GRID, intent_code=1006, **fields):
    shape = (*values.shape[:-1], 1)[:3]
    return nifti(values.reshape(*shape, 1, -1), matrix, intent_code=intent_code, **fields)


def itk_image(data, matrix=GRID, is_vector=False):
    """Any fourth axis has steps of 2.5 from 7."""
    rank = data.ndim - is_vector
    image = sitk.GetImageFromArray(np.moveaxis(data.T, 0, -1) if is_vector else data.T, is_vector)
    to_lps, ndim = LPS @ matrix, min(rank, 3)
    spacing, direction = np.linalg.norm(to_lps[:3, :ndim], axis=0), np.eye(rank)
    direction[:ndim, :ndim] = to_lps[:ndim, :ndim] / spacing
    image.SetOrigin((*to_lps[:ndim, 3], 7)[:rank])
    image.SetSpacing((*spacing, 2.5)[:rank])
    image.SetDirection(direction.ravel().tolist())
    return image


def itk_displacements(values=DISPLACEMENTS, matrix=FIELD_GRID):
    """From RAS components."""
    flipped = values.astype(float) * LPS.diagonal()[: values.shape[-1]]
    return sitk.DisplacementFieldTransform(itk_image(flipped, matrix, is_vector=True))


def voxels_of(image):
    """By the image's own indices, with any components last."""
    if isinstance(image, tuple):
        return np.asarray(image[0])
    if isinstance(image, sitk.Image):
        array = sitk.GetArrayFromImage(image).T
        return np.moveaxis(array, 0, -1) if array.ndim > image.GetDimension() else array
    return np.asarray(image.dataobj)
