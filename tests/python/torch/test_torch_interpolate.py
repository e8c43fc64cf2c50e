"""fastfields.torch.interpolate, against PyTorch's."""

import inspect

import numpy as np
import pytest
import torch
from fastfields.torch import interpolate
from torch.nn import functional
from torch.testing import assert_close

LINEAR = ("linear", "bilinear", "trilinear")
FORMATS = {4: torch.channels_last, 5: torch.channels_last_3d}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def both(*arguments, **options):
    return [function(*arguments, **options) for function in (interpolate, functional.interpolate)]


def cases(ndim, dtype):
    """Inputs in both memory formats, with each way to give the size."""
    random = np.random.default_rng(ndim)
    for number in range(18):
        before = random.integers(3, 14 if ndim < 3 else 7, ndim).tolist()
        image = torch.rand(2, 4, *before, dtype=dtype)
        if number % 2 and ndim > 1:
            image = image.contiguous(memory_format=FORMATS[image.ndim])
        factors = random.uniform(0.34, 3, ndim).tolist()
        options = {"scale_factor": factors, "recompute_scale_factor": number % 3 == 1}
        if number % 3 == 0:
            options = {"size": random.integers(1, 30 if ndim < 3 else 12, ndim).tolist()}
        yield image.requires_grad_(), options


def assert_same(image, options, atol):
    ours, theirs = both(image, **options)
    assert_close(
        ours, theirs, rtol=0, atol=atol, msg=lambda text: f"{image.shape} {options} {text}"
    )
    assert ours.is_contiguous() == theirs.is_contiguous()
    return ours, theirs


def assert_same_with_gradient(image, options):
    results = assert_same(image, options, 1e-12)
    weights = torch.rand_like(results[0])
    gradients = [torch.autograd.grad(result, image, weights) for result in results]
    assert_close(*gradients, rtol=0, atol=1e-11)


def test_the_signature_is_pytorchs():
    ours, theirs = (inspect.signature(f).parameters for f in (interpolate, functional.interpolate))
    assert [(n, p.default) for n, p in ours.items()] == [(n, p.default) for n, p in theirs.items()]


@pytest.mark.parametrize("ndim", [1, 2, 3])
@pytest.mark.parametrize("aligned", [None, True])
def test_linear(ndim, aligned):
    for image, options in cases(ndim, torch.float64):
        options |= {"mode": LINEAR[ndim - 1], "align_corners": aligned}
        assert_same_with_gradient(image, options)


def test_antialias():
    for image, options in cases(2, torch.float64):
        options |= {"mode": "bilinear", "antialias": True}
        ours, _ = assert_same(image, options, 1e-12)
        # On an axis that keeps its length, PyTorch's gradient is not that of its result.
        if all(m != n for m, n in zip(ours.shape[2:], image.shape[2:], strict=True)):
            assert_same_with_gradient(image, options)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
@pytest.mark.parametrize("ndim", [1, 2, 3])
def test_nearest(mode, ndim):
    for image, options in cases(ndim, torch.float32):
        assert_same(image, {**options, "mode": mode}, 0)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
def test_nearest_follows_pytorchs_round_off_both_ways(mode):
    for n in (2, 6, 14, 26, 30):
        line = torch.arange(n, dtype=torch.float32).view(1, 1, n).requires_grad_()
        for m in range(1, 130):
            ours, theirs = both(line, m, mode=mode)
            assert torch.equal(ours, theirs), (n, m)
            (counts,) = torch.autograd.grad(ours.sum(), line)
            assert torch.equal(counts.flatten().long(), ours.flatten().long().bincount(minlength=n))


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.uint8])
def test_nearest_follows_each_of_pytorchs_kernels(mode, dtype):
    for n, factor in [(2, 20.5), (2, 41), (14, 23 / 7), (26, 11 / 13), (4, 1.2), (4, 2.2)]:
        for shape in [(1, 1), (1, 1, 2), (1, 1, 130), (1, 3, 130), (1, 4, 130), (1, 4, 2, 2)]:
            image = torch.arange(n).to(dtype).expand(*shape, n).contiguous()
            if shape[1] > 1:
                image = image.contiguous(memory_format=FORMATS[image.ndim])
            factors = (*[1.0] * (image.ndim - 3), factor)
            assert_same(image, {"scale_factor": factors, "mode": mode}, 0)


@pytest.mark.parametrize("size", [(3,), (24,), (4, 2), (1, 12), (6, 3, 8)])
def test_area_by_whole_factors(size):
    image = torch.rand(2, 3, *(12, 6, 4)[: len(size)], dtype=torch.float64, requires_grad=True)
    assert_same_with_gradient(image, {"size": size, "mode": "area"})


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.bfloat16])
def test_compact_types_are_rounded_once(dtype):
    image = (255 * torch.rand(2, 3, 9, 11)).to(dtype)
    assert_same(image, {"size": (20, 7)}, 0)
    for antialias in (False, True):
        options = {"size": (20, 7), "mode": "bilinear", "antialias": antialias}
        result, exact = interpolate(image, **options), interpolate(image.double(), **options)
        assert result.dtype == dtype
        assert (result - exact).abs().max() <= (0.063 if dtype == torch.float16 else 0.501)
    if dtype == torch.uint8:
        assert_same(image, options, 1)


@pytest.mark.parametrize("mode", ["nearest", "trilinear", "area"])
def test_autocast_empty_batches_and_second_derivatives(mode):
    image = torch.rand(1, 2, 2, 4, 2, dtype=torch.float64, requires_grad=True)
    with torch.autocast("cpu"):
        ours, theirs = both(image.bfloat16(), (4, 2, 2), mode=mode)
    assert ours.dtype == theirs.dtype
    assert interpolate(image[:0], 4, mode=mode).shape == (0, 2, 4, 4, 4)
    assert torch.autograd.gradgradcheck(
        lambda x: interpolate(x, (4, 2, 2), mode=mode), image, fast_mode=True
    )


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"mode": "bicubic"}, ValueError, "'bicubic' is not supported"),
        ({"mode": "area"}, ValueError, "only for whole factors"),
        ({"mode": "cubic"}, ValueError, "expected one of: nearest"),
        ({"mode": "trilinear"}, RuntimeError, "expected 'bilinear'"),
        ({"mode": "bilinear", "antialias": True, "align_corners": True}, ValueError, "not supp"),
        ({"align_corners": False}, ValueError, "need a linear mode"),
        ({"antialias": True}, ValueError, "need a linear mode"),
        ({"size": None}, ValueError, "exactly one of"),
        ({"scale_factor": 2}, ValueError, "exactly one of"),
        ({"recompute_scale_factor": True}, ValueError, "needs scale_factor"),
        ({"size": (1, 2, 3)}, ValueError, "size has 3 values"),
        ({"size": 2.5}, TypeError, "size is 2.5"),
        ({"size": 0}, RuntimeError, "lengths above 0"),
        ({"size": None, "scale_factor": np.nan}, RuntimeError, "scale_factor is nan"),
        ({"input": torch.ones(4, 4)}, RuntimeError, "3-D, 4-D or 5-D"),
        ({"input": torch.ones(1, 1, 4, 4).long()}, RuntimeError, "input is torch.int64"),
        ({"input": np.ones((1, 1, 4, 4))}, TypeError, "expected a tensor"),
    ],
)
def test_refusals_name_the_cause(change, error, message):
    with pytest.raises(error, match=message):
        interpolate(**{"input": torch.ones(1, 1, 4, 4), "size": 3, **change})
