"""The C functions, through the binding, against the dense oracle and SciPy."""

import subprocess
import sys

import numpy as np
import pytest
from fastfields import _core
from fastfields._options import Coords, FilteredAxis, Sampling
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import oracle

SHAPE, POINTS, CHANNELS = (6, 9), (5, 11), 2
LINEAR = Sampling((1, 1, 1), (3, 3, 3))


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-12)


def run(function, shape, *inputs):
    out = np.full(shape, np.nan)
    function(None, out, *inputs)
    return out


@pytest.fixture(params=range(8))
def case(request):
    """Every order and boundary occurs on both axes."""
    random = np.random.default_rng(request.param)
    orders = [request.param, (request.param + 3) % 8]
    bounds = [oracle.BOUNDS[(request.param + d) % 7] for d in (0, 2)]
    sampling = Sampling((*orders, 0), (*map(_core.bound, bounds), 0))
    field, values = random.random((*SHAPE, CHANNELS)), random.random((*POINTS, CHANNELS))
    return field, values, random.uniform(-9, 18, (*POINTS, 2)), (orders, bounds), sampling


def test_forward_operations(case):
    field, values, grid, spline, sampling = case
    at = Coords(grid)
    for name, source, expected in [
        ("pull", [field], oracle.pull(field, grid, *spline)),
        ("grad", [field], oracle.grad(field, grid, *spline)),
        ("hess", [field], oracle.hess(field, grid, *spline)),
        ("push", [values], oracle.push(values, grid, SHAPE, *spline)),
        ("count", [], oracle.count(grid, SHAPE, *spline)),
    ]:
        close(run(getattr(_core, name), expected.shape, *source, at, sampling), expected)


def test_backward_passes(case):
    field, values, grid, spline, sampling = case
    at, slopes = Coords(grid), oracle.grad(field, grid, *spline)
    d_field, d_values, d_grid = map(np.empty_like, (field, values, grid))

    _core.pull_backward(None, d_field, d_grid, None, values, field, at, sampling)
    close(d_field, oracle.push(values, grid, SHAPE, *spline))
    close(d_grid, np.einsum("...cd,...c", slopes, values))

    _core.push_backward(None, d_values, d_grid, None, field, 2 * values, at, sampling)
    close(d_values, oracle.pull(field, grid, *spline))
    close(d_grid, np.einsum("...cd,...c", slopes, 2 * values))

    _core.count_backward(None, d_grid, None, field[..., :1], at, sampling)
    close(d_grid, slopes[..., 0, :])

    along_0 = np.stack([values, 0 * values], -1)
    _core.grad_backward(None, d_field, d_grid, None, along_0, field, at, sampling)
    close(d_field, oracle.push(values, grid, SHAPE, *spline, wrt=(0,)))
    close(d_grid, np.einsum("...cd,...c", oracle.hess(field, grid, *spline)[..., [0, 2]], values))


def test_prefilter(case):
    field, _, _, spline, sampling = case
    axes = tuple(FilteredAxis(d, sampling.order[d], sampling.bound[d]) for d in range(2))
    close(
        run(_core.spline_coeff, field.shape, field, axes, False), oracle.prefilter(field, *spline)
    )


@pytest.mark.parametrize(("mode", "bound"), [("mirror", "dct1"), ("grid-wrap", "dft")])
@pytest.mark.parametrize("order", range(1, 6))
def test_scipy_agrees(order, mode, bound):
    random, bound = np.random.default_rng(order), _core.bound(bound)
    field, grid = random.random((7, 12, 20, 1)), random.uniform(-5, 25, (200, 3))
    axes = tuple(FilteredAxis(d, order, bound) for d in range(3))
    coefficients = run(_core.spline_coeff, field.shape, field, axes, False)
    out = run(
        _core.pull, (200, 1), coefficients, Coords(grid), Sampling((order,) * 3, (bound,) * 3)
    )
    close(out[:, 0], ndimage.map_coordinates(field[..., 0], grid.T, order=order, mode=mode))


def test_capsules_and_read_only_views_are_read_in_place():
    field = np.arange(5.0)[::-1, None]
    field.flags.writeable = False
    at = Coords(affine=np.array([[1.0, 0.5]]).__dlpack__())
    for _ in range(2):
        assert_array_equal(run(_core.pull, (2, 1), field, at, LINEAR), [[3.5], [2.5]])


def test_a_context_keeps_its_threads():
    assert _core.threads(_core.context(3, True, 0)) == 3
    with pytest.raises(ValueError, match="threads is -1"):
        _core.context(-1, False, 0)


@pytest.mark.parametrize(
    ("field", "error", "message"),
    [
        (np.zeros((4, 2)), ValueError, "channels"),
        (np.zeros((4, 1), np.float32), TypeError, "expected float32 like field"),
        (np.zeros((4, 1), ">f8"), TypeError, "native float32 or float64"),
        (np.zeros((4, 1), "f8,u1")["f0"], TypeError, "aligned"),
        ("text", TypeError, "bytes-like"),
        (None, ValueError, "field is NULL"),
    ],
)
def test_bad_arrays_raise(field, error, message):
    with pytest.raises(error, match=message):
        run(_core.pull, (3, 1), field, Coords(np.zeros((3, 1))), LINEAR)


def test_a_context_serves_one_thread_at_a_time():
    ctx = _core.context(1, False, 0)

    class Order:
        """Reading it calls back while the context is taken, as another thread could."""

        def __index__(self):
            return _core.threads(ctx)

    with pytest.raises(RuntimeError, match="in use"):
        _core.pull(ctx, None, None, Coords(), LINEAR._replace(order=(Order(), 1, 1)))
    assert _core.threads(ctx) == 1


def test_a_worker_that_imports_after_the_fork_keeps_off_openmp():
    program = """
import os
def threads():
    from fastfields import _core
    return _core.threads(_core.context(3, False, 0))
if os.fork() == 0:
    os._exit(threads())
print(os.waitstatus_to_exitcode(os.wait()[1]), threads())
"""
    assert subprocess.check_output([sys.executable, "-B", "-c", program]).split() == [b"1", b"3"]
