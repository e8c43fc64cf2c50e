"""`component_axis`: points whose components come first, against the same points with them last."""

import tracemalloc

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

SHAPE, POINTS = (5, 4, 19), (4, 6, 21)


def planar(array, axis):
    return np.ascontiguousarray(np.moveaxis(array, -1, axis))


@pytest.mark.parametrize("kind", ["grid", "displacement", "coarse"])
@pytest.mark.parametrize("batch", [(), (2,), (2, 1)], ids=str)
@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_every_sampler(ndim, batch, kind):
    random = np.random.default_rng([ndim, len(batch)])
    shape, points, axis = SHAPE[-ndim:], POINTS[-ndim:], len(batch)
    field, values = random.random((*batch, 2, *shape)), random.random((*batch, 2, *points))
    name, given = "grid" if kind == "grid" else "displacement", points
    options, counted = {"order": ndim}, {}
    if kind == "coarse":
        given, counted = (3, 2, 5)[:ndim], {"points_shape": points}
        options |= {"coarse": True, "displacement_order": 3}
    if batch:
        options["affine"] = np.eye(ndim + 1) + random.normal(0, 0.1, (*batch, ndim + 1, ndim + 1))
    last = random.normal(1, 2, (*batch, *given, ndim))
    gather = {"shape": points, "channel_axis": axis}
    for function, sources, more in [
        (ff.pull, [field], gather),
        (ff.grad, [field], gather),
        (ff.hess, [field], gather),
        (ff.pull_labels, [(field * 4).astype(int)], gather | {"order": 1}),
        (ff.push, [values], {"shape": shape, "channel_axis": axis}),
        (ff.count, [], {"shape": shape, **counted}),
    ]:
        expected = function(*sources, **{name: last}, **options | more)
        for component_axis in (axis, -ndim - 1):
            first = {name: planar(last, axis), "component_axis": component_axis, **options, **more}
            assert_allclose(function(*sources, **first), expected, atol=1e-12, strict=True)
            out = np.empty_like(expected)
            assert function(*sources, **first, out=out) is out
            assert_allclose(out, expected, atol=1e-12)


@pytest.mark.parametrize("dtype", ["int16", "float16", "float32"])
def test_coordinates_of_any_type(dtype):
    random = np.random.default_rng(0)
    field, grid = random.random(SHAPE), random.uniform(0, 5, (50, 3)).astype(dtype)
    assert_array_equal(ff.pull(field, planar(grid, 0), component_axis=0), ff.pull(field, grid))


def test_the_component_axis_tells_a_scatter_its_batch_axes():
    random = np.random.default_rng(0)
    values, lists = random.random((4, 50)), random.uniform(0, 5, (4, 50, 2))
    first, last = {"shape": (5, 6), "component_axis": 1}, {"shape": (5, 6), "batch_ndim": 1}
    assert_allclose(ff.push(values, planar(lists, 1), **first), ff.push(values, lists, **last))
    assert_allclose(ff.count(planar(lists, 1), **first), ff.count(lists, **last))


def test_the_points_are_not_copied():
    field, flow = np.zeros((1, 1, 32, 32, 32), np.float32), np.ones((1, 3, 32, 32, 32), np.float32)
    options = {"component_axis": 1, "channel_axis": 1, "out": np.empty_like(field)}
    tracemalloc.start()
    try:
        ff.pull(field, displacement=flow, **options)
        ff.push(field, flow, shape=field.shape[2:], **options)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < flow.nbytes / 4


@pytest.mark.parametrize(
    ("name", "shape", "axis", "message"),
    [
        ("displacement", (1, 3, 5, 6, 7), -1, "components come first, give component_axis=1"),
        ("displacement", (2, 6, 7), -1, "components come first, give component_axis=0"),
        ("grid", (1, 3, 50), -1, "components come first, give their axis as component_axis"),
        ("displacement", (1, 5, 6, 7, 3), 1, r"component_axis is 1, but displacement has shape"),
        ("displacement", (1, 5, 3, 6, 7), 2, r"or \(\*batch, ndim, \*spatial\)"),
        ("displacement", (1, 3, 5, 6, 7), 5, "component_axis is 5"),
        ("grid", (1, 3, 5, 6, 7), -6, "component_axis is -6"),
        ("grid", (1, 5, 3, 7), 2, "just after the 1 batch axes of field"),
    ],
)
def test_a_misplaced_axis_is_refused(name, shape, axis, message):
    field, points = np.zeros((1, 1, 5, 6, 7)), {name: np.zeros(shape)}
    with pytest.raises(ValueError, match=message):
        ff.pull(field, **points, channel_axis=1, component_axis=axis)


@pytest.mark.parametrize("axis", [None, 1.0, "first"])
def test_the_axis_is_an_integer(axis):
    with pytest.raises(TypeError, match="component_axis"):
        ff.pull(np.zeros((4, 4)), np.zeros((5, 2)), component_axis=axis)


@pytest.mark.parametrize(("function", "more"), [(ff.pull, {}), (ff.push, {"shape": (5, 6)})])
def test_a_forgotten_channel_axis_does_not_cross_the_batch(function, more):
    images, flows = np.ones((4, 1, 5, 6)), np.zeros((4, 2, 5, 6))
    options = {"component_axis": 1, **more}
    with pytest.raises(ValueError, match=r"\(4, 1\), and of displacement, \(4,\).*channel_axis"):
        function(images, displacement=flows, **options)
    assert function(images, displacement=flows, channel_axis=1, **options).shape == images.shape
    crossed = function(images, displacement=flows[None], **options | {"component_axis": 2})
    assert crossed.shape == (4, 4, 5, 6)
