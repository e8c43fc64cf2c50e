"""The transforms of nitransforms, against its own maps. Those are in float32."""

import nibabel as nib
import nitransforms as nt
import pytest
import SimpleITK as sitk
from fastfields import world
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from command_support import SHAPE, noise, oblique, positions, wave
from itk_support import itk_points
from world_support import (
    FIELD_GRID,
    GRID,
    LIKE,
    LIKE_GRID,
    LIKE_SHAPE,
    itk_displacements,
    nifti,
    shift,
    voxels_of,
)

pytestmark = pytest.mark.filterwarnings("ignore:Reference space not set")

IMAGE, REFERENCE = nifti(noise()), nifti(noise(LIKE_SHAPE), LIKE_GRID)
MATRIX = nib.affines.from_matvec(Rotation.from_rotvec([0.1, 0.2, -0.1]).as_matrix(), [1, -1, 0.5])
VALUES = wave(LIKE_SHAPE, 1.5, 1, 4)
POINTS = positions(LIKE_SHAPE, LIKE_GRID).reshape(-1, 3)
KNOTS = nifti(noise((4, 5, 4, 3), 1) * 2 - 1, oblique((4, 5, 4), (5, 4, 6), (0.3, 0, 0.1)))


def dense():
    return nt.DenseFieldTransform(nifti(VALUES, LIKE_GRID))


def sampled(points):
    """The image at one point for each voxel of the reference."""
    field = nifti(points.reshape(*LIKE_SHAPE, 1, 3), LIKE_GRID, intent_name=b"Mapping")
    return voxels_of(world.warp(IMAGE, field))


TRANSFORMS = {
    "identity": nt.base.TransformBase,
    "affine": lambda: nt.Affine(MATRIX),
    "displacements": dense,
    "positions": lambda: nt.DenseFieldTransform(
        nifti(POINTS.reshape(VALUES.shape) + VALUES, LIKE_GRID), is_deltas=False
    ),
    "spline": lambda: nt.nonlinear.BSplineFieldTransform(KNOTS),
    "chain": lambda: dense() + nt.Affine(MATRIX) + nt.Affine(shift(1)),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_each_type_of_transform(name):
    transform = TRANSFORMS[name]()
    expected = transform.map(POINTS)
    assert_allclose(world.transform_points(POINTS, transform), expected, 0, 1e-5)
    assert_allclose(voxels_of(world.warp(IMAGE, transform, like=LIKE)), sampled(expected), 0, 2e-5)
    inner = positions(LIKE_SHAPE, LIKE_GRID)[2:-2, 2:-2, 2:-2]
    assert_allclose(
        world.transform_points(inner, [transform, world.inverse(transform)]), inner, 0, 0.01
    )


def test_the_reference_is_the_default_grid():
    transform = nt.Affine(MATRIX, reference=REFERENCE)
    got, expected = world.warp(IMAGE, transform), nt.apply(transform, IMAGE, order=1)
    assert_allclose(got.affine, LIKE_GRID)
    inside = voxels_of(expected) != 0  # it stops at the centres of the outer voxels
    assert inside.mean() > 0.3
    assert_allclose(voxels_of(got)[inside], voxels_of(expected)[inside], 0, 2e-5)
    assert_allclose(world.warp(IMAGE, world.inverse(transform)).affine, GRID)


def test_a_mapping_has_an_affine_for_each_volume():
    mapping = nt.LinearTransformsMapping([MATRIX, shift(1), shift(0, 2)])
    data = noise((*SHAPE, 3))
    got = voxels_of(world.warp(nifti(data), mapping))
    for t in range(3):
        assert_allclose(got[..., t], voxels_of(world.warp(nifti(data[..., t]), mapping[t].matrix)))
    assert_allclose(world.transform_points(POINTS, mapping), mapping.map(POINTS)[..., :3], 0, 1e-5)


@pytest.mark.parametrize(("form", "name"), [("fs", "a.lta"), ("afni", "a.1D"), ("fsl", "a.mat")])
def test_the_files_of_other_tools(tmp_path, form, name):
    images = {"reference": REFERENCE, "moving": IMAGE}
    nt.Affine(MATRIX, REFERENCE).to_filename(tmp_path / name, fmt=form, moving=IMAGE)
    got = world.warp(IMAGE, nt.linear.load(tmp_path / name, fmt=form, **images))
    assert_allclose(voxels_of(got), voxels_of(world.warp(IMAGE, MATRIX, like=LIKE)), 0, 1e-3)


def test_both_libraries_read_the_same_h5(tmp_path):
    affine = sitk.AffineTransform(MATRIX[:3, :3].ravel(), (1, 2, 0), (3, 0, 1))
    composite = sitk.CompositeTransform([affine, itk_displacements(matrix=FIELD_GRID)])
    path = str(tmp_path / "a.h5")
    sitk.WriteTransform(composite, path)
    for transform in sitk.ReadTransform(path), nt.manip.load(path, fmt="itk"):
        got = world.transform_points(POINTS, transform)
        assert_allclose(got, itk_points(composite, POINTS), 0, 1e-5)


def test_what_is_not_a_transform_of_volumes():
    with pytest.raises(TypeError, match="ImageGrid, expected a transform of volumes"):
        world.warp(IMAGE, nt.base.ImageGrid(IMAGE))
