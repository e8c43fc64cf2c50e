"""The results of fastfields.ndimage, against SciPy's."""

import inspect

import numpy as np
import pytest
from fastfields import ndimage
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as scipy_ndimage

import oracle

MIRRORS = ["mirror", "reflect", "grid-mirror"]
MODES = ["constant", "grid-constant", "nearest", *MIRRORS, "wrap", "grid-wrap"]
SHORT_SHAPES = [(1,), (2,), (3,), (1, 5), (4, 2), (3, 1, 4)]
# SciPy's prefilter for `reflect` is exact from about this length.
LONG_SHAPES = [(23,), (19, 22), (18, 20, 19)]
JUST_BELOW_HALF = np.nextafter(0.5, 0)

every_mode = pytest.mark.parametrize("mode", MODES)
every_order = pytest.mark.parametrize("order", range(6))


def both(name, *args, **options):
    return [getattr(module, name)(*args, **options) for module in (ndimage, scipy_ndimage)]


def agree(name, *args, **options):
    ours, theirs = both(name, *args, **options)
    assert_allclose(ours, theirs, rtol=0, atol=1e-11, strict=True, err_msg=str(options))


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("name", ndimage.__all__)
def test_signatures_are_scipys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in found]

    assert parameters(ndimage) == parameters(scipy_ndimage)


@every_mode
@every_order
@pytest.mark.parametrize("prefilter", [False, True])
def test_map_coordinates(random, mode, order, prefilter):
    inexact = prefilter and order > 1 and mode in ("reflect", "grid-mirror")
    for shape in LONG_SHAPES + ([] if inexact else SHORT_SHAPES):
        image, sizes = random.random(shape), np.array(shape)[:, None]
        near = random.uniform(-2, sizes + 1, (len(shape), 200))
        far = random.uniform(-3 * sizes - 16, 4 * sizes + 16, near.shape)
        halves = np.round(2 * np.hstack([near, far])) / 2
        for cval in (0, -2.5):
            points = np.hstack([near, far, halves]).reshape(len(shape), 8, -1)
            agree("map_coordinates", image, points, None, order, mode, cval, prefilter)


@every_mode
@every_order
def test_transforms(random, mode, order):
    options = {"order": order, "mode": mode, "cval": 1.5}
    for shape in LONG_SHAPES:
        image, ndim = random.random(shape), len(shape)
        matrix, offset = random.normal(size=(ndim, ndim)), random.uniform(0, 9, ndim)
        agree("affine_transform", image, matrix, offset, (7, 9, 8)[:ndim], **options)
        agree("affine_transform", image, matrix[0], offset, (7, 9, 8)[:ndim], **options)
        agree("shift", image, offset - 4, **options)
        if ndim > 1:
            agree("rotate", image, random.uniform(-400, 400), **options)


@pytest.mark.parametrize("mode", ["constant", "grid-constant", "nearest"])
def test_every_form_of_matrix(random, mode):
    image, square = (
        random.random((6, 7)),
        np.array([[0.91, 0.313, 1.01], [-0.217, 1.1, 0.53], [0, 0, 1]]),
    )
    for matrix in (square, square[:2], square[:2, :2], square[0, :2], square.tolist(), [2, 1]):
        for offset in (0, 0.7, (1, -0.4)):
            agree("affine_transform", image, matrix, offset, mode=mode)
    for ndim, rank in [(2, 1), (3, 1), (3, 2), (1, 3)]:
        image, matrix = random.random((6, 7, 8)[:ndim]), random.random((ndim, rank))
        agree("affine_transform", image, matrix, 0.3, (4, 5, 6)[:rank], mode=mode, cval=2)


def test_a_diagonal_may_hold_zero():
    image = np.arange(6.0).reshape(2, 3)
    result = ndimage.affine_transform(image, [0, 1], (1, 0), order=1)
    assert_array_equal(result, image[[1, 1]])


@pytest.mark.parametrize("axes", [(1, 0), (0, 2), (-1, 1), [3, 2]])
@pytest.mark.parametrize("reshape", [False, True])
@pytest.mark.parametrize("mode", ["constant", "grid-constant", "nearest"])
def test_rotate_takes_any_plane(random, axes, reshape, mode):
    image = random.random((5, 6, 3, 4))
    for layout in (image, np.asfortranarray(image)):
        agree("rotate", layout, 25, axes, reshape, mode=mode, cval=3)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("mode", ["constant", "wrap", "grid-constant"])
def test_faces_and_ties_fall_as_in_scipy(random, order, mode):
    options = {"order": order, "mode": mode, "cval": -1}
    for shape in [(8, 8), (7, 10), (1, 4)]:
        image = random.random(shape)
        for angle in range(-360, 451, 90):
            agree("rotate", image, angle, **options)
            agree("rotate", image, angle, reshape=False, **options)
        for step in (0, 1, -2, 0.5, -0.5, (3, -1)):
            agree("shift", image, step, **options)
    for _ in range(100):
        scale, offset = random.integers(1, 20, 2) / 10, random.integers(-20, 20, 2) / 10
        index = np.arange(30)[:, None]
        if JUST_BELOW_HALF in [
            *(scale * index + offset).flat,
            *(scale * (index + offset / scale)).flat,
        ]:
            continue  # see test_the_tie_that_differs
        for matrix in (scale, np.diag(scale)):
            agree("affine_transform", random.random((7, 8)), matrix, offset, (30, 30), **options)


