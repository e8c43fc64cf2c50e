"""A solve that has converged is near the solution, and one that is near it has converged."""

import warnings

import fastfields as ff
import numpy as np
import pytest
from scipy import ndimage

from test_solve import METHODS

pytestmark = pytest.mark.filterwarnings("error")

SHAPE = (18, 21)
RADIUS = np.hypot(*(np.indices(SHAPE) - 9))


def texture(shape):
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2)
    return (255 * (image - image.min()) / np.ptp(image)).astype(np.float32)


def error(x, solution):
    return np.abs(x - solution).max() / np.ptp(solution)


def solve_densely(reg, g, **given):
    matrix = reg.matvec(np.eye(g.size).reshape(-1, *g.shape), **given).reshape(g.size, -1)
    return np.linalg.solve(matrix, g.ravel()).reshape(g.shape)


@pytest.mark.parametrize("has_hole", [False, True])
@pytest.mark.parametrize(
    "penalty", [{"bending": 1e-2}, {"bending": 1e-4}, {"membrane": 1e-3}, {"bending": 1e4}], ids=str
)
def test_float32_inpaints_to_a_thousandth_of_the_range(penalty, has_hole):
    image = texture((90, 70))
    known = (np.random.default_rng(0).random(image.shape) > 0.9).astype(np.float32)
    if has_hole:
        known[20:70, 10:50] = 0
    reg = ff.FieldRegulariser(2, **penalty, channel_axis=None)
    x, _ = reg.solve(known * image, hessian=known)
    solution, info = reg.solve((known * image).astype(np.float64), hessian=known, tol=1e-11)
    assert info.residual < 1e-9
    assert error(x, solution) < 1e-3


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_what_has_converged_is_near_the_dense_solution(options):
    random, image, converged = np.random.default_rng(0), texture(SHAPE), 0
    for case in range(24):
        penalty = {("membrane", "bending")[case % 2]: 10 ** random.uniform(-6, 3)}
        known = (RADIUS > 6 if case % 4 < 2 else random.random(SHAPE) > 0.9).astype(np.float32)
        wall = np.where(abs(RADIUS - 4.5) < 1.5, 2.0**-14, 1) if case % 8 == 0 else None
        reg = ff.FieldRegulariser(2, **penalty, channel_axis=None)
        solution = solve_densely(reg, known * image, hessian=known, weight=wall)
        x0 = solution + 9 * (1 - known) if case % 3 == 1 else None
        with warnings.catch_warnings(record=True, action="always") as warned:
            x, info = reg.solve(known * image, hessian=known, weight=wall, x0=x0, **options)
        assert len(warned) == (not info.converged)
        if info.converged:
            assert error(x, solution) < 1e-3, (case, penalty, info)
            converged += 1
        else:
            assert wall is not None or options.get("method") == "relax", (case, penalty, info)
    assert converged >= 10


def test_spectral_cg_does_not_stall_on_a_plateau():
    known = (np.random.default_rng(5).random(SHAPE) > 0.9).astype(np.float32)
    reg, g = ff.FieldRegulariser(2, bending=1.6e-5, channel_axis=None), known * texture(SHAPE)
    solution = solve_densely(reg, g, hessian=known)
    for offset in range(5, 13):
        x, _ = reg.solve(g, hessian=known, x0=solution + offset * (1 - known), method="spectral")
        assert error(x, solution) < 1e-3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("penalty", ["membrane", "bending"])
def test_regions_behind_walls_of_small_weights_are_filled_in(penalty, dtype):
    rows, columns = np.indices((32, 24))
    known = 1.0 * (np.random.default_rng(0).random(rows.shape) > 0.8) * (rows < 12)
    # With bending and walls of 2**-20, the rounding of one float32 matvec moves x by 1e-3.
    wall = 2.0**-16 if (penalty, dtype) == ("bending", np.float32) else 2.0**-20
    weight = np.where((rows % 14 > 10) | (abs(columns - 12) < 2), wall, 1)
    reg = ff.FieldRegulariser(2, **{penalty: 1e-2}, channel_axis=None)
    g = known * texture(rows.shape)
    x, info = reg.solve(g.astype(dtype), hessian=known, weight=weight)
    assert info.iterations < 300
    assert error(x, solve_densely(reg, g, hessian=known, weight=weight)) < 1e-3


@pytest.mark.parametrize("hessian", [1, np.ones(SHAPE)], ids=["number", "map"])
def test_an_x_that_is_right_to_rounding_has_converged(hessian):
    reg, image = ff.FieldRegulariser(2, bending=1e4, channel_axis=None), texture(SHAPE)
    x, info = reg.solve(image, hessian=hessian)
    assert info.residual > 1e-3
    assert error(x, solve_densely(reg, image, hessian=1)) < 1e-3


def test_the_tolerance_is_on_the_range_and_not_the_offset():
    reg, known = ff.FieldRegulariser(2, bending=1e-3, channel_axis=None), 1.0 * (RADIUS > 6)
    g = known * (texture(SHAPE).astype(np.float64) + 1e6)
    x, _ = reg.solve(g, hessian=known, tol=1e-3)
    assert error(x, solve_densely(reg, g, hessian=known)) < 1e-3


def test_iterations_do_not_grow_with_the_size():
    reg, counts = ff.FieldRegulariser(2, membrane=1e-3, channel_axis=None), []
    for size in (48, 192):
        known = (np.random.default_rng(0).random((size, size)) > 0.9).astype(np.float32)
        counts.append(reg.solve(known * texture(known.shape), hessian=known)[1].iterations)
    assert counts[1] <= 1.5 * counts[0]


def test_each_channel_is_judged_by_its_own_range():
    known = np.stack([np.ones(SHAPE), RADIUS > 6], -1)
    g = (known * texture(SHAPE)[..., None] * [1e3, 1e-3]).astype(np.float32)
    x, info = ff.FieldRegulariser(2, membrane=1e-3).solve(g, hessian=known)
    alone = ff.FieldRegulariser(2, membrane=1e-3, channel_axis=None)
    assert info.converged
    for c in range(2):
        assert error(x[..., c], solve_densely(alone, g[..., c], hessian=known[..., c])) < 1e-3


def test_a_breakdown_in_one_channel_makes_only_its_item_nan():
    g = np.ones((2, 6, 7, 3))
    g[1, 2, 3, 1] = np.nan
    with pytest.warns(RuntimeWarning, match="did not converge"):
        x, _ = ff.FieldRegulariser(2, absolute=1, membrane=1).solve(g, hessian=1)
    assert np.allclose(x[0], 0.5) and np.isnan(x[1]).all()
