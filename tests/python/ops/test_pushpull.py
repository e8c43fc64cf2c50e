"""The public functions on NumPy arrays, against the dense oracle."""

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oracle

SHAPE, POINTS, CHANNELS = (6, 9), (5, 11), 2


def close(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-11, strict=True)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(params=range(8))
def case(request):
    """Every order and boundary occurs on both axes."""
    random = np.random.default_rng(request.param)
    orders = [request.param, (request.param + 3) % 8]
    bounds = [oracle.BOUNDS[(request.param + d) % 7] for d in (0, 2)]
    field, values = random.random((*SHAPE, CHANNELS)), random.random((*POINTS, CHANNELS))
    grid = random.uniform(-9, 18, (*POINTS, 2))
    return field, values, grid, (orders, bounds), {"order": orders, "bound": bounds}


@pytest.mark.parametrize("name", ["pull", "grad", "hess"])
def test_gathers_match_the_oracle(case, name):
    field, _, grid, spline, options = case
    ours, expected = getattr(ff, name), getattr(oracle, name)
    close(
        ours(field, grid, **options, channel_axis=-1, prefilter=False),
        expected(field, grid, *spline),
    )
    coefficients = oracle.prefilter(field, *spline)
    close(ours(field, grid, **options, channel_axis=-1), expected(coefficients, grid, *spline))


def test_scatters_and_the_prefilter_match_the_oracle(case):
    field, values, grid, spline, options = case
    pushed = ff.push(values, grid, shape=SHAPE, **options, channel_axis=-1, prefilter=False)
    close(pushed, oracle.push(values, grid, SHAPE, *spline))
    close(ff.count(grid, shape=SHAPE, **options), oracle.count(grid, SHAPE, *spline)[..., 0])
    close(ff.spline_coeff(field, **options, channel_axis=-1), oracle.prefilter(field, *spline))


def test_push_is_the_adjoint_of_pull_through_the_prefilter(case):
    field, values, grid, _, options = case
    pulled = ff.pull(field, grid, **options, channel_axis=-1)
    pushed = ff.push(values, grid, shape=SHAPE, **options, channel_axis=-1)
    assert np.vdot(pulled, values) == pytest.approx(np.vdot(field, pushed), abs=1e-10)


def test_displacements_and_affines_are_grids(random):
    field, moved = random.random(SHAPE), random.normal(size=(*POINTS, 2))
    affine, index = random.normal(size=(2, 3)), np.moveaxis(np.indices(POINTS), 0, -1)
    square = np.vstack([affine, [0, 0, 1]])
    for points, grid in [
        ({"displacement": moved}, index + moved),
        (
            {"displacement": moved, "affine": affine},
            (index + moved) @ affine[:, :2].T + affine[:, 2],
        ),
        ({"grid": moved, "affine": square}, moved @ affine[:, :2].T + affine[:, 2]),
        ({"affine": square}, index @ affine[:, :2].T + affine[:, 2]),
    ]:
        values = ff.pull(field, grid, order=3)
        close(ff.pull(field, **points, shape=POINTS, order=3), values)
        close(ff.push(values, **points, shape=SHAPE), ff.push(values, grid, shape=SHAPE))
        alone = {"points_shape": POINTS} if len(points) == 1 and "affine" in points else {}
        close(ff.count(**points, **alone, shape=SHAPE), ff.count(grid, shape=SHAPE))
    close(ff.pull(field, affine=np.eye(3)), field)


