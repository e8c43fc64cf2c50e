"""Arrays as users have them: their types, strides and byte order, and bad arguments."""

import tracemalloc

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_array_equal

FIELD = np.random.default_rng(0).integers(0, 100, (6, 7)).astype(np.float32)
GRID = np.random.default_rng(1).uniform(-1, 7, (4, 5, 2)).astype(np.float32)
COARSE = {"grid": None, "displacement": GRID, "coarse": True}


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def in_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


VIEWS = [
    read_only,
    np.asfortranarray,
    lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    lambda a: np.repeat(a, 2, 1)[:, ::2],
]
COPIED = [
    unaligned,
    in_records,
    memoryview,
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: a.astype(a.dtype.newbyteorder().newbyteorder()),
]


@pytest.mark.parametrize("wrap", VIEWS + COPIED)
def test_any_array_gives_the_same_result(wrap):
    result = ff.pull(wrap(FIELD), wrap(GRID), order=0)
    assert_array_equal(result, ff.pull(FIELD, GRID, order=0), strict=True)


@pytest.mark.parametrize("view", [*VIEWS, "mapped"])
def test_views_are_not_copied(view, tmp_path):
    field = np.ones((500, 500), np.float32)
    np.save(tmp_path / "field.npy", field)
    field = np.load(tmp_path / "field.npy", mmap_mode="r") if view == "mapped" else view(field)
    tracemalloc.start()
    result = ff.pull(field, GRID)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < field.nbytes / 10
    assert type(result) is np.ndarray


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        *((name, "float32") for name in ("bool", "int8", "uint8", "int16", "uint16")),
        *((name, "float64") for name in ("int32", "uint32", "int64", "uint64")),
        *((name, name) for name in ("float16", "float32", "float64", "longdouble")),
    ],
)
def test_result_types(given, expected):
    field = FIELD.astype(given)
    reference = ff.pull(field.astype(np.float64), GRID)
    result = ff.pull(field, GRID)
    assert result.dtype == expected
    assert abs(result - reference).max() <= 400 * max(np.finfo(expected).eps, 1e-15)
    nearest = ff.pull(field.astype(np.float64), GRID, order=0).astype(given)
    assert_array_equal(ff.pull(field, GRID, order=0), nearest, strict=True)
    before = field.copy()
    ff.pull(field, GRID, order=3), ff.spline_coeff(field)
    assert_array_equal(field, before)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "int64", "uint64"])
def test_integer_results_are_rounded_and_saturated(dtype):
    values, limits = [0.4, 0.6, 2.5, -1e30, 1e30, np.inf, np.nan], np.iinfo(dtype)
    expected = np.array([0, 1, 2, limits.min, limits.max, limits.max, 0], dtype)
    assert_array_equal(
        ff.pull(values, affine=np.eye(2), order=0, dtype=dtype), expected, strict=True
    )


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "uint16", "float16"])
def test_compact_fields_are_not_copied(dtype, order):
    field = np.ones((1000, 1000), dtype)
    tracemalloc.start()
    result = ff.pull(field, GRID, order=order, dtype=dtype)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < field.nbytes / 10
    assert_array_equal(result, np.ones(GRID.shape[:-1], dtype), strict=True)


@pytest.mark.parametrize("dtype", ["bool", "float32", "float64"])
def test_a_bool_result_is_rounded(dtype):
    assert ff.pull(np.array([0, 1], dtype), [[0.01], [0.6]], dtype=bool).tolist() == [False, True]


