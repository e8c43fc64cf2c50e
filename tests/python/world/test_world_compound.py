"""nibabel's RGB and complex images, against the command."""

import nibabel as nib
import numpy as np
import pytest
from fastfields import world
from numpy.testing import assert_allclose, assert_array_equal

from command_support import (
    COMPOUND_TYPES,
    SHAPE,
    components,
    compound_noise,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    patch,
    save,
    save_field,
    voxels,
    warp,
    wave,
)


@pytest.mark.parametrize(
    ("shape", "byte_order", "order"),
    [(SHAPE, "<", 1), ((*SHAPE, 3), ">", 3), ((*SHAPE, 1), "<", 0)],
)
@pytest.mark.parametrize("name", COMPOUND_TYPES)
def test_files_match_the_command(name, shape, byte_order, order):
    save("in.nii.gz", compound_noise(name, shape), order=byte_order)
    save_field("field.nii", wave(SHAPE, 2))
    world.warp(nib.load("in.nii.gz"), nib.load("field.nii"), order=order).to_filename("world.nii")
    got, expected = voxels("world.nii"), warp(f"--field field.nii --order {order}", "in.nii.gz")
    assert (got.shape, got.dtype.newbyteorder("=")) == (shape, COMPOUND_TYPES[name])
    assert_allclose(components(got), components(expected), rtol=0, atol=1e-5)


@pytest.mark.parametrize("shape", [SHAPE, (13, 11), (1, 5, 1, 2)])
@pytest.mark.parametrize("name", COMPOUND_TYPES)
def test_images_in_memory(name, shape):
    data = compound_noise(name, shape)[::-1]
    result = world.warp(nib.Nifti1Image(data, oblique()))
    assert_array_equal(result.dataobj, data, strict=True)


def test_scaling():
    colours = save("rgb.nii", compound_noise("rgb24"))
    data = save("complex.nii", compound_noise("complex64"))
    for path in ("rgb.nii", "complex.nii"):
        patch(path, scl_slope=2, scl_inter=3)
    assert_array_equal(world.warp(nib.load("rgb.nii")).dataobj, colours)
    assert_allclose(world.warp(nib.load("complex.nii")).dataobj, 2 * data + 3, rtol=1e-6)


def test_fill():
    image = nib.Nifti1Image(compound_noise("rgb24"), np.eye(4))
    shift = nib.affines.from_matvec(np.eye(3), (5, 0, 0))
    assert world.warp(image, shift, fill=255).dataobj[-1, 0, 0].item() == (255, 255, 255)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("rgb24", {"labels": True}, "RGB voxels, which cannot be labels"),
        ("rgb24", {"vectors": "ras"}, "RGB voxels, which cannot be turned"),
        ("rgb24", {"fill": 0.5}, "0 to 255"),
        ("complex64", {"fill": 1}, "0 or NaN"),
    ],
)
def test_options_that_do_not_fit_the_type(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        world.warp(nib.Nifti1Image(compound_noise(name), np.eye(4)), **options)


def test_colours_are_not_a_field():
    with pytest.raises(TypeError, match="RGB voxels, which cannot be a field"):
        world.warp((noise(), np.eye(4)), nib.Nifti1Image(compound_noise("rgb24"), np.eye(4)))
