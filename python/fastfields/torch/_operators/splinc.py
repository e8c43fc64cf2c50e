"""The prefilter as an operator."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._eager import PLAIN, in_huge_pages
from .._modes import Operands
from .operator import Operator


class Filter(NamedTuple):
    axes: tuple[int, ...]  # each FilteredAxis in turn
    transpose: bool


def _kernel(options: Filter, field: Tensor) -> Tensor:
    flat = options.axes
    axes: Any = tuple([flat[start : start + 3] for start in range(0, len(flat), 3)])
    return PLAIN.prefilter(field, axes, options.transpose, in_huge_pages(_fake(options, field)))


def _fake(options: Filter, field: Tensor) -> Tensor:
    return torch.empty_like(field)


def _backward(
    options: Filter, tensors: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    return (PREFILTER(options._replace(transpose=not options.transpose), d_out),)


PREFILTER: Operator = Operator(
    "prefilter", ("field",), Filter, _kernel, _fake, _backward, is_linear=True
)
