"""resize and restrict, against the dense oracle and each other."""

import tracemalloc

import fastfields as ff
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import oracle
from test_pushpull import close

ANCHORS = ("edges", "centers", "first", "last")
IMAGE = np.random.default_rng(0).uniform(0, 250, (9, 14))


def draw(seed):
    """A channel-last field, a shape, and options that differ between the axes."""
    random, ndim = np.random.default_rng(seed), 1 + seed % 3
    before, after = random.integers(1, 9, (2, ndim)).tolist()
    choices = {"order": range(8), "bound": oracle.BOUNDS, "anchor": ANCHORS, "antialias": (0, 1)}
    options = {name: random.choice(values, ndim).tolist() for name, values in choices.items()}
    return random.random((*before, 2)), after, options


def test_resize_matches_the_oracle():
    for seed in range(150):
        field, shape, options = draw(seed)
        orders, bounds, anchors, antialias = options.values()
        plain = ff.resize(field, shape, **options, prefilter=False, channel_axis=-1)
        close(plain, oracle.resize(field, shape, *options.values()))
        averaged = [
            on and n > m and (anchor, m) != ("centers", 1)
            for on, anchor, n, m in zip(antialias, anchors, field.shape[:-1], shape, strict=True)
        ]
        coefficients = oracle.prefilter(field, np.where(averaged, 0, orders), bounds)
        result = ff.resize(field, shape, **options, channel_axis=-1)
        close(result, oracle.resize(coefficients, shape, *options.values()))


@pytest.mark.parametrize("prefilter", [False, True])
def test_restrict_is_the_adjoint_and_accumulates(prefilter):
    for seed in range(150):
        field, shape, options = draw(seed)
        options |= {"prefilter": prefilter, "channel_axis": -1}
        values = np.random.default_rng(seed).random((*shape, 2))
        back = ff.restrict(values, field.shape[:-1], **options)
        close(np.vdot(back, field), np.vdot(values, ff.resize(field, shape, **options)))
        total = field.copy()
        assert ff.restrict(values, field.shape[:-1], **options, out=total, accumulate=True) is total
        close(total, field + back)


def test_a_scale_and_a_shift_are_an_affine():
    for scale, shift, affine in [
        ((0.3, 1.7), -2.25, [[0.3, 0, -2.25], [0, 1.7, -2.25]]),
        (None, 0.5, [[1, 0, 0.5], [0, 1, 0.5]]),
        ((0, None), None, [[0, 0, 0], [0, 2, 0.5]]),
    ]:
        expected = ff.pull(IMAGE, affine=affine, shape=(11, 7), order=3)
        close(ff.resize(IMAGE, (11, 7), order=3, scale=scale, shift=shift), expected)
    options = {"order": 3, "antialias": True}
    close(ff.resize(IMAGE, 7, scale=2, shift=0.5, **options), ff.resize(IMAGE, 7, **options))


def test_batches_channels_and_out():
    field = np.random.default_rng(1).random((2, 3, 5, 6))
    for function in (ff.resize, ff.restrict):
        expected = np.array([[function(plane, (7, 4), order=2) for plane in i] for i in field])
        close(function(field, (7, 4), order=2), expected)
        first = function(field, (7, 4), order=2, channel_axis=1)
        assert first.flags.c_contiguous
        close(first, expected)
        out = np.empty((2, 3, 7, 4), order="F")
        assert function(field, (7, 4), order=2, channel_axis=1, out=out) is out
        close(out, expected)
        assert function(field[:0], (7, 4)).shape == (0, 3, 7, 4)


