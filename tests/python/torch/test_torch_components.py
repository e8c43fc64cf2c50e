"""Flows whose components come first, under autograd, `torch.func` and `torch.compile`."""

import fastfields as ff
import pytest
import torch
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

SHAPE = (4, 5, 18)
AFFINE = torch.eye(3, 4, dtype=torch.float64) + 0.05
POINTS = {
    "displacement": lambda u: {"displacement": u},
    "affine": lambda u: {"displacement": u, "affine": AFFINE},
    "coarse": lambda u: {"displacement": u, "coarse": True, "displacement_order": 2},
    "units": lambda u: {"grid": u, "units": "edges"},
}


def inputs(*batch):
    torch.manual_seed(0)
    shapes = (*batch, 2, *SHAPE), (*batch, 3, *SHAPE)
    return [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]


def both_layouts(function, kind="displacement", axis=1):
    """Two losses of an image and a flow, of which the second copies the components to the end."""

    def loss(image, flow, component_axis):
        options = {"shape": SHAPE, "order": 2, "channel_axis": axis, **POINTS[kind](flow)}
        return function(image, **options, component_axis=component_axis).sin().sum()

    return (
        lambda image, flow: loss(image, flow, axis),
        lambda image, flow: loss(image, flow.movedim(axis, -1).contiguous(), -1),
    )


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("kind", POINTS)
@pytest.mark.parametrize("function", [ff.pull, ff.push, ff.grad])
def test_the_gradient_has_the_layout_of_the_flow(function, kind, create_graph):
    arguments = inputs(2)
    found, expected = (
        torch.autograd.grad(loss(*arguments), arguments, create_graph=create_graph)
        for loss in both_layouts(function, kind)
    )
    assert_close(found, expected)
    assert found[1].is_contiguous()


def test_a_large_flow_at_half_resolution():
    """It is evaluated in several slabs, which have the layout of the flow."""
    torch.manual_seed(0)
    image, flow = torch.rand(1, 61, 70, 66).double(), torch.randn(1, 3, 31, 35, 33).double()

    def with_gradient(u, axis):
        warped = ff.pull(image, displacement=u.requires_grad_(), coarse=True, component_axis=axis)
        return warped, torch.autograd.grad(warped, u, image)[0].movedim(axis, 1)

    last = flow.movedim(1, -1).contiguous()
    assert_close(with_gradient(flow, 1), with_gradient(last, -1))


def test_nothing_is_copied():
    image, flow = inputs(2)
    weights = torch.ones_like(image)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        ff.pull(image, displacement=flow, channel_axis=1, component_axis=1).backward(weights)
    names = {event.name for event in profile.events()}
    assert "aten::empty_like" in names
    assert "aten::copy_" not in names


@pytest.mark.parametrize("function", [ff.pull, ff.push])
def test_function_transforms(function):
    arguments, losses = tuple(inputs(2)), both_layouts(function, axis=0)
    found, expected = (torch.vmap(torch.func.grad(loss, 1))(*arguments) for loss in losses)
    assert_close(found, expected)
    assert found.is_contiguous()
    assert_close(*[torch.func.jvp(torch.vmap(loss), arguments, arguments) for loss in losses])


def test_compile():
    torch.compiler.reset()
    arguments, (loss, plain) = inputs(2), both_layouts(ff.pull)
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend="aot_eager")
    found = torch.autograd.grad(compiled(*arguments), arguments)
    assert_close(found, torch.autograd.grad(plain(*arguments), arguments))
    assert found[1].is_contiguous()
