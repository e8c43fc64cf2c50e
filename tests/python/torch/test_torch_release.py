"""Programs that version 1.0 exported still run, and give the results of the public functions."""

import fastfields as ff
import fastfields.torch
import pytest
import torch
from torch.testing import assert_close

from release_support import lines_of, pairs_of


def gradient(function, x):
    x = x.detach().requires_grad_()
    result = function(x)
    return torch.autograd.grad(result, x, result.detach())[0]


def namespace():
    """The names that the calls in exported.txt use."""
    torch.manual_seed(0)
    shapes = {"x": (5, 6, 2), "y": (5, 6, 2), "w": (5, 6, 1), "h": (5, 6, 3), "grid": (4, 3, 2)}
    shapes |= {"affine": (2, 3), "image": (1, 2, 5, 6)}
    tensors = {name: torch.rand(shape, dtype=torch.float64) for name, shape in shapes.items()}
    tensors["h"][..., :2] += 2  # positive definite
    tensors["grid"] = 8 * tensors["grid"] - 2
    tensors["labels"] = (5 * tensors["x"]).int()
    modules = {"ff": ff, "torch": torch, "aten": torch.ops.aten, "ops": torch.ops.fastfields}
    return tensors | modules | {"gradient": gradient}


@pytest.mark.parametrize("schema", lines_of("operators.txt"), ids=lambda line: line.split("(")[0])
def test_an_operator_takes_what_it_took(schema):
    old = torch._C.parse_schema(schema)
    new = getattr(torch.ops.fastfields, old.name.removeprefix("fastfields::")).default._schema
    assert new.is_backward_compatible_with(old)


@pytest.mark.parametrize(("call", "graph"), pairs_of("exported.txt"), ids=lambda line: line[:24])
def test_an_exported_graph_means_what_it_meant(call, graph):
    result, expected = eval(graph, namespace()), eval(call, namespace())
    assert_close(result, expected, rtol=0, atol=0)
    assert expected.any()
