"""The fill value, missing values, antialiasing and vectors in `fastfields warp` and `resize`."""

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from command_support import (
    SHAPE,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    positions,
    refuse,
    resize,
    save,
    save_field,
    save_shift,
    warp,
)

RADIUS = np.linalg.norm(np.indices((32, 32, 32)) - 15.5, axis=0)
BALL = RADIUS <= 10
CT = np.where(BALL, 40, -1000)
OUTSIDE_THE_BORE = np.linalg.norm(np.indices(BALL.shape)[:2] - 15.5, axis=0) > 15.9
TURN = Rotation.from_rotvec([0.3, -0.2, 0.5]).as_matrix()
LPS = np.array([-1, -1, 1])
WARP = "warp in.nii out.nii"


@pytest.mark.parametrize(
    ("image", "fill"),
    [
        (CT.astype("i2"), -1000),
        (np.where(OUTSIDE_THE_BORE, -3024, CT).astype("i2"), -1000),
        (np.where(BALL, 3, np.nan).astype("f4"), np.nan),
        (np.where(BALL, 500, 20).astype("u2"), 0),
        (np.where(BALL, 5, -3).astype("f4"), 0),
        (np.where(BALL, 200 * (RADIUS - 8), -300).astype("f4"), 0),
    ],
    ids=["ct", "padded ct", "masked", "mri", "z scores", "signed map"],
)
def test_the_default_fill_follows_the_background(image, fill):
    save("in.nii", image, np.eye(4))
    save_shift("a.txt", (3, 0, 0))
    assert_array_equal(warp("--affine a.txt")[-3:], np.full((3, 32, 32), fill))


def test_the_first_volume_sets_the_fill_of_a_series():
    save("in.nii", np.stack([CT] + [CT + 1000] * 40, -1).astype("f4"), np.eye(4))
    save_shift("a.txt", (3, 0, 0))
    assert (warp("--affine a.txt")[-1] == -1000).all()


@pytest.mark.parametrize(
    ("options", "fill"),
    [
        ("--fill 0", 0),
        ("--fill -2.5 --order 3", -2.5),
        ("--fill nan", np.nan),
        ("--fill -7 --dtype int16", -7),
        ("--labels", 0),
        ("--labels --fill 99", 99),
    ],
)
def test_fill(options, fill):
    save("in.nii", CT.astype("i2"), np.eye(4))
    save_shift("a.txt", (3, 0, 0))
    got = warp(f"--affine a.txt {options}")
    assert_array_equal(got[-3:], np.full((3, 32, 32), fill))
    assert_allclose(got[:-3], CT[3:], atol=0.01)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--fill air", "--fill: got 'air', expected a number"),
        ("--fill 1e39", "--fill: float32 cannot store"),
        ("--fill nan --dtype int16", "--fill: int16 cannot store nan"),
        ("--fill -1 --dtype uint8", "--fill: uint8 cannot store -1"),
        ("--fill 0.5 --labels", "--fill: a label must be a whole number"),
    ],
)
def test_a_fill_that_cannot_be_stored(options, cause):
    save("in.nii", CT.astype("f4"))
    refuse(f"{WARP} {options}", cause, code=2)


def test_an_output_of_fill_alone_is_warned_of():
    save("in.nii", CT.astype("i2"))
    save_shift("a.txt", 500)
    assert (warp("--affine a.txt", warning="wholly outside") == -1000).all()


@pytest.mark.parametrize("order", [1, 3])
def test_a_masked_map_keeps_its_volume_and_values(order):
    grid = nib.affines.from_matvec(2.4 * np.eye(3), (-90.3, -126.1, -71.7))
    masked = save("in.nii", np.where(BALL, 3, np.nan).astype("f4"), grid)
    save("crop.nii", masked[2:, 3:, 1:], grid @ nib.affines.from_matvec(np.eye(3), (2, 3, 1)))
    save_shift("a.txt", (0.7, 1.1, -0.4))
    assert_allclose(warp(f"--like crop.nii --order {order}"), masked[2:, 3:, 1:], rtol=1e-5)
    for got, volume in [
        (warp(f"--affine a.txt --order {order}"), 1),
        (resize(f"--voxel-size 4.8 --order {order}"), 8),
        (resize(f"--voxel-size 1.2 --order {order}"), 1 / 8),
    ]:
        assert volume * np.isfinite(got).sum() == pytest.approx(BALL.sum(), rel=0.1)
        assert_allclose(got[np.isfinite(got)], 3, rtol=1e-5)


def test_antialiasing_is_on_request():
    stripes = save("in.nii", (np.indices((36, 6, 6))[0] % 3 == 1).astype("f4"), np.eye(4))
    save("ref.nii", stripes[1::3], nib.affines.from_matvec(np.diag([3, 1, 1]), (1, 0, 0)))
    assert (warp("--like ref.nii") == 1).all()
    assert_allclose(warp("--like ref.nii --antialias")[1:-1], 1 / 3, rtol=1e-6)
    assert_array_equal(warp("--antialias"), stripes)


