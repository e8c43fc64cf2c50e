"""The separable filters as one operator. Its gradient is itself, transposed."""

from typing import Any

import torch
from torch import Tensor

from ..._arrays.dtypes import KERNEL_TYPES
from ..._arrays.layout import Layout
from ..._kernels.filter import FilterStep
from .._eager import DTYPES, EAGER, in_huge_pages
from .operator import Operands, Operator
from .schema import Schema


def _write(step: FilterStep) -> tuple[Any, ...]:
    return (
        step.name,
        step.result.dtype,
        step.bound,
        step.transpose,
        step.derivative,
        step.sigma,
        step.truncate,
        step.voxel_size,
        step.length,
        step.origin,
        step.taps,
    )


def _read(name: str, dtype: str, bound: tuple[int, ...], *options: Any) -> FilterStep:
    """The operator takes its result's shape and order from the field."""
    return FilterStep(name, Layout((), dtype), len(bound), bound, *options)


_SCHEMA = Schema(
    "str function, str result_dtype, SymInt[] bound, bool transpose, SymInt[] derivative, "
    "float[] sigma, float[] truncate, float[] voxel_size, SymInt[] length, SymInt[] origin, "
    "float[] taps",
    _write,
    _read,
)


def _fake(step: FilterStep, field: Tensor) -> Tensor:
    return torch.empty_like(field, dtype=DTYPES[step.result.dtype])


def _kernel(step: FilterStep, field: Tensor) -> Tensor:
    return EAGER.run(step, (field,), in_huge_pages(_fake(step, field)))


def _backward(
    step: FilterStep, tensors: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    """It is in floats of 32 bits or more, since the field may be wider than the result."""
    result = Layout((), KERNEL_TYPES[step.result.dtype])
    return (FILTER(step._replace(result=result, transpose=not step.transpose), d_out),)


FILTER: Operator = Operator(
    "filter", ("field",), _SCHEMA, _backward, kernel=_kernel, fake=_fake, is_linear=True
)
FUNCTIONS = {"correlate": FILTER, "gaussian": FILTER, "box": FILTER}