def test_the_tie_that_differs():
    assert both("map_coordinates", [1, 4, 2], [[JUST_BELOW_HALF]], None, 0) == [1, 4]


@pytest.mark.parametrize("ndim", [2, 3])
def test_decimal_matrices_keep_the_points_that_scipy_keeps(random, ndim):
    image = random.random((9,) * ndim)
    for _ in range(200):
        matrix, offset = random.integers(-9, 10, (ndim, ndim)), random.integers(-30, 60, ndim)
        agree("affine_transform", image, matrix / 10, offset / 10, order=1, cval=-1)


def test_rotated_shapes_and_faces_are_scipys():
    for angle in range(0, 360, 15):
        for shape in [(1, 1), (1, 4), (3, 0), (5, 8), (9, 7)]:
            agree("rotate", np.ones(shape), angle, order=0)


@pytest.mark.parametrize(("mode", "value"), [("nearest", 2.7009619), ("grid-constant", 2.7475953)])
def test_samples_are_extended_and_not_coefficients(mode, value):
    assert ndimage.map_coordinates([1.0, 4, 2], [[0.5]], mode=mode) == pytest.approx([value])


@every_order
@pytest.mark.parametrize("mode", ["constant", "grid-constant"])
@pytest.mark.parametrize("cval", [np.nan, np.inf, -np.inf])
def test_cval_need_not_be_finite(random, order, mode, cval):
    # Near a knot, a weight may round to 0 or below, and make NaN of an infinity.
    image, points = random.random((9, 10)), random.integers(-10, 30, (2, 500)) / 2 + 0.25
    agree("map_coordinates", image, points, None, order, mode, cval, False)
    if mode == "constant" or order < 2:
        agree("map_coordinates", image, points, None, order, mode, cval)
        return
    # SciPy's prefilter spreads this cval over the whole image.
    prefiltered, plain = (
        ndimage.map_coordinates(image, points, None, order, mode, cval, prefilter)
        for prefilter in (True, False)
    )
    assert_array_equal(np.isfinite(prefiltered), np.isfinite(plain))


@every_mode
@pytest.mark.parametrize("order", [1, 3])
def test_nan_coordinates(random, mode, order):
    points = [[1.5, np.nan, 2.5, 3], [2.5, 1, np.nan, 3]]
    agree("map_coordinates", random.random((19, 22)), points, order=order, mode=mode, cval=7)


@every_mode
@pytest.mark.parametrize("order", range(2, 6))
def test_spline_filters(random, mode, order):
    inexact = mode in ("nearest", "reflect", "grid-mirror")
    for shape in LONG_SHAPES + ([] if inexact else [*SHORT_SHAPES, (2, 3, 4, 3, 2)]):
        image = random.random(shape) / 8
        agree("spline_filter", image, order, mode=mode)
        for axis in range(-1, len(shape)):
            agree("spline_filter1d", image, order, axis, mode=mode)


def test_spline_filters_that_only_copy():
    agree("spline_filter", 3)
    for order in (0, 1):
        agree("spline_filter1d", [[1, 4, 2]], order)


@pytest.mark.parametrize("size", [2, 3, 5])
def test_short_reflected_axes_are_exact_where_scipy_is_not(random, size):
    line = random.random(size)
    exact = oracle.prefilter(line[:, None], [3], ["dct2"])[:, 0]
    ours, theirs = both("spline_filter", line, mode="reflect")
    assert_allclose(ours, exact, rtol=0, atol=1e-14)
    assert np.abs(theirs - exact).max() > 1e-9


@pytest.mark.parametrize("order", [6, 7])
def test_orders_beyond_scipys(random, order):
    image, grid = random.random((6, 9, 1)), random.uniform(-9, 18, (40, 2))
    spline = [order] * 2, ["dct1"] * 2
    expected = oracle.pull(oracle.prefilter(image, *spline), grid, *spline)[:, 0]
    result = ndimage.map_coordinates(image[..., 0], grid.T, order=order, mode="mirror")
    assert_allclose(result, expected, rtol=0, atol=1e-11)


def test_empty_arrays():
    agree("map_coordinates", np.ones((3, 4)), np.empty((2, 0, 5)))
    agree("map_coordinates", np.ones(0), [[0.0, 1]], cval=3)
    agree("affine_transform", np.ones((3, 4)), np.eye(2), output_shape=(0, 2))
    agree("shift", np.ones((0, 3)), 1)
    agree("spline_filter", np.ones((0, 3)))
