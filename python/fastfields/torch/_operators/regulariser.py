"""The methods of the regularisers as an operator, and their gradients."""

from collections.abc import Callable
from typing import Any, cast

from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.regulariser import ChannelPenalties, RegStep, Regulariser
from .._checks import no_forward_mode
from .._eager import EAGER
from .operator import Operands, Operator, total
from .posdef import matrix_gradient, product
from .schema import RESULT, Schema, padded, write_result


def _write(step: RegStep) -> tuple[Any, ...]:
    reg, each = step.reg, step.reg.per_channel
    channels = zip(each.absolute, each.membrane, each.bending, strict=True)
    return (
        step.name.removeprefix("reg_"),
        *write_result(step.result),
        reg.kind,
        reg.ndim,
        step.mode,
        padded(reg.bound),
        padded(reg.voxel_size, 1.0),
        (reg.absolute, reg.membrane, reg.bending, reg.shears, reg.div),
        [penalty for channel in channels for penalty in channel],
        step.sweeps,
    )


def _read(*arguments: Any) -> RegStep:
    name, shape, dtype, axes, kind, ndim, mode, bound, sizes, penalties, each, sweeps = arguments
    per_channel = ChannelPenalties(each[0::3], each[1::3], each[2::3])
    channels = len(per_channel.absolute)
    reg = Regulariser(kind, ndim, bound[:ndim], sizes[:ndim], channels, per_channel, *penalties)
    result = Layout(shape, dtype, axes, order_from=0, values_from=0 if name == "relax" else -1)
    return RegStep(f"reg_{name}", result, reg, mode, sweeps)


_SCHEMA = Schema(
    f"str name, {RESULT}, int reg_kind, int reg_ndim, int reg_mode, SymInt[] reg_bound, "
    "float[] reg_voxel_size, float[] reg_penalties, float[] reg_per_channel, int sweeps",
    _write,
    _read,
)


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


def _jvp(step: RegStep, inputs: tuple[Tensor, ...], tangents: Operands) -> Tensor:
    """matvec is linear in x, and the other two are quadratic. All are linear in the weight."""
    method = step.name.removeprefix("reg_")
    if method not in ("matvec", "energy", "density"):
        raise no_forward_mode(method)
    (x, y, hessian, weight), (t_x, t_y, t_hessian, t_weight) = inputs, tangents
    terms = [product(t_hessian, x, step.result.shape)]
    if t_weight is not None:
        terms.append(REGULARISE(step, x, None, None, t_weight))
    if t_y is not None:
        terms.append(REGULARISE(step, x, t_y, None, None))
    if t_x is not None and method == "energy":
        terms.append(_energy_jvp(step, x, weight, t_x))
    elif t_x is not None and method == "density" and y is None:
        terms.append(2 * REGULARISE(step, x, t_x, None, None))
    elif t_x is not None:
        terms.append(REGULARISE(step, t_x, y, hessian, weight))
    return total(*terms)


def _energy_jvp(step: RegStep, x: Tensor, weight: Tensor | None, t_x: Tensor) -> Tensor:
    batch, rank = step.result.shape, step.reg.ndim + 1
    result = Layout((*batch, *x.shape[-rank:]), EAGER.type_of(x), order_from=0)
    gradient = REGULARISE(RegStep("reg_matvec", result, step.reg), x, None, None, weight)
    return (gradient * t_x).sum(tuple(range(-rank, 0)))


REGULARISE: Operator = Operator(
    "regularise", ("x", "other", "hessian", "weight"), _SCHEMA, _backward, jvp=_jvp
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
