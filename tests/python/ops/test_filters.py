"""correlate, gaussian and box, against SciPy and against each axis's dense matrix."""

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import oracle

MODES = {
    "zero": "constant",
    "replicate": "nearest",
    "dct1": "mirror",
    "dct2": "reflect",
    "dft": "wrap",
}


def random_field(rng, ndim):
    """A batch of channel-last fields, with its axes in any order in memory."""
    shape = (rng.integers(1, 3), *rng.choice([1, 2, 3, 7, 18, 37], ndim), rng.integers(1, 4))
    order = rng.permutation(len(shape))
    return rng.normal(size=[shape[a] for a in order]).transpose(np.argsort(order))


def dense_correlation(field, kernels, bounds):
    for axis, (kernel, bound) in enumerate(zip(kernels, bounds, strict=True), 1):
        if kernel is not None:
            n = field.shape[axis]
            positions = np.arange(n)[:, None] + np.arange(len(kernel)) - len(kernel) // 2
            matrix = np.einsum("t,itj->ij", kernel, oracle.extension(positions, n, bound))
            field = np.moveaxis(np.tensordot(matrix, field, (1, axis)), 0, axis)
    return field


@pytest.mark.parametrize("seed", range(30))
def test_correlate_and_box_match_their_matrices(seed):
    rng = np.random.default_rng(seed)
    ndim = 1 + seed % 3
    field, bounds = random_field(rng, ndim), rng.choice(oracle.BOUNDS, ndim).tolist()
    sizes = rng.choice([1, 2, 3, 4, 9, 24, 81], ndim)
    kernels = [rng.normal(size=n) if rng.random() < 0.8 else None for n in sizes]
    result = ff.correlate(field, kernels, bound=bounds, channel_axis=-1)
    assert_allclose(result, dense_correlation(field, kernels, bounds), rtol=0, atol=1e-10)
    means = dense_correlation(field, [np.ones(n) / n for n in sizes], bounds)
    assert_allclose(ff.box(field, sizes, bound=bounds, channel_axis=-1), means, rtol=0, atol=1e-13)


@pytest.mark.parametrize("seed", range(15))
def test_the_filters_match_scipy(seed):
    rng = np.random.default_rng(seed)
    ndim = 1 + seed % 3
    field = rng.normal(size=rng.integers(9, 30, ndim))
    bounds = rng.choice(list(MODES), ndim).tolist()
    modes = [MODES[bound] for bound in bounds]
    sigma, orders = rng.uniform(0.5, 3, ndim), rng.integers(0, 4, ndim)
    truncate, sizes = rng.uniform(2, 5), rng.integers(1, 9, ndim)
    kernel = rng.normal(size=sizes[-1])
    for ours, theirs in [
        (
            ff.gaussian(field, sigma, derivative=orders, truncate=truncate, bound=bounds),
            ndimage.gaussian_filter(field, sigma, orders, mode=modes, truncate=truncate),
        ),
        (ff.box(field, sizes, bound=bounds), ndimage.uniform_filter(field, sizes, mode=modes)),
        (
            ff.correlate(field, [kernel], bound=bounds[-1]),
            ndimage.correlate1d(field, kernel, mode=modes[-1]),
        ),
    ]:
        assert_allclose(ours, theirs, rtol=0, atol=1e-12 * max(1, abs(theirs).max()))


def test_sigma_and_derivatives_are_in_the_units_of_the_voxel_size():
    x = 0.5 * np.arange(80.0)[:, None] + np.zeros(9)
    slope = ff.gaussian(3 * x, 2, derivative=(1, 0), voxel_size=(0.5, 4), truncate=8)
    assert_allclose(slope[33:-33], 3, rtol=1e-9)
    assert_array_equal(ff.gaussian(x**2, 2, voxel_size=(0.5, 4)), ff.gaussian(x**2, (4, 0.5)))


