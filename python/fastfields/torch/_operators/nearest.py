"""The nearest-neighbour modes of `interpolate`, as an operator.

The voxels that PyTorch picks depend on its round-off, so the shifts that pick the same ones
are found when the operator runs, and a traced graph serves all sizes.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..._kernels.nearest import shift_for_indices
from ..._kernels.resize import ResizeStep
from .._eager import EAGER
from .operator import Operands, Operator
from .resize import RESIZE_SCHEMA, transposed
from .schema import Schema, with_prefix


class Nearest(NamedTuple):
    """The step's scales are 1 / scale_factor, or 0 for the ratio of the sizes."""

    step: ResizeStep
    centred: bool  # nearest-exact


_SCHEMA = Schema(
    with_prefix("step_", RESIZE_SCHEMA.declaration) + ", bool centred",
    lambda options: (*RESIZE_SCHEMA.write(options.step), options.centred),
    lambda *arguments: Nearest(RESIZE_SCHEMA.read(*arguments[:-1]), arguments[-1]),
)


class Rule(NamedTuple):
    """How PyTorch picks the voxels of one axis."""

    scale: float
    size: int
    centred: bool
    arithmetic: str  # "float32", "float64", or "fused": float32 with a multiply-add

    def indices(self, device: torch.device | str) -> Tensor:
        """They may pass the last voxel. A product of two float32 is exact in float64."""
        samples = torch.arange(self.size, dtype=torch.float64, device=device) + self.centred / 2
        x = samples * (
            self.scale if self.arithmetic == "float64" else float(np.float32(self.scale))
        )
        if self.arithmetic == "fused" and self.centred:
            x = (x - 0.5).float() + 0.5
        return x.float().long()


def _rules(
    options: Nearest, before: tuple[int, ...], after: tuple[int, ...], on_cpu: bool
) -> Iterator[Rule]:
    """On the CPU, PyTorch has one kernel for channels-last and small images, and a general one."""
    result, ndim = options.step.result, len(after)
    is_special = (result.axes is None and result.shape[-1] > 3) or (ndim == 2 and sum(after) <= 128)
    arithmetic = "float32"
    if on_cpu and not is_special:
        arithmetic = "float64" if result.dtype == "float64" else "fused"
    for n, m, given in zip(before, after, options.step.resizing.scale, strict=True):
        ignores_factor = arithmetic == "float32" and not options.centred and m in (n, 2 * n)
        yield Rule(n / m if ignores_factor or not given else given, m, options.centred, arithmetic)


@functools.lru_cache(1024)
def _shift(rule: Rule) -> float | None:
    return shift_for_indices(rule.indices("cpu").numpy(), rule.scale)


def _kernel(options: Nearest, source: Tensor) -> Tensor:
    step = options.step
    before, after = step.source_shape[1:-1], step.result.shape[1:-1]
    restricts = step.name == "restrict"
    if restricts:
        before, after = after, before
    scales, shifts = [1.0] * len(after), [0.0] * len(after)
    for d, rule in enumerate(_rules(options, before, after, source.is_cpu)):
        if (shift := _shift(rule)) is not None:
            scales[d], shifts[d] = rule.scale, shift
            continue
        n = before[d]
        indices = rule.indices(source.device).clamp_(max=n - 1)
        if restricts:
            total = source.new_zeros((*source.shape[: d + 1], n, *source.shape[d + 2 :]))
            source = total.index_add_(d + 1, indices, source)
        else:
            source = source.index_select(d + 1, indices)
    resizing = step.resizing._replace(scale=tuple(scales), shift=tuple(shifts))
    return EAGER.run(step._replace(resizing=resizing), (source,))


def _fake(options: Nearest, source: Tensor) -> Tensor:
    return EAGER.empty_result(options.step.result, (source,))


def _backward(
    options: Nearest, tensors: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    adjoint = transposed(options.step)
    return (NEAREST(Nearest(adjoint, options.centred), EAGER.astype(d_out, adjoint.result.dtype)),)


NEAREST: Operator = Operator(
    "nearest", ("source",), _SCHEMA, _backward, kernel=_kernel, fake=_fake, is_linear=True
)
