"""`fastfields invert` and `jacobian`."""

import re

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from command_support import (  # noqa: F401
    in_empty_folder,
    noise,
    oblique,
    refuse,
    save,
    save_field,
    succeed,
    voxels,
    wave,
)
from itk_support import itk_field, itk_points

SHAPE, LPS = (30, 26, 22), np.array([-1, -1, 1])
GRID = oblique(SHAPE, (-1.1, 1.5, 2.0))
POSITIONS = nib.affines.apply_affine(GRID, np.moveaxis(np.indices(SHAPE), 0, -1))


@pytest.mark.parametrize("kind", ["itk", "spm"])
def test_the_determinant_is_in_world_units(kind):
    u = POSITIONS * [0.25, 0, 0] + POSITIONS[..., :1] * [0, 0.7, 0]
    save_field("u.nii", u * LPS if kind == "itk" else u + POSITIONS, GRID)
    assert (
        succeed(f"jacobian u.nii j.nii --field-kind {kind}")
        == "determinant: 1.25 to 1.25\nfolded voxels: 0\n"
    )
    assert_allclose(voxels("j.nii"), np.full(SHAPE, 1.25, np.float32), atol=1e-6, strict=True)
    assert_allclose(nib.load("j.nii").affine, GRID)


def test_a_fold_is_counted_and_warned_of():
    save_field("u.nii", wave((40, 36), 25, spacing=8), oblique((40, 36), (1, -2, 1), (0, 0, 0.4)))
    folded = int(succeed("jacobian u.nii j.nii").split()[-1])
    assert folded == (voxels("j.nii") <= 0).sum() > 0
    succeed("invert u.nii v.nii", f"folds at {folded} voxels")


@pytest.mark.parametrize("turn", [0, 2.5])
def test_the_inverse_undoes_a_field_with_a_large_affine(turn):
    linear, shift = Rotation.from_rotvec([0, 0.3 * turn, turn]).as_matrix() * 1.2, [40, -25, 5]
    moved = (POSITIONS + wave(SHAPE, 3)) @ linear.T + shift
    save_field("u.nii", ((moved - POSITIONS) * LPS).astype(np.float32), GRID)
    like = oblique((9, 8, 7), (2, 2, -2))
    like[:3, 3] += linear @ [3, -2, 1] + shift - [3, -2, 1]
    save("ref.nii", noise((9, 8, 7)), like)
    said = succeed("invert u.nii v.nii --like ref.nii")
    points = nib.affines.apply_affine(like, np.indices((9, 8, 7)).reshape(3, -1).T)
    back = itk_points(itk_field("u.nii"), itk_points(itk_field("v.nii"), points))
    assert_allclose(back, points, atol=1e-3)
    assert float(re.fullmatch("largest residual: (.*) mm\n", said)[1]) < 1e-3


def test_a_2d_inverse_keeps_its_grid_and_precision():
    grid = oblique((40, 36), (1, -2, 1), (0, 0, 0.4))
    save_field("u.nii", wave((40, 36), 3).astype(float), grid)
    succeed("invert u.nii v.nii")
    assert (voxels("v.nii").shape, voxels("v.nii").dtype) == ((40, 36, 1, 1, 2), np.float64)
    points = np.indices((20, 16)).reshape(2, -1).T + 10
    points = points @ grid[:2, :2].T + grid[:2, 3]
    assert_allclose(
        itk_points(itk_field("u.nii"), itk_points(itk_field("v.nii"), points)), points, atol=1e-3
    )


def test_a_reflection_is_not_a_fold():
    u = POSITIONS * [-2, 0, 0] * LPS
    save_field("u.nii", u, GRID)
    succeed("invert u.nii v.nii")
    assert_allclose(voxels("v.nii")[:, :, :, 0], u, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "fields", "is_position"),
    [
        ("u.nii", {"intent": 1006}, False),
        ("u.nii", {"intent_name": "NREG_TRANS", "intent_p1": 0}, True),
        ("u.nii", {"intent_name": "NREG_TRANS", "intent_p1": 1}, False),
        ("u.nii", {"intent": 0, "descrip": "Deformation"}, True),
        ("spm:u.nii", {"intent": 0}, True),
        ("ras:u.nii", {"intent": 0}, False),
    ],
)
def test_every_kind_of_field_gives_the_same(name, fields, is_position):
    u = wave(SHAPE, 3)
    save_field("itk.nii", u * LPS, GRID)
    save_field("u.nii", u + is_position * POSITIONS, GRID, **fields)
    for command in "invert", "jacobian":
        succeed(f"{command} itk.nii expected.nii")
        succeed(f"{command} {name} got.nii")
        assert_allclose(voxels("got.nii"), voxels("expected.nii"), atol=1e-3)


def test_a_fnirt_field_is_inverted_onto_its_source():
    save("src.nii", noise((20, 18, 16)), oblique((20, 18, 16), (1.2, 1.4, 2), (0, 0.1, 0)))
    save("u.nii", wave(SHAPE, 2) + np.float32([-4, -6, -5]), GRID, intent_code=2006)
    named = "fsl:u.nii,src.nii,u.nii"
    succeed(f"compose itk.nii --like u.nii --transform {named}")
    succeed("invert itk.nii expected.nii --like src.nii")
    for words in named, "u.nii --like src.nii":
        succeed(f"invert {words} got.nii")
        assert_allclose(voxels("got.nii"), voxels("expected.nii"), atol=1e-3)
    assert succeed("jacobian u.nii j.nii") == succeed("jacobian itk.nii j.nii")
    refuse("invert u.nii v.nii", "u.nii: ", "--like")


def test_gaps_are_filled():
    u = np.ones((*SHAPE, 3), np.float32)
    u[:4] = np.nan
    save_field("u.nii", u, GRID)
    succeed("invert u.nii v.nii", "is not finite at some voxels")
    assert_allclose(voxels("v.nii"), -1, atol=1e-4)


def test_what_has_no_inverse():
    save_field("u.nii", -POSITIONS * LPS, GRID)
    refuse("invert u.nii v.nii", "u.nii", "has no inverse")
    refuse("compose v.nii --like u.nii --inverse u.nii", "u.nii: ", "has no inverse")
    save_field("u.nii", POSITIONS * np.nan, GRID)
    refuse("invert u.nii v.nii", "no finite displacement")
    save("image.nii", noise())
    refuse("jacobian image.nii j.nii", "not a field")
