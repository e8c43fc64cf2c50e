"""SimpleITK's images and transforms, against its own resampling."""

import numpy as np
import pytest
import SimpleITK as sitk
from fastfields import world
from numpy.testing import assert_allclose, assert_array_equal

from command_support import SHAPE, assert_close, noise, oblique, wave
from itk_support import itk_points
from world_support import (
    GRID,
    LIKE,
    LIKE_GRID,
    LIKE_SHAPE,
    TURN,
    itk_displacements,
    itk_image,
    nifti,
    shift,
    voxels_of,
)

IMAGE, REFERENCE = itk_image(noise(dtype=float)), itk_image(noise(LIKE_SHAPE), LIKE_GRID)
FLAT_GRID = oblique((15, 12), (1.1, -1.4, 1), (0, 0, 0.3)) @ shift(z=-1)
FLAT = itk_image(noise((15, 12), dtype=float), FLAT_GRID)
POINTS = noise((200, 3), 1, float) * 16 - 8
INTERPOLATORS = {0: sitk.sitkNearestNeighbor, 1: sitk.sitkLinear, 3: sitk.sitkBSpline}
CENTRE, VERSOR = (-2, 3, 1.5), (0.1, -0.05, 0.15, np.sqrt(0.965))


def spline(image, order=3):
    transform = sitk.BSplineTransformInitializer(image, (2, 3, 2)[: image.GetDimension()], order)
    transform.SetParameters((noise(transform.GetNumberOfParameters(), 3, float) * 2 - 1).tolist())
    return transform


def centred(transform):
    transform.SetCenter(CENTRE)
    return transform


