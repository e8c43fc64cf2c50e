"""compose, exp and jacobian_det as an operator. Under autograd the first two are pulls."""

import torch
from torch import Tensor

from ..._arrays.backend import DeformStep, Layout, Step
from ..._options import BOUNDS, MAX_DIM, SLIDING
from ..._structs import Sampling
from .._eager import PLAIN, empty
from .._modes import Operands, is_transformed, needs_gradient
from .operator import Operator
from .pushpull import PUSHPULL

_ACROSS, _ALONG = BOUNDS.index("dct2"), BOUNDS.index("dst2")


def _fake(step: DeformStep, u: Tensor, v: Tensor) -> Tensor:
    return empty(PLAIN.laid_out_like(step.result, u), u)


def _backward(step: DeformStep, *arguments: object) -> Operands:
    raise NotImplementedError(f"{step.name} has no gradient: detach its argument or its result")


_DEFORM: Operator = Operator(
    "deform", ("u", "v"), DeformStep, PLAIN.deform, _fake, _backward, is_linear=True
)


def _compose(step: DeformStep, u: Tensor, v: Tensor) -> Tensor:
    bounds = step.deforming.bound
    parts = []
    for c, part in enumerate(u.split(1, -1) if SLIDING in bounds else (u,)):
        own = [b if b != SLIDING else _ALONG if d == c else _ACROSS for d, b in enumerate(bounds)]
        result = Layout((*step.result.shape[:-1], part.shape[-1]), step.result.dtype)
        pull = Step("pull", result, Sampling((1,) * MAX_DIM, tuple(own)), True, (-1, -1, -1), 0)
        parts.append(PUSHPULL(pull, part, v, None, None))
    return v + (torch.cat(parts, -1) if len(parts) > 1 else parts[0])


def deform(step: DeformStep, u: Tensor, v: Tensor | None) -> Tensor:
    is_watched = needs_gradient((u, v)) or (not torch.compiler.is_compiling() and is_transformed())
    if step.name == "jacobian_det" or not is_watched:
        return _DEFORM(step, u, v)
    if v is not None:
        return _compose(step, u, v)
    u = u * 0.5**step.deforming.steps
    for _ in range(step.deforming.steps):
        u = _compose(step, u, u)
    return u
