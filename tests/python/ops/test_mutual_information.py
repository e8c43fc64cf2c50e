"""mutual_information, against its dense formula."""

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oracle_mutual_information import mutual_information as dense


def related(shape, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=shape)
    return a, np.cos(2 * a) + 0.2 * rng.normal(size=shape)


@pytest.mark.parametrize("seed", range(24))
def test_it_matches_the_dense_formula(seed):
    rng = np.random.default_rng(seed)
    ndim, channels = 1 + seed % 3, rng.integers(1, 4)
    spatial = (*rng.choice([1, 2, 7], ndim - 1), rng.choice([9, 37, 300]))
    a, b = related((2, channels, *spatial), seed)
    b = b[:1] if seed % 4 == 0 else np.asfortranarray(b)
    weight = [None, rng.random(spatial) > 0.2, rng.random((2, 1, *spatial)), rng.random(a.shape)]
    weight = weight[rng.integers(4)]
    ranges = [(None, None), ((-1, 1.5), None), (None, (0, 3)), ((-9, 9), (-0.5, 0.5))][seed // 6]
    bins, normalised = rng.choice([4, 5, 32, 77, 256]), seed % 2 == 1

    full = np.broadcast_arrays(a, b, 1.0 if weight is None else weight)
    expected = np.zeros((2, channels))
    for at in np.ndindex(expected.shape):
        expected[at] = dense(np, full[0][at], full[1][at], bins, full[2][at], ranges, normalised)
    options = {"weight": weight, "range": ranges, "normalised": normalised, "channel_axis": 1}
    for dtype, tolerance in [(np.float64, 1e-12), (np.float32, 1e-5)]:
        value = ff.mutual_information(a.astype(dtype), b.astype(dtype), bins, ndim=ndim, **options)
        assert value.dtype == dtype
        assert_allclose(value, expected.mean(1), rtol=0, atol=tolerance)


def test_one_range_serves_both_images():
    a, b = related((20, 30))
    expected = dense(np, a, b, ranges=((-1, 2), (-1, 2)))
    for given in [(-1, 2), [-1.0, 2.0], np.array([-1, 2]), np.array([[-1, 2], [-1, 2]])]:
        assert_allclose(ff.mutual_information(a, b, ndim=2, range=given), expected, rtol=1e-12)


def test_units_and_offsets_do_not_matter():
    a, b = related((40, 30))
    expected = ff.mutual_information(a, b, ndim=2)
    assert expected.shape == ()
    for scale in (1e-300, -3.0, 1e300):
        assert_allclose(ff.mutual_information(scale * (a + 9), b, ndim=2), expected, rtol=1e-12)


def test_integers_are_converted_and_out_is_filled():
    a, b = (np.round(20 * x + 100).astype(np.uint8) for x in related((3, 20, 30)))
    expected = ff.mutual_information(a.astype(np.float32), b.astype(np.float32), ndim=2)
    assert_array_equal(ff.mutual_information(a, b, ndim=2), expected, strict=True)
    out = np.zeros(6, np.float32)
    ff.mutual_information(a, b, ndim=2, out=out[::2])
    assert_array_equal(out.reshape(3, 2), np.stack([expected, np.zeros(3)], 1))
    assert ff.mutual_information(a, b, ndim=2, dtype="float64").dtype == np.float64
    assert ff.mutual_information(a[:0], b[:0], ndim=2).shape == (0,)


@pytest.mark.parametrize("measure", [ff.lncc, ff.mutual_information])
def test_a_forgotten_channel_axis_does_not_cross_the_batch(measure):
    a, b = related((2, 1, 9, 8))
    with pytest.raises(ValueError, match=r"of a, \(2, 1\), and of b, \(2,\).*channel_axis"):
        measure(a, b[:, 0], ndim=2)
    with pytest.raises(ValueError, match=r"of a, \(2, 1\), and of weight, \(2,\)"):
        measure(a, b, ndim=2, weight=a[:, 0] > 0)
    assert_allclose(measure(a, b[None, :, 0], ndim=2).diagonal(), measure(a, b, ndim=2)[:, 0])


@pytest.mark.parametrize("measure", [ff.lncc, ff.mutual_information])
def test_a_mask_for_each_item_is_not_taken_for_one_for_each_channel(measure):
    a, b = related((3, 3, 9, 8))
    masks = a[:, 0] > 0
    with pytest.raises(ValueError, match=r"weight: shape is \(3, 9, 8\), expected a channel axis"):
        measure(a, b, ndim=2, weight=masks, channel_axis=1)
    for count, weight in [(2, masks), (1, masks[:1])]:  # these can be read in only one way
        images = {"a": a[:count], "b": b[:count], "ndim": 2, "channel_axis": 1}
        assert_array_equal(measure(**images, weight=weight), measure(**images, weight=weight[None]))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"bins": 3}, ValueError, "bins is 3, expected 4 to 256"),
        ({"bins": 257}, ValueError, "bins is 257"),
        ({"bins": 8.0}, TypeError, "bins is 8.0, expected an integer"),
        ({"range": (1, 1)}, ValueError, "range is 1.0 to 1.0, expected finite and increasing"),
        ({"range": (None, (0, np.inf))}, ValueError, "range is 0.0 to inf"),
        ({"range": (np.nan, 1)}, ValueError, "range is nan to 1.0"),
        ({"range": 1}, ValueError, r"range is 1, expected \(low, high\)"),
        ({"range": (0, 1, 2)}, ValueError, r"expected \(low, high\)"),
        ({"range": (0, (0, 1))}, ValueError, "range has 0 for an image"),
        ({"range": (0, None)}, TypeError, "an end of range is None"),
        ({"b": np.zeros((4, 6))}, ValueError, "expected the spatial axes of a"),
        ({"weight": np.ones(5)}, ValueError, "weight: shape is .* expected 2 spatial axes"),
        ({"a": np.zeros((0, 5)), "b": np.zeros((0, 5))}, ValueError, "no axis of length 0"),
    ],
)
def test_bad_arguments_are_refused(options, error, message):
    out = np.full((), 7.0)
    with pytest.raises(error, match=message):
        ff.mutual_information(**{"a": np.eye(4, 5), "b": np.eye(4, 5), **options}, ndim=2, out=out)
    assert out == 7
