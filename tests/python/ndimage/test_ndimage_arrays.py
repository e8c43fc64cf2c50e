"""The types, outputs and refusals of fastfields.ndimage."""

import subprocess
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from fastfields import ndimage
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage as scipy_ndimage

from test_ndimage import agree, both

IMAGE = np.random.default_rng(0).uniform(0, 127, (12, 12))
POINTS = np.random.default_rng(1).uniform(-2, 13, (2, 12, 12))
INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", ">i2"]
CALLS = {
    "map_coordinates": (POINTS,),
    "affine_transform": ([[0.913, 0.2171], [-0.3019, 1.0771]], 0.4321),
    "shift": (1.3217,),
    "rotate": (17, (1, 0), False),
    "zoom": (1.01,),
    "spline_filter": (),
    "spline_filter1d": (),
}

every_function = pytest.mark.parametrize("name", CALLS)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("mode", ["constant", "grid-constant", "nearest"])
def test_integers_are_scipys(dtype, order, mode):
    # SciPy pads with cval in the input's type, so there it must fit.
    pads = mode == "grid-constant" and order > 1
    for cval in (0, 7, 2.3, *(() if pads else (-3, 300))):
        for image, output in [(IMAGE.astype(dtype), None), (5 * IMAGE - 200, dtype)]:
            results = both("map_coordinates", image, POINTS, output, order, mode, cval)
            assert_array_equal(*results, strict=True)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_halves_round_away_from_zero_and_extremes_saturate(dtype):
    limits = np.iinfo(dtype)
    halves = np.tile(np.arange(-300, 300, 0.5), 60)
    assert_array_equal(*both("shift", halves, 0, dtype, order=0), strict=True)
    extremes = ndimage.shift([-np.inf, -1e30, 1e30, np.inf], 0, dtype, order=0)
    assert extremes.tolist() == [limits.min] * 2 + [limits.max] * 2


@pytest.mark.parametrize("dtype", ["i8", "u8", ">i8"])
def test_order_0_copies_64_bit_labels(dtype):
    small = IMAGE.astype(dtype)
    large = (small + 2**62).astype(dtype)
    for name, arguments in [("map_coordinates", (POINTS,)), ("rotate", (17,)), ("zoom", (1.7,))]:
        ours = getattr(ndimage, name)(large, *arguments, order=0, mode="nearest")
        theirs = getattr(scipy_ndimage, name)(small, *arguments, order=0, mode="nearest")
        assert_array_equal(ours - 2**62, theirs)
    assert ndimage.map_coordinates(large, [[np.nan], [1]], order=0, cval=7) == 7


@pytest.mark.parametrize("layout", "CF")
def test_a_colour_picture_is_scipys(layout):
    picture = np.random.default_rng(2).integers(0, 256, (120, 110, 3)).astype("u1", layout)
    assert_array_equal(*both("rotate", picture, 17), strict=True)
    assert_array_equal(*both("zoom", picture, (1.3, 0.7, 1), mode="mirror"), strict=True)


def test_masks():
    mask = IMAGE > 30
    assert_array_equal(*both("map_coordinates", mask, POINTS, order=0), strict=True)
    agree("map_coordinates", mask, POINTS, float)
    assert_array_equal(*both("shift", mask, 0.5, order=1), strict=True)
    assert ndimage.rotate(np.ones((30, 30), bool), 17, mode="mirror").all()


@every_function
@pytest.mark.parametrize("dtype", ["f4", ">f4", ">f8", "c8", "c16", ">c16"])
def test_floats_keep_their_precision(name, dtype):
    image = (IMAGE + 1j * IMAGE.T if "c" in dtype else IMAGE).astype(dtype)
    ours, theirs = both(name, image, *CALLS[name], output=None)
    tolerance = 16 * np.finfo(dtype).eps * np.abs(theirs).max()
    assert_allclose(ours, theirs, rtol=0, atol=tolerance, strict=True)


@every_function
def test_float64_results_are_computed_in_float64(name):
    for image in (IMAGE.astype("f4"), IMAGE.astype("u1"), IMAGE.tolist(), IMAGE.T[::-1]):
        agree(name, image, *CALLS[name], output="float64")


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i2", "i8"])
def test_coordinates_of_any_type(dtype):
    agree("map_coordinates", IMAGE, POINTS.astype(dtype), mode="nearest")


@pytest.mark.parametrize("mode", ["constant", "grid-constant"])
def test_complex_cval_and_promotion(mode):
    agree("map_coordinates", IMAGE * (1 + 2j), POINTS, mode=mode, cval=3 - 4j)
    with pytest.warns(UserWarning, match="complex"):
        assert ndimage.spline_filter(IMAGE * 1j).dtype == np.complex128


def test_integer_coefficients_are_truncated_after_each_axis():
    assert_array_equal(*both("spline_filter", IMAGE, output=np.int32), strict=True)


@every_function
@pytest.mark.parametrize("dtype", ["f8", ">f8", "i4", ">i2"])
def test_output_arrays_are_filled_and_returned(name, dtype):
    expected = getattr(scipy_ndimage, name)(IMAGE, *CALLS[name], output=np.dtype(dtype))
    for output in (np.empty((12, 12), dtype, "F"), np.empty((24, 12), dtype)[::-2]):
        assert getattr(ndimage, name)(IMAGE, *CALLS[name], output=output) is output
        assert_allclose(output, expected, rtol=0, atol=1e-11)


@every_function
@pytest.mark.parametrize("factor", [1, 1 + 2j])
@pytest.mark.parametrize("view", [lambda a: a, lambda a: a[::-1].T])
def test_the_output_may_overlap_the_input(name, factor, view):
    function, image = getattr(ndimage, name), IMAGE * factor
    options = {"order": 3 if "filter" in name else 1}
    expected = function(image, *CALLS[name], output=None, **options)
    result = function(image, *CALLS[name], output=view(image), **options)
    assert_allclose(result, expected, rtol=0, atol=1e-11)


