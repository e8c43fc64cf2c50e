"""Tracing the public functions: torch.compile, torch.export, and the operators themselves."""

import subprocess
import sys

import fastfields as ff
import pytest
import torch
from fastfields.torch import grid_sample, interpolate
from torch.autograd import forward_ad
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


@pytest.fixture(autouse=True)
def reset_seed_and_compiler():
    torch.manual_seed(0)
    torch.compiler.reset()


def inputs(size=5):
    shapes = [(2, 3, size, size + 1), (2, size + 2, size - 1, 2), (2, 2, 3)]
    return [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]


def everything(field, grid, affine):
    shape = field.shape[2:]
    pulled = ff.pull(field, grid, order=3, bound=("dct1", "dft"), channel_axis=1)
    return (
        ff.push(pulled, displacement=grid, affine=affine, shape=shape, order=2, channel_axis=1),
        ff.grad(field[:, 0], affine=affine, shape=(3, 4), extrapolate="edges", margin=0.5),
        ff.count(affine=affine, shape=shape, points_shape=shape),
        ff.spline_coeff(field, [2, 5]),
        ff.resize(field, grid.shape[1:3], order=3, antialias=True, channel_axis=1),
        ff.restrict(field, (3, 4), order=2, scale=(0.5, None), shift=(0.25, None)),
        grid_sample(field, grid, padding_mode="border", order=3),
        interpolate(field, grid.shape[1:3]),
        interpolate(field, scale_factor=1.7, mode="bilinear"),
    )


def with_gradients(function, arguments):
    results = function(*arguments)
    return results, torch.autograd.grad(sum(r.square().sum() for r in results), arguments)


def test_one_dynamic_graph_serves_all_sizes():
    compiled = torch.compile(everything, fullgraph=True, dynamic=True, backend="aot_eager")
    for size, stance in [(5, "default"), (9, "fail_on_recompile")]:
        arguments = inputs(size)
        with torch.compiler.set_stance(stance):
            assert_close(with_gradients(compiled, arguments), with_gradients(everything, arguments))


def test_options_may_change_between_calls():
    compiled = torch.compile(ff.pull, fullgraph=True, dynamic=True, backend="aot_eager")
    field, grid = torch.randn(5, 6), torch.randn(7, 2)
    for order, fill in [(1, 2.0), (3, 2.0), (3, -1.5)]:
        options = {"order": order, "fill": fill, "extrapolate": "centers"}
        assert_close(compiled(field, grid, **options), ff.pull(field, grid, **options))


def test_conversions_and_out():
    def function(field, grid, out):
        ff.pull(field, grid, out=out, accumulate=True)
        return (
            out,
            ff.pull(field.to(torch.int16), grid, order=3, dtype=torch.uint8),
            ff.pull(field.bfloat16(), affine=[[1, 0, 0.3], [0, 1, 0]], dtype="float64"),
            ff.hess(field, grid, order=2),
            ff.count(grid, shape=(3, 4)),
        )

    field, grid = 99 * torch.rand(5, 6), torch.randn(7, 2)
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert_close(compiled(field, grid, torch.ones(7)), function(field, grid, torch.ones(7)))


def test_inductor_with_the_first_call_of_a_process():
    """The graph holds only operators and views, so no C++ is compiled."""
    program = """
import fastfields as ff, torch
def function(field, grid):
    return ff.pull(field, grid, order=3, channel_axis=0)
torch.manual_seed(0)
inputs = [torch.randn(2, 5, 6, requires_grad=True), torch.randn(3, 4, 2, requires_grad=True)]
weights = torch.randn(2, 3, 4)
results = torch.compile(function, fullgraph=True)(*inputs), function(*inputs)
torch.testing.assert_close(*[(r, torch.autograd.grad(r, inputs, weights)) for r in results])
"""
    subprocess.run([sys.executable, "-B", "-c", program], check=True, timeout=300)


def test_a_compiled_tangent_is_never_dropped():
    def function(field):
        return torch.func.jvp(ff.spline_coeff, (field,), (field,))

    def on_a_dual(field):
        with forward_ad.dual_level():
            return tuple(forward_ad.unpack_dual(compiled(forward_ad.make_dual(field, field))))

    field, compiled = torch.rand(4), torch.compile(ff.spline_coeff, backend="aot_eager")
    for call in (torch.compile(function, backend="aot_eager"), on_a_dual):
        try:  # Dynamo may give up and run it eagerly, depending on its release
            result = call(field)
        except NotImplementedError as error:
            assert "no forward-mode" in str(error)
        else:
            assert_close(result, function(field))


def test_export():
    class Module(torch.nn.Module):
        forward = staticmethod(everything)

    exported, arguments = torch.export.export(Module(), tuple(inputs())).module(), inputs()
    assert_close(exported(*arguments), everything(*arguments))
    field, *others = [x.detach() for x in arguments]
    with pytest.raises(NotImplementedError, match="no forward-mode"):
        torch.func.jvp(lambda f: exported(f, *others), (field,), (field,))
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="no forward-mode"):
        exported(forward_ad.make_dual(field, field), *others)


def test_an_exported_size_stays_dynamic():
    class Double(torch.nn.Module):
        def forward(self, x):
            size = [2 * n for n in x.shape[2:]]
            return interpolate(x, size, mode="bilinear"), ff.resize(x, size, channel_axis=1)

    dims, x = dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC), torch.rand(2, 3, 9, 5)
    exported = torch.export.export(Double(), (torch.rand(2, 3, 6, 7),), dynamic_shapes=(dims,))
    assert_close(exported.module()(x), Double()(x))


def test_operators_pass_opcheck():
    calls = {}

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), options=None):
            if operator.namespace == "fastfields":
                calls[operator] = arguments
            return operator(*arguments, **(options or {}))

    field, grid, _ = inputs()
    with Recorder():
        ff.resize(ff.pull(field, grid, order=3, channel_axis=1), (4, 9)).sum().backward()
    assert len(calls) == 4
    for operator, arguments in calls.items():
        wanted = "backward" not in operator.name()
        arguments = [
            x.detach().requires_grad_(wanted) if torch.is_tensor(x) else x for x in arguments
        ]
        torch.library.opcheck(operator, arguments)