def test_whole_coordinates_keep_their_precision():
    field = np.broadcast_to(np.float32(1), 2**25)
    assert ff.pull(field, np.array([2**25 - 1], np.int32), extrapolate="centers") == 1


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"field": FIELD[0]}, ValueError, r"field: shape is \(7,\), but .* 2 spatial axes"),
        ({"field": FIELD[:0]}, ValueError, r"shape is \(0, 7\), expected no axis of length 0"),
        ({"field": FIELD + 1j}, TypeError, "field: type is complex64, expected floats"),
        ({"field": "text"}, TypeError, "field: type is str"),
        ({"field": None}, TypeError, "field is None"),
        ({"field": [[1, 2], [3]]}, ValueError, "field: .* inhomogeneous"),
        ({"field": np.ones((3, 6, 7))}, ValueError, r"field has \(3,\), grid has \(4,\)"),
        ({"field": np.ones((1, 1, 1, 6, 7))}, ValueError, "lacks the 3 batch axes"),
        ({"grid": np.ones((3, 4))}, ValueError, r"grid: shape is \(3, 4\), .* ndim of 1 to 3"),
        ({"grid": 1.0}, ValueError, r"grid: shape is \(\)"),
        ({"grid": None}, ValueError, "no points"),
        ({"displacement": GRID}, ValueError, "both a grid and a displacement"),
        ({"grid": None, "displacement": GRID[0]}, ValueError, r"\*spatial, ndim"),
        ({"affine": np.eye(4)}, ValueError, r"affine: shape is \(4, 4\)"),
        ({"affine": np.ones((2, 2, 3))}, ValueError, "more than the 0 batch axes"),
        ({"grid": None, "affine": np.eye(3), "shape": (2, -1)}, ValueError, "negative"),
        ({"grid": None, "affine": np.eye(3), "shape": (2, 1.5)}, TypeError, "an integer"),
        ({"shape": (5, 4)}, ValueError, r"points of shape \(4, 5\)"),
        ({"order": 8}, ValueError, "order is 8, expected 0 to 7"),
        ({"order": 2**70}, ValueError, "expected 0 to 7"),
        ({"order": "cubic"}, TypeError, "order is 'cubic', expected an integer"),
        ({"order": (1, 1, 1)}, ValueError, "order has 3 values"),
        ({"bound": "reflect"}, ValueError, "'reflect', expected one of: zero, replicate, dct1"),
        ({"bound": ["dft", 3]}, ValueError, "bound is 3"),
        ({"extrapolate": True}, ValueError, "always, centers, edges"),
        ({"fill": "1"}, TypeError, "fill is '1'"),
        ({"margin": -1}, ValueError, "^margin is -1"),
        ({"mode": "nearest"}, TypeError, "unknown option 'mode'"),
        ({"units": "edges", "affine": np.eye(3)}, ValueError, "no affine"),
        ({"field": np.ones((6, 2, 7)), "channel_axis": 1}, ValueError, "channel_axis is 1"),
        ({"field": np.ones((6, 7, 2)), "channel_axis": 3}, ValueError, "channel_axis is 3"),
        ({"coarse": True}, ValueError, "coarse=True needs a displacement"),
        ({"displacement_order": 3}, ValueError, "need coarse=True"),
        ({**COARSE, "displacement_order": 0}, ValueError, "displacement_order is 0, expected 1"),
        (
            {**COARSE, "displacement_affine": np.eye(2)},
            ValueError,
            r"displacement_affine: shape is \(2, 2\)",
        ),
        ({**COARSE, "displacement": GRID[:0]}, ValueError, "control points on every axis"),
        ({"dtype": complex}, TypeError, "dtype: type is complex128"),
        ({"accumulate": True}, ValueError, "needs out"),
        ({"out": [0]}, TypeError, "out is a list"),
        ({"out": np.zeros((5, 4))}, ValueError, r"out: shape is \(5, 4\), expected \(4, 5\)"),
        ({"out": read_only(np.zeros((4, 5)))}, ValueError, "read-only"),
        (
            {"out": np.zeros((4, 5)), "dtype": "f4"},
            TypeError,
            "out: type is float64, expected float32",
        ),
        ({"out": np.zeros((4, 5), int), "accumulate": True}, TypeError, "needs floats"),
        ({"out": FIELD[:4, :5]}, ValueError, "out overlaps field"),
    ],
)
def test_bad_arguments_name_the_cause(change, error, message):
    before = FIELD.copy()
    with pytest.raises(error, match=message):
        ff.pull(**{"field": FIELD, "grid": GRID, **change})
    assert_array_equal(FIELD, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ff.push(np.ones(5), GRID, shape=(3, 3)), r"values: shape is \(5,\)"),
        (lambda: ff.push(np.ones((4, 5)), GRID, shape=3), "expected 2 sizes"),
        (lambda: ff.push(np.ones((4, 5)), GRID, shape=(3, 0)), "length 0"),
        (lambda: ff.push(np.ones((4, 5)), GRID, shape=(3, 3), batch_ndim=3), "batch_ndim is 3"),
        (lambda: ff.push(np.ones(5), affine=np.eye(3), shape=(3, 3)), "for an affine in 2-D"),
        (lambda: ff.count(affine=np.eye(3), shape=(3, 3)), "needs points_shape"),
        (lambda: ff.count(GRID, shape=(3, 3), points_shape=(4, 5)), "has that shape already"),
        (lambda: ff.count(affine=np.eye(2), shape=3, points_shape=2**63), "points_shape .* below"),
        (lambda: ff.spline_coeff(FIELD, ndim=3), "ndim is 3, expected 0 to 2"),
        (lambda: ff.spline_coeff(np.ones((1,) * 9)), "spatial axes is 9"),
        (lambda: ff.pull_labels([1, 2], [[0]], order=3), "expected 0 or 1 for labels"),
        (lambda: ff.pull_labels([1, 2], [[0]], bound="dst1"), "would negate labels"),
        (lambda: ff.set_num_threads(-1), "expected 0 to 1024"),
    ],
)
def test_bad_arguments_of_the_other_functions(call, message):
    with pytest.raises(ValueError, match=message):
        call()
