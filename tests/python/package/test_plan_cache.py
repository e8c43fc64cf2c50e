"""A call that finds its plan in the cache is no different from one that does not."""

import gc
import weakref

import fastfields as ff
import numpy as np
import pytest
import torch
from fastfields._ops import cache
from numpy.testing import assert_array_equal
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

RANDOM = np.random.default_rng(0)
LINE, OUTSIDE = np.arange(3.0), np.array([[9.0]])


@pytest.fixture(autouse=True)
def empty_cache():
    cache._lookup.cache_clear()


def hits():
    return cache._lookup.cache_info().hits


def calls(field, grid):
    flow = ff.FlowRegulariser(2, bending=1)
    return [
        lambda: ff.pull(field, grid, order=3),
        lambda: ff.pull(field, grid, order=[0, 1], dtype=np.uint8, margin=0.5),
        lambda: ff.pull(field, grid, out=grid[..., 0] * 0, accumulate=True),
        lambda: ff.grad(field[None], displacement=grid, channel_axis=0),
        lambda: ff.push(field, grid, shape=(3, 4), order=2),
        lambda: ff.count(grid, shape=torch.Size((3, 4))),
        lambda: ff.spline_coeff(field, 4),
        lambda: ff.resize(field, (9, 4), order=3, antialias=True),
        lambda: ff.restrict(field, 4, order=2, scale=0.5),
        lambda: flow.matvec(grid, weight=field),
        lambda: ff.sym_matvec(grid, grid),
        lambda: ff.compose(grid, grid),
        lambda: ff.distance_transform(field > 50),
    ]


@pytest.mark.parametrize("asarray", [np.asarray, torch.as_tensor])
@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_a_cached_plan_serves_other_values_and_strides(asarray, dtype):
    def draw(order):
        field = RANDOM.uniform(0, 99, (5, 6)).astype(dtype, order=order)
        return calls(asarray(field), asarray(RANDOM.uniform(0, 5, (5, 6, 2)).copy(order)))

    for first, second in zip(draw("C"), draw("F"), strict=True):
        cache._lookup.cache_clear()
        expected = second()
        cache._lookup.cache_clear()
        first()
        result = second()
        assert hits() == 1
        assert type(result) is type(expected)
        assert np.asarray(result).strides == np.asarray(expected).strides
        assert_array_equal(np.asarray(result), np.asarray(expected), strict=True)


def test_options_that_are_only_equal_are_told_apart():
    for fill in (0.0, -0.0, 0):
        result = ff.pull(LINE, OUTSIDE, extrapolate="edges", fill=fill)
        assert np.signbit(result) == np.signbit(fill)
    for name, good, bad in [
        ("order", 1, 1.0),
        ("order", (1,), (1.0,)),
        ("order", [True], [1.0]),
        ("displacement_order", 1, 1.0),
    ]:
        ff.pull(LINE, OUTSIDE, **{name: good})
        with pytest.raises(TypeError, match="expected an integer"):
            ff.pull(LINE, OUTSIDE, **{name: bad})


@pytest.mark.parametrize("make", [list, np.array, torch.tensor])
def test_an_option_may_change_in_place(make):
    order = make([0])
    assert ff.pull(LINE, [[0.25]], order=order) == 0
    order[0] = 1
    assert ff.pull(LINE, [[0.25]], order=order) == 0.25


def test_a_tensor_inside_a_tuple_may_change_in_place():
    order = torch.tensor(0)
    assert ff.pull(LINE, [[0.25]], order=(order,)) == 0
    order += 1
    assert ff.pull(LINE, [[0.25]], order=(order,)) == 0.25


def test_arrays_are_checked_at_every_call():
    def unaligned(array):
        return np.frombuffer(bytearray(b"." + array.tobytes()), offset=1)

    assert ff.pull(LINE, [[2]]) == ff.pull(unaligned(LINE), [[2]]) == 2
    out = np.zeros(1)
    assert ff.pull(LINE, [[2]], out=out) == ff.pull(LINE, [[2]], out=unaligned(out * 0)) == 2
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        ff.pull(LINE, [[2]], out=out)


def test_autograd_is_decided_at_every_call():
    field = torch.ones(7, dtype=torch.float16)
    for wanted in (False, False, True, False):
        assert ff.spline_coeff(field.requires_grad_(wanted)).requires_grad == wanted
    with torch.no_grad():
        assert not ff.spline_coeff(field.requires_grad_()).requires_grad


def test_symbolic_shapes_stay_out_of_the_cache():
    graph = make_fx(lambda x: ff.spline_coeff(x), tracing_mode="symbolic")(torch.ones(5))
    with FakeTensorMode():
        ff.spline_coeff(torch.ones(5))
    assert cache._lookup.cache_info().currsize == 0
    assert graph(torch.ones(8)).shape == (8,)


@pytest.mark.parametrize("asarray", [np.array, torch.tensor])
def test_no_array_is_kept(asarray):
    field, out = asarray(np.ones((13, 2))), asarray(np.ones((13, 2)))
    gc.disable()
    try:
        results = ff.spline_coeff(field, 5), ff.spline_coeff(field, 5, out=out)
        references = [weakref.ref(array) for array in (field, *results)]
        del field, out, results
        assert all(reference() is None for reference in references)
    finally:
        gc.enable()


def test_no_callback_is_kept():
    def progress(iterations, residual):
        return False

    ff.FieldRegulariser(1, absolute=1, channel_axis=None).solve(LINE, progress=progress)
    reference = weakref.ref(progress)
    del progress
    assert reference() is None


def test_every_nan_is_the_same_option():
    for _ in range(3):
        result = ff.pull(np.ones(4), [[9.0]], extrapolate="centers", fill=float("nan"))
    assert np.isnan(result).all() and cache._lookup.cache_info().currsize == 1
