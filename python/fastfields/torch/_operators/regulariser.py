"""The methods of the regularisers as an operator, and their gradients."""

from collections.abc import Callable
from typing import cast

from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.regulariser import RegStep
from .operator import Operands, Operator
from .posdef import matrix_gradient


def _backward(step: RegStep, inputs: Operands, wanted: tuple[bool, ...], d_out: Tensor) -> Operands:
    """L is linear in the weight, and the density is that derivative."""
    method = step.name.removeprefix("reg_")
    if method not in ("matvec", "energy", "density"):
        raise NotImplementedError(f"{method} has no gradient: detach its arguments or its result")
    x, y, hessian, weight = cast(tuple[Tensor, ...], inputs)
    if method == "energy":
        d_out = d_out.reshape(*d_out.shape, *[1] * (step.reg.ndim + 1))
    voxels = (*d_out.shape[: -step.reg.ndim - 1], *x.shape[-step.reg.ndim - 1 : -1])

    def run(name: str, like: Tensor, *operands: Tensor | None) -> Tensor:
        result = Layout((*voxels, like.shape[-1]), step.result.dtype, order_from=0)
        return REGULARISE(RegStep(f"reg_{name}", result, step.reg), *operands)

    gradients: list[Tensor | None] = [None] * 4
    if method == "density":
        if wanted[0]:
            gradients[0] = (
                run("matvec", x, x, None, None, d_out)
                if y is None
                else run("matvec", x, y, None, None, d_out / 2)
            )
        if wanted[1]:
            gradients[1] = run("matvec", y, x, None, None, d_out / 2)
    elif method == "energy":
        if wanted[0]:
            gradients[0] = run("matvec", x, x, None, None, weight) * d_out
        if wanted[3]:
            gradients[3] = run("density", weight, x, None, None, None) * d_out
    else:
        if wanted[0]:
            gradients[0] = run("matvec", x, d_out, None, hessian, weight)
        if wanted[2]:
            gradients[2] = matrix_gradient(hessian, d_out, x)
        if wanted[3]:
            gradients[3] = 2 * run("density", weight, x, d_out, None, None)
    pairs = zip(gradients, (x, y, hessian, weight), strict=True)
    return tuple([None if d is None else d.sum_to_size(given.shape) for d, given in pairs])


REGULARISE: Operator = Operator(
    "regularise", ("x", "other", "hessian", "weight"), RegStep, _backward
)


def _with_x_detached(step: RegStep, x: Tensor, *others: Tensor | None) -> Tensor:
    """For the functions that take only a layout from x."""
    return REGULARISE(step, x.detach(), *others)


FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **dict.fromkeys(
        ("reg_matvec", "reg_energy", "reg_density", "reg_precond", "reg_relax"), REGULARISE
    ),
    **dict.fromkeys(("reg_diag", "reg_kernel"), _with_x_detached),
}
