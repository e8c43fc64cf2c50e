"""compose, exp, invert and jacobian_det, against pull, NumPy and SciPy."""

import fastfields as ff
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import expm

RANDOM = np.random.default_rng(0)


def smooth(shape, amplitude, spacing=10):
    coarse = np.random.default_rng(1).normal(size=(*[n // spacing + 1 for n in shape], len(shape)))
    field = ff.resize(coarse, shape, order=3, prefilter=False, channel_axis=-1)
    return field * (amplitude / np.abs(field).max())


def test_composing_is_warping_twice():
    line, half = np.array([0, 0, 6.0, 0, 0]), np.full((5, 1), 0.5)
    assert_array_equal(ff.pull(line, displacement=ff.compose(half, -half)), line)
    image, u, v = RANDOM.random((9, 8)), RANDOM.normal(size=(9, 8, 2)), np.zeros((3, 9, 8, 2))
    v[1, 2:, :, 0], v[2, :, :5, 1] = -2, 3
    twice = ff.pull(ff.pull(image, displacement=u), displacement=v)
    assert_allclose(ff.pull(image, displacement=ff.compose(u, v)), twice, atol=1e-14)
    first = ff.compose(np.moveaxis(u, -1, 0), np.moveaxis(v, -1, 1), channel_axis=0)
    assert_allclose(np.moveaxis(first, 1, -1), ff.compose(u, v), atol=1e-14)


def test_the_exponential_of_a_linear_field_is_that_of_its_matrix():
    matrix, p = (
        np.array([[0.05, -0.2], [0.15, -0.1]]),
        np.moveaxis(np.indices((41, 41)), 0, -1) - 20,
    )
    u = ff.exp(p @ matrix.T, steps=20)
    assert_allclose(u[12:-12, 12:-12], (p @ expm(matrix).T - p)[12:-12, 12:-12], atol=1e-6)
    assert_allclose(ff.jacobian_det(u)[13:-13, 13:-13], np.exp(np.trace(matrix)), atol=1e-6)


def test_the_determinant_is_that_of_numpy_gradients():
    u = RANDOM.normal(size=(2, 4, 5, 6, 3))
    expected = np.linalg.det(np.stack(np.gradient(u, axis=(1, 2, 3)), -1) + np.eye(3))
    assert_allclose(ff.jacobian_det(u), expected, atol=1e-12)
    out = np.empty(expected.shape)
    assert ff.jacobian_det(np.moveaxis(u, -1, 1), channel_axis=1, out=out) is out
    assert_allclose(out, expected, atol=1e-12)


@pytest.mark.filterwarnings("error")
def test_a_large_deformation_is_inverted():
    velocity = smooth((40, 36, 44), 10)
    u = ff.exp(velocity)
    assert ff.jacobian_det(u).max() > 3  # past 2, a plain fixed point diverges
    v = ff.invert(u, tol=1e-6)
    assert np.abs(ff.compose(u, v)).max() <= 1e-6
    assert np.median(np.abs(v - ff.exp(-velocity))) < 0.05


def test_a_fold_is_reported():
    u = smooth((40, 36), 14)
    with pytest.warns(RuntimeWarning, match="u folds at [1-9]"):
        ff.invert(u)
    v, info = ff.invert(u, return_info=True, max_iter=3)
    assert info.folded == (ff.jacobian_det(u) <= 0).sum()
    lengths = np.linalg.norm(ff.compose(u, v), axis=-1)
    assert (info.converged, info.unconverged, info.iterations) == (False, (lengths > 1e-3).sum(), 3)
    assert info.residual == pytest.approx(lengths.max())


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda u: ff.exp(u[..., :0]), "expected 1 to 3 spatial axes"),
        (lambda u: ff.exp(u[0]), "one component for each along axis -1"),
        (lambda u: ff.exp(u, steps=65), "steps is 65"),
        (lambda u: ff.exp(u, out=u), "overlap"),
        (lambda u: ff.compose(u, u[1:]), "u and v differ"),
        (lambda u: ff.invert(u, tol=np.nan), "tol is nan"),
        (lambda u: ff.jacobian_det(u, bound="wrap"), "dft, sliding"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises(ValueError, match=words):
        call(np.zeros((4, 5, 2)))


def test_invert_has_no_gradient():
    with pytest.raises(NotImplementedError, match="invert has no gradient"):
        ff.invert(torch.zeros(3, 4, 2, requires_grad=True))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_tensors_are_inverted():
    u = smooth((20, 18), 2)
    for function in (ff.invert, torch.compile(ff.invert, backend="aot_eager")):
        assert_array_equal(function(torch.from_numpy(u)), ff.invert(u))
