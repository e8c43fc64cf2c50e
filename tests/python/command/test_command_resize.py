"""What `fastfields resize` computes for images."""

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import oracle
from command_support import (
    SHAPE,
    assert_close,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    patch,
    resize,
    save,
    succeed,
)
from itk_support import itk_warp

FLIPPED = oblique(size=(-1.1, 1.5, 2.0))
GRIDS = {"oblique": oblique(), "flipped": FLIPPED, "permuted": FLIPPED[[2, 0, 1, 3]]}


def axis_matrix(n, m, scale, order):
    """From n voxels to m voxels that are `scale` times as long, about the same middle."""
    x = (n - 1) / 2 + scale * (np.arange(m) - (m - 1) / 2)
    bound = "dct1" if order > 1 else "replicate"
    if scale <= 1 or order == 0:
        coefficients = oracle.prefilter(np.eye(n), [order], [bound])
        return oracle.axis_matrix(x, n, order, bound) @ coefficients
    k = np.arange(n) if bound == "replicate" else np.arange(-5 * n, 6 * n)
    first, weights = oracle.taps(((x[:, None] - k) / scale).ravel(), order)
    weights = (weights * (first[:, None] + np.arange(order + 1) == 0)).sum(1).reshape(m, -1)
    return weights / weights.sum(1, keepdims=True) @ oracle.extension(k, n, bound)


def expected(data, shape, scales, order=1):
    axes = zip(data.shape[:3], shape, scales, strict=True)
    matrices = [axis_matrix(*axis, order) for axis in axes]
    return np.einsum("ai,bj,ck,ijk...->abc...", *matrices, data, optimize=True)


def world(matrix, shape, fractions):
    """Where points lie that are given from 0 to 1 between the outer edges."""
    return nib.affines.apply_affine(matrix, np.multiply(fractions, shape) - 0.5)


@pytest.mark.parametrize("order", [0, 1, 2, 3, 7])
def test_shape_shrinks_keeps_and_grows_axes_as_the_oracle_does(order):
    data, shape = save("in.nii", noise()), (5, 11, 19)
    got = resize(f"--shape 5,11,19 --order {order}")
    assert got.dtype == np.float32
    assert_close(got, expected(data, shape, np.divide(SHAPE, shape), order))


@pytest.mark.parametrize("order", [0, 1, 3])
def test_voxel_size_matches_the_oracle(order):
    data = save("in.nii", noise(), np.diag([1, 1.5, 2, 1]))
    got = resize(f"--voxel-size 2,2.3,0.83 --order {order}")
    assert_close(got, expected(data, (7, 7, 22), (2, 2.3 / 1.5, 0.415), order))


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("options", ["--voxel-size 0.9", "--shape 20,17,15"])
def test_growing_matches_itk_on_the_written_grid(options, order):
    save("in.nii", noise(), FLIPPED)
    assert_close(resize(f"{options} --order {order}"), itk_warp(sitk.Transform(), order, "out.nii"))


def test_growing_matches_scipy():
    data = save("in.nii", noise())
    zoomed = ndimage.zoom(data, (2, 3, 1), order=1, mode="nearest", grid_mode=True)
    assert_close(resize("--shape 26,33,9"), zoomed)


def test_shrinking_is_antialiased():
    save("in.nii", np.float32([9, 0, 0] * 3), np.eye(4))
    assert_allclose(resize("--shape 3"), [3.375, 3, 2.25], rtol=1e-6)


