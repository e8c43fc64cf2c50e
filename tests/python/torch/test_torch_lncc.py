"""lncc on tensors: gradients, vmap and tracing."""

import fastfields as ff
import pytest
import torch
from torch.autograd import grad, gradcheck
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


def related(*shape, dtype=torch.float64):
    torch.manual_seed(0)
    a = torch.randn(shape, dtype=dtype)
    return a.requires_grad_(), (a.detach() + torch.randn_like(a)).requires_grad_()


@pytest.mark.parametrize(("bound", "eps"), [("dct2", None), (("replicate", "dst1"), 0.1)])
def test_gradients_match_finite_differences(bound, eps):
    a, b = related(2, 2, 3, 4)
    options = {"weight": torch.rand(3, 4).sub(0.2).relu(), "eps": eps, "bound": bound}

    def function(a, b):
        return ff.lncc(a, b, (3, 5), ndim=2, channel_axis=-3, **options)

    assert gradcheck(function, (a, b[0]), check_forward_ad=True, check_batched_grad=True)


def test_the_backward_pass_keeps_only_the_wanted_gradient_and_can_be_repeated():
    a, b = related(9, 8)
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        value = ff.lncc(a.detach(), b, ndim=2)
    volumes = [
        t for t in saved if t.numel() > 1 and t.data_ptr() not in (a.data_ptr(), b.data_ptr())
    ]
    assert len(volumes) == 1
    assert torch.equal(2 * grad(value, b, retain_graph=True)[0], grad(2 * value, b)[0])


def test_half_precision_images_get_gradients_in_their_own_type():
    a, b = related(9, 8, dtype=torch.bfloat16)
    expected = grad(ff.lncc(a.float(), b.float(), ndim=2), b)
    assert_close(grad(ff.lncc(a, b, ndim=2), b), expected, rtol=0, atol=0)


def test_vmap_matches_the_batch():
    a, b = related(3, 5, 6)
    expected = grad(ff.lncc(a, b, 3, ndim=2).sum(), b)[0]
    gradient = torch.func.grad(lambda a, b: ff.lncc(a, b, 3, ndim=2), argnums=1)
    assert_close(torch.vmap(gradient)(a, b), expected)
    values = torch.vmap(lambda a, b: ff.lncc(a, b, 3, ndim=2))(a, b)
    assert_close(grad(values.sum(), b)[0], expected)


def test_one_compiled_graph_serves_all_sizes():
    def function(a, b):
        return ff.lncc(a, b, (3, 5), ndim=2, weight=a > -1, channel_axis=1)

    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    for size, stance in [(5, "default"), (9, "fail_on_recompile")]:
        a, b = related(2, 3, size, size + 1, dtype=torch.float32)
        with torch.compiler.set_stance(stance):
            values = compiled(a.detach(), b), function(a.detach(), b)
        assert_close(*[(value, grad(value.square().sum(), b)) for value in values])


def test_an_exported_program_has_both_gradients():
    class Loss(torch.nn.Module):
        def forward(self, a, b):
            return ff.lncc(a, b, 3, ndim=2)

    images = related(5, 6)
    exported = torch.export.export(Loss(), (images[0].detach(), images[1])).module()
    assert_close(grad(exported(*images), images), grad(Loss()(*images), images))


def test_missing_derivatives_raise():
    a, b = related(5, 6)
    with pytest.raises(NotImplementedError, match="with respect to weight"):
        ff.lncc(a, b, ndim=2, weight=a.abs()).backward()
    (gradient,) = grad(ff.lncc(a, b, ndim=2), a, create_graph=True)
    with pytest.raises(NotImplementedError, match="lncc has no second derivatives"):
        gradient.square().sum().backward()
