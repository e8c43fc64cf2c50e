"""lncc, against its dense formula."""

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oracle_lncc import lncc as dense

BOUNDS = ["zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft"]


def related(shape, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=shape)
    return a, a + rng.normal(size=shape)


@pytest.mark.parametrize("seed", range(28))
def test_it_matches_the_dense_formula(seed):
    rng = np.random.default_rng(seed)
    ndim, channels = 1 + seed % 3, rng.integers(1, 4)
    spatial = (*rng.choice([1, 2, 7], ndim - 1), rng.choice([6, 37]))
    windows = (*rng.choice([1, 3, 9], ndim - 1), rng.choice([3, 9, 15]))
    bounds = (*rng.choice(BOUNDS, ndim - 1), BOUNDS[seed % 7])
    a, b = related((2, channels, *spatial), seed)
    b = b[:1] if seed % 4 == 0 else np.asfortranarray(b)
    weight = [None, rng.random(spatial) > 0.2, rng.random((2, 1, *spatial)), rng.random(a.shape)]
    weight, eps = weight[rng.integers(4)], [None, 0, 0.1][rng.integers(3)]

    full = np.broadcast_arrays(a, b, 1.0 if weight is None else weight)
    expected = np.zeros((2, channels))
    for at in np.ndindex(expected.shape):
        expected[at] = dense(full[0][at], full[1][at], windows, bounds, full[2][at], eps)
    options = {"weight": weight, "eps": eps, "bound": bounds, "channel_axis": 1}
    for dtype, tolerance in [(np.float64, 1e-13), (np.float32, 2e-6)]:
        value = ff.lncc(a.astype(dtype), b.astype(dtype), windows, ndim=ndim, **options)
        assert value.dtype == dtype
        assert_allclose(value, expected.mean(1), rtol=0, atol=tolerance)


def test_nan_under_a_mask_is_left_out():
    a, b = related((20, 30))
    a[5:12, 8:25] = b[0] = np.nan
    mask = np.isfinite(a + b)
    expected = dense(a, b, (9, 9), ("dct2",) * 2, mask)
    assert_allclose(ff.lncc(a, b, ndim=2, weight=mask), expected, rtol=1e-13)
    assert np.isnan(ff.lncc(a, b, ndim=2))


def test_units_do_not_matter():
    a, b = related((20, 30))
    expected = ff.lncc(a, b, ndim=2)
    assert expected.shape == ()
    for scale in (1e-20, -3, 1e20):
        images = np.float32(scale * (a + 9)), np.float32(scale * b)
        assert_allclose(ff.lncc(*images, ndim=2), expected, rtol=1e-6)


def test_an_int16_ct_scan_is_accurate():
    tissues = np.repeat([-1000, 40, 2000], 20)
    a, b = (np.int16(tissues + 5 * noise) for noise in related((10, 12, 60)))
    value = ff.lncc(a, b, 5, ndim=3)
    assert value.dtype == np.float32
    assert_allclose(value, dense(a, b, (5,) * 3, ("dct2",) * 3), rtol=1e-6)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"window": 8}, ValueError, "window is 8, expected an odd number from 1 to 4095"),
        ({"window": (3, -1, 3)}, ValueError, "window is -1"),
        ({"window": (3, 3)}, ValueError, "window has 2 values"),
        ({"window": 257}, ValueError, r"a box of at most 2\*\*24 voxels"),
        ({"window": 3.0}, TypeError, "window is 3.0, expected an integer"),
        ({"eps": -1}, ValueError, "eps is -1.0"),
        ({"eps": np.nan}, ValueError, "eps is nan"),
        ({"bound": "sliding"}, ValueError, "bound is 'sliding'"),
        ({"b": np.zeros((3, 4, 6))}, ValueError, "expected the spatial axes of a"),
    ],
)
def test_bad_arguments_are_refused(options, error, message):
    out, image = np.full((), 7.0), np.ones((3, 4, 5))
    with pytest.raises(error, match=message):
        ff.lncc(**{"a": image, "b": image, **options}, ndim=3, out=out)
    assert_array_equal(out, 7)
