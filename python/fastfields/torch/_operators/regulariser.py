"""The methods of the regularisers as an operator, and their gradients."""

from typing import cast

from torch import Tensor

from ..._arrays.backend import Layout, RegStep
from .._eager import PLAIN, empty
from .._modes import Operands
from .operator import Operator
from .posdef import matrix_gradient


def _fake(step: RegStep, x: Tensor, *others: Tensor) -> Tensor:
    return empty(PLAIN.laid_out_like(step.result, x), x)


def _backward(step: RegStep, inputs: Operands, wanted: tuple[bool, ...], d_out: Tensor) -> Operands:
    """L is linear in the weight, and the density is that derivative."""
    if step.name not in ("matvec", "energy", "density"):
        raise NotImplementedError(
            f"{step.name} has no gradient: detach its arguments or its result"
        )
    x, y, hessian, weight = cast(tuple[Tensor, ...], inputs)
    if step.name == "energy":
        d_out = d_out.reshape(*d_out.shape, *[1] * (step.reg.ndim + 1))
    voxels = (*d_out.shape[: -step.reg.ndim - 1], *x.shape[-step.reg.ndim - 1 : -1])

    def run(name: str, like: Tensor, *operands: Tensor | None) -> Tensor:
        result = Layout((*voxels, like.shape[-1]), step.result.dtype)
        return REGULARISE(RegStep(name, result, step.reg), *operands)

    gradients: list[Tensor | None] = [None] * 4
    if step.name == "density":
        if wanted[0]:
            gradients[0] = (
                run("matvec", x, x, None, None, d_out)
                if y is None
                else run("matvec", x, y, None, None, d_out / 2)
            )
        if wanted[1]:
            gradients[1] = run("matvec", y, x, None, None, d_out / 2)
    elif step.name == "energy":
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
    "regularise", ("x", "other", "hessian", "weight"), RegStep, PLAIN.regularise, _fake, _backward
)
