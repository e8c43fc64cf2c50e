"""Lazy results equal those in memory, for random options, sources, chunks and budgets."""

import subprocess
import sys

import dask
import dask.array as da
import fastfields as ff
import numpy as np
import pytest
import zarr
from fastfields import dask as lazy
from fastfields.dask._operand import Operand, box_shape
from fastfields.dask._window import prefilter_halo
from numpy.testing import assert_allclose, assert_array_equal

BOUNDS = ("zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft")
SEEDS = range(12)


@pytest.fixture(autouse=True)
def on_this_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def boxes(monkeypatch):
    """The shapes of all that is read of arrays with over 100 elements."""
    shapes, read = [], Operand.read

    def spy(self, box, blocks=None):
        if np.prod(self.shape, dtype=float) > 100:
            shapes.append(box_shape(box))
        return read(self, box, blocks)

    monkeypatch.setattr(Operand, "read", spy)
    return shapes


class Draw:
    """Random arguments. One axis is long, so that halos do not reach its ends."""

    def __init__(self, *seed):
        self.random = np.random.default_rng(seed)
        self.ndim = self.one(1, 2, 3)
        self.batch = self.one((), (), (2,))
        self.channel_axis = self.one(None, None, -1, -self.ndim - 1)

    def one(self, *choices):
        return choices[self.random.integers(len(choices))]

    def each(self, *choices):
        return [self.one(*choices) for _ in range(self.ndim)]

    def sizes(self):
        sizes = self.random.integers(1, 9 if self.ndim == 3 else 30, self.ndim)
        sizes[self.random.integers(self.ndim)] = self.random.integers(40, 200)
        return tuple(sizes.tolist())

    def field(self, sizes, dtype, channels=2, batch=None):
        shape = [*(self.batch if batch is None else batch), *sizes]
        if self.channel_axis is not None:
            shape.insert(len(shape) + 1 + self.channel_axis, channels)
        return (self.random.random(shape) * 100).astype(dtype)

    def chunks(self, shape):
        cuts = [self.random.integers(0, n + 1, self.random.integers(2 + n // 20)) for n in shape]
        cuts = [np.r_[0, c, c[:1] + 1, n].clip(0, n) for c, n in zip(cuts, shape, strict=True)]
        return tuple(tuple(np.diff(np.unique(c)).tolist()) for c in cuts)

    def stored(self, array):
        kind = self.one("dask", "dask", "zarr", "numpy")
        if kind == "dask":
            return da.from_array(array, self.chunks(array.shape))
        if kind == "zarr":
            return zarr.create_array({}, data=array, chunks=[n // 2 + 1 for n in array.shape])
        return array

    def run(self, function, *arguments, like, **options):
        options["chunks"] = self.one(None, *[self.chunks(like.shape)] * 3)
        try:
            result = function(
                *arguments, **options, memory_budget=self.one(4000, 20000, 99000, "1 GB")
            )
        except ValueError as error:
            assert "memory_budget" in str(error)
            result = function(*arguments, **options)
        assert result.dtype == like.dtype and result.shape == like.shape
        assert options["chunks"] in (None, result.chunks) or function is lazy.matvec
        return result.compute()


def assert_equal_within_rounding(got, expected, roundings, size=100):
    """An integer is rounded from float32 or float64, and may fall on either side of a half."""
    if expected.dtype.kind != "f":
        assert_allclose(got, expected, rtol=0, atol=int(roundings > 0), strict=True)
        return
    atol = roundings * np.finfo(expected.dtype).eps * size
    assert_allclose(got, expected, rtol=0, atol=atol, strict=True)


def random_points(draw, before, after):
    """Tenths put points within round-off of ties. Some lie several periods away."""
    random, ndim, points = draw.random, draw.ndim, {"shape": after}
    kind = draw.one("affine", "affine", "dense", "coarse", "placed")
    if kind == "affine" or draw.one(True, False):
        batch = draw.one((), (), (2,), (2, 1))
        matrix = np.eye(ndim, ndim + 1) + random.normal(0, 0.2, (*batch, ndim, ndim + 1))
        matrix[..., :-1] *= draw.one(1, 1, -1, 3)
        matrix[..., -1] = random.normal(size=ndim) * before * draw.one(0, 0.2, 3)
        points["affine"] = matrix.round(1 if kind in ("affine", "dense") else 9)
    if kind != "affine":
        sizes = after if kind == "dense" else random.integers(1, 12, ndim)
        u = random.normal(0, 2, (*draw.one((), draw.batch), *sizes, ndim))
        if kind == "dense":
            u = (2 * u).round().astype(draw.one("f4", "f8")) / 2
            u.flat[random.integers(u.size)] = draw.one(np.nan, np.inf, 0)
        else:
            points |= {"coarse": True, "displacement_order": draw.one(1, 2, 3)}
        if kind == "placed":
            points["displacement_affine"] = random.normal(0, 0.1, (ndim, ndim + 1))
        points["displacement"] = u
    return points


def stored_points(draw, points):
    if "displacement" not in points:
        return points
    return points | {"displacement": draw.stored(points["displacement"]), "max_displacement": 12}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_displacement_with_its_components_first(seed):
    draw = Draw(9, seed)
    before, after, points = draw.sizes(), draw.sizes(), {}
    while "displacement" not in points:
        points = random_points(draw, before, after)
    last = points["displacement"]
    axis = last.ndim - 1 - draw.ndim
    first = points | {"displacement": np.moveaxis(last, -1, axis).copy(), "component_axis": axis}
    options = {"channel_axis": draw.channel_axis, "order": draw.one(0, 1, 3)}
    field = draw.field(before, "f8")
    expected = ff.pull(field, **points, **options)
    got = draw.run(
        lazy.pull, draw.stored(field), **stored_points(draw, first), **options, like=expected
    )
    assert_allclose(got, expected, rtol=0, atol=1e-9)


def test_components_that_come_first_need_their_axis():
    with pytest.raises(ValueError, match="give component_axis=1"):
        lazy.pull_labels(np.zeros((1, 5, 6), int), displacement=da.zeros((1, 2, 5, 6)))


@pytest.mark.parametrize("seed", SEEDS)
def test_pull(seed):
    for trial in range(10):
        draw = Draw(0, seed, trial)
        before, after = draw.sizes(), draw.sizes()
        field = draw.field(before, draw.one("f4", "f4", "f8", "u2", "i4"))
        points = random_points(draw, before, after)
        options = {
            "order": draw.one(0, 1, 3, draw.each(0, 1, 2, 3, 5, 7)),
            "bound": draw.each(*BOUNDS),
            "extrapolate": draw.one("always", "always", "centers", "edges", "voxels"),
            "margin": draw.one(0, 0.1, 3),
            "fill": 7.5,
            "prefilter": draw.one(True, True, False),
            "channel_axis": draw.channel_axis,
            "dtype": draw.one(None, None, "u1"),
        }
        expected = ff.pull(field, **points, **options)
        source, points = draw.stored(field), stored_points(draw, points)
        got = draw.run(lazy.pull, source, like=expected, **points, **options)
        # In float64 the rounding of coordinates, which reach 2000, outweighs that of the sums.
        roundings = 0 if options["order"] == 0 else 8000 if expected.dtype == "f8" else 32
        assert_equal_within_rounding(got, expected, roundings)


@pytest.mark.parametrize("seed", SEEDS)
def test_pull_labels(seed):
    for trial in range(4):
        draw = Draw(1, seed, trial)
        before, after = draw.sizes(), draw.sizes()
        labels = draw.field(before, "u1") % 4
        labels = draw.one(labels, labels > 1, labels + np.int64(2**60))
        points = random_points(draw, before, after)
        options = {
            "order": draw.one(0, 1, draw.each(0, 1)),
            "bound": draw.each("zero", "replicate", "dct1", "dct2", "dft"),
            "extrapolate": draw.one("always", "voxels"),
            "fill": 1,
            "channel_axis": draw.channel_axis,
        }
        expected = ff.pull_labels(labels, **points, **options)
        source, points = draw.stored(labels), stored_points(draw, points)
        got = draw.run(lazy.pull_labels, source, like=expected, **points, **options)
        assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_resize(seed):
    for trial in range(10):
        draw = Draw(2, seed, trial)
        field, shape = draw.field(draw.sizes(), draw.one("f4", "f8", "u2")), draw.sizes()
        options = {
            "order": draw.one(0, 1, 3, draw.each(0, 1, 2, 3, 5)),
            "bound": draw.each(*BOUNDS),
            "antialias": draw.each(True, False),
            "channel_axis": draw.channel_axis,
        }
        if draw.one(True, True, False):
            options["anchor"] = draw.each("edges", "centers", "first", "last")
        else:
            options |= {"scale": draw.each(0, 0.1, 0.7, 1, 2.5), "shift": draw.each(0, -30.5, 333)}
        expected = ff.resize(field, shape, **options)
        got = draw.run(lazy.resize, draw.stored(field), shape, like=expected, **options)
        assert_equal_within_rounding(
            got, expected, 4000 if expected.dtype == "f8" else 32 * (got.dtype == "f4")
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_spline_coeff(seed):
    for trial in range(4):
        draw = Draw(3, seed, trial)
        field = draw.field(draw.sizes(), draw.one("f4", "f8", "i2"))
        options = draw.each(*range(8)), draw.each(*BOUNDS)
        expected = ff.spline_coeff(field, *options, channel_axis=draw.channel_axis)
        got = draw.run(
            lazy.spline_coeff,
            draw.stored(field),
            *options,
            like=expected,
            channel_axis=draw.channel_axis,
        )
        assert_equal_within_rounding(got, expected, 16, np.abs(expected).max())


def random_filter(draw, name):
    if name == "box":
        return {"size": draw.each(1, 2, 5, 8, 31), "ndim": draw.ndim}
    if name == "correlate":
        lengths = [draw.one(0, 1, 2, 5, 6, 25) for _ in range(draw.ndim)]
        return {"kernels": [draw.random.uniform(-1, 1, n) / n if n else None for n in lengths]}
    return {
        "sigma": draw.each(1, 1.4, 3),
        "ndim": draw.ndim,
        "derivative": draw.each(0, 0, 1),
        "truncate": draw.each(1.5, 4),
        "voxel_size": draw.each(0.7, 1, 2),
    }


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["correlate", "gaussian", "box"])
def test_filters(name, seed):
    for trial in range(3):
        draw = Draw(5, seed, trial)
        field = draw.field(draw.sizes(), draw.one("f4", "f8", "i2"))
        options = {"bound": draw.each(*BOUNDS), "channel_axis": draw.channel_axis}
        options |= random_filter(draw, name)
        expected = getattr(ff, name)(field, **options)
        got = draw.run(getattr(lazy, name), draw.stored(field), like=expected, **options)
        assert_equal_within_rounding(got, expected, 8, np.abs(field).max())


def test_a_filter_reads_its_radius_and_takes_its_options_as_they_were(boxes):
    sigma, volume = np.array([1.0, 2.0]), zarr.ones((300, 300), dtype="u2")
    smooth = lazy.gaussian(volume, sigma, chunks=100)
    sigma[:] = -1
    assert_allclose(smooth[100:200, 100:200].compute(), 1, rtol=1e-6)
    assert boxes == [(108, 116)]
    with pytest.raises(ValueError, match="sigma is -1"):
        lazy.gaussian(volume, sigma)


@pytest.mark.parametrize("seed", SEEDS)
def test_matvec(seed):
    for trial in range(5):
        draw = Draw(4, seed, trial)
        sizes, is_flow = draw.sizes(), draw.channel_axis is not None and draw.one(True, False)
        options = {"bound": draw.each(*BOUNDS, "sliding"), "channel_axis": draw.channel_axis}
        options |= {"absolute": 1, "membrane": 0.5, "bending": 0.25, "voxel_size": draw.each(1, 2)}
        kind = ff.FlowRegulariser if is_flow else ff.FieldRegulariser
        reg = kind(draw.ndim, **options, **({"shears": 1, "div": 2} if is_flow else {}))
        x, packed = draw.field(sizes, "f8", draw.ndim), draw.ndim * (draw.ndim + 1) // 2
        others = {
            "weight": draw.one(None, draw.random.random(sizes), draw.field(sizes, "f4", 1, (2,))),
            "hessian": draw.one(None, np.array(2.0), draw.field(sizes, "f8", packed)),
        }
        expected = reg.matvec(x, **others)
        others = {name: a if np.ndim(a) == 0 else draw.stored(a) for name, a in others.items()}
        got = draw.run(lazy.matvec, reg, draw.stored(x), like=expected, **others)
        assert_equal_within_rounding(got, expected, 16, np.abs(expected).max())


@pytest.mark.parametrize("side", [1, 2, 3, 8])
def test_a_step_has_no_seam(side):
    step = da.from_array(np.repeat([0.0, 8], 4), side)
    moved = lazy.pull(step, affine=[[1, 0.5]], order=3, bound="dct1", chunks=side)
    assert moved[2].compute() == pytest.approx(-0.8028169, abs=1e-7)


def test_halos_depend_on_the_prefilter_poles():
    assert [prefilter_halo(p, t) for p in (1, 3, 7) for t in ("float32", "float64")] == [
        0,
        0,
        14,
        29,
        29,
        62,
    ]


@pytest.mark.parametrize("bound", ["replicate", "dct2", "dft"])
def test_far_corners_of_a_terabyte_read_little_and_stay_exact(bound, boxes):
    n = 2**33
    volume = zarr.create_array({}, shape=(n, 32), chunks=(64, 32), dtype="f4")
    ends = np.random.default_rng(0).random((128, 32), np.float32)
    volume[:64], volume[-64:] = ends[:64], ends[64:]
    options = {"order": 3, "bound": bound, "shape": (40, 32)}
    got = lazy.pull(volume, affine=[[1, 0, n - 20.25], [0, 1, 0]], **options).compute()
    assert_equal_within_rounding(
        got, ff.pull(ends, affine=[[1, 0, 107.75], [0, 1, 0]], **options), 8, 1
    )
    assert len(boxes) == 1 and boxes[0][0] <= 40 + 4 + 2 * 14

    u = np.full((40, 32, 2), 0.003, np.float32)
    far = da.concatenate([da.zeros((n - 40, 32, 2), dtype="f4", chunks=-1), u])
    got = lazy.pull(volume, displacement=far, bound=bound, chunks=far.chunks[:2])[-40:].compute()
    near = np.concatenate([np.zeros((88, 32, 2), "f4"), u])
    assert_equal_within_rounding(got, ff.pull(ends, displacement=near, bound=bound)[-40:], 4, 1)


@pytest.mark.parametrize("is_dask", [False, True])
def test_a_box_over_the_budget_is_split(is_dask, boxes):
    volume = np.random.default_rng(0).random((64, 64, 64), np.float32)
    source = da.from_array(volume, 8) if is_dask else volume
    small = lazy.resize(source, (8, 8, 8), antialias=True, chunks=8, memory_budget="200 kB")
    assert small.npartitions == 1
    assert_equal_within_rounding(
        small.compute(), ff.resize(volume, (8, 8, 8), antialias=True), 8, 1
    )
    assert len(boxes) > 5 and 4 * max(map(np.prod, boxes)) <= 200_000
    assert max(len(keys) for keys in small.dask.get_all_dependencies().values()) < 200


def test_nothing_is_read_for_points_outside_the_field_of_view(boxes):
    outside = lazy.pull(
        np.ones((50, 50)), affine=[[1, 0, 60], [0, 1, 0]], extrapolate="edges", fill=3
    )
    assert (outside.compute() == 3).all() and not boxes


def test_max_displacement_is_needed_and_enforced():
    field, u = da.ones((20, 20), chunks=5), da.full((20, 20, 2), -2.5, chunks=7)
    with pytest.raises(ValueError, match="needs max_displacement"):
        lazy.pull(field, displacement=u)
    assert (lazy.pull(field, displacement=u, max_displacement=2.5).compute() == 1).all()
    assert (lazy.pull(field.compute(), displacement=u).compute() == 1).all()
    with pytest.raises(ValueError, match=r"reaches \[2.5, 2.5\], which exceeds max_displacement"):
        lazy.pull(field, displacement=u, max_displacement=(3, 2)).compute()


def test_paths_and_stores_are_opened(tmp_path):
    data = np.arange(24, dtype=">u2").reshape(4, 6)
    stored = zarr.create_group(tmp_path, zarr_format=2).create_array("0", data=data)
    for source in (
        tmp_path / "0",
        str(tmp_path / "0"),
        zarr.storage.LocalStore(tmp_path / "0"),
        stored,
    ):
        assert_array_equal(lazy.resize(source, (2, 3)), ff.resize(data, (2, 3)))
    with pytest.raises(TypeError, match=r"Zarr group, expected one of its arrays: \['0'\]"):
        lazy.resize(tmp_path, (2, 3))


def test_default_chunks_follow_shards_and_the_scale():
    def chunksize(source, side):
        return lazy.resize(source, (side,) * 3, order=0, antialias=True, dtype="u2").chunksize

    def empty(**options):
        return zarr.create_array({}, shape=(8192,) * 3, chunks=(64,) * 3, dtype="u2", **options)

    assert chunksize(empty(), 8192) == (256,) * 3
    assert chunksize(empty(shards=(512,) * 3), 8192) == (512,) * 3
    assert chunksize(empty(), 32) == (1,) * 3
    assert chunksize(da.zeros((8, 8, 8), dtype="u2"), 512) == (256,) * 3
    assert chunksize(da.zeros((400,) * 3, dtype="u2", chunks=100), 200) == (50,) * 3


@pytest.mark.parametrize("side", [100, 500, 2000])
def test_the_limit_on_a_scale_is_that_of_the_whole(side):
    line, options = np.arange(10000.0), {"scale": 20, "bound": "zero"}
    got = lazy.resize(line, 2000, **options, chunks=side)
    assert_array_equal(got, ff.resize(line, 2000, **options))
    with pytest.raises(ValueError, match="past the limit"):
        lazy.resize(line, 2000, scale=1e6, chunks=side)


def test_a_displacement_is_taken_as_it_was_and_may_be_at_its_limit():
    line, u = da.arange(40.0, chunks=4), np.full((40, 1), 0.1, np.float32)
    moved = lazy.pull(line, displacement=u, max_displacement=0.1, out=None, memory_budget=1e6)
    u += 7
    assert_allclose(moved[:-1], np.arange(39) + 0.1, rtol=1e-7)


def test_empty_results():
    assert lazy.pull(da.ones((3, 4)), affine=np.eye(3), shape=(0, 5)).compute().shape == (0, 5)
    assert lazy.resize(da.ones((0, 3, 4)), (2, 2)).compute().shape == (0, 2, 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"out": 1}, "out is not supported"),
        ({"ties": "even"}, "ties='even' is not an option"),
        ({"extrapolate": "wrap"}, "extrapolate='wrap' is not an option"),
        ({"grid": np.ones((3, 2))}, "a grid is not supported"),
        ({"chunks": 0}, "chunks is 0"),
        ({"order": 8}, "order is 8"),
        ({"bound": "mirror"}, "bound is 'mirror'"),
        ({"affine": None}, "no points are given"),
        ({"affine": np.full((2, 3), np.nan)}, "affine is not finite"),
        ({"affine": np.eye(4)}, "3 spatial axes"),
        ({"displacement": np.ones((5, 6, 2)), "shape": (6, 5)}, "has points of shape"),
        ({"max_displacement": -1}, "max_displacement is -1"),
        ({"memory_budget": 1000, "order": 3}, "memory_budget is 1000 bytes, expected at least"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, words):
    never = da.from_delayed(dask.delayed(pytest.fail)("computed"), (90, 90), "f4")
    with pytest.raises((TypeError, ValueError), match=words):
        lazy.pull(never, **{"affine": np.eye(3)} | options)


def test_operands_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match=r"weight: shape is \(9, 8\)"):
        lazy.matvec(ff.FieldRegulariser(2), da.ones((8, 9, 1)), weight=da.ones((9, 8)))
    with pytest.raises(ValueError, match="unknown size"):
        lazy.spline_coeff(da.ones(5)[da.ones(5) > 0])


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['zarr'] = None; import fastfields.dask"
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=False
    )
    assert "pip install 'fastfields[dask]'" in result.stderr


def test_a_result_past_the_limit_is_refused_before_it_is_chunked():
    with pytest.raises(ValueError, match="past the limit"):
        lazy.pull(np.ones((4, 4)), affine=np.eye(3), shape=(2**25, 2**25))
