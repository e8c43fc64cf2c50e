"""`fastfields smooth`."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from command_support import (
    COMPOUND_TYPES,
    SHAPE,
    assert_close,
    components,
    compound_noise,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    refuse,
    save,
    succeed,
    voxels,
)

VOXEL_SIZE = np.array([1.1, 1.5, 2.0])


def smooth(options):
    succeed(f"smooth in.nii out.nii {options}")
    return voxels("out.nii")


def gaussian(data, millimetres):
    return ndimage.gaussian_filter(data.astype(float), millimetres / VOXEL_SIZE, axes=(0, 1, 2))


@pytest.mark.parametrize("shape", [SHAPE, (*SHAPE, 4), (*SHAPE, 2, 3)])
@pytest.mark.parametrize(
    ("options", "sigma"), [("--sigma 2.1", 2.1), ("--sigma 1,0,3.1", (1, 0, 3.1)), ("--sigma 0", 0)]
)
def test_each_volume_matches_scipy(shape, options, sigma):
    data = save("in.nii", noise(shape))
    assert_close(smooth(options), gaussian(data, sigma))


@pytest.mark.parametrize(("unit", "millimetres"), [("mm", 1), ("micron", 1e-3), ("meter", 1e3)])
def test_an_impulse_halves_at_half_the_fwhm(unit, millimetres):
    impulse = np.zeros((31, 21, 15), np.uint8)
    impulse[15, 10, 7] = 1
    matrix = oblique(impulse.shape, np.array([1, 1.5, 3]) / millimetres)
    save("in.nii", impulse, matrix, xyzt_units=nib.nifti1.unit_codes[unit])
    out = smooth("--fwhm 6")
    assert out.dtype == np.float32
    assert_allclose([out[18, 10, 7], out[15, 8, 7], out[15, 10, 8]], out.max() / 2, rtol=1e-5)
    assert out.sum() == pytest.approx(1)


def test_a_slice_takes_one_value_or_two():
    data = save("in.nii", noise(SHAPE[:2]))
    expected = ndimage.gaussian_filter(data, 2 / VOXEL_SIZE[:2])
    assert_close(smooth("--sigma 2"), expected)
    assert_close(smooth("--sigma 2,2"), expected)


def test_a_masked_map_keeps_its_mask_and_its_level():
    data = np.where(noise() < 0.4, np.nan, 7).astype(np.float32)
    data[3, 3, 3] = np.inf
    save("in.nii", data)
    assert_allclose(smooth("--fwhm 8"), data, rtol=1e-6)


def test_scaled_integers_and_an_integer_output():
    data = save("in.nii", (noise() * 1000).astype(np.int16))
    assert_allclose(smooth("--sigma 2 --dtype int16"), gaussian(data, 2), rtol=0, atol=0.501)
    image = nib.Nifti1Image(noise(), oblique(), dtype=np.int16)
    image.to_filename("in.nii")
    assert_close(smooth("--sigma 2"), gaussian(nib.load("in.nii").get_fdata(), 2))


@pytest.mark.parametrize("name", COMPOUND_TYPES)
def test_each_component_is_smoothed(name):
    data = save("in.nii", compound_noise(name))
    out = smooth("--sigma 2")
    assert out.dtype == data.dtype
    tolerance = 0.501 if data.dtype.names else 2e-5
    assert_allclose(components(out), gaussian(components(data), 2), rtol=0, atol=tolerance)


def test_the_picture_and_the_timing():
    save("in.nii", noise())
    said = succeed("smooth in.nii out.nii --fwhm 4 --png out.png --verbose")
    assert said.startswith("smoothed 13 x 11 x 9 voxels in ")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_a_tilted_gantry_is_smoothed_only_within_its_slices():
    matrix = np.eye(4)
    matrix[1, 2] = 0.3
    data = save("in.nii", noise(), matrix, qform_code=0)
    refuse("smooth in.nii out.nii --sigma 2", "in.nii: has axes at 73.3 degrees", "warp --like")
    assert_close(smooth("--sigma 2,2,0"), ndimage.gaussian_filter(data, (2, 2, 0)))
    assert_array_equal(nib.load("out.nii").affine, nib.load("in.nii").affine)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "exactly one of --fwhm and --sigma"),
        ("--fwhm 2 --sigma 2", "exactly one of --fwhm and --sigma"),
        *[(f"--fwhm={x}", "expected millimetres") for x in ("-1", "nan", "6mm", "1,,2", "1,2,3,4")],
        ("--sigma 2,5", "got 2 values, but in.nii also has an axis 3"),
        ("--sigma 2 --order 3", "--order"),
    ],
)
def test_usage_errors(options, cause):
    save("in.nii", noise())
    refuse(f"smooth in.nii out.nii {options}", cause, code=2)


def test_labels_and_huge_widths_are_refused():
    save("in.nii", noise())
    refuse("smooth in.nii out.nii --fwhm 6000", "6000 mm is too large", "only 18 mm long")
    save("in.nii", noise(), intent_code=1002)
    refuse("smooth in.nii out.nii --fwhm 6", "holds labels")
