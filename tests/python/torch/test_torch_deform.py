"""The derivatives of compose, exp and jacobian_det."""

from functools import partial

import fastfields as ff
import pytest
import torch
from torch.autograd import grad, gradcheck, gradgradcheck
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

# Each has the batch shapes of its arguments.
FUNCTIONS = {
    "compose": (ff.compose, (), (2,)),
    "compose-one-v": (ff.compose, (2,), (1,)),
    "exp-0": (partial(ff.exp, steps=0), ()),
    "exp-1": (partial(ff.exp, steps=1), ()),
    "exp-3": (partial(ff.exp, steps=3), (2,)),
    "jacobian_det": (ff.jacobian_det, (2,)),
}
GRIDS = [((5,), "dst1"), ((3, 4), ("sliding", "dft")), ((2, 1, 3), "dct2"), ((3, 2, 3), "zero")]


def flow(*shape, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(shape, generator=generator, dtype=torch.float64).requires_grad_()


def problem(name, grid, bound):
    function, *batches = FUNCTIONS[name]
    inputs = [flow(*batch, *grid, len(grid), seed=i) for i, batch in enumerate(batches)]
    return partial(function, bound=bound), tuple(inputs)


def loss(v, channel_axis=-1):
    u = ff.exp(v, steps=3, bound="replicate", channel_axis=channel_axis)
    w = ff.compose(u, v, channel_axis=channel_axis)
    return ff.jacobian_det(w, channel_axis=channel_axis).square().sum()


@pytest.mark.parametrize(("grid", "bound"), GRIDS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_both_modes_and_both_orders(name, grid, bound):
    function, inputs = problem(name, grid, bound)
    result = function(*inputs)
    assert torch.equal(result, function(*[x.detach() for x in inputs]))
    assert gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(function, inputs, check_fwd_over_rev=True, fast_mode=True)
    weights = flow(*result.shape, seed=2).detach()
    assert_close(grad(result, inputs, weights, create_graph=True), grad(result, inputs, weights))


@pytest.mark.parametrize("wanted", [0, 1])
def test_one_gradient_of_a_composition(wanted):
    function, inputs = problem("compose", (3, 4), "dct2")
    both = grad(function(*inputs).square().sum(), inputs)
    inputs[1 - wanted].requires_grad_(False)
    assert torch.equal(grad(function(*inputs).square().sum(), inputs[wanted])[0], both[wanted])


def test_the_gradient_has_the_layout_of_its_field():
    last = flow(2, 5, 6, 7, 3)
    expected = grad(loss(last), last)[0].movedim(-1, 1)
    first = last.detach().movedim(-1, 1).contiguous()
    for v in (first, first.permute(4, 3, 2, 1, 0).contiguous().permute(4, 3, 2, 1, 0)):
        (gradient,) = grad(loss(v.requires_grad_(), channel_axis=1), v)
        assert_close(gradient, expected)
        assert gradient.stride() == v.stride()


def test_exp_keeps_one_field_a_step():
    velocity, saved = flow(6, 5, 2), []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        ff.exp(velocity, steps=7)
    assert sum(x.numel() for x in saved) == 7 * velocity.numel()


@pytest.mark.parametrize("create_graph", [False, True])
def test_a_penalty_on_folds_ignores_a_hole(create_graph):
    def gradient(fill):
        u = flow(7, 8, 6, 3).detach()
        u[0, 0, 0] = fill
        determinant = ff.jacobian_det(u.requires_grad_())
        return grad(determinant[2:].neg().relu().sum(), u, create_graph=create_graph)[0]

    assert gradient(0).any()
    assert_close(gradient(torch.nan), gradient(0))


@pytest.mark.parametrize("function", [ff.compose, lambda u, v: ff.exp(u + v, steps=2)])
def test_a_loss_that_masks_a_hole_has_the_same_gradient_in_torch_func(function):
    def masked(u, v):
        return function(u, v).nan_to_num(0, 0, 0).square().sum()

    u, v = flow(7, 8, 2).detach(), flow(7, 8, 2, seed=1).detach()
    v[:3] = 0  # on the knots
    u[1, 4, 0], v[5, 2, 1] = torch.nan, torch.inf
    found = torch.func.grad(masked, (0, 1))(u, v)
    assert_close(found, grad(masked(u.requires_grad_(), v.requires_grad_()), (u, v)))


def test_torch_func():
    v = flow(3, 4, 5, 2)
    (expected,) = grad(loss(v), v)
    assert_close(torch.vmap(torch.func.grad(loss))(v), expected)
    assert_close(torch.func.jacfwd(loss)(v[0]), expected[0])
    assert_close(grad(torch.vmap(loss)(v).sum(), v)[0], expected)
    jacobian = partial(torch.autograd.functional.jacobian, partial(ff.exp, steps=2), v[0])
    assert_close(jacobian(vectorize=True), jacobian())


def test_half_precision_and_empty_batches():
    v = flow(4, 5, 2).detach().half().requires_grad_()
    single = v.detach().float().requires_grad_()
    assert torch.equal(grad(ff.exp(v).sum(), v)[0], grad(ff.exp(single).sum(), single)[0].half())
    empty = flow(0, 4, 5, 2)
    assert grad(loss(empty), empty)[0].shape == empty.shape


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_they_compile(needs_gradient):
    torch.compiler.reset()
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend="aot_eager")
    v = flow(2, 2, 5, 6).requires_grad_(needs_gradient)
    assert_close(compiled(v, 1), loss(v, 1))
    if needs_gradient:
        assert_close(grad(compiled(v, 1), v), grad(loss(v, 1), v))


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_an_exported_program_has_the_gradient(needs_gradient):
    """Without one at the time, exp was exported with no history."""

    class Loss(torch.nn.Module):
        forward = staticmethod(loss)

    v = flow(5, 6, 2)
    program = torch.export.export(Loss(), (v.detach().requires_grad_(needs_gradient),)).module()
    assert_close(grad(program(v), v), grad(loss(v), v))
