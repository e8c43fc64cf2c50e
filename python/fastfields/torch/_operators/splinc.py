"""The prefilter as an operator."""

from torch import Tensor

from ..._kernels.splinc import PrefilterStep
from .operator import Operands, Operator


def _backward(
    step: PrefilterStep, tensors: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    return (PREFILTER(step._replace(transpose=not step.transpose), d_out),)


PREFILTER: Operator = Operator("prefilter", ("field",), PrefilterStep, _backward, is_linear=True)
FUNCTIONS = {"spline_coeff": PREFILTER}