def test_the_output_may_overlap_the_coordinates():
    points = POINTS.copy()
    result = ndimage.map_coordinates(IMAGE, points, points[1])
    assert_array_equal(result, ndimage.map_coordinates(IMAGE, POINTS))


def test_no_grid_is_copied_or_built():
    image, output = np.ones((2, 400, 400), np.float32)
    points = np.indices(image.shape, np.float32)
    labels, moved = np.ones((2, *image.shape), np.int64)
    tracemalloc.start()
    ndimage.shift(labels, 0.7, moved, order=0)
    ndimage.zoom(image[::2, ::2], 2, output, order=1)
    ndimage.map_coordinates(image, points, output, order=1)
    ndimage.affine_transform(image, [0.5, 2], 1, output=output, order=1)
    ndimage.shift(image, 0.5, output, order=1)
    ndimage.rotate(image, 10, reshape=False, output=output, order=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 10


def test_tensors_become_numpy_arrays():
    torch = pytest.importorskip("torch")
    result = ndimage.map_coordinates(torch.from_numpy(IMAGE), torch.from_numpy(POINTS))
    assert type(result) is np.ndarray
    assert_array_equal(result, ndimage.map_coordinates(IMAGE, POINTS))


def test_scipy_is_not_imported():
    script = "import sys, fastfields.ndimage; sys.exit('scipy' in sys.modules)"
    subprocess.run([sys.executable, "-B", "-c", script], check=True)


@pytest.mark.parametrize(
    ("name", "change", "error", "message"),
    [
        ("shift", {"input": np.ones((2,) * 4)}, ValueError, "only 1 to 3 dimensions"),
        ("shift", {"input": 1.0}, ValueError, r"input: shape is \(\)"),
        ("shift", {"input": ["a"]}, TypeError, "input: type is <U1, expected numbers"),
        ("shift", {"input": [[1], [2, 3]]}, ValueError, "input: .* inhomogeneous"),
        ("shift", {"input": SimpleNamespace(is_cuda=True)}, TypeError, "input is a CUDA tensor"),
        ("shift", {"shift": (1, 2, 3)}, ValueError, "expected one value, or 2"),
        ("shift", {"shift": np.nan}, ValueError, "shift is nan, expected finite"),
        ("shift", {"mode": "edge"}, ValueError, "'edge', expected one of: constant, grid-const"),
        ("shift", {"order": 8}, ValueError, "order is 8, expected 0 to 7"),
        ("shift", {"order": 1.5}, TypeError, "order is 1.5"),
        ("shift", {"cval": "0"}, TypeError, "cval is '0'"),
        ("shift", {"cval": 1j}, TypeError, "cval is 1j, expected a real number"),
        ("shift", {"output": complex}, TypeError, "complex128, expected real"),
        ("shift", {"input": IMAGE * 1j, "output": "f8"}, TypeError, "float64, expected complex"),
        ("shift", {"output": np.ones(3)}, ValueError, r"shape is \(3,\), expected \(12, 12\)"),
        ("shift", {"output": np.broadcast_to(0, (12, 12))}, ValueError, "output is read-only"),
        ("map_coordinates", {"coordinates": [1, 2]}, ValueError, r"expected \(2, \*points\)"),
        ("map_coordinates", {"coordinates": POINTS.T}, ValueError, r"expected \(2, \*points\)"),
        ("map_coordinates", {"coordinates": POINTS * 1j}, TypeError, "expected real numbers"),
        ("map_coordinates", {"input": IMAGE[:0], "mode": "wrap"}, ValueError, "cannot extend"),
        ("affine_transform", {"matrix": np.ones((3, 3))}, ValueError, "last row"),
        ("affine_transform", {"matrix": np.eye(4)}, ValueError, r"matrix: shape is \(4, 4\)"),
        ("affine_transform", {"output_shape": (3,)}, ValueError, "1-D output to a 2-D input"),
        ("affine_transform", {"output_shape": (3, -1)}, ValueError, "negative"),
        ("affine_transform", {"output_shape": (2,) * 4}, ValueError, "only 1 to 3 dimensions"),
        ("rotate", {"input": [1, 2]}, ValueError, "at least 2 axes"),
        ("rotate", {"axes": (0, -2)}, ValueError, "two different axes"),
        ("rotate", {"axes": (0, 2)}, ValueError, "axes is 2, expected -2 to 1"),
        ("rotate", {"axes": 0}, ValueError, "expected two axes"),
        ("rotate", {"angle": [1, 2]}, ValueError, "expected one number"),
        ("zoom", {"input": np.ones((2,) * 4)}, ValueError, "interpolates 4 axes"),
        ("zoom", {"input": 1.0}, ValueError, "expected at least 1 axis"),
        ("zoom", {"zoom": -1}, ValueError, "zoom is -1, expected sizes from 0"),
        ("zoom", {"zoom": (1, 2, 3)}, ValueError, "expected one value, or 2"),
        ("spline_filter", {"order": 1}, ValueError, "order is 1, expected 2 to 7"),
        ("spline_filter1d", {"axis": 2}, ValueError, "axis is 2, expected -2 to 1"),
    ],
)
def test_bad_arguments_name_the_cause(name, change, error, message):
    required = {
        "shift": {"shift": 1},
        "map_coordinates": {"coordinates": POINTS},
        "affine_transform": {"matrix": np.eye(2)},
        "rotate": {"angle": 10},
        "zoom": {"zoom": 2},
    }
    with pytest.raises(error, match=message):
        getattr(ndimage, name)(**{"input": IMAGE, **required.get(name, {}), **change})
