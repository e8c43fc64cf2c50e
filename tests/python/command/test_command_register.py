"""`fastfields register`, on textures with a known deformation."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation

from command_support import (  # noqa: F401
    in_empty_folder,
    noise,
    oblique,
    refuse,
    run,
    save,
    succeed,
    voxels,
    warp,
    wave,
)
from itk_support import itk_field, itk_points, itk_warp

REGISTER = "register fixed.nii in.nii --field u.nii"


def anatomy(points, unit):
    """A textured ellipsoid around (3, -2, 1), with detail at several scales."""
    x = (points - [3, -2, 1]) / unit
    random, texture = np.random.default_rng(0), 0
    for wavelength in np.geomspace(8, 40, 30):
        direction = random.normal(size=3)
        texture += np.sin(
            x @ direction / np.linalg.norm(direction) * 2 * np.pi / wavelength
            + random.uniform(0, 7)
        )
    return (12 + texture) / (1 + np.exp(30 * (np.linalg.norm(x / [22, 27, 18], axis=-1) - 1)))


def make_pair(shape, unit=1.0, angles=(0.1, -0.15, 0.2), tilt=(0.2, -0.3, 0.4), gains=(0.85, 1.15)):
    """Returns world positions within the fixed object, and those of their matches."""
    is_flat = shape[2] == 1
    grid = oblique(shape, unit * np.array([1, -1, 1.2]), tilt)
    points = nib.affines.apply_affine(grid, np.moveaxis(np.indices(shape), 0, -1))
    vectors = (
        np.pad(wave(shape[:2], 2)[:, :, None], [(0, 0)] * 3 + [(0, 1)])
        if is_flat
        else wave(shape, 2, spacing=24)
    )
    fixed = save("fixed.nii", anatomy(points + unit * vectors, unit).astype(np.float32), grid)
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_rotvec(angles).as_matrix() * [1.08, 0.95, 1]
    affine[:2, 3] = 30 * unit, -12 * unit
    own = oblique(shape, unit * np.array([1.15, 1.1, -1.3]), (0, 0, 0))
    bias = np.linspace(*gains, shape[0])[:, None, None]
    moved = own.copy()
    moved[:3, 3] += nib.affines.apply_affine(affine, [3, -2, 1]) - [3, -2, 1]
    moving_points = nib.affines.apply_affine(
        np.linalg.inv(affine) @ moved, np.moveaxis(np.indices(shape), 0, -1)
    )
    moving = anatomy(moving_points, unit)
    save("in.nii", (900 * bias * moving - 1000).astype(np.int16), moved)
    inside = ndimage.minimum_filter(fixed, 3) > 3
    return points[inside][::7], nib.affines.apply_affine(
        affine, (points + unit * vectors)[inside][::7]
    )


def errors(points, matches, ndim=3):
    return np.linalg.norm(
        itk_points(itk_field("u.nii"), points[:, :ndim]) - matches[:, :ndim], axis=-1
    )


@pytest.mark.parametrize("unit", [0.05, 2.0])
def test_a_known_deformation_is_recovered_at_any_scale(unit):
    points, matches = make_pair((64, 72, 52), unit)
    succeed(f"{REGISTER} --warped w.nii.gz --png p.png")
    assert errors(points, matches).mean() < 0.25 * unit
    assert succeed("jacobian u.nii j.nii").endswith("folded voxels: 0\n")
    warped = warp("--field u.nii")
    inside = ndimage.minimum_filter(warped != 0, 3)
    assert_allclose(voxels("w.nii.gz")[inside], warped[inside], atol=1)
    assert_allclose(itk_warp(itk_field("u.nii"), like="fixed.nii")[inside], warped[inside], atol=1)
    assert Path("p.png").read_bytes()[25] == 2  # in colour


def test_a_steep_bias_shifts_edges_by_under_half_a_voxel():
    points, matches = make_pair((64, 72, 52), gains=(0.6, 1.5))
    succeed(REGISTER)
    assert errors(points, matches).mean() < 0.5  # the best affine leaves 0.64


def test_a_slice():
    points, matches = make_pair((64, 72, 1), angles=(0, 0, 0.2), tilt=(0, 0, 0.4))
    succeed(REGISTER)
    assert errors(points, matches, 2).mean() < 0.25


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_slice_may_lie_along_any_axis(axis):
    image = ndimage.gaussian_filter(noise((60, 50)), 2.5)
    moved = ndimage.map_coordinates(
        image,
        np.indices(image.shape) + wave(image.shape, 2, spacing=30).transpose(2, 0, 1),
        mode="nearest",
    )
    fixed = save("fixed.nii", np.expand_dims(moved, axis), np.eye(4))
    before = save("in.nii", np.expand_dims(image, axis), np.eye(4))
    succeed(f"{REGISTER} --warped w.nii")
    assert np.median(np.abs(voxels("w.nii") - fixed)) < np.median(np.abs(before - fixed)) / 3


@pytest.mark.parametrize("kind", ["bright", "middling", "padded"])
def test_the_background_need_not_be_the_darkest(kind):
    points = np.moveaxis(np.indices((170, 150, 1)), 0, -1) - [40, 40, 0]
    for name, shift in [("fixed.nii", 0), ("in.nii", [70, 60, 0])]:
        image = anatomy(points - shift, 1)
        if kind == "padded":
            image = np.where((points[..., 0] > 120) & (name == "in.nii"), -3024, 60 * image - 1000)
        else:
            image = np.where(image > 1, image - 12 if kind == "middling" else -image, 0)
        save(name, image.astype(np.float32), np.eye(4))
    succeed(REGISTER)
    assert_allclose(voxels("u.nii")[43, 38, 0, 0], [-70, -60], atol=0.3)


def test_stiffness_and_threads():
    make_pair((64, 72, 1), angles=(0, 0, 0.2), tilt=(0, 0, 0.4))
    spreads = []
    for stiffness in (0.1, 1, 100):
        succeed(f"{REGISTER} --stiffness {stiffness} --threads 1")
        succeed("jacobian u.nii j.nii")
        spreads.append(voxels("j.nii").std())
    assert spreads[0] > spreads[1] > 3 * spreads[2]
    alone = voxels("u.nii")
    succeed(f"{REGISTER} --stiffness 100 --threads 3")
    assert_array_equal(voxels("u.nii"), alone)


def test_an_image_registers_to_itself_despite_a_nan():
    image = save("fixed.nii", ndimage.gaussian_filter(noise((30, 28, 26)), 2))
    succeed("register fixed.nii fixed.nii --field u.nii")
    assert np.abs(voxels("u.nii")).max() < 1e-3
    image[3, 4, 5] = np.nan
    save("in.nii", image)
    succeed(REGISTER)
    assert np.abs(voxels("u.nii")).mean() < 0.05


@pytest.mark.parametrize("shape", [(60, 57, 1), (24, 21, 19), (1, 40, 44)])
def test_unrelated_images_get_a_warning_and_do_not_fold(shape):
    save("fixed.nii", noise(shape), np.eye(4))
    save("in.nii", noise(shape, seed=1), np.eye(4))
    succeed(REGISTER, "matches fixed.nii poorly")
    assert run(f"{REGISTER} --stiffness 0.01").returncode == 0
    assert succeed("jacobian u.nii j.nii").endswith("folded voxels: 0\n")


def test_refusals():
    save("fixed.nii", noise())
    for data, words in [
        (0 * noise(), "is empty"),
        (np.nan * noise(), "is empty"),
        (0 * noise() + 7, "is constant"),
        (noise((5, 5, 5, 2)), "has 2 volumes"),
        (noise((5, 5, 1)), "is a single slice, but fixed.nii is a volume"),
    ]:
        save("in.nii", data)
        refuse(f"{REGISTER} --warped w.nii --png p.png", f"in.nii: {words}")
    refuse("register fixed.nii fixed.nii --field u.nii --warped u.nii", "two outputs", code=2)
    refuse("register fixed.nii fixed.nii", "needs --field", code=2)
    refuse(f"{REGISTER} --stiffness 0", "expected a positive number", code=2)
