"""What `fastfields warp` and `fastfields resize` do with labels."""

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_array_equal

import oracle
from command_support import (
    SHAPE,
    in_empty_folder,  # noqa: F401
    noise,
    patch,
    resize,
    save,
    save_field,
    save_shift,
    warp,
)
from itk_support import itk_warp

IDS = {
    "uint8": [0, 2, 7, 255],
    "int8": [-128, -1, 0, 127],
    "int32": [-5, 0, 614454276, 614454277],
    "int64": [-(2**63), 0, 2**63 - 2, 2**63 - 1],
    "uint64": [0, 2**53 + 1, 2**64 - 2, 2**64 - 1],
    "float32": [-3, 0, 7, 2**31],
    "float64": [0, 2, 614454277, 2**53 - 1],
}
RANKS = (4 * noise()).astype(int)


def sampled(scales, shifts=(0, 0, 0)):
    """The ranks on a grid of these voxel sizes, about the same centre."""
    counts = [int(n / a + 0.5) for n, a in zip(SHAPE, scales, strict=True)]
    centres = [
        (n - 1) / 2 + a * (np.arange(m) - (m - 1) / 2) + b
        for n, m, a, b in zip(SHAPE, counts, scales, shifts, strict=True)
    ]
    return oracle.vote(RANKS, centres, scales)


SHIFTED, GROWN = sampled((1, 1, 1), (0.25, -0.5, 0.125)), sampled((0.5, 0.5, 0.5))
SHRUNK = oracle.resize_labels(RANKS, (4, 5, 9))


@pytest.mark.parametrize("dtype", IDS)
@pytest.mark.parametrize(("option", "intent"), [("--labels", 0), ("", 1003)])
def test_ids_are_voted_on_and_keep_their_type(dtype, option, intent):
    ids = np.array(IDS[dtype], dtype)
    save("in.nii", ids[RANKS], np.eye(4), order=">", intent_code=intent)
    save_shift("a.txt", (0.25, -0.5, 0.125))
    assert_array_equal(warp(f"--affine a.txt {option} --png p.png"), ids[SHIFTED], strict=True)
    assert nib.load("out.nii").header["intent_code"] == (intent or 1002)

    assert_array_equal(resize(f"--voxel-size 0.5 {option}"), ids[GROWN], strict=True)
    assert_array_equal(resize(f"--shape 4,5,9 {option}"), ids[SHRUNK], strict=True)
    assert nib.load("out.nii").header["intent_code"] == (intent or 1002)
    nearest = ids[RANKS[::2, ::2, ::2]]
    assert_array_equal(resize(f"--voxel-size 2 --order 0 {option}"), nearest, strict=True)


def test_order_0_matches_itk():
    save("in.nii", np.int32(IDS["int32"])[RANKS], intent_code=1002)
    turn = sitk.Euler3DTransform((0, 0, 0), 0.2, -0.1, 0.3, (0.7, -1.2, 0.9))
    sitk.WriteTransform(turn, "a.txt")
    assert_array_equal(warp("--affine a.txt --order 0"), itk_warp(turn, 0))


def test_a_field_gives_0_outside_and_where_it_is_nan():
    save("in.nii", np.float32([[2, 7], [7, 40]]), np.eye(4))
    save_field("u.nii", np.float32([[[0.4, 0.4], [0, 1]], [[np.nan, 0], [0, 0]]]), np.eye(4), 1006)
    assert_array_equal(warp("--field u.nii --labels"), [[7, 0], [0, 40]])


@pytest.mark.parametrize(
    ("source", "target", "largest"),
    [("float32", "uint8", 255), ("uint64", "int64", 2**63 - 1), ("int32", "float64", 614454277)],
)
def test_dtype_converts_ids_exactly(source, target, largest):
    data = save("in.nii", np.array([0, 3, largest], source), np.eye(4))
    assert_array_equal(warp(f"--labels --dtype {target}"), data.astype(target), strict=True)


def test_scaled_series_of_ids():
    data = save("in.nii", np.stack([RANKS, 3 - RANKS], -1).astype(np.int16))
    patch("in.nii", scl_slope=10, scl_inter=-1)
    assert_array_equal(warp("--labels"), 10 * data - 1, strict=True)


def test_shrinking_votes_over_the_whole_voxel_and_not_just_its_centre():
    data = np.full((8, 8, 8), 9, np.uint8)
    data[1:3, 1:3, 1:3] = 5
    save("in.nii", data)
    assert (resize("--shape 2,2,2 --labels") == 9).all()


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 2, 4)])
def test_shrinking_many_ids(shape):
    ranks = save("in.nii", (40 * noise()).astype(np.int16))
    expected = oracle.resize_labels(ranks, shape)
    assert_array_equal(resize("--labels --shape {},{},{}".format(*shape)), expected)


@pytest.mark.parametrize("sizes", [(0.5, 1, 3), (2, 2, 2), (1.5, 0.75, 2.5), (16, 1, 1.25)])
def test_voxel_sizes_that_grow_shrink_or_do_not_divide_an_axis(sizes):
    save("in.nii", RANKS.astype(np.uint8), np.eye(4))
    assert_array_equal(resize("--voxel-size {},{},{} --labels".format(*sizes)), sampled(sizes))
