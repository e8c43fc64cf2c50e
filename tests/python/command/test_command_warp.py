"""What `fastfields warp` computes."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from command_support import (
    SHAPE,
    assert_close,
    in_empty_folder,  # noqa: F401
    mat_record,
    noise,
    oblique,
    patch,
    positions,
    save,
    save_field,
    save_shift,
    succeed,
    voxels,
    warp,
)
from itk_support import itk_field, itk_warp

CENTRE, SHIFT = (-2.0, 3.0, 1.5), (0.7, -1.2, 0.9)
LINEAR = (1.05, 0.1, -0.08, -0.12, 0.93, 0.05, 0.07, -0.04, 1.1)
AFFINE = sitk.AffineTransform(LINEAR, SHIFT, CENTRE)
EULER = sitk.Euler3DTransform(CENTRE, 0.2, -0.1, 0.3, SHIFT)
EULER_ZYX = sitk.Euler3DTransform(CENTRE, 0.2, -0.1, 0.3, SHIFT)
EULER_ZYX.SetComputeZYX(True)
AFFINE_2D = sitk.AffineTransform((1.05, 0.1, -0.2, 0.9), SHIFT[:2], CENTRE[:2])
OTHER_SHAPE = (10, 14, 8)
OTHER_GRID = oblique(OTHER_SHAPE, (-1.3, 1.2, 1.9), (-0.1, 0.2, 0.1))
SLICE_GRID = oblique((15, 12), (1.1, -1.4, 1), (0, 0, 0.3))


def wiggles(shape, dtype=np.float32):
    return 3 * noise((*shape, len(shape)), seed=1, dtype=dtype) - 1.5


@pytest.mark.parametrize("order", [0, 1, 2, 3, 5])
def test_affine_onto_another_grid_matches_itk(order):
    save("in.nii", noise())
    save("ref.nii", noise(OTHER_SHAPE), OTHER_GRID)
    sitk.WriteTransform(AFFINE, "a.txt")
    got = warp(f"--affine a.txt --like ref.nii --order {order}")
    assert_close(got, itk_warp(AFFINE, order, "ref.nii"))
    header = nib.load("out.nii").header
    assert got.dtype == np.float32
    np.testing.assert_array_equal(header.get_sform(), OTHER_GRID)
    np.testing.assert_allclose(header.get_qform(), OTHER_GRID, atol=1e-5)
    assert header["sform_code"] == header["qform_code"] == 1


@pytest.mark.parametrize(
    "transform",
    [
        EULER,
        EULER_ZYX,
        sitk.VersorRigid3DTransform((1, 2, 3), 0.3, SHIFT, CENTRE),
        sitk.Similarity3DTransform(1.1, (1, 2, 3), 0.3, SHIFT, CENTRE),
        sitk.TranslationTransform(3, SHIFT),
        sitk.Transform(3, sitk.sitkIdentity),
        sitk.CompositeTransform([AFFINE, EULER]),
        AFFINE_2D,
        sitk.Euler2DTransform(CENTRE[:2], 0.3, SHIFT[:2]),
        sitk.Similarity2DTransform(1.1, 0.3, SHIFT[:2], CENTRE[:2]),
        sitk.TranslationTransform(2, SHIFT[:2]),
    ],
    ids=lambda transform: transform.GetName(),
)
def test_itk_transform_types(transform):
    if transform.GetDimension() == 2:
        save("in.nii", noise((15, 12)), SLICE_GRID)
    else:
        save("in.nii", noise())
    sitk.WriteTransform(transform, "a.tfm")
    assert_close(warp("--affine a.tfm --order 3"), itk_warp(transform, 3))


def test_ants_mat_in_double_and_float():
    save("in.nii", noise())
    sitk.WriteTransform(AFFINE, "double.mat")
    Path("float.mat").write_bytes(
        mat_record("MatrixOffsetTransformBase_float_3_3", LINEAR + SHIFT, "<f4")
        + mat_record("fixed", CENTRE, "<f4")
    )
    for name in ("double.mat", "float.mat"):
        assert_close(warp(f"--affine {name}"), itk_warp(AFFINE))


PLAIN = "1 0 0 2\n0 1 0 -1\n0 0 1 0\n0 0 0 1\n"
ITK_TEXT = (
    "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_float_3_3\n"
    "Parameters: 1 0 0 0 1 0 0 0 1 -2 1 0\nFixedParameters: 5 6 7\n"
)
SPELLINGS = {
    "as is": lambda text: text,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" 0", ", 0"),
    "quotes": lambda text: text.replace(" 1", ' "1"'),
    "brackets": lambda text: text.replace(" 0 1", " [0 1]"),
    "exponents": lambda text: text.replace(" 0", " -0e0").replace("2", "0.2E+01"),
    "blank lines": lambda text: "\n# a note\n" + text.replace("\n", "  \n\n  "),
    "no last newline": str.strip,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("text", [PLAIN, ITK_TEXT], ids=["plain", "itk"])
def test_text_spellings(text, spelling):
    data = save("in.nii", noise(), np.eye(4))
    Path("a.txt").write_bytes(SPELLINGS[spelling](text).encode())
    np.testing.assert_array_equal(warp("--affine a.txt"), ndimage.shift(data, (-2, 1, 0), order=0))


@pytest.mark.parametrize("intent", [1006, 1007])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_field_sets_the_grid_and_acts_before_the_affine(intent, dtype):
    save("in.nii", noise())
    save("ref.nii", noise(OTHER_SHAPE), OTHER_GRID)
    save_field("u.nii.gz", wiggles(OTHER_SHAPE, dtype), OTHER_GRID, intent)
    sitk.WriteTransform(AFFINE, "a.txt")
    both = sitk.CompositeTransform([AFFINE, itk_field("u.nii.gz")])
    assert_close(warp("--field u.nii.gz --affine a.txt --order 3"), itk_warp(both, 3, "ref.nii"))


def test_field_on_another_grid_than_the_output():
    save("in.nii", noise())
    save_field("u.nii", wiggles((5, 6, 4)), oblique((5, 6, 4), (2.5, -2.0, 3.0), (0.3, 0, 0.1)))
    assert_close(warp("--field u.nii --like in.nii"), itk_warp(itk_field("u.nii")))


def test_2d_field_and_affine_ignore_the_height_of_slices():
    raised = SLICE_GRID.copy()
    raised[2, 3] = 40
    save("in.nii", noise((15, 12)), raised)
    save_field("u.nii", wiggles((15, 12)), SLICE_GRID)
    sitk.WriteTransform(AFFINE_2D, "a.mat")
    both = sitk.CompositeTransform([AFFINE_2D, itk_field("u.nii")])
    assert_close(warp("--field u.nii --affine a.mat"), itk_warp(both))
    assert_close(warp("--field u.nii --like in.nii"), itk_warp(itk_field("u.nii")))
    save("ref.nii", noise((15, 12)), SLICE_GRID)
    np.testing.assert_array_equal(warp("--like ref.nii"), voxels("in.nii"))


@pytest.mark.parametrize(
    ("intent", "name", "option"),
    [(1007, "Mapping", ""), (0, "", "--field-kind spm"), (1007, "", "--field-kind spm")],
)
def test_spm_field_holds_positions(intent, name, option):
    data = save("in.nii", noise())
    at = noise((*OTHER_SHAPE, 3), seed=2) * (np.array(SHAPE) - 1)
    world = nib.affines.apply_affine(oblique(), at).astype(np.float32)
    save_field("y.nii", world, OTHER_GRID, intent, intent_name=name)
    expected = ndimage.map_coordinates(data, np.moveaxis(at, -1, 0), order=1)
    assert_close(warp(f"--field y.nii {option}"), expected)


def test_spm_field_gives_zero_beyond_its_grid_and_nan_where_it_is_nan():
    data = save("in.nii", noise(), np.eye(4))
    world = positions((6, 11, 9), np.eye(4))
    world[2, 3, 4] = data[2, 3, 4] = np.nan
    data[6:] = 0
    save_field("y.nii", world, np.eye(4), intent_name="Mapping")
    np.testing.assert_array_equal(warp("--field y.nii --like in.nii"), data)


def test_field_kind_admits_a_4d_field_with_no_intent():
    save("in.nii", noise())
    save_field("u.nii", wiggles(SHAPE))
    save("bare.nii", wiggles(SHAPE))
    assert_close(warp("--field bare.nii --field-kind itk"), itk_warp(itk_field("u.nii")))


@pytest.mark.parametrize("order", [0, 1])
def test_identity_is_exact_on_an_oblique_grid(order):
    data = save("in.nii", (np.indices(SHAPE).sum(0) % 2 * 1000).astype(np.float32))
    np.testing.assert_array_equal(warp(f"--order {order}"), data)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("shift", [-0.5, 0.5])
@pytest.mark.parametrize("option", ["--affine a.txt", "--field u.nii"])
def test_inside_is_half_open(order, shift, option):
    save("in.nii", noise() + 5, np.eye(4))
    save_shift("a.txt", shift)
    save_field("u.nii", np.full((*SHAPE, 3), shift), np.eye(4), 1006)
    got = warp(f"{option} --order {order}")
    assert np.count_nonzero(got) == np.prod(np.array(SHAPE) - (shift > 0))
    assert_close(got, itk_warp(sitk.TranslationTransform(3, (-shift, -shift, shift)), order))


def test_half_voxel_shift_on_an_oblique_grid_rounds_up():
    data = save("in.nii", noise())
    save_shift("a.txt", oblique()[:3, :3] @ (0.5, 0.5, 0.5))
    np.testing.assert_array_equal(
        warp("--affine a.txt --order 0"), ndimage.shift(data, -1, order=0)
    )


@pytest.mark.parametrize(("bound", "value"), [("dct1", 2.40625), ("dct2", 2.775), ("dft", 2.625)])
def test_bound_reaches_prefilter_and_sampler(bound, value):
    save("in.nii", np.float32([1, 4, 2]), np.eye(4))
    save_shift("a.txt", (0.5, 0, 0))
    assert warp(f"--affine a.txt --order 3 --bound {bound}")[0] == pytest.approx(value)


@pytest.mark.parametrize("order", [0, 1, 3, 7])
def test_identity_keeps_voxels_that_are_not_finite_in_place(order):
    data = noise()
    data[5, 5, 5], data[0, 0, 0], data[8, 2, 3], data[:, :, 7] = np.nan, np.inf, -np.inf, np.nan
    save("in.nii", data)
    assert_close(warp(f"--order {order}"), data)


@pytest.mark.parametrize("order", [1, 3])
def test_a_nan_reaches_the_points_where_it_has_most_of_the_weight(order):
    data = np.ones((32, 32, 32), np.float32)
    data[16, 16, 16] = np.nan
    save("in.nii", data, np.eye(4))
    save_shift("a.txt", 0.2)
    assert_close(warp(f"--affine a.txt --order {order}"), data)
    save_shift("a.txt", 0.25)
    assert_close(warp(f"--affine a.txt --order {order}"), np.ones_like(data))


def test_image_of_nan_alone():
    save("in.nii", np.full(SHAPE, np.nan, np.float32))
    assert np.isnan(warp("--order 3 --png p.png")).all()


@pytest.mark.parametrize("shape", [(1, 11, 9), (13, 1, 9), (13, 11, 1), (13, 11), (13,), (1, 1, 1)])
def test_singleton_axes_are_one_voxel_thick(shape):
    data = save("in.nii", noise(shape), np.eye(4))
    thin = np.array((*shape, 1, 1)[:3]) == 1
    save_shift("a.txt", 0.4 * thin)
    assert_close(warp("--affine a.txt --order 3 --png p.png"), data)
    save_shift("a.txt", 0.6 * thin)
    assert not warp("--affine a.txt", warning="wholly outside").any()


def test_slice_of_a_volume_and_volume_of_a_slice():
    data = save("in.nii", noise(), np.eye(4))
    plane = np.eye(4)
    plane[2, 3] = 4
    save("slice.nii", data[:, :, 4], plane)
    np.testing.assert_array_equal(warp("--like slice.nii"), data[:, :, 4:5])
    np.testing.assert_array_equal(warp("--like in.nii", "slice.nii"), data * (np.arange(9) == 4))
    save("upright.nii", data[:, 0], np.eye(4)[[0, 2, 1, 3]])
    crossing = warp("--like upright.nii", "slice.nii")
    np.testing.assert_array_equal(crossing, data[:, 0] * (np.arange(9) == 4))


@pytest.mark.parametrize("extra", [(3,), (1,), (2, 3)])
def test_series_is_warped_volume_by_volume_and_keeps_its_timing(extra):
    data = save("series.nii", noise((*SHAPE, *extra)), toffset=7, xyzt_units=2 | 16, slice_code=1)
    patch("series.nii", pixdim=(1, 1.1, 1.5, 2, 2500, 1, 1, 1))
    sitk.WriteTransform(AFFINE, "a.txt")
    got = warp("--affine a.txt --order 3", "series.nii")
    header = nib.load("out.nii").header
    assert (header["pixdim"][4], header["toffset"], header["slice_code"]) == (2500, 7, 1)
    assert header.get_xyzt_units() == ("mm", "msec")
    assert got.shape == data.shape
    for index in np.ndindex(extra):
        save("in.nii", data[(..., *index)])
        assert_close(got[(..., *index)], itk_warp(AFFINE, 3))


@pytest.mark.parametrize(
    "dtype", ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
)
def test_integers_are_rounded_and_saturated(dtype):
    limits = np.iinfo(dtype)
    values = [0.4, 0.6, 2.5, 3.5, -1.6, np.nan, 1e30, np.inf, -1e30, float(limits.max)]
    expected = [0, 1, 2, 4, max(-2, limits.min), 0, limits.max, limits.max, limits.min, limits.max]
    save("in.nii", np.array(values), np.eye(4))
    got = warp(f"--dtype {dtype}")
    assert (got.dtype, got.tolist()) == (dtype, expected)


def test_wide_types_are_not_rounded_through_float32():
    data = save("in.nii", noise(dtype=np.float64))
    np.testing.assert_allclose(warp("--order 3 --dtype float64"), data, rtol=0, atol=1e-13)
    data = save("in.nii", (614454277 + 1000 * data).astype(np.int32))
    np.testing.assert_array_equal(warp("--order 3 --dtype int32"), data)
    warp("--order 0", warning="float32 cannot store")


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16"])
@pytest.mark.parametrize("options", ["--order 0", "", "--dtype int16", "--dtype int8"])
def test_compact_types_give_what_their_float_copies_do(dtype, options):
    limits = np.iinfo(dtype)
    data = save(
        "in.nii", (noise() * (limits.max - limits.min) + limits.min).astype(dtype), order=">"
    )
    save("copy.nii", data.astype(np.float32))
    sitk.WriteTransform(AFFINE, "a.txt")
    options += " --affine a.txt"
    np.testing.assert_array_equal(warp(options), warp(options, "copy.nii"), strict=True)


def test_threads_do_not_change_the_result():
    save("in.nii", noise((60, 50, 40)))
    sitk.WriteTransform(AFFINE, "a.txt")
    options = "--affine a.txt --order 3 --threads"
    np.testing.assert_array_equal(warp(f"{options} 1"), warp(f"{options} 3"))
    assert "3 threads" in succeed(f"warp in.nii out.nii --device cpu --verbose {options} 3")


def test_picture_shows_before_above_after_with_right_on_the_right():
    data = np.zeros((20, 20, 20), np.float32)
    data[:5] = 1
    save("in.nii", data, oblique(data.shape, (-1, 1, 1), (0, 0, 0)))
    save_shift("a.txt", (15, 0, 0))
    warp("--affine a.txt --png p.png")
    picture = sitk.GetArrayFromImage(sitk.ReadImage("p.png"))
    height, width = picture.shape
    left_and_right = [int(width * (2 + x) / 3) for x in (0.1, 0.85)]
    assert picture[height // 4, left_and_right].tolist() == [0, 255]
    assert picture[3 * height // 4, left_and_right].tolist() == [255, 0]
