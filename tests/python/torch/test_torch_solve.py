"""Solves under autograd and torch.compile."""

import fastfields as ff
import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

from test_torch_regularisers import FIELD, FLOW, leaf

SMOOTH = ff.FieldRegulariser(2, absolute=1e-3, bending=1, channel_axis=None)
G = np.random.default_rng(0).normal(size=(3, 20, 17))


@pytest.mark.filterwarnings("error:.*did not converge")
@pytest.mark.parametrize(("reg", "weights", "entries"), [(FLOW, 1, 3), (FIELD, 2, 1)])
def test_gradients(reg, weights, entries):
    def solve(g, weight, hessian):
        return reg.solve(
            g,
            weight=weight,
            hessian=hessian + (torch.arange(entries) < 2)[:, None, None],
            tol=1e-13,
        )[0]

    torch.manual_seed(0)
    inputs = leaf(2, 2, 3), leaf(2, weights, 2, 3), leaf(entries, 2, 3)
    assert gradcheck(solve, inputs)
    assert gradgradcheck(solve, inputs, fast_mode=True)


def test_a_solve_runs_beside_compiled_code_and_under_func():
    def loss(g):
        return SMOOTH.solve(2 * g)[0].square().sum()

    g = torch.tensor(G, requires_grad=True)
    (expected,) = torch.autograd.grad(loss(g), g)
    torch.testing.assert_close(
        torch.autograd.grad(torch.compile(loss, backend="aot_eager")(g), g)[0], expected
    )
    torch.testing.assert_close(torch.func.grad(loss)(g), expected)


def test_a_gradient_that_did_not_converge_warns():
    with pytest.warns(RuntimeWarning, match="^solve did not converge"):
        x, _ = SMOOTH.solve(torch.tensor(G, requires_grad=True), method="cg", max_iter=2)
    with pytest.warns(RuntimeWarning, match="gradient did not converge"):
        x.square().sum().backward()


def test_compiled_code_warns_at_every_call():
    solve = torch.compile(lambda g: SMOOTH.solve(g, max_iter=0)[0], backend="eager")
    for _ in range(2):
        with pytest.warns(RuntimeWarning, match="out of iterations"):
            solve(torch.tensor(G))
