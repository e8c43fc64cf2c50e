"""Values that are not finite stay local."""

import fastfields as ff
import numpy as np
import pytest
import torch
from fastfields import dask as lazy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

SHAPE = (20, 24, 28)
INDEX = np.indices(SHAPE)
BALL = ((INDEX.T - np.array(SHAPE) / 2) ** 2).sum(-1).T < 81
SMOOTH = 1000 + np.sin(INDEX[0] / 4) + np.cos(INDEX[1] / 5) * INDEX[2] / 28


@pytest.mark.parametrize("order", range(2, 8))
@pytest.mark.parametrize("hole", [np.nan, np.inf])
def test_one_hole_reaches_only_the_points_that_have_it_under_their_taps(order, hole):
    volume, shift = SMOOTH.astype("f4"), np.column_stack([np.eye(3), [0.25] * 3])
    whole = ff.pull(volume, affine=shift, order=order)
    volume[9, 12, 14] = hole
    moved = ff.pull(volume, affine=shift, order=order)
    kept = np.isfinite(moved)
    assert (~kept).sum() == (order + 1) ** 3
    assert_allclose(moved[kept], whole[kept], rtol=0, atol=0.02)


def test_a_cubic_resize_of_a_masked_map_keeps_its_inside():
    shape = tuple(2 * n for n in SHAPE)
    resized = ff.resize(np.where(BALL, SMOOTH, np.nan), shape, order=3)
    inside = ff.resize(ndimage.binary_erosion(BALL, np.ones((5, 5, 5))), shape, order=0) > 0
    assert_allclose(resized[inside], ff.resize(SMOOTH, shape, order=3)[inside], rtol=0, atol=0.02)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_whole_shift_returns_a_masked_map_bit_for_bit(order, dtype):
    masked = np.where(BALL, np.round(SMOOTH - 1000), np.nan).astype(dtype)
    assert np.signbit(masked[masked == 0]).any()
    shift = np.column_stack([np.eye(3), [1, -2, 3]])
    expected = np.roll(masked, (-1, 2, -3), (0, 1, 2))
    for bound in ("dft", "dct2"):
        moved = ff.pull(masked, affine=shift, order=order, bound=bound)
        assert moved[:-1, 2:, :-3].tobytes() == expected[:-1, 2:, :-3].tobytes()
    assert_array_equal(ff.push(masked, affine=np.eye(4), shape=SHAPE, order=order), masked)


def test_a_loss_that_leaves_out_the_holes_has_a_finite_gradient():
    masked = torch.from_numpy(np.where(BALL, SMOOTH, np.nan))
    affine = (torch.eye(4, dtype=torch.float64) + 0.01).requires_grad_()
    moved = ff.pull(masked, affine=affine)
    kept = moved.isfinite()
    (gradient,) = torch.autograd.grad(moved[kept].sum(), affine)
    whole = ff.pull(torch.from_numpy(SMOOTH), affine=affine)
    assert_allclose(gradient, torch.autograd.grad(whole[kept].sum(), affine)[0], atol=1e-6)


@pytest.mark.parametrize("bound", ["dct2", "zero", "dft"])
def test_the_gradient_is_finite_at_the_identity_beside_a_hole(bound):
    masked = torch.from_numpy(np.where(BALL | (INDEX[0] == 0), SMOOTH, np.nan)).float()
    u = torch.zeros(*SHAPE, 3, requires_grad=True)
    moved = ff.pull(masked, displacement=u, bound=bound)
    (gradient,) = torch.autograd.grad(moved[moved.isfinite()].sum(), u)
    spatial_gradient = ff.grad(masked, displacement=u.detach(), bound=bound)
    assert spatial_gradient[masked.isfinite()].isnan().any()
    assert_allclose(
        gradient, spatial_gradient.nan_to_num(0) * masked.isfinite()[..., None], atol=1e-3
    )


@pytest.mark.parametrize("order", [3, 5])
def test_holes_make_no_seams_between_chunks(order):
    random = np.random.default_rng(0)
    image = random.random((150, 170), "f4")
    image[random.random(image.shape) < 0.02] = image[40:70, 55:62] = image[90:, 100:] = np.nan
    chunked = lazy.spline_coeff(image, order, chunks=32).compute(scheduler="synchronous")
    assert_allclose(chunked, ff.spline_coeff(image, order), rtol=0, atol=1e-5)
