"""Solves, against dense ones."""

import math

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from test_regularisers import draw, packed, positive_matrices

METHODS = [
    {},
    *({"method": name} for name in ("relax", "cg", "multigrid", "spectral")),
    *({"method": "cg", "preconditioner": name} for name in ("multigrid", "spectral")),
]
SMOOTH = ff.FieldRegulariser(2, absolute=1e-3, bending=1, channel_axis=None)
G = np.random.default_rng(0).normal(size=(3, 20, 17))


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_every_method_matches_a_dense_solve(options):
    for seed in range(60):
        reg, g, weight, matrix = draw(seed)
        blocks, n = positive_matrices(*g.shape), g.shape[-1]
        for voxel, block in enumerate(blocks.reshape(-1, n, n)):
            matrix[voxel * n : voxel * n + n, voxel * n : voxel * n + n] += block
        x, info = reg.solve(
            g, weight=weight, hessian=packed(blocks), tol=1e-11, max_iter=9999, **options
        )
        assert info.converged, (seed, info)
        assert_allclose(x.ravel(), np.linalg.solve(matrix, g.ravel()), atol=1e-9)


def test_a_singular_system_gets_the_pseudo_inverse():
    reg = ff.FieldRegulariser(2, membrane=1, channel_axis=None)
    matrix = reg.matvec(np.eye(340).reshape(-1, 20, 17)).reshape(340, 340)
    with pytest.warns(RuntimeWarning, match="stalled"):
        x, info = reg.solve(G[0])
    assert_allclose(x.ravel(), np.linalg.pinv(matrix) @ G[0].ravel(), atol=1e-10)
    assert info.outcome == "stalled"
    assert info.residual == pytest.approx(abs(G[0].mean()) * 340**0.5 / np.linalg.norm(G[0]))


def test_each_item_has_its_own_report():
    g = G * np.array([1, 0, np.nan])[:, None, None]
    with pytest.warns(RuntimeWarning, match="broke down") as warned:
        x, info = SMOOTH.solve(g, method="multigrid")
    assert [warning.filename for warning in warned] == [__file__]
    assert np.isfinite(x[:2]).all()
    assert np.isnan(x[2]).all()
    assert [item.outcome for item in info.items] == ["converged", "converged", "broke down"]
    assert (info.converged, info.outcome, info.iterations) == (
        False,
        "broke down",
        info.items[0].iterations,
    )
    assert math.isnan(info.residual)
    assert SMOOTH.solve(G[:0])[1].converged


def test_the_worst_outcome_need_not_have_the_largest_residual():
    reg = ff.FieldRegulariser(2, bending=1e5, channel_axis=None)
    known = np.stack([np.ones_like(G[0]), 1e12 * (G[0] > 1)])
    with pytest.warns(RuntimeWarning, match="out of iterations"):
        _, info = reg.solve((known * (G[1] + 9)).astype(np.float32), hessian=known, max_iter=12)
    assert [item.outcome for item in info.items] == ["converged", "out of iterations"]
    assert info.residual == info.items[0].residual
    assert not info.converged


@pytest.mark.filterwarnings("ignore:solve did not converge")
@pytest.mark.parametrize("options", METHODS, ids=str)
def test_an_item_does_not_depend_on_its_neighbours(options):
    # Both batches have one size, since that can change the order of a resize's sums.
    for g in np.random.default_rng(1).normal(size=(8, *G.shape)):
        x, info = SMOOTH.solve(g * np.array([1, 0, np.nan])[:, None, None], **options)
        expected, expected_info = SMOOTH.solve(g, **options)
        assert_array_equal(x[0], expected[0])
        assert info.items[0] == expected_info.items[0]


def test_a_warm_start_and_the_default_tolerances():
    x, info = SMOOTH.solve(G, method="cg")
    assert 1e-9 < info.residual <= 1e-8
    again, info = SMOOTH.solve(G, x0=x, method="cg")
    assert (info.converged, info.iterations) == (True, 0)
    assert again is not x
    assert_array_equal(again, x)
    x, info = SMOOTH.solve(G.astype(np.float32), method="cg")
    assert x.dtype == np.float32
    assert 1e-4 < info.residual <= 1e-3


@pytest.mark.filterwarnings("error")
def test_progress_can_cancel_or_raise():
    seen = []
    _, info = SMOOTH.solve(G, method="cg", progress=lambda *now: seen.append(now) or now[0] == 3)
    assert (info.outcome, info.iterations) == ("cancelled", 3)
    assert [count for count, _ in seen] == [0, 1, 2, 3]
    assert seen[-1][1] == pytest.approx(info.residual)
    with pytest.raises(ZeroDivisionError):
        SMOOTH.solve(G, progress=lambda count, _: 1 / count)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "lu"}, "expected one of: auto, relax"),
        ({"preconditioner": "spectral"}, "only 'cg' takes a preconditioner"),
        ({"tol": -1}, "tol is -1.0"),
        ({"max_iter": -1}, "max_iter is -1"),
        ({"x0": G[:, 1:]}, "x0 and g differ"),
        ({"progress": True}, "expected a function"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises((ValueError, TypeError), match=words):
        SMOOTH.solve(G, **options)
