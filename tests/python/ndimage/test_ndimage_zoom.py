"""fastfields.ndimage.zoom, against SciPy's."""

import numpy as np
import pytest
from fastfields import ndimage
from numpy.testing import assert_allclose, assert_array_equal

from test_ndimage import LONG_SHAPES, SHORT_SHAPES, agree, both, every_mode, every_order

pytestmark = pytest.mark.filterwarnings("ignore:It is recommended")


def rounds_off_an_end(n, m, grid_mode):
    """Whether SciPy puts a point just outside that lies on an outer centre."""
    j = np.arange(m)
    x = (j + 0.5) * (n / m) - 0.5 if grid_mode else j * ((n - 1) / max(m - 1, 1))
    beyond = np.maximum(-x, x - (n - 1))
    return ((beyond > 0) & (beyond < 1e-9)).any()


@every_mode
@every_order
@pytest.mark.parametrize("grid_mode", [False, True])
def test_results_are_scipys(mode, order, grid_mode):
    random = np.random.default_rng([order, len(mode), grid_mode])
    for prefilter in (False, True):
        inexact = prefilter and order > 1 and mode in ("reflect", "grid-mirror")
        for shape in LONG_SHAPES[:2] + ([] if inexact else SHORT_SHAPES):
            sizes = random.integers(1, 3 * np.array(shape) + 3)
            if mode in ("constant", "wrap"):
                for d, n in enumerate(shape):
                    while rounds_off_an_end(n, sizes[d], grid_mode):
                        sizes[d] += 1
            arguments = random.random(shape), sizes / shape, None, order, mode
            agree("zoom", *arguments, random.choice([0, -2.5]), prefilter, grid_mode=grid_mode)


@pytest.mark.parametrize("grid_mode", [False, True])
def test_order_0_breaks_ties_as_scipy_does(grid_mode):
    for n in range(1, 30):
        for m in range(1, 60):
            options = {"order": 0, "mode": "nearest", "grid_mode": grid_mode}
            assert_array_equal(*both("zoom", np.arange(n), m / n, **options), strict=True)


@pytest.mark.parametrize("mode", ["constant", "grid-constant", "nearest", "wrap"])
@pytest.mark.parametrize("order", [0, 1, 3])
def test_axes_that_keep_their_length_are_batch(mode, order):
    video = np.random.default_rng(0).random((4, 2, 3, 5, 3))
    agree("zoom", video, (2, 1, 1, 0.6, 1), order=order, mode=mode, cval=2, grid_mode=True)


def test_the_last_sample_is_never_cval():
    for n, m in [(8, 26), (15, 26)]:
        assert_allclose(ndimage.zoom(np.ones(n), m / n, order=1), np.ones(m), rtol=1e-15)


def test_a_volume_with_float32_factors():
    volume = np.random.default_rng(0).random((25, 6, 5))
    agree("zoom", volume, (np.float32(0.1), 2, 1.5), mode="nearest")


def test_zooms_of_1_and_0():
    image = np.random.default_rng(0).uniform(0, 99, (5, 6))
    assert_array_equal(*both("zoom", image, 1, np.int16), strict=True)
    agree("zoom", image, 1, prefilter=False)
    agree("zoom", image, (0, 2))
    agree("zoom", image[:0], 2)


def test_grid_mode_warns_as_scipy_does_and_holds_for_complex_input():
    line = np.arange(4.0)
    with pytest.warns(UserWarning, match="mode = grid-constant"):
        assert_allclose(
            ndimage.zoom(line * 1j, 2, grid_mode=True).imag, ndimage.zoom(line, 2, grid_mode=True)
        )
