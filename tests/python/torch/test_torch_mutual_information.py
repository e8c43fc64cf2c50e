"""mutual_information on tensors: gradients, vmap and tracing."""

import fastfields as ff
import pytest
import torch
from torch.autograd import gradcheck
from torch.testing import assert_close

from oracle_mutual_information import mutual_information as dense

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


def related(*shape, dtype=torch.float64):
    torch.manual_seed(0)
    a = torch.randn(shape, dtype=dtype)
    return a.requires_grad_(), (a.detach().cos() + 0.2 * torch.randn_like(a)).requires_grad_()


def with_gradients(function, *images):
    value = function(*images)
    return value, torch.autograd.grad(value.square().sum(), images)


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("ranges", [None, (-1, 1.2)])
def test_gradients_match_finite_differences(ranges, normalised):
    a, b = related(2, 2, 3, 4)
    weight = torch.rand(3, 4).sub(0.2).relu()
    options = {"weight": weight, "range": ranges, "normalised": normalised, "channel_axis": -3}

    def function(a, b):
        return ff.mutual_information(a, b, 7, ndim=2, **options)

    assert gradcheck(function, (a, b[0]), check_forward_ad=True)


def test_voxels_at_an_end_of_the_range_share_its_gradient():
    a, b = related(30, 40)

    def with_background(function):
        return with_gradients(function, a.relu(), b.clamp(0, 1))

    assert_close(
        with_background(lambda a, b: ff.mutual_information(a, b, ndim=2)),
        with_background(lambda a, b: dense(torch, a, b)),
        rtol=0,
        atol=1e-12,
    )


def test_a_flat_image_has_no_information_and_no_gradient():
    a, b = related(9, 8)
    flat = torch.full_like(b, 3, requires_grad=True)
    value = ff.mutual_information(a, flat, ndim=2)
    for result in (value, *torch.autograd.grad(value, (a, flat))):
        assert result.abs().max() < 1e-13


def test_only_the_images_and_a_small_table_are_kept_for_the_backward_pass():
    a, b = related(90, 80)
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        ff.mutual_information(a, b, 8, ndim=2)
    assert [t.data_ptr() for t in saved[:2]] == [a.data_ptr(), b.data_ptr()]
    assert sum(t.numel() for t in saved[2:]) < 100


def test_vmap_matches_the_batch():
    a, b = related(3, 5, 6)
    expected = torch.autograd.grad(ff.mutual_information(a, b, ndim=2).sum(), b)[0]
    gradient = torch.func.grad(lambda a, b: ff.mutual_information(a, b, ndim=2), argnums=1)
    assert torch.equal(torch.vmap(gradient)(a, b), expected)


def test_one_compiled_graph_serves_all_sizes():
    def function(a, b):
        options = {"range": (None, (-1, 1.5)), "weight": a > -1, "channel_axis": 1}
        return ff.mutual_information(a, b, 16, ndim=2, **options)

    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    for size, stance in [(5, "default"), (9, "fail_on_recompile")]:
        images = related(2, 3, size, size + 1, dtype=torch.float32)
        with torch.compiler.set_stance(stance):
            assert_close(with_gradients(compiled, *images), with_gradients(function, *images))


def test_missing_derivatives_raise():
    a, b = related(5, 6)
    with pytest.raises(NotImplementedError, match="with respect to weight"):
        ff.mutual_information(a, b, ndim=2, weight=a.abs()).backward()
    with pytest.raises(NotImplementedError, match="with respect to range"):
        ff.mutual_information(a, b, ndim=2, range=(a.min(), a.max()))
    (gradient,) = torch.autograd.grad(ff.mutual_information(a, b, ndim=2), a, create_graph=True)
    with pytest.raises(NotImplementedError, match="mutual_information has no second derivatives"):
        gradient.square().sum().backward()
    with pytest.raises(NotImplementedError, match="no second derivatives"):
        torch.func.hessian(lambda x: ff.mutual_information(x, b.detach(), ndim=2))(a.detach())