def test_cases_that_other_tools_get_wrong():
    assert_array_equal(ff.resize(np.ones(8), 26, anchor="centers", bound="zero"), np.ones(26))
    spikes = np.tile([9.0, 0, 0], 3)[:, None, None] * np.ones((6, 4))
    shrunk = ff.resize(spikes, (3, 2, 2), bound="replicate", antialias=True)
    close(shrunk[:, 1, 1], np.array([3.375, 3, 2.25]))
    stripes = np.tile(np.float32([0, 1000]), 20000)
    assert_array_equal(ff.resize(stripes, 40000), stripes, strict=True)
    close(ff.resize([0.0, 0, 6, 0, 0], 5, order=3, bound="dct1"), np.array([0.0, 0, 6, 0, 0]))


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "f2"])
@pytest.mark.parametrize("order", [1, 3])
def test_types(dtype, order):
    image = (IMAGE / 2).astype(dtype)
    expected = ff.resize(image.astype(float), (13, 8), order=order)
    result = ff.resize(image, (13, 8), order=order)
    assert result.dtype == {"f2": "f2", "i4": "f8"}.get(dtype, "f4")
    assert_allclose(result, expected, rtol=0, atol=0.0626 if dtype == "f2" else 1e-4)
    same = ff.resize(image, (13, 8), order=order, dtype="u1")
    assert same.dtype == "u1"
    assert_allclose(same, expected.clip(0, 255), rtol=0, atol=0.5001)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u4", "i8", "u8"])
def test_order_0_copies_any_integer_unless_it_averages(dtype):
    labels = IMAGE > 99 if dtype == "?" else np.iinfo(dtype).max - (IMAGE / 9).astype(dtype)
    result = ff.resize(labels, (18, 42), order=0, antialias=True)
    assert_array_equal(result, labels.repeat(2, 0).repeat(3, 1), strict=True)
    mean = ff.resize(labels, (3, 7), order=0, antialias=True)
    assert_allclose(mean, labels.reshape(3, 3, 7, 2).mean((1, 3)), rtol=1e-6)


@pytest.mark.parametrize(("dtype", "order"), [("u1", 1), ("u2", 1), ("f2", 1), ("i8", 0)])
def test_no_converted_copy_is_made(dtype, order):
    image, out = np.ones((2, 300, 300), dtype)
    tracemalloc.start()
    ff.resize(image[1:], out.shape, order=order, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 4


@pytest.mark.parametrize("function", [ff.resize, ff.restrict])
def test_gradients(function):
    for seed in (0, 1, 4, 5):
        field, shape, options = draw(seed)

        def call(x, shape=shape, options=options):
            return function(x, shape, **options, channel_axis=-1)

        inputs = (torch.tensor(field, requires_grad=True),)
        assert torch.autograd.gradcheck(call, inputs, fast_mode=True)
        assert torch.autograd.gradgradcheck(call, inputs, fast_mode=True)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_gradients_of_compact_types(dtype):
    image = torch.ones(4, 5, dtype=dtype, requires_grad=True)
    result = ff.resize(image, (8, 10))
    result.sum().backward()
    assert result.dtype == dtype
    torch.testing.assert_close(image.grad, torch.full_like(image, 4))


@pytest.mark.parametrize("function", [ff.resize, ff.restrict])
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"shape": ()}, ValueError, "expected 1 to 3 sizes"),
        ({"shape": (4, 0)}, ValueError, "none of them 0"),
        ({"shape": (4, -1)}, ValueError, "negative"),
        ({"shape": (4, 2.5)}, TypeError, "shape is 2.5"),
        ({"shape": (4, 4, 4)}, ValueError, "needs 3 spatial axes"),
        ({"shape": (4, 6)}, ValueError, r"out: shape is \(4, 5\), expected \(4, 6\)"),
        ({"field": IMAGE[:0]}, ValueError, "no axis of length 0"),
        ({"field": IMAGE * 1j}, TypeError, "field: type is complex128"),
        ({"anchor": "corner"}, ValueError, "expected one of: edges, centers, first, last"),
        ({"anchor": "first", "scale": 2}, ValueError, "both anchor='first' and a scale"),
        ({"antialias": [True]}, ValueError, "antialias has 1 values"),
        ({"antialias": "no"}, TypeError, "expected True or False"),
        ({"scale": -1}, ValueError, "scale is -1.0"),
        ({"scale": 1e9}, ValueError, "past the limit"),
        ({"shift": np.nan}, ValueError, "shift is nan"),
    ],
)
def test_bad_arguments_name_the_cause_and_write_nothing(function, change, error, message):
    out = np.zeros((4, 5))
    with pytest.raises(error, match=message):
        function(**{"field": IMAGE, "shape": (4, 5), "out": out, **change})
    assert not out.any()
