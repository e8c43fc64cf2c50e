"""The filters on tensors: derivatives of every order, vmap and tracing."""

import fastfields as ff
import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.testing import assert_close

from oracle import BOUNDS

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


@pytest.fixture(autouse=True)
def reset_seed():
    torch.manual_seed(0)


def filters(field, bound="dct1"):
    options = {"bound": bound, "channel_axis": 0}
    return (
        ff.correlate(field, [[0.5, -1, 2, 0.25], None], **options),
        ff.gaussian(field, (0.7, 2), derivative=(1, 0), voxel_size=(1, 1.5), **options),
        ff.box(field, (2, 11), **options),
    )


@pytest.mark.parametrize("bound", BOUNDS)
def test_derivatives_match_finite_differences(bound):
    def function(x):
        return filters(x, bound)

    field = torch.randn(1, 4, 3, dtype=torch.float64, requires_grad=True)
    assert gradcheck(function, field, check_forward_ad=True)
    assert gradgradcheck(function, field, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("bound", BOUNDS)
def test_the_backward_pass_is_the_adjoint(bound):
    field = torch.randn(3, 41, 70, dtype=torch.float64, requires_grad=True)
    for result in filters(field, bound):
        other = torch.randn_like(result)
        (gradient,) = torch.autograd.grad(result, field, other)
        assert_close((gradient * field).sum(), (result * other).sum(), rtol=0, atol=1e-10)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_rounded_once(dtype):
    field = torch.randn(20, 33).to(dtype).requires_grad_()
    result = ff.gaussian(field, 1.5)
    assert torch.equal(result, ff.gaussian(field.float(), 1.5).to(dtype))
    assert torch.equal(torch.autograd.grad(result, field, field.detach())[0], result)


def test_vmap_matches_a_loop():
    batch = torch.randn(3, 2, 5, 6)
    expected = tuple(map(torch.stack, zip(*map(filters, batch), strict=True)))
    assert_close(torch.vmap(filters)(batch), expected)


def test_one_compiled_graph_serves_all_sizes():
    def with_gradient(function, field):
        results = function(field)
        return results, torch.autograd.grad(sum(r.square().sum() for r in results), field)

    torch.compiler.reset()
    compiled = torch.compile(filters, fullgraph=True, dynamic=True, backend="aot_eager")
    for size, stance in [(5, "default"), (9, "fail_on_recompile")]:
        field = torch.randn(3, size, size + 1, requires_grad=True)
        with torch.compiler.set_stance(stance):
            assert_close(with_gradient(compiled, field), with_gradient(filters, field))


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("sigma", lambda x, p: ff.gaussian(x, p)),
        ("sigma", lambda x, p: ff.gaussian(x, [1, p[0]])),
        ("voxel_size", lambda x, p: ff.gaussian(x, 1, voxel_size=p)),
        ("kernels", lambda x, p: ff.correlate(x, [None, p])),
    ],
)
def test_a_tensor_option_is_a_constant(name, function):
    field, option = torch.randn(5, 6), torch.tensor([1.0, 2.0], requires_grad=True)
    with pytest.raises(NotImplementedError, match=f"with respect to {name}"):
        function(field, option)
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match=name):
        function(field, forward_ad.make_dual(option.detach(), torch.ones(2)))
    with pytest.raises(NotImplementedError, match=name):
        torch.func.grad(lambda p: function(field, p).sum())(option.detach())
    with torch.no_grad():
        assert torch.equal(function(field, option), function(field, [1.0, 2.0]))