def test_the_spatial_axes_are_counted_as_in_spline_coeff():
    field = np.random.default_rng(0).normal(size=(3, 8, 9))
    for options, sigmas in [
        ({}, (1, 1, 1)),
        ({"ndim": 1}, (0, 0, 1)),
        ({"truncate": (4, 4)}, (0, 1, 1)),
        ({"channel_axis": 0}, (0, 1, 1)),
        ({"channel_axis": -1}, (1, 1, 0)),
    ]:
        expected = ndimage.gaussian_filter(field, sigmas)
        assert_allclose(ff.gaussian(field, 1, **options), expected, rtol=0, atol=1e-14)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint64"])
def test_integers_give_floats_that_keep_their_sign(dtype):
    step = np.array([1, 1, 0, 0], dtype)
    result = ff.correlate(step, [[-300, 300]])
    assert result.dtype == (np.float32 if step.itemsize <= 2 else np.float64)
    assert result.tolist() == [0, 0, -300, 0]
    assert ff.gaussian(step, 1, derivative=1).max() < 0


def test_integers_that_are_asked_for_are_rounded_and_saturated():
    line = np.array([0, 3, 200, 100], np.uint8)
    assert ff.correlate(line, [[-2, 1.9]], dtype="uint8").tolist() == [0, 6, 255, 0]
    assert ff.box(line.astype("float16"), 1).dtype == np.float16


def test_integers_are_rounded_once_where_floats_take_two_sweeps():
    field = np.random.default_rng(0).integers(0, 256, (90, 90, 150), np.uint8)
    error = ff.box(field, (91, 91, 3), dtype="uint8") - ff.box(field, (91, 91, 3))
    assert abs(error).max() <= 0.5 + 255 * 1e-5


def test_out_may_be_the_field_and_a_result_keeps_its_order():
    field = np.asfortranarray(np.random.default_rng(0).random((9, 8, 7), np.float32))
    expected = ff.gaussian(field, 1)
    assert expected.flags.f_contiguous
    assert ff.gaussian(field, 1, out=field) is field
    assert_array_equal(field, expected)
    assert ff.box(np.zeros((0, 4)), 3, ndim=1).shape == (0, 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("gaussian(x, -1, out=out)", "sigma is -1"),
        ("gaussian(x, np.nan, out=out)", "sigma is nan"),
        ("gaussian(x, 1e9, out=out)", r"sigma\[0\] is 1e\+09.*limit"),
        ("gaussian(x, (1, 2, 3), ndim=2, out=out)", "sigma has 3 values"),
        ("gaussian(x, (1, 0), derivative=1, out=out)", r"sigma\[1\] is 0, too small"),
        ("gaussian(x, 1, derivative=-1, out=out)", "derivative is -1"),
        ("gaussian(x, 1, voxel_size=0, out=out)", r"voxel_size\[0\] is 0"),
        ("gaussian(x, 1, voxel_size=-1, out=out)", r"voxel_size\[0\] is -1.*above 0"),
        ("gaussian(x, 1, truncate=-2, out=out)", "truncate is -2"),
        ("gaussian(x[None, None], 1)", "4 spatial axes.*ndim"),
        ("gaussian(x[1:], 1, out=out)", "out: shape is"),
        ("gaussian(out[::-1], 1, out=out)", "overlap"),
        ("box(x, 0, out=out)", "size is 0"),
        ("box(x, 2.5, out=out)", "size is 2.5"),
        ("box(x, (3, 3, 3), out=out)", "field: shape is .* 3 spatial axes"),
        ("correlate(x, [[1], []], out=out)", r"kernels\[1\] has 0 weights"),
        ("correlate(x, [1, 2, 1], out=out)", "kernels is not a list of kernels"),
        ("correlate(x, np.ones((2, 3)), out=out)", r"shape \(2, 3\), but only separable"),
        ("correlate(x, [], out=out)", "kernels has 0 kernels"),
        ("correlate(x, [np.ones((2, 2))], out=out)", r"a weight of kernels\[0\]"),
        ("correlate(x, [[1, np.inf]], out=out)", r"kernel\[0\]\[1\] is inf"),
        ("correlate(x, [np.ma.masked_equal([1, 2], 2)], out=out)", "kernels has masked"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(call, message):
    out = np.full((4, 5), 7.0)
    with pytest.raises((ValueError, TypeError), match=message):
        eval(f"ff.{call}", {"ff": ff, "np": np, "x": np.ones((4, 5)), "out": out})
    assert (out == 7).all()
