"""RGB and complex voxels, each of whose components is resampled on its own."""

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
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
    refuse,
    save,
    save_field,
    save_shift,
    succeed,
    voxels,
    warp,
    wave,
)
from itk_support import itk_field


def itk_components(path):
    image = sitk.ReadImage(path)
    if image.GetPixelID() in (sitk.sitkComplexFloat32, sitk.sitkComplexFloat64):
        return [sitk.ComplexToReal(image), sitk.ComplexToImaginary(image)]
    count = image.GetNumberOfComponentsPerPixel()
    return [sitk.VectorIndexSelectionCast(image, i) for i in range(count)]


def itk_picture():
    return sitk.GetArrayFromImage(sitk.ReadImage("out.png"))


@pytest.mark.parametrize(
    ("order", "interpolator"),
    [(0, sitk.sitkNearestNeighbor), (1, sitk.sitkLinear), (3, sitk.sitkBSpline3)],
)
@pytest.mark.parametrize("name", COMPOUND_TYPES)
def test_warp_matches_itk(name, order, interpolator):
    save("in.nii", compound_noise(name))
    save_field("field.nii", wave(SHAPE, 2))
    assert warp(f"--field field.nii --order {order}").dtype == COMPOUND_TYPES[name]
    for source, got in zip(itk_components("in.nii"), itk_components("out.nii"), strict=True):
        exact = sitk.Resample(source, itk_field("field.nii"), interpolator, 0, sitk.sitkFloat64)
        expected, tolerance = sitk.GetArrayFromImage(exact), 2e-5
        if COMPOUND_TYPES[name].names:
            expected, tolerance = expected.clip(0, 255), 0.5 + 255 * tolerance
        assert np.count_nonzero(expected) > expected.size / 2
        assert_allclose(sitk.GetArrayFromImage(got), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (SHAPE, "resize {} --shape 6,20,9 --order 3"),
        ((13, 11), "resize {} --shape 5,30"),
        ((13, 11), "warp {} --like like.nii"),
        ((*SHAPE, 3), "resize {} --voxel-size 2"),
        ((*SHAPE, 3), "warp {} --like like.nii --antialias --transform field.nii --order 2"),
        ((*SHAPE, 2), "warp {} --transform field.nii --transform list.txt"),
        (SHAPE, "warp {} --like large.nii"),  # in slabs
        ((*SHAPE, 2), "warp {} --like large.nii --transform field.nii"),  # in batches
    ],
)
@pytest.mark.parametrize("name", ["rgb24", "complex64"])
def test_each_component_is_resampled_as_a_scalar_image(name, shape, words):
    data = components(save("in.nii", compound_noise(name, shape)))
    coarse = (7, 5, 4)[: len(shape)]
    save("like.nii", noise(coarse), oblique(coarse, size=(2.1, 2.9, 4)))
    if "large" in words:
        large = (128, 112, 101)
        save("large.nii", np.zeros(large, "u1"), oblique(large, size=(0.1, 0.15, 0.2)))
    save_field("field.nii", wave(SHAPE, 2))
    with open("list.txt", "w") as file:
        file.write("#Insight Transform File V1.0\n")
        for shift in (0.3, 1.7):
            file.write("Transform: AffineTransform_double_3_3\n")
            file.write(f"Parameters: 1 0 0 0 1 0 0 0 1 {shift} 0 0\nFixedParameters: 0 0 0\n")
    succeed(words.format("in.nii out.nii"))
    got = components(voxels("out.nii")).astype(np.float32)
    for i in range(data.shape[-1]):
        save("one.nii", data[..., i])
        succeed(words.format("one.nii expected.nii --dtype float32"))
        expected, tolerance = voxels("expected.nii"), 1e-5
        if name == "rgb24":
            expected, tolerance = expected.clip(0, 255), 0.5 + 255 * tolerance
        assert expected.any() and got.shape[:-1] == expected.shape
        assert abs(got[..., i] - expected).max() <= tolerance


@pytest.mark.parametrize("name", COMPOUND_TYPES)
def test_big_endian_and_gzip(name):
    data = save("in.nii.gz", compound_noise(name), order=">")
    assert_array_equal(warp(source="in.nii.gz"), data, strict=True)
    assert nib.load("out.nii").header["bitpix"] == 8 * data.itemsize


