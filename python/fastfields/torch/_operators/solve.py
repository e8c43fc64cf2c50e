"""A solve, and its gradients by the adjoint solve. It is no operator, as it reports to the host."""

from typing import Any

import torch
from torch import Tensor

from ..._arrays.backend import Layout, RegStep, SolveStep
from ..._kernels.solve import read_info, warn_of_failure
from .._eager import PLAIN
from .._modes import Operands, untraced
from .posdef import matrix_gradient
from .regulariser import REGULARISE


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(step: SolveStep, *tensors: Tensor | None) -> tuple[Tensor, bytes]:
        return PLAIN.solve(step, *[None if t is None else t.resolve_neg() for t in tensors])

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, bytes]) -> None:
        ctx.step, g, _, hessian, weight = inputs
        ctx.shape_of_g = g.shape
        ctx.save_for_backward(output[0], hessian, weight)

    @staticmethod
    def backward(ctx: Any, d_x: Tensor, _: None) -> Operands:
        x, hessian, weight = ctx.saved_tensors
        step = ctx.step._replace(solver=ctx.step.solver._replace(warm_start=False), progress=None)
        adjoint, reports = solve(step, d_x, None, hessian, weight)
        warn_of_failure(read_info(reports), "the solve for a gradient")
        wants_g, _, wants_hessian, wants_weight = ctx.needs_input_grad[1:]
        d_weight = None
        if wants_weight:
            result = Layout((*x.shape[:-1], weight.shape[-1]), step.result.dtype)
            density = REGULARISE(RegStep("density", result, step.reg), x, adjoint, None, None)
            d_weight = -2 * density.sum_to_size(weight.shape)
        return (
            None,
            adjoint.sum_to_size(ctx.shape_of_g) if wants_g else None,
            None,
            matrix_gradient(hessian, -adjoint, x) if wants_hessian else None,
            d_weight,
        )


solve = untraced(_Solve.apply)