AFFINE = sitk.AffineTransform((1.05, 0.1, -0.08, -0.1, 0.9, 0, 0.07, 0, 1.1), (1, -1, 0.9), CENTRE)
EULER = sitk.Euler3DTransform(CENTRE, 0.2, -0.1, 0.3, (-0.4, 0.6, 1.1))
FIELD, SPLINE = itk_displacements(), spline(IMAGE)
SCALES, MOVE = (1.1, 0.9, 1.2), (1, 0.5, -1)
TRANSFORMS = {
    "identity": sitk.Transform(3, sitk.sitkIdentity),
    "translation": sitk.TranslationTransform(3, MOVE),
    "scale": centred(sitk.ScaleTransform(3, SCALES)),
    "versor": sitk.VersorTransform(VERSOR, CENTRE),
    "versor rigid": sitk.VersorRigid3DTransform(VERSOR, MOVE, CENTRE),
    "similarity": sitk.Similarity3DTransform(1.1, VERSOR, MOVE, CENTRE),
    "scale versor": sitk.ScaleVersor3DTransform(SCALES, VERSOR, MOVE, CENTRE),
    "skew": sitk.ScaleSkewVersor3DTransform(SCALES, (0.1, 0, 0, 0.05, 0, 0), VERSOR, MOVE, CENTRE),
    "composed skew": sitk.ComposeScaleSkewVersor3DTransform(SCALES, (0.1, 0, 0), VERSOR, MOVE),
    "euler": EULER,
    "affine": AFFINE,
    "field": FIELD,
    "generic field": sitk.Transform(FIELD),
    "spline": SPLINE,
    "linear spline": spline(IMAGE, 1),
    "empty composite": sitk.CompositeTransform(3),
    "linear composite": sitk.CompositeTransform([AFFINE, EULER]),
    "composite": sitk.CompositeTransform([AFFINE, FIELD, EULER, FIELD]),
    "nested": sitk.CompositeTransform([FIELD, sitk.CompositeTransform([EULER, SPLINE]), AFFINE]),
}
FLAT_TRANSFORMS = {
    "euler": sitk.Euler2DTransform((-3, 2), 0.3, (0.5, -1)),
    "similarity": sitk.Similarity2DTransform(1.1, 0.2, (0.5, 0), (-3, 2)),
    "field": itk_displacements(wave((15, 12), 1, spacing=4), FLAT_GRID),
    "spline": spline(FLAT),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_each_type_of_transform(name):
    transform = TRANSFORMS[name]
    got = world.warp(IMAGE, transform, like=REFERENCE)
    assert_close(voxels_of(got), voxels_of(sitk.Resample(IMAGE, REFERENCE, transform)))
    assert_allclose(
        world.transform_points(POINTS, transform), itk_points(transform, POINTS), 0, 1e-9
    )


@pytest.mark.parametrize("order", INTERPOLATORS)
def test_a_list_acts_from_its_first_entry(order):
    got = world.warp(IMAGE, [world.inverse(EULER), FIELD, AFFINE], like=REFERENCE, order=order)
    composite = sitk.CompositeTransform([AFFINE, FIELD, EULER.GetInverse()])
    expected = sitk.Resample(IMAGE, REFERENCE, composite, INTERPOLATORS[order])
    assert_close(voxels_of(got), voxels_of(expected))
    assert got.IsSameImageGeometryAs(REFERENCE) and got.GetPixelID() == sitk.sitkFloat32


@pytest.mark.parametrize("name", FLAT_TRANSFORMS)
def test_2d(name):
    transform = FLAT_TRANSFORMS[name]
    got = world.warp(FLAT, transform, order=3)
    expected = sitk.Resample(FLAT, transform, sitk.sitkBSpline)
    assert_close(voxels_of(got), voxels_of(expected))
    assert got.IsSameImageGeometryAs(FLAT)
    moved = np.c_[itk_points(transform, POINTS[:, :2]), POINTS[:, 2]]
    assert_allclose(world.transform_points(POINTS, transform), moved, 0, 1e-9)
    assert_allclose(world.transform_points(POINTS[:, :2], transform), moved[:, :2], 0, 1e-9)


def test_a_spline_after_a_field_or_inverted_is_sampled_finely():
    """With 16 samples a cell and coefficients below 1, linear interpolation errs by less than
    4 / (8 * 16**2) on each of three axes."""
    wide = spline(FIELD.GetDisplacementField())
    ramp = itk_image(np.indices(SHAPE, float)[0])
    expected = voxels_of(sitk.Resample(ramp, REFERENCE, sitk.CompositeTransform([wide, FIELD])))
    got = voxels_of(world.warp(ramp, [FIELD, wide], like=REFERENCE))
    inside = (expected > 0.5) & (got > 0.5)
    assert inside.mean() > 0.3
    assert_allclose(got[inside], expected[inside], 0, 0.006)
    back = world.transform_points(itk_points(wide, POINTS), world.inverse(wide))
    assert_allclose(back, POINTS, 0, 0.006)


def test_a_series_keeps_its_time_axis():
    data = noise((*SHAPE, 2))
    got = world.warp(itk_image(data), [FIELD, [AFFINE, EULER]], like=REFERENCE)
    assert (got.GetSize(), got.GetOrigin()[3], got.GetSpacing()[3]) == ((*LIKE_SHAPE, 2), 7, 2.5)
    assert got[..., 0].IsSameImageGeometryAs(REFERENCE)
    for t, motion in enumerate([AFFINE, EULER]):
        chain = sitk.CompositeTransform([motion, FIELD])
        expected = sitk.Resample(itk_image(data[..., t]), REFERENCE, chain)
        assert_close(voxels_of(got[..., t]), voxels_of(expected))


@pytest.mark.parametrize(("shape", "vectors"), [((*SHAPE, 4), None), ((*SHAPE, 3), "none")])
def test_channels(shape, vectors):
    image = itk_image(noise(shape), is_vector=True)
    got = world.warp(image, EULER, like=REFERENCE, vectors=vectors)
    assert got.GetPixelID() == sitk.sitkVectorFloat32
    assert_close(voxels_of(got), voxels_of(sitk.Resample(image, REFERENCE, EULER)))


@pytest.mark.parametrize("shape", [(*SHAPE, 1), (*SHAPE, 2, 3), (15, 12, 3)])
def test_vector_pixels_in_any_dimension(shape):
    image = itk_image(noise(shape), GRID if len(shape) > 3 else FLAT_GRID, is_vector=True)
    got = world.warp(image)
    assert got.IsSameImageGeometryAs(image) and got.GetPixelID() == image.GetPixelID()
    assert_array_equal(voxels_of(got), voxels_of(image))


def test_vectors_that_itk_read_from_intent_1006(tmp_path):
    tilt = np.array([[1.0, 0, 0, 0], [0, 0, -1, -1], [0, 1, 0, 3], [0, 0, 0, 1]])
    vectors = nifti(np.ones((*SHAPE, 1, 3), "f4") * np.float32([1, 2, 3]), intent_code=1006)
    vectors.to_filename(tmp_path / "v.nii")
    got = world.warp(sitk.ReadImage(tmp_path / "v.nii"), tilt)
    assert_allclose(got[6, 5, 4], (-1, -3, -2), atol=1e-5)
    sitk.WriteImage(got, tmp_path / "out.nii")
    with pytest.raises(ValueError, match=r"3 components.*vectors="):
        world.warp(got, tilt)


def test_metadata_and_labels(tmp_path):
    labels = (noise() * 4).astype("u2")
    nifti(labels, intent_code=1002, descrip=b"caf\xe9 atlas").to_filename(tmp_path / "a.nii")
    image = sitk.ReadImage(tmp_path / "a.nii")
    same, moved = world.warp(image), world.warp(image, TURN, like=LIKE)
    assert_array_equal(voxels_of(same), labels)
    assert moved.GetPixelID() == sitk.sitkUInt16 and moved.GetMetaData("descrip") == "caf? atlas"
    assert same.HasMetaDataKey("srow_x") and not moved.HasMetaDataKey("srow_x")
    assert world.warp(itk_image(labels), labels=True).GetMetaData("intent_code") == "1002"


def test_images_of_different_libraries_share_a_world():
    expected = voxels_of(world.warp(IMAGE, EULER, like=REFERENCE))
    got = world.warp(IMAGE, EULER, like=nifti(noise(LIKE_SHAPE), LIKE_GRID))
    assert got.IsSameImageGeometryAs(REFERENCE)
    assert_close(voxels_of(got), expected)
    got = world.warp(nifti(noise()), EULER, like=REFERENCE)
    assert_allclose(got.affine, LIKE_GRID, atol=1e-9)
    assert_close(voxels_of(got), expected)


def test_a_2d_image_on_a_3d_grid_is_a_slab():
    got = world.warp(FLAT, like=((15, 12, 3), FLAT_GRID @ shift(z=-1)))
    assert_allclose(voxels_of(got), voxels_of(FLAT)[..., None] * [0, 1, 0], atol=1e-6)


def test_what_is_refused():
    nearest = itk_displacements()
    nearest.SetInterpolator(sitk.sitkNearestNeighbor)
    mixed = itk_image(noise((3, 3, 3, 3)))
    mixed.SetDirection(np.eye(4)[::-1].ravel().tolist())
    for image, transform, cause in [
        (IMAGE, nearest, "nearest neighbour"),
        (IMAGE, FIELD.GetDisplacementField(), "Image, expected a transform"),
        (IMAGE, FLAT_TRANSFORMS["euler"], "image is a 3-D volume, but the transform is 2-D"),
        (FLAT, [FLAT_TRANSFORMS["euler"], EULER], r"\[0\] is 2-D, but transforms\[1\] is 3-D"),
        (EULER, (), "Euler3DTransform, expected an image"),
        (mixed, (), "mixes the three spatial axes"),
        (sitk.Image((3, 3), sitk.sitkComplexFloat32), (), "complex64"),
        (sitk.Image((3, 3), sitk.sitkLabelUInt8), (), "LabelMap"),
    ]:
        with pytest.raises((TypeError, ValueError), match=cause):
            world.warp(image, transform)