def test_scaling_applies_to_both_complex_parts_and_not_to_colours():
    colours = save("rgb.nii", compound_noise("rgb24"))
    data = save("in.nii", compound_noise("complex64"))
    for path in ("rgb.nii", "in.nii"):
        patch(path, scl_slope=2, scl_inter=3)
    assert_array_equal(warp(source="rgb.nii"), colours)
    assert_allclose(warp(), 2 * data + 3 + 3j, rtol=1e-6)


def test_dtype_chooses_the_complex_precision():
    data = save("in.nii", compound_noise("complex64"))
    assert_array_equal(warp("--dtype complex128"), data.astype("c16"), strict=True)
    assert_array_equal(warp("--dtype complex64", "out.nii"), data, strict=True)


def test_fill():
    save_shift("shift.txt", (8, 0, 0))
    save("rgb.nii", compound_noise("rgb24"))
    assert warp("--affine shift.txt --fill 255", "rgb.nii")[-1, 5, 4].item() == (255, 255, 255)
    air = np.full(SHAPE, -1000, "c8")  # a real image like this is filled with -1000
    air[4:8, 4:8, 4:6] = 500
    save("in.nii", air)
    assert warp("--affine shift.txt")[-1, 5, 4] == 0
    assert np.isnan(components(warp("--affine shift.txt --fill nan"))[-1, 5, 4]).all()


def test_png_shows_colours_and_magnitudes():
    save("rgb.nii", np.full(SHAPE, np.array((250, 30, 90, 7), COMPOUND_TYPES["rgba32"])))
    warp("--png out.png", "rgb.nii")
    for row in np.split(itk_picture(), 2):
        assert tuple(row[164, 152]) == (250, 30, 90)
    save("magnitude.nii", abs(save("in.nii", compound_noise("complex128"))))
    warp("--png out.png", "magnitude.nii")
    expected = itk_picture()
    warp("--png out.png")
    assert_allclose(itk_picture(), expected, atol=1)


@pytest.mark.parametrize("name", COMPOUND_TYPES)
def test_info_and_like(name):
    data = components(save("like.nii", compound_noise(name, (6, 5, 4, 3))))
    lines = [line.split() for line in succeed("info like.nii").splitlines()]
    assert ["type", name] in lines
    assert ["components", f"{data.min():.10g}", "to", f"{data.max():.10g}"] in lines
    save("in.nii", noise())
    result = warp("--like like.nii")
    assert (result.shape, result.dtype) == ((6, 5, 4), np.float32)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("register in.nii real.nii --field out.nii", "be registered"),
        ("register real.nii in.nii --field out.nii", "be registered"),
        ("denoise in.nii out.nii", "be denoised"),
        ("distance in.nii out.nii", "be a mask"),
        ("invert in.nii out.nii", "be a field"),
        ("jacobian in.nii out.nii", "be a field"),
        ("warp real.nii out.nii --transform itk:in.nii", "be a field"),
        ("resize in.nii out.nii --voxel-size 2 --labels", "be labels"),
        ("warp in.nii out.nii --vectors ras", "be turned"),
    ],
)
@pytest.mark.parametrize("name", ["rgb24", "complex64"])
def test_uses_that_need_real_voxels(name, words, cause):
    save("in.nii", compound_noise(name))
    save("real.nii", noise())
    refuse(words, f"in.nii: holds {name} voxels, which cannot {cause}")


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("rgb24", "--dtype rgba32", "only as rgb24"),
        ("complex64", "--dtype float32", "only as complex64 or complex128"),
        ("rgb24", "--fill 256", "0 to 255"),
        ("complex64", "--fill 1", "0 or nan"),
    ],
)
def test_options_that_do_not_fit_the_type(name, options, cause):
    save("in.nii", compound_noise(name))
    refuse(f"warp in.nii out.nii {options}", cause, code=2)


def test_truncated_file():
    save("in.nii", noise())
    patch("in.nii", datatype=32, bitpix=64)
    refuse("warp in.nii out.nii", "truncated")
