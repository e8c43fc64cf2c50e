"""compose, exp and jacobian_det as an operator. Under autograd the first two are pulls."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.deform import DeformStep
from ..._kernels.pushpull import PushPullStep, Sampling
from ..._options import BOUNDS, SLIDING
from .._checks import needs_gradient, refuse_meta
from .._eager import run_untraced
from .._internals import is_transformed
from .operator import Operands, Operator
from .pushpull import PUSHPULL
from .schema import RESULT, Schema, padded, write_result

_ACROSS, _ALONG = BOUNDS.index("dct2"), BOUNDS.index("dst2")


def _write(step: DeformStep) -> tuple[Any, ...]:
    deforming = step.ndim, padded(step.bound), step.steps, step.max_iterations, step.tolerance
    return step.name, *write_result(step.result), *deforming


def _read(*arguments: Any) -> DeformStep:
    name, shape, dtype, axes, ndim, bound, steps, max_iterations, tolerance = arguments
    result = Layout(shape, dtype, axes, order_from=0)
    return DeformStep(name, result, ndim, bound[:ndim], steps, max_iterations, tolerance)


_SCHEMA = Schema(
    f"str name, {RESULT}, int deforming_ndim, SymInt[] deforming_bound, int deforming_steps, "
    "int deforming_max_iterations, float deforming_tolerance",
    _write,
    _read,
)


def _backward(step: DeformStep, *arguments: object) -> Operands:
    raise NotImplementedError(f"{step.name} has no gradient: detach its argument or its result")


_DEFORM = Operator("deform", ("u", "v"), _SCHEMA, _backward, is_linear=True)


def _compose(step: DeformStep, u: Tensor, v: Tensor) -> Tensor:
    bounds = step.bound
    parts = []
    for c, part in enumerate(u.split(1, -1) if SLIDING in bounds else (u,)):
        own = [b if b != SLIDING else _ALONG if d == c else _ACROSS for d, b in enumerate(bounds)]
        result = Layout((*step.result.shape[:-1], part.shape[-1]), step.result.dtype)
        pull = PushPullStep("pull", result, Sampling((1,) * step.ndim, tuple(own)), displaced=True)
        parts.append(PUSHPULL(pull, part, v, None, None))
    return v + (torch.cat(parts, -1) if len(parts) > 1 else parts[0])


def _compose_or_exp(step: DeformStep, u: Tensor, v: Tensor | None) -> Tensor:
    under_func = not torch.compiler.is_compiling() and is_transformed()
    if not (under_func or needs_gradient((u, v))):
        return _DEFORM(step, u, v)
    if v is not None:
        return _compose(step, u, v)
    u = u * 0.5**step.steps
    for _ in range(step.steps):
        u = _compose(step, u, u)
    return u


def _invert(step: DeformStep, u: Tensor, v: None) -> Any:
    if needs_gradient((u,)):
        raise NotImplementedError("invert has no gradient: detach u, or use exp(-velocity)")
    refuse_meta("invert", u)
    return run_untraced(step, u, v)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "compose": _compose_or_exp,
    "exp": _compose_or_exp,
    "jacobian_det": _DEFORM,
    "invert": _invert,
}