@pytest.mark.parametrize("points", [(7,), (4, 5), (2, 3, 4)])
@pytest.mark.parametrize("first", [False, True])
def test_batches_and_channels_are_loops(random, points, first):
    field, grid = random.random((3, 4, *SHAPE)), random.uniform(0, 8, (3, *points, 2))
    options = {"order": 3, "channel_axis": 1 if first else -1}

    def placed(array, terms=0):
        return array if first else np.moveaxis(array, 1, -1 - terms)

    def looped(function, source, **more):
        return np.array(
            [
                [function(c, at, order=3, **more) for c in item]
                for item, at in zip(source, grid, strict=True)
            ]
        )

    values = looped(ff.pull, field)
    pulled = ff.pull(placed(field), grid, **options)
    close(pulled, placed(values))
    assert pulled.flags.c_contiguous
    close(ff.grad(placed(field), grid, **options), placed(looped(ff.grad, field), 1))
    expected = placed(looped(ff.push, values, shape=SHAPE, batch_ndim=0))
    close(ff.push(pulled, grid, shape=SHAPE, **options, batch_ndim=1), expected)
    close(ff.push(pulled, grid, shape=SHAPE, **options, out=np.empty_like(expected)), expected)
    if first or len(points) == 2:
        close(ff.push(pulled, grid, shape=SHAPE, **options), expected)
    coefficients = ff.spline_coeff(placed(field), ndim=2, channel_axis=options["channel_axis"])
    close(ff.pull(coefficients, grid, **options, prefilter=False), pulled)


def test_batch_axes_broadcast(random):
    field, affines = random.random((2, 1, *SHAPE)), random.normal(size=(3, 2, 3))
    expected = [[ff.pull(image[0], affine=affine) for affine in affines] for image in field]
    close(ff.pull(field, affine=affines), np.array(expected))
    grid = random.random((1, 3, 4, 2))
    assert ff.pull(field, grid).shape == (2, 3, 4)
    assert ff.count(affine=affines, shape=SHAPE, points_shape=(2, 2)).shape == (3, *SHAPE)


def test_one_point_and_no_points():
    assert ff.pull([[1, 2], [3, 4]], [0.5, 0.5]) == 2.5
    assert ff.pull(np.ones(SHAPE), np.empty((0, 2))).shape == (0,)
    assert_array_equal(ff.push([], np.empty((0, 1)), shape=2), [0, 0])
    assert_array_equal(ff.push(2, [0.25], shape=2), [1.5, 0.5])


def test_options_reach_the_kernels():
    line = np.array([1.0, 2, 4])
    close(ff.pull(line, [[-0.04], [-0.06]], extrapolate="centers", fill=9), np.array([1.0, 9]))
    close(ff.pull(line, [[-0.04]], extrapolate="centers", margin=0), np.array([0.0]))
    close(ff.pull(line, [[0.5]], order=0, ties="even"), np.array([1.0]))
    close(ff.pull(line, [[0.5]], units="centers"), np.array([3.0]))
    close(ff.grad(line, [[1.5]], abs=True), np.array([[6.0]]))


@pytest.mark.parametrize(
    ("bound", "expected"), [("dct1", 2.40625), ("dct2", 2.775), ("dft", 2.625)]
)
def test_the_prefilter_extends_as_the_sampler_does(bound, expected):
    assert ff.pull([1, 4, 2], [0.5], order=3, bound=bound) == pytest.approx(expected)


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("dtype", ["f8", ">f8", "f4"])
@pytest.mark.parametrize("channel_axis", [None, 0, -1])
def test_out_is_overwritten_or_added_to(random, order, dtype, channel_axis):
    shape = {None: (6, 6), 0: (2, 6, 6), -1: (6, 6, 2)}[channel_axis]
    field, grid = random.random(shape), random.uniform(0, 5, (6, 6, 2))
    for function in (ff.pull, ff.grad, ff.push):
        options = {"shape": (6, 6), "order": order, "channel_axis": channel_axis}
        expected = function(field, grid, **options)
        out = np.full(expected.shape, np.nan, dtype, order="F")
        assert function(field, grid, **options, out=out) is out
        assert function(field, grid, **options, out=out, accumulate=True) is out
        assert_allclose(out, 2 * expected, rtol=4 * np.finfo(dtype).eps, atol=1e-12)


