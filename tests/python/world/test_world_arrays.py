"""Pairs of an array and an affine, points, and the arguments that every kind of image shares."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from fastfields import world
from numpy.testing import assert_allclose, assert_array_equal

from command_support import SHAPE, assert_close, noise
from world_support import GRID, LIKE, LIKE_GRID, TURN, nifti_field, shift

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

IMAGE, FIELD = (noise(), GRID), nifti_field()
POINTS = noise((4, 5, 3), 1, float) * 10 - 5
ALONG_X = GRID @ shift(1) @ np.linalg.inv(GRID)  # by one voxel
MOTION = [shift(0.1)] * 5


@pytest.mark.parametrize("convert", [np.array, np.asfortranarray, torch.tensor, np.ndarray.tolist])
@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "u2", "i4", "i8", "f2", "f4", "f8"])
def test_each_library_and_type(convert, dtype):
    data = (noise((*SHAPE, 2)) * 3).astype("u1").astype(dtype)
    array, affine = convert(data), convert(GRID)
    for labels in False, True:
        got, matrix = world.warp((array, affine), convert(ALONG_X), labels=labels)
        assert isinstance(got, torch.Tensor) == isinstance(array, torch.Tensor)
        assert np.asarray(got).dtype == (np.asarray(array).dtype if labels else np.float32)
        assert_array_equal(got[:-1], data[1:])
        assert not np.asarray(got[-1]).any()
        assert_array_equal(matrix, GRID)


def test_tensors_take_any_transform():
    chain = [FIELD, torch.tensor(TURN), world.inverse(FIELD)]
    got, matrix = world.warp((torch.tensor(noise()), GRID), chain, like=LIKE, order=3)
    assert_array_equal(got, world.warp(IMAGE, chain, like=LIKE, order=3)[0])
    assert_array_equal(matrix, LIKE_GRID)
    moved = world.transform_points(torch.tensor(POINTS, dtype=torch.float32), chain)
    assert moved.dtype == torch.float32
    assert_allclose(moved, world.transform_points(POINTS, chain), atol=1e-5)


def test_a_gradient_is_refused():
    def tracked(array):
        return torch.tensor(array, requires_grad=True)

    for call in [
        lambda: world.warp((tracked(noise()), GRID))[0],
        lambda: world.warp((noise(), tracked(GRID)))[0],
        lambda: world.warp(IMAGE, tracked(TURN))[0],
        lambda: world.transform_points(tracked(POINTS), TURN),
    ]:
        with pytest.raises(NotImplementedError, match="requires a gradient"):
            call()
        with torch.no_grad():
            assert call().any()
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError):
        dual = torch.autograd.forward_ad.make_dual(torch.ones(SHAPE), torch.ones(SHAPE))
        world.warp((dual, GRID))


def test_2d_pairs():
    data, plane, move = noise((6, 5, 2)), np.diag([2.0, 3, 1]), [[1, 0, 2], [0, 1, 0], [0, 0, 1]]
    got, matrix = world.warp((data, plane), [move, shift(0, 3)])
    assert_array_equal(got[:-1, :-1], data[1:, 1:])
    assert_array_equal(matrix, plane)
    got, matrix = world.warp((data[..., 0], np.diag([2, 3, 1, 1])), move)
    assert_array_equal(got[:-1], data[1:, :, 0])
    assert matrix.shape == (4, 4)


@pytest.mark.parametrize("inverted", [False, True])
@pytest.mark.parametrize("extra", [(3,), (3, 2)])
def test_a_series_equals_its_volumes(extra, inverted):
    data, motion = noise((*SHAPE, *extra)), [shift(t, 0, 1) for t in range(3)]
    field = world.inverse(FIELD) if inverted else FIELD
    got, _ = world.warp((data, GRID), [field, TURN, motion, FIELD], like=LIKE)
    for index in np.ndindex(extra):
        chain = [field, TURN, motion[index[0]], FIELD]
        assert_close(
            got[(..., *index)], world.warp((data[(..., *index)], GRID), chain, like=LIKE)[0]
        )
    stacked = world.warp((data, GRID), np.stack(motion))[0]
    assert_array_equal(stacked, world.warp((data, GRID), [motion])[0])


@pytest.mark.parametrize("extra", [(3,), (3, 2)])
def test_the_layout_of_a_series_does_not_matter(extra):
    data = noise((*SHAPE, *extra))
    data[3:9, 4:, 5, 1] = np.nan
    got, _ = world.warp((data, GRID), [TURN, FIELD], like=LIKE)
    expected, _ = world.warp((np.asfortranarray(data), GRID), [TURN, FIELD], like=LIKE)
    assert np.isnan(got).any() and expected.flags.f_contiguous
    assert_allclose(got, expected, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"order": 3}, {"antialias": True}, {"labels": True}])
@pytest.mark.parametrize("convert", [np.asfortranarray, torch.tensor])
def test_batches_of_tiny_volumes(convert, options):
    """There are two whole batches, and a shorter one."""
    data = np.floor(noise((*SHAPE, 60, 2), dtype=float) * 9)
    got, _ = world.warp((convert(data), GRID), [TURN, FIELD], like=LIKE, **options)
    for index in np.ndindex(data.shape[3:]):
        volume = (data[(..., *index)], GRID)
        expected, _ = world.warp(volume, [TURN, FIELD], like=LIKE, **options)
        assert_close(np.asarray(got[(..., *index)]), expected)


def test_a_list_may_count_every_volume_in_the_order_of_a_file():
    data, motion = noise((*SHAPE, 2, 2)), [[np.eye(4)] * 3 + [ALONG_X]]
    got, _ = world.warp((data, GRID), motion)
    assert_array_equal(got[..., 0], data[..., 0])
    assert_array_equal(got[:-1, :, :, 1, 1], data[1:, :, :, 1, 1])


@pytest.mark.parametrize("chain", [MOTION, [TURN, *MOTION], [FIELD, world.inverse(MOTION)]])
def test_a_list_that_was_probably_meant_for_the_volumes(chain):
    with pytest.warns(RuntimeWarning, match=r"transforms=\[affines\]"):
        world.warp((noise((*SHAPE, 5)), GRID), chain)


def test_a_long_chain():
    chain = [FIELD, world.inverse(FIELD)] * 10
    assert_allclose(world.transform_points(POINTS, chain), POINTS, atol=0.01)


def test_points_move_against_the_image():
    spot = np.zeros(SHAPE)
    spot[6, 5, 4] = 1
    assert world.warp((spot, GRID), ALONG_X)[0][5, 5, 4] == 1
    moved = world.transform_points((GRID @ [6, 5, 4, 1])[:3], world.inverse(ALONG_X))
    assert_allclose(moved, (GRID @ [5, 5, 4, 1])[:3])


def test_the_shapes_of_points():
    chain = [FIELD, TURN]
    there = world.transform_points(POINTS, chain)
    assert there.shape == POINTS.shape and abs(there - POINTS).max() > 1
    assert_allclose(world.transform_points(there, world.inverse(chain)), POINTS, atol=1e-3)
    assert_array_equal(
        world.transform_points(POINTS, world.inverse(world.inverse(FIELD))),
        world.transform_points(POINTS, FIELD),
    )
    assert_array_equal(world.transform_points(POINTS, ()), POINTS)
    assert world.transform_points(np.empty((0, 3)), chain).shape == (0, 3)
    assert world.transform_points(torch.empty((0, 3)), chain).shape == (0, 3)
    each = world.transform_points([1, 2, 3], [[shift(1), shift(2)]])
    assert_array_equal(each, [[2, 2, 3], [3, 2, 3]])
    with pytest.raises(ValueError, match=r"points: shape is \(4, 5, 2\), expected \(..., 3\)"):
        world.transform_points(POINTS[..., :2], chain)


def test_an_inverse_that_does_not_converge_is_warned_of():
    folded = nifti_field(8 * noise((*SHAPE, 3), 1) - 4, GRID)
    with pytest.warns(RuntimeWarning, match="did not converge"):
        world.warp(IMAGE, world.inverse(folded))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image": noise()}, "image is a ndarray, expected a nibabel image"),
        ({"image": "t1.nii"}, "image is a file name"),
        ({"image": (GRID, noise())}, "image's affine: shape is"),
        ({"image": (noise(), np.zeros((4, 4)))}, "last row is not 0, 0, 0, 1"),
        ({"image": (noise(), np.diag([1, 0, 1, 1]))}, "image: its affine is singular"),
        ({"image": (noise(), np.stack([GRID, GRID]))}, "image has 2 affines"),
        ({"image": (noise(5), GRID)}, "at least 2 axes"),
        ({"image": (noise((5, 0, 5)), GRID)}, "at least one voxel"),
        ({"image": (noise((5, 5, 5, 0)), GRID)}, "no volumes"),
        ({"image": (np.ma.masked_less(noise(), 0.5), GRID)}, "image has masked entries"),
        ({"image": (torch.empty(SHAPE, device="meta"), GRID)}, "meta tensor"),
        ({"like": SHAPE}, "like is a tuple, expected"),
        ({"like": ((2.5, 3, 4), GRID)}, "like is 2.5, expected an integer"),
        ({"transforms": [TURN, Path("a.mat")]}, r"transforms\[1\] is a file name"),
        ({"transforms": None}, "transforms is a NoneType, expected a matrix"),
        ({"transforms": TURN[:3]}, r"shape is \(3, 4\), expected a 4x4"),
        ({"transforms": TURN * np.nan}, "transforms is not finite"),
        ({"transforms": TURN.T}, "not an affine"),
        ({"transforms": world.inverse(np.diag([1, 0, 1, 1]))}, "singular, and has no inverse"),
        ({"transforms": [[TURN, TURN]]}, "lists 2 affines, but image has 1 volume"),
        ({"transforms": [[TURN] * 2, [TURN] * 3]}, r"\[1\] lists 3 affines, but .* lists 2"),
        ({"transforms": [[TURN, FIELD]]}, r"transforms\[0\]\[1\] is not an affine"),
        ({"transforms": [[]]}, r"transforms\[0\] is empty"),
        ({"order": 8}, "order is 8, expected 0 to 7"),
        ({"antialias": "yes"}, "antialias is 'yes', expected True or False"),
        ({"labels": [1, 2]}, "labels is .*, expected True or False"),
        ({"labels": True}, "not every value is an integer"),
        ({"labels": True, "order": 3}, "order=3 would blend"),
        ({"labels": True, "fill": 0.5}, "fill is 0.5, expected a label"),
        ({"image": (noise(dtype="u1"), GRID), "labels": True, "fill": -1}, "that uint8 holds"),
        ({"labels": True, "vectors": "ras"}, "holds labels"),
        ({"fill": "air"}, "fill is 'air', expected a real number"),
        ({"fill": 1e39}, "float32 cannot store"),
        ({"vectors": "xyz"}, "expected one of: ras, lps, none"),
        ({"vectors": "ras"}, "image has 1 component, but"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        world.warp(**{"image": IMAGE, **arguments})


def test_no_library_is_imported_until_it_is_used():
    code = """if True:
        import sys, fastfields, numpy as np
        assert "fastfields.world" not in sys.modules
        from fastfields import world
        world.warp((np.ones((3, 3, 3)), np.eye(4)), np.eye(4))
        world.transform_points([1, 2, 3], world.inverse(np.eye(4)))
        assert not {"nibabel", "SimpleITK", "nitransforms", "scipy", "torch"} & set(sys.modules)
        import nibabel
        world.warp(nibabel.Nifti1Image(np.ones((3, 3, 3)), np.eye(4)))
        assert not {"SimpleITK", "nitransforms", "torch"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)
