"""The regularisers and the sym_ functions under autograd and torch.compile."""

import fastfields as ff
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

PENALTIES = {"absolute": 0.1, "membrane": 0.5, "bending": 0.3, "voxel_size": (1, 1.5)}
FLOW = ff.FlowRegulariser(
    2, **PENALTIES, shears=0.4, div=0.7, bound=("sliding", "dct1"), channel_axis=-3
)
FIELD = ff.FieldRegulariser(
    2, **PENALTIES | {"bending": (0, 1)}, bound=("zero", "dft"), channel_axis=-3
)


@pytest.fixture(autouse=True)
def reset_seed_and_compiler():
    torch.manual_seed(0)
    torch.compiler.reset()


def leaf(*shape):
    return (torch.rand(shape, dtype=torch.float64) + 0.5).requires_grad_()


def check(function, *inputs):
    assert gradcheck(function, inputs)
    assert gradgradcheck(function, inputs, fast_mode=True)


@pytest.mark.parametrize(
    ("reg", "weights", "entries"), [(FLOW, 1, 3), (FIELD, 1, 2), (FIELD, 2, 1)]
)
@pytest.mark.parametrize("batches", [((2,), ()), ((), (2,))])
def test_gradients(reg, weights, entries, batches):
    x, y = leaf(*batches[0], 2, 2, 3), leaf(*batches[1], 2, 2, 3)
    weight, hessian = leaf(*batches[1], weights, 2, 3), leaf(entries, 1, 3)
    check(lambda x, w, h: reg.matvec(x, weight=w, hessian=h), x, weight, hessian)
    check(lambda x, w: reg.energy(x, weight=w), x, weight)
    check(reg.energy, x)
    check(lambda x, y: reg.density(x, y, per_channel=weights > 1), x, y)
    check(reg.density, x)


@pytest.mark.parametrize("entries", [1, 3, 6])
def test_gradients_of_matrices(entries):
    h = (leaf(2, 1, entries) + 4 * (torch.arange(entries) < 3)).detach().requires_grad_()
    check(ff.sym_matvec, h, leaf(2, 3))
    check(ff.sym_solve, h, leaf(2, 3))
    check(
        lambda h, g, d: ff.sym_solve(h, g, diagonal=d), h, leaf(2, 3), leaf(3 if entries > 1 else 1)
    )


def test_an_energy_is_a_loss():
    flow = torch.randn(2, 2, 6, 7).requires_grad_()
    FLOW.energy(flow).mean().backward()
    assert_close(flow.grad, FLOW.matvec(flow.detach()) / 2)


def test_what_has_no_gradient():
    x = leaf(2, 3, 4)
    assert not FLOW.diag(x).requires_grad
    for result in (
        FLOW.precond(x),
        FLOW.relax(x, x),
        FLOW.diag(x, weight=x[0]),
        ff.sym_invert(x[..., :1]),
    ):
        with pytest.raises(NotImplementedError, match="has no gradient"):
            result.sum().backward()


def everything(x, weight, hessian):
    return (
        FLOW.matvec(x, weight=weight, hessian=hessian),
        FLOW.energy(x, weight=weight),
        FIELD.density(x, per_channel=True),
        ff.sym_solve(
            hessian, ff.sym_matvec(hessian, x, channel_axis=1), diagonal=3, channel_axis=1
        ),
        x * FIELD.relax(FIELD.diag(x), FIELD.precond(x.detach())),
    )


def test_one_dynamic_graph_serves_all_sizes():
    def with_gradients(function, inputs):
        results = function(*inputs)
        return results, torch.autograd.grad(sum(r.square().sum() for r in results), inputs)

    compiled = torch.compile(everything, fullgraph=True, dynamic=True, backend="aot_eager")
    for size, stance in [(5, "default"), (9, "fail_on_recompile")]:
        inputs = [leaf(4, channels, size, size + 1) for channels in (2, 1, 3)]
        with torch.compiler.set_stance(stance):
            assert_close(with_gradients(compiled, inputs), with_gradients(everything, inputs))


def test_a_regulariser_may_be_made_in_a_compiled_function():
    def loss(x):
        return ff.FlowRegulariser(2, bending=0.1, voxel_size=[1, 2]).energy(x)

    x = torch.randn(4, 5, 2)
    expected = loss(x)
    assert_close(torch.compile(loss, fullgraph=True, backend="aot_eager")(x), expected)


def test_tensors_as_out():
    x, g = torch.randn(2, 2, 4, 5)
    expected = FLOW.relax(x, g, sweeps=2)
    assert_close(FLOW.relax(x, g, sweeps=2, out=x), expected)
    for dtype in (torch.float16, torch.float32):
        out = torch.empty(5, 5, 2, 2, dtype=dtype)
        assert_close(FLOW.kernel(out=out), torch.from_numpy(FLOW.kernel()).to(dtype))