def save_vectors(vectors, intent, extra=(1, 3)):
    """A uniform image, from one vector, or one for each volume."""
    data = np.broadcast_to(np.reshape(vectors, extra), (*SHAPE, *extra))
    save("in.nii", data.astype("f4"), intent_code=intent)


def save_linear(linear):
    """About the middle of the image."""
    np.savetxt("a.txt", nib.affines.from_matvec(linear, (np.eye(3) - linear) @ (3, -2, 1)))


def middle(options):
    return warp(options)[6, 5, 4].squeeze()


@pytest.mark.parametrize(
    ("intent", "extra", "option", "frame"),
    [
        (1006, (1, 3), "", 1),
        (1006, (3,), "--order 3", 1),
        (1007, (1, 3), "--vectors ras", 1),
        (1007, (1, 3), "--vectors lps", LPS),
        (0, (3,), "--vectors ras", 1),
    ],
)
def test_vectors_turn_by_the_rotation_of_the_map(intent, extra, option, frame):
    vector = np.array([1.0, 2, 3])
    save_vectors(vector, intent, extra)
    save_linear(TURN @ np.diag([1.2, 0.9, 1]))
    assert_allclose(middle(f"--affine a.txt {option}"), (vector * frame) @ TURN * frame, atol=1e-5)
    assert nib.load("out.nii").header["intent_code"] == intent


def test_vectors_turn_with_a_field():
    save_vectors([1, 2, 3], 1006)
    x = positions(SHAPE, oblique()) - (3, -2, 1)
    save_field("u.nii", x @ TURN.T - x, intent=1006)
    assert_allclose(middle("--field u.nii"), [1, 2, 3] @ TURN, atol=1e-5)


def test_a_series_of_vectors_with_an_affine_for_each_volume():
    vectors = noise((2, 3))
    save_vectors(vectors, 1006, (2, 3))
    save_linear(TURN)
    assert_allclose(middle("--affine a.txt"), vectors @ TURN, atol=1e-5)
    entry = "Transform: Euler3DTransform_double_3_3\nParameters: 0 0 {} 0 0 0\n"
    entry += "FixedParameters: -3 2 1\n"
    with open("list.txt", "w") as file:
        file.write("#Insight Transform File V1.0\n" + entry.format(0) + entry.format(np.pi / 2))
    x, y, z = vectors[1]
    assert_allclose(middle("--transform list.txt"), [vectors[0], (y, -x, z)], atol=1e-5)


def test_2d_vectors_turn_in_their_plane():
    grid = nib.affines.from_matvec(np.eye(3), (-2, -2, 0))
    save("in.nii", np.ones((5, 5, 1, 1, 2), "f4") * np.float32([1, 0]), grid, intent_code=1006)
    sitk.WriteTransform(sitk.Euler2DTransform((0, 0), np.pi / 2), "a.tfm")
    assert_allclose(warp("--affine a.tfm")[2, 2, 0, 0], (0, -1), atol=1e-6)
    save_linear(TURN)
    refuse(f"{WARP} --affine a.txt", "in.nii: has 2 components", "--vectors none")


@pytest.mark.parametrize(("intent", "count"), [(1007, 3), (1005, 6), (1004, 9)])
def test_ambiguous_vectors_and_tensors_need_a_choice_only_if_the_map_turns(intent, count):
    values = np.arange(count) + 1
    save_vectors(values, intent, (1, count))
    save_field("u.nii", noise((*SHAPE, 3)))
    for linear in TURN, np.diag([-1, -1, 1]):
        save_linear(linear)
        refuse(f"{WARP} --affine a.txt", "in.nii: ", "--vectors")
    refuse(f"{WARP} --field u.nii", "in.nii: ", "--vectors")
    assert_allclose(middle("--affine a.txt --vectors none"), values, rtol=1e-6)
    save_linear(np.diag([1.2, 0.9, 1]))
    save("ref.nii", noise(), oblique(angles=(0.5, 0, 0)))
    assert_allclose(middle("--affine a.txt --like ref.nii"), values, rtol=1e-6)
    assert_allclose(resize("--voxel-size 2")[1, 1, 1, 0], values, rtol=1e-6)


def test_other_channels_are_left_as_they_are():
    save_linear(TURN)
    for intent, extra, option in [
        (1007, (1, 4), ""),
        (0, (3,), ""),
        (1006, (3,), "--vectors none"),
    ]:
        values = np.arange(extra[-1]) + 1
        save_vectors(values, intent, extra)
        assert_allclose(middle(f"--affine a.txt {option}"), values, rtol=1e-6)


def test_what_cannot_be_turned():
    save_vectors(np.ones(6), 1005, (1, 6))
    refuse(f"{WARP} --vectors ras", "in.nii: holds tensors", "--vectors none")
    save("in.nii", noise())
    refuse(f"{WARP} --vectors ras", "in.nii: has 1 component")
    refuse(f"{WARP} --vectors ras --labels", "--vectors: ", "labels", code=2)
    refuse(f"{WARP} --vectors xyz", "expected ras, lps or none", code=2)
