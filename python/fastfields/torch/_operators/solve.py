"""A solve, and its gradients by the adjoint solve. Its report keeps it from being an operator."""

from typing import Any

import torch
from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.regulariser import RegStep
from ..._kernels.solve import SolveStep, read_info, warn_of_failure
from .._checks import no_forward_mode, refuse_meta
from .._eager import run_eagerly
from .._internals import untraced
from .operator import Operands
from .posdef import matrix_gradient
from .regulariser import REGULARISE


class _Solve(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(step: SolveStep, *tensors: Tensor | None) -> Any:
        return run_eagerly(step, *tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, object]) -> None:
        ctx.step, g, _, hessian, weight = inputs
        ctx.shape_of_g = g.shape
        ctx.save_for_backward(output[0], hessian, weight)

    @staticmethod
    def backward(ctx: Any, d_x: Tensor, _: None) -> Operands:
        x, hessian, weight = ctx.saved_tensors
        step = ctx.step._replace(progress=None)
        adjoint, reports = _solve(step, d_x, None, hessian, weight)
        warn_of_failure(read_info(reports), "the solve for a gradient")
        wants_g, _, wants_hessian, wants_weight = ctx.needs_input_grad[1:]
        d_weight = None
        if wants_weight:
            result = Layout((*x.shape[:-1], weight.shape[-1]), step.result.dtype, order_from=0)
            density = REGULARISE(RegStep("reg_density", result, step.reg), x, adjoint, None, None)
            d_weight = -2 * density.sum_to_size(weight.shape)
        return (
            None,
            adjoint.sum_to_size(ctx.shape_of_g) if wants_g else None,
            None,
            matrix_gradient(hessian, -adjoint, x) if wants_hessian else None,
            d_weight,
        )

    @staticmethod
    def jvp(ctx: Any, *tangents: object) -> None:
        raise no_forward_mode("solve")


_solve = untraced(_Solve.apply)


def _checked_solve(step: SolveStep, g: Tensor, *others: Tensor | None) -> Any:
    refuse_meta("solve", g)
    return _solve(step, g, *others)


FUNCTIONS = {"solve": _checked_solve}
