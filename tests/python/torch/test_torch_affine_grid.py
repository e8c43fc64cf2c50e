"""`fastfields.torch.affine_grid` against PyTorch's."""

import pytest
import torch
from fastfields.torch import affine_grid
from torch.autograd import gradcheck, gradgradcheck
from torch.nn import functional
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit", "ignore:.*affine_grid")

SMALL = [(5, 7), (1, 6), (4, 1), (1, 1), (2, 2), (3, 4, 5), (1, 3, 1), (2, 1, 19)]
LARGE = [(70, 61), (1, 4100), (4100, 1), (17, 16, 19), (1, 70, 61), (70, 61, 1), (61, 1, 70)]
THIN = [(1, 256), (257, 1), (3, 1001), (1024, 5), (2, 2, 300), (3, 700, 2), (1, 1, 1), (513, 1, 2)]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def arguments(shape, dtype=torch.float64, batch=2):
    theta = torch.randn(batch, len(shape) + 1, len(shape), dtype=dtype).mT  # not contiguous
    return theta.requires_grad_(), (batch, 3, *shape)


def with_gradient(function, theta, size, aligned, weights):
    grid = function(theta, size, aligned)
    return grid, *torch.autograd.grad(grid, theta, weights.to(grid.dtype))


@pytest.mark.parametrize("aligned", [None, True])
@pytest.mark.parametrize("shape", SMALL + LARGE + THIN, ids=str)
def test_results_and_gradients_match(shape, aligned):
    given = *arguments(shape), aligned, torch.randn(2, *shape, len(shape))
    found, expected = (with_gradient(f, *given) for f in (affine_grid, functional.affine_grid))
    assert_close(found, expected, rtol=0, atol=1e-11)
    assert found[0].is_contiguous()


@pytest.mark.parametrize("shape", [(1200, 1000), (100, 110, 90), (1, 300007)], ids=str)
def test_float32_is_accurate_on_a_large_grid(shape):
    """Weights of one sign are the worst for a long sum."""
    theta, size = arguments(shape, torch.float32, batch=1)
    weights, eps = torch.rand(1, *shape, len(shape)), torch.finfo(torch.float32).eps
    grid, gradient = with_gradient(affine_grid, theta, size, False, weights)
    exact = with_gradient(functional.affine_grid, theta.double(), size, False, weights)
    assert (grid - exact[0]).abs().max() <= 4 * eps * exact[0].abs().max()
    assert (gradient - exact[1]).abs().max() <= 4 * eps * weights[..., 0].sum()


@pytest.mark.parametrize("shape", [(9, 300), (17, 16, 19), (1, 1), (300, 2)], ids=str)
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_short_floats_are_rounded_once(dtype, shape):
    theta, size = arguments(shape, dtype)
    weights = torch.randn(2, *shape, len(shape), dtype=dtype)
    found = with_gradient(affine_grid, theta, size, False, weights)
    wide = with_gradient(affine_grid, theta.float(), size, False, weights)
    assert_close(found, [tensor.to(dtype) for tensor in wide], rtol=0, atol=0)


def test_autocast_and_inference_mode_leave_no_mark():
    theta, size = arguments((11, 13), torch.float32)
    with torch.autocast("cpu"), torch.inference_mode():
        first = affine_grid(theta, size)
    second = affine_grid(theta, size)
    second.sum().backward()
    assert_close(first, second, rtol=0, atol=0)


def test_higher_derivatives_and_transforms():
    theta, size = arguments((3, 2, 4))

    def ours(theta):
        return affine_grid(theta, size).sin()

    assert gradcheck(ours, theta, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(ours, theta, check_fwd_over_rev=True, fast_mode=True)
    assert_close(torch.vmap(ours)(torch.stack([theta, -theta]))[1], ours(-theta))
    assert affine_grid(theta.to("meta"), size).shape == (2, 3, 2, 4, 3)


@pytest.mark.parametrize("aligned", [False, True])
def test_one_dynamic_graph_serves_all_sizes(aligned):
    def like(theta, image, aligned):
        return affine_grid(theta, image.shape, aligned)

    torch.compiler.reset()
    compiled = torch.compile(like, fullgraph=True, dynamic=True, backend="aot_eager")
    for stance, shape in [("default", (6, 7)), ("fail_on_recompile", (3, 1391))]:
        (theta, size), weights = arguments(shape, batch=4), torch.randn(4, *shape, 2)
        with torch.compiler.set_stance(stance):
            found = with_gradient(compiled, theta, torch.empty(size), aligned, weights)
        assert_close(found, with_gradient(functional.affine_grid, theta, size, aligned, weights))


def test_a_thin_grid_compiles():
    torch.compiler.reset()
    compiled = torch.compile(affine_grid, fullgraph=True, backend="aot_eager")
    given = *arguments((3, 1001)), False, torch.randn(2, 3, 1001, 2)
    assert_close(*[with_gradient(f, *given) for f in (compiled, functional.affine_grid)])


def test_an_exported_program_takes_any_size():
    class Like(torch.nn.Module):
        def forward(self, theta, image):
            return affine_grid(theta, image.shape, True)

    (theta, size), dims = arguments((6, 7)), dict(enumerate(torch.export.dims("h", "w"), 2))
    program = torch.export.export(Like(), (theta, torch.empty(size)), dynamic_shapes=(None, dims))
    for size in [(2, 3, 1, 700), (2, 3, 30, 20)]:
        found = program.module()(theta, torch.empty(size))
        assert_close(found, functional.affine_grid(theta, size, True))


@pytest.mark.parametrize(
    ("theta", "size", "aligned", "message"),
    [
        (torch.ones(1, 2, 3, dtype=torch.int32), (1, 1, 4, 4), False, "theta is torch.int32"),
        (torch.ones(1, 3, 4), (1, 1, 4, 4), False, r"expected \(1, 2, 3\)"),
        (torch.ones(2, 3), (1, 1, 4, 4), False, r"theta has shape \(2, 3\)"),
        (torch.ones(2, 2, 3), (1, 1, 4, 4), False, r"expected \(1, 2, 3\)"),
        (torch.ones(1, 1, 2), (1, 1, 4), False, r"expected \(N, C, H, W\)"),
        (torch.ones(1, 2, 3), (1, 1, 0, 4), False, "above 0"),
        (torch.ones(1, 2, 3), (1, -1, 4, 4), False, "above 0"),
        (torch.ones(1, 2, 3), (1, 1, 4.0, 4), False, "size is 4.0"),
        (torch.ones(1, 2, 3), (1, 1, 4, 4), 1, "align_corners is 1"),
    ],
)
def test_errors_have_pytorchs_types(theta, size, aligned, message):
    with pytest.raises((ValueError, TypeError, RuntimeError)) as theirs:
        functional.affine_grid(theta, size, aligned)
    with pytest.raises(theirs.type, match=message):
        affine_grid(theta, size, aligned)
