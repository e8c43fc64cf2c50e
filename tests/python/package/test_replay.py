"""A call that repeats an earlier one's steps is no different from the first."""

import gc
import weakref

import fastfields as ff
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

RANDOM = np.random.default_rng(0)


def calls(field, grid):
    return [
        (ff.pull, (field, grid), {"order": 3}),
        (ff.pull, (field, grid), {"order": [0, 1], "dtype": np.uint8}),
        (ff.grad, (field[None],), {"displacement": grid, "channel_axis": 0}),
        (ff.push, (field, grid), {"shape": (3, 4), "order": 2}),
        (ff.count, (grid,), {"shape": (3, 4)}),
        (ff.spline_coeff, (field, 4), {}),
        (ff.resize, (field, (9, 4)), {"order": 3, "antialias": True}),
        (ff.restrict, (field, 4), {"order": 2, "scale": 0.5}),
    ]


@pytest.mark.parametrize("adopt", [np.asarray, torch.as_tensor])
@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_replays_follow_the_new_arrays(adopt, dtype):
    for order in "CFC":
        field = adopt(RANDOM.uniform(0, 99, (5, 6)).astype(dtype, order=order))
        grid = adopt(RANDOM.uniform(0, 5, (5, 6, 2)))
        for function, arguments, options in calls(field, grid):
            expected = function.__wrapped__(*arguments, **options)
            result = function(*arguments, **options)
            assert type(result) is type(expected)
            assert_array_equal(np.asarray(result), np.asarray(expected), strict=True)


def test_arguments_that_are_only_equal_are_told_apart():
    line, far = np.ones(3), np.array([[9.0]])
    for fill in (0.0, -0.0):
        assert np.signbit(ff.pull(line, far, extrapolate="edges", fill=fill)) == np.signbit(fill)
    for good, bad in [(1, 1.0), ((1,), (1.0,))]:
        ff.pull(line, far, order=good)
        with pytest.raises(TypeError, match="expected an integer"):
            ff.pull(line, far, order=bad)
    with pytest.raises(TypeError, match="multiple values"):
        ff.pull(line, far, grid=far)
    unaligned = np.frombuffer(b"." + line.tobytes(), offset=1)
    assert ff.pull(line, far) == ff.pull(unaligned, far) == 1


def test_autograd_is_decided_anew():
    field = torch.ones(7, dtype=torch.float16)
    for wanted in (False, False, True, False):
        assert ff.spline_coeff(field.requires_grad_(wanted)).requires_grad == wanted


@pytest.mark.parametrize("adopt", [np.array, torch.tensor])
def test_no_array_is_kept(adopt):
    field = adopt(np.ones((13, 2)))
    gc.disable()
    try:
        references = [weakref.ref(x) for x in (field, ff.spline_coeff(field, 5))]
        del field
        assert all(reference() is None for reference in references)
    finally:
        gc.enable()