def test_the_prefilter_works_in_place_and_on_the_last_axes(random):
    field = random.random((3, *SHAPE))
    expected = np.array([ff.spline_coeff(image) for image in field])
    close(ff.spline_coeff(field, (3, 3)), expected)
    close(ff.spline_coeff(field, channel_axis=0), expected)
    assert ff.spline_coeff(field, ndim=2, out=field) is field
    close(field, expected)


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize(
    "matrix", [None, [[0.3, 0, 0.5], [0, 0.2, -1]], [[0.3, 0.1, 0], [0, 0.2, 1]]]
)
def test_a_coarse_displacement_is_its_spline(random, order, matrix):
    field, controls, affine = (
        random.random((2, *SHAPE)),
        random.normal(size=(2, 3, 4, 2)),
        np.eye(3) * 0.9,
    )
    scale = np.array([3, 4]) / POINTS
    to_controls = (
        np.column_stack([np.diag(scale), (scale - 1) / 2]) if matrix is None else np.array(matrix)
    )
    index = np.moveaxis(np.indices(POINTS), 0, -1) @ to_controls[:, :2].T + to_controls[:, 2]
    dense = {
        "affine": affine,
        "displacement": [oracle.pull(u, index, [order] * 2, ["replicate"] * 2) for u in controls],
    }
    coarse = {
        "affine": affine,
        "displacement": controls,
        "coarse": True,
        "displacement_order": order,
        "displacement_affine": matrix,
    }
    values = ff.pull(field, **dense)
    close(ff.pull(field, **coarse, shape=POINTS), values)
    close(ff.push(values, **coarse, shape=SHAPE), ff.push(values, **dense, shape=SHAPE))
    close(ff.count(**coarse, shape=SHAPE, points_shape=POINTS), ff.count(**dense, shape=SHAPE))
    assert ff.pull(field, **coarse).shape == field.shape
    steep = {"displacement": [[0], [-1]], "coarse": True, "displacement_affine": [[1e5, 0]]}
    close(ff.pull([1.0, 2, 4], **steep), np.array([1.0, 1, 2]))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", ">u4", "int64"])
def test_labels_go_to_the_heaviest_one_hot_field(random, dtype):
    labels, grid = random.integers(0, 5, SHAPE).astype(dtype), random.uniform(-2, 10, (*POINTS, 2))
    ids = np.unique(labels)
    weights = oracle.pull((labels[..., None] == ids).astype(float), grid, [1, 1], ["dct2"] * 2)
    assert_array_equal(
        ff.pull_labels(labels, grid), ids[weights.argmax(-1)].astype(ids.dtype.name), strict=True
    )


def test_a_fill_label_is_exact_or_refused():
    def outside(dtype, fill):
        return ff.pull_labels(np.ones(3, dtype), [[-9.0]], extrapolate="edges", fill=fill).item()

    for dtype, fill in [("i1", -128), ("u1", 255.0), ("?", 1), ("i8", 2**60), ("u8", 2**64 - 1)]:
        assert outside(dtype, fill) == fill
    refused = [("u1", -1), ("i1", 128), ("?", 2), ("i4", 0.5), ("i4", np.nan), ("i8", 2**63)]
    for dtype, fill in [*refused, ("i8", 2**60 + 1), ("i8", np.int64(2**60 + 1))]:
        with pytest.raises(ValueError, match=r"fill is .*, expected a label"):
            outside(dtype, fill)


@pytest.mark.parametrize("function", [ff.pull, ff.pull_labels])
@pytest.mark.parametrize(
    "ids", [np.array([2**64 - 1, 2**53 + 1], "u8"), np.array([614454277, -7], "i4")]
)
def test_wide_labels_are_copied_exactly(function, ids):
    assert_array_equal(function(ids, [[1.2], [0.4]], order=0), ids[::-1], strict=True)


def test_a_count_is_exact_beyond_the_integers_of_float32():
    points = np.broadcast_to(np.zeros(1, "f4"), (20_000_000, 1))
    assert ff.count(points, shape=(2,))[0] == pytest.approx(2e7, rel=1e-5)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_joint_histogram_keeps_its_mass(random, order):
    pairs = (31 * random.random((1_000_000, 2)) ** 8).astype("f4")
    pairs[::2] = 0.3  # the background
    exact = ff.count(pairs, shape=(32, 32), order=order, dtype="f8")
    assert_allclose(ff.count(pairs, shape=(32, 32), order=order), exact, rtol=1e-5)
