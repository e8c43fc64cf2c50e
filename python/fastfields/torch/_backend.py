"""Chooses how the public functions run on tensors: directly, or through operators."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .._arrays.backend import Array, ArrayBackend, ArrayLike, Inputs, Step
from ._checks import needs_gradient, refuse_gradient
from ._eager import EAGER, EagerBackend, check_out, run_untraced
from ._internals import is_eager
from ._operators import (
    deform,
    filter,
    posdef,
    pushpull,
    regulariser,
    resize,
    similarity,
    solve,
    splinc,
)
from ._operators.operator import Operator

# What runs in place of each C function under autograd and tracing, called as `(step, *inputs)`.
# A function that is not listed has no gradient, and breaks a compiled graph.
_OPERATORS: dict[str, Callable[..., Any]] = {
    **deform.FUNCTIONS,
    **filter.FUNCTIONS,
    **posdef.FUNCTIONS,
    **pushpull.FUNCTIONS,
    **regulariser.FUNCTIONS,
    **resize.FUNCTIONS,
    **similarity.FUNCTIONS,
    **solve.FUNCTIONS,
    **splinc.FUNCTIONS,
}


class OperatorBackend(EagerBackend):
    """Runs each step as an operator, which autograd, `torch.func` and the tracers can see."""

    def __init__(self, is_eager: bool) -> None:
        self.is_eager = is_eager
        self.caches_plans = is_eager  # in a trace, shapes may be symbolic

    def check_output(self, out: Array, like: Array) -> bool:
        """An operator returns a new tensor, which is then copied to `out`."""
        check_out(out, like)
        if needs_gradient((like,)):
            raise ValueError("out is refused under autograd, and an argument requires a gradient")
        return False

    def drop_axis(self, result: Array, axis: int) -> Array:
        return result.squeeze(axis)

    def may_overwrite(self, temporary: Array) -> bool:
        return is_eager((temporary,)) and not needs_gradient((temporary,))

    def run(self, step: Step, inputs: Inputs, out: Array | None = None) -> Any:
        if out is not None:  # a temporary that may be overwritten
            return EAGER.run(step, inputs, out)
        function = _OPERATORS.get(step.name)
        if self.is_eager and isinstance(function, Operator):
            return function.run_eagerly(step, inputs)
        if function is not None:
            return function(step, *inputs)
        refuse_gradient(step.name, inputs)
        if any(tensor is not None and tensor.is_meta for tensor in inputs):
            return self.empty_result(step.result, inputs)
        return run_untraced(step, *inputs)


_AUTOGRAD = OperatorBackend(is_eager=True)
_TRACED = OperatorBackend(is_eager=False)


def choose_backend(arguments: tuple[ArrayLike, ...]) -> tuple[ArrayBackend, Tensor]:
    """The back end and the call's `like`: the first tensor that requires a gradient, if any does,
    and otherwise the first."""
    tensors, tracked = [], None
    for value in arguments:
        if value is not None and isinstance(value, Tensor):
            tensors.append(value)
            if value.requires_grad and tracked is None:
                tracked = value
    like = tensors[0] if tracked is None else tracked
    if not is_eager(tensors):
        return _TRACED, like
    return _AUTOGRAD if tracked is not None and torch.is_grad_enabled() else EAGER, like
