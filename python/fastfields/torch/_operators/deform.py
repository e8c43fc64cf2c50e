"""compose, exp and jacobian_det as operators, and their derivatives."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from ... import _core
from ..._arrays.layout import Layout
from ..._kernels.deform import DeformStep
from ..._kernels.pushpull import PushPullStep, Sampling
from ..._options import BOUNDS, SLIDING
from .._checks import needs_gradient, refuse_meta
from .._eager import EAGER, run_untraced
from .._internals import in_forward_mode, is_transformed
from .differences import determinant_backward, determinant_tangent
from .operator import Operands, Operator, total
from .pushpull import PUSHPULL
from .schema import RESULT, Schema, padded, with_prefix, write_result

_ACROSS, _ALONG = BOUNDS.index("dct2"), BOUNDS.index("dst2")


class Backward(NamedTuple):
    step: DeformStep
    wanted: tuple[bool, ...]  # for u and v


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
_BACKWARD_SCHEMA = Schema(
    with_prefix("step_", _SCHEMA.declaration) + ", bool[] wanted",
    lambda options: (*_write(options.step), options.wanted),
    lambda *arguments: Backward(_read(*arguments[:-1]), arguments[-1]),
)


def _empty_history(step: DeformStep, velocity: Tensor) -> Tensor:
    """For all squarings but the last. The components are interleaved, which gathers faster."""
    shape, rank = step.result.shape, velocity.ndim
    axes = [a + 1 for a in EAGER.axes_in_memory(velocity) or range(rank) if a < rank - 1]
    return EAGER.empty((step.steps - 1, *shape), step.result.dtype, (0, *axes, rank), velocity)


def _history_kernel(step: DeformStep, velocity: Tensor) -> Any:
    history = _empty_history(step, velocity)
    return EAGER.run(step._replace(name="exp_history"), (velocity, None), history)


def _last_squaring(step: DeformStep, velocity: Tensor, history: Tensor) -> Any:
    out, last = EAGER.empty_result(step.result, (velocity,)), history[-1]
    return EAGER.run(step._replace(name="compose"), (last, last), out)


def _empty_gradients(options: Backward, d_out: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    """They have the whole batch. One that is not wanted has no elements."""
    result = options.step.result._replace(shape=(*d_out.shape[:-1], options.step.ndim))
    pairs = zip(inputs, options.wanted, strict=True)
    return tuple([EAGER.empty_result(result, (x,)) if w else d_out.new_empty(0) for x, w in pairs])


def _backward_kernel(options: Backward, d_out: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    gradients = _empty_gradients(options, d_out, *inputs)
    outputs = [g if wanted else None for g, wanted in zip(gradients, options.wanted, strict=True)]
    function = getattr(_core, f"{options.step.name}_backward")
    function(EAGER.settings(d_out), options.step, *EAGER.export((*outputs, d_out, *inputs)))
    return gradients


def _backward(
    step: DeformStep, inputs: tuple[Tensor, Tensor], wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    u, v = inputs
    if torch.is_grad_enabled() or in_forward_mode():
        if step.name == "compose":
            return _compose_backward(step, wanted, d_out, u, v)
        if step.name == "exp":
            return _exp_backward(step, d_out, u), None
        return determinant_backward(step.bound, u, d_out), None
    if step.name == "exp" and v is None:  # it has no history, or was exported without one
        v = _HISTORY(step, u) if step.steps > 1 else u.new_empty((0, *u.shape))
    gradients = zip(_BACKWARD(Backward(step, wanted), d_out, u, v), inputs, wanted, strict=True)
    return tuple([g.sum_to_size(x.shape) if is_wanted else None for g, x, is_wanted in gradients])


def _pulls(step: DeformStep) -> list[tuple[PushPullStep, slice]]:
    """The pulls that make up u(p + v(p)), and the components of each."""
    ndim, bounds = step.ndim, step.bound
    width, pulls = 1 if SLIDING in bounds else ndim, []
    result = Layout((*step.result.shape[:-1], width), step.result.dtype)
    for c in range(0, ndim, width):
        own = [b if b != SLIDING else _ALONG if d == c else _ACROSS for d, b in enumerate(bounds)]
        pull = PushPullStep("pull", result, Sampling((1,) * ndim, tuple(own)), displaced=True)
        pulls.append((pull, slice(c, c + width)))
    return pulls


def _compose_backward(
    step: DeformStep, wanted: tuple[bool, ...], d_out: Tensor, u: Tensor, v: Tensor
) -> Operands:
    """From operators that have their own backward pass."""
    parts = [
        PUSHPULL.backward(pull, (u[..., c], v, None, None), (*wanted, False, False), d_out[..., c])
        for pull, c in _pulls(step)
    ]
    d_u = torch.cat([part[0] for part in parts], -1) if wanted[0] else None
    d_v = total(d_out.sum_to_size(v.shape), *[part[1] for part in parts]) if wanted[1] else None
    return d_u, d_v


def _square(step: DeformStep, u: Tensor) -> Tensor:
    """One step of exp, as a composition that autograd records."""
    return _DEFORM(step._replace(name="compose"), u, u)


def _exp_backward(step: DeformStep, d_out: Tensor, velocity: Tensor) -> Tensor:
    fields: list[Tensor] = []
    for _ in range(step.steps):
        fields.append(_square(step, fields[-1]) if fields else velocity * 0.5**step.steps)
    for u in reversed(fields):
        d_out = total(*_compose_backward(step, (True, True), d_out, u, u))
    return d_out * 0.5**step.steps


def _jvp(step: DeformStep, inputs: tuple[Tensor, Tensor], tangents: Operands) -> Tensor:
    """Of compose or jacobian_det: in forward mode, exp runs as compositions."""
    (u, v), (t_u, t_v) = inputs, tangents
    if step.name == "jacobian_det":
        return determinant_tangent(step.bound, u, t_u)
    pull_jvp, parts = cast(Callable[..., Tensor], PUSHPULL.jvp), []
    for pull, c in _pulls(step):
        t_part = None if t_u is None else t_u[..., c]
        parts.append(pull_jvp(pull, (u[..., c], v, None, None), (t_part, t_v, None, None)))
    return total(torch.cat(parts, -1), t_v)


def _refuse_backward(*arguments: object) -> Operands:
    raise NotImplementedError("this operator of fastfields is not meant to be differentiated")


_DEFORM: Operator = Operator("deform", ("u", "v"), _SCHEMA, _backward, jvp=_jvp)
_BACKWARD: Operator = Operator(
    "deform_backward",
    ("d_out", "u", "v"),
    _BACKWARD_SCHEMA,
    _refuse_backward,
    kernel=_backward_kernel,
    fake=_empty_gradients,
    outputs=2,
)
# Under autograd, exp is two operators, so that the second keeps the history as an input.
_HISTORY: Operator = Operator(
    "exp_history",
    ("velocity",),
    _SCHEMA,
    _refuse_backward,
    kernel=_history_kernel,
    fake=_empty_history,
)
_EXP = Operator(
    "exp_from_history", ("velocity", "history"), _SCHEMA, _backward, kernel=_last_squaring
)


def _exp(step: DeformStep, velocity: Tensor, v: None) -> Tensor:
    if not torch.compiler.is_compiling() and is_transformed():
        u = velocity * 0.5**step.steps
        for _ in range(step.steps):
            u = _square(step, u)
        return u
    if step.steps > 1 and needs_gradient((velocity,)):
        return _EXP(step, velocity, _HISTORY(step, velocity.detach()))
    return _DEFORM(step, velocity, v)


def _invert(step: DeformStep, u: Tensor, v: None) -> Any:
    if needs_gradient((u,)):
        raise NotImplementedError("invert has no gradient: detach u, or use exp(-velocity)")
    refuse_meta("invert", u)
    return run_untraced(step, u, v)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "compose": _DEFORM,
    "exp": _exp,
    "jacobian_det": _DEFORM,
    "invert": _invert,
}
