"""The prefilter as an operator."""

from typing import NamedTuple

import torch
from torch import Tensor

from .._structs import FilteredAxis
from ._operator import Operator
from ._plain import PLAIN, in_huge_pages
from ._route import Operands


class Filter(NamedTuple):
    """`ff_prefilter`."""

    axis: tuple[int, ...]
    order: tuple[int, ...]
    bound: tuple[int, ...]
    transpose: bool


def _kernel(options: Filter, field: Tensor) -> Tensor:
    axes = tuple(map(FilteredAxis, options.axis, options.order, options.bound))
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