@pytest.mark.parametrize("grid", GRIDS)
def test_shape_keeps_the_outer_edges(grid):
    save("in.nii", noise(), GRIDS[grid])
    shape, corners = resize("--shape 5,20,1").shape, list(np.ndindex(2, 2, 2))
    header = nib.load("out.nii").header
    assert header["sform_code"] == header["qform_code"] == 1
    for form in header.get_sform(), header.get_qform():
        assert_allclose(world(form, shape, corners), world(GRIDS[grid], SHAPE, corners), atol=2e-5)


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize(("unit", "per_mm"), [(2, 1), (1, 1e-3), (3, 1e3)])
def test_voxel_size_is_exact_and_centred(grid, unit, per_mm):
    save("in.nii", noise(), np.diag([per_mm] * 3 + [1]) @ GRIDS[grid], xyzt_units=unit)
    assert resize("--voxel-size 0.7,3,4").shape == (20, 6, 5)
    header = nib.load("out.nii").header
    assert header.get_xyzt_units()[0] == "mm"
    assert_array_equal(header.get_zooms(), np.float32([0.7, 3, 4]))
    for form in header.get_sform(), header.get_qform():
        assert_allclose(form[:3, :3] / (0.7, 3, 4), GRIDS[grid][:3, :3] / (1.1, 1.5, 2), atol=1e-6)
        assert_allclose(world(form, (20, 6, 5), 0.5), world(GRIDS[grid], SHAPE, 0.5), atol=2e-5)


@pytest.mark.parametrize("options", ["--voxel-size 1.1,1.5,2", "--shape 13,11,9"])
def test_the_same_size_copies(options):
    data = save("in.nii", noise())
    assert_array_equal(resize(f"{options} --order 3"), data)


def test_nearest_rounds_exact_halves_up_on_an_oblique_grid():
    data = save("in.nii", noise())
    assert_array_equal(resize("--voxel-size 3.3,3,2 --order 0"), data[2::3, ::2])


def test_scaled_series_keeps_its_timing():
    data = save("in.nii", (100 * noise((*SHAPE, 3))).astype(np.int16))
    patch("in.nii", scl_slope=2**-7, scl_inter=0.125, pixdim=(1, 1.1, 1.5, 2, 2.5, 1, 1, 1))
    got = resize("--shape 6,15,4")
    assert_close(got, expected(data / 128 + 0.125, (6, 15, 4), (13 / 6, 11 / 15, 9 / 4)))
    assert nib.load("out.nii").header["pixdim"][4] == 2.5


@pytest.mark.parametrize("options", ["--voxel-size 2", "--voxel-size 2,2", "--shape 6,4"])
@pytest.mark.parametrize("rest", [(), (1,), (1, 2)])
def test_a_slice_keeps_its_thickness(options, rest):
    data = save("in.nii", noise((12, 8, *rest)), np.diag([1, 1, 5, 1]))
    wanted = expected(data.reshape(12, 8, 1, -1), (6, 4, 1), (2, 2, 1))
    assert_close(resize(f"{options} --png p.png"), wanted.reshape(6, 4, *rest))
    assert_array_equal(nib.load("out.nii").affine[2], (0, 0, 5, 0))


@pytest.mark.parametrize(("size", "missing"), [(96, slice(48, 51)), (16, slice(0))])
def test_a_nan_reaches_the_voxels_where_it_has_most_of_the_weight(size, missing):
    data, wanted = np.ones((32, 32, 32), np.float32), np.ones((size, size, 32))
    data[16, 16, 16] = wanted[missing, 49:50, 16] = wanted[49:50, missing, 16] = np.nan
    save("in.nii", data)
    assert_close(resize(f"--shape {size},{size},32 --order 3"), wanted)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16"])
def test_compact_types_give_what_their_float_copies_do(dtype):
    data = save("in.nii", (noise() * np.iinfo(dtype).max).astype(dtype))
    save("copy.nii", data.astype(np.float32))
    for options in ("--shape 6,15,4", f"--shape 6,15,4 --dtype {dtype}"):
        assert_array_equal(resize(options), resize(options, "copy.nii"), strict=True)


def test_verbose():
    save("in.nii", noise())
    assert "resized to 7 x 8 x 9 voxels" in succeed(
        "resize in.nii out.nii --voxel-size 2 --verbose"
    )
