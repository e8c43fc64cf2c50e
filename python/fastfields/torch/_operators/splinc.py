"""The prefilter as an operator."""

from typing import Any

import torch
from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.splinc import PrefilterStep
from .._eager import EAGER, in_huge_pages
from .operator import Operands, Operator
from .schema import Schema

_NO_RESULT = Layout((), "")  # the operator takes its result's layout from the field


def _write(step: PrefilterStep) -> tuple[Any, ...]:
    axes = zip(step.axis, step.order, step.bound, strict=True)
    return [number for axis in axes for number in axis], step.transpose


def _read(axes: tuple[int, ...], transpose: bool) -> PrefilterStep:
    axis, order, bound = axes[0::3], axes[1::3], axes[2::3]
    return PrefilterStep("spline_coeff", _NO_RESULT, len(axis), axis, order, bound, transpose)


_SCHEMA = Schema("SymInt[] axes, bool transpose", _write, _read)


def _fake(step: PrefilterStep, field: Tensor) -> Tensor:
    return torch.empty_like(field)


def _kernel(step: PrefilterStep, field: Tensor) -> Tensor:
    return EAGER.run(step, (field,), in_huge_pages(_fake(step, field)))


def _backward(
    step: PrefilterStep, tensors: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    return (PREFILTER(step._replace(transpose=not step.transpose), d_out),)


PREFILTER: Operator = Operator(
    "prefilter", ("field",), _SCHEMA, _backward, kernel=_kernel, fake=_fake, is_linear=True
)
FUNCTIONS = {"spline_coeff": PREFILTER}
