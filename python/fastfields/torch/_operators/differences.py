"""The derivatives of jacobian_det in PyTorch's own operations. Only forward mode needs them, and a
backward pass that is itself differentiated."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..._options import BOUNDS
from .operator import total


class _Difference(NamedTuple):
    """Along one spatial axis of `(*batch, *spatial, ndim)`: central, or one-sided at an end."""

    axis: int
    before: Tensor
    after: Tensor
    factor: Tensor

    def apply(self, x: Tensor) -> Tensor:
        ends = x.index_select(self.axis, self.after) - x.index_select(self.axis, self.before)
        return ends * self.factor

    def transpose(self, x: Tensor) -> Tensor:
        x = x * self.factor
        result = torch.zeros_like(x).index_add(self.axis, self.after, x)
        return result.index_add(self.axis, self.before, -x)


def _differences(bounds: tuple[int, ...], u: Tensor) -> list[_Difference]:
    differences = []
    for axis, bound in enumerate(bounds, -len(bounds) - 1):
        size = u.shape[axis]
        before, after = (torch.arange(size, device=u.device) + step for step in (-1, 1))
        if bound != BOUNDS.index("dft"):
            before, after = before.clamp(min=0), after.clamp(max=size - 1)
        factor = 1 / (after - before).clamp(min=1).to(u.dtype).view(size, *[1] * (-1 - axis))
        differences.append(_Difference(axis, before % size, after % size, factor))
    return differences


def _cofactors(differences: list[_Difference], u: Tensor) -> list[Tensor]:
    """The derivative of the determinant by each column of the Jacobian."""
    ndim = len(differences)
    if ndim == 1:
        return [torch.ones_like(u)]
    identity = torch.eye(ndim, dtype=u.dtype, device=u.device)
    columns = [identity[d] + differences[d].apply(u) for d in range(ndim)]
    if ndim == 2:
        signs = identity[0] - identity[1]
        return [columns[1].flip(-1) * signs, columns[0].flip(-1) * -signs]
    return [torch.linalg.cross(columns[d - 2], columns[d - 1]) for d in range(ndim)]


def determinant_tangent(bounds: tuple[int, ...], u: Tensor, t_u: Tensor) -> Tensor:
    differences = _differences(bounds, u)
    pairs = zip(differences, _cofactors(differences, u), strict=True)
    return total(*[d.apply(t_u) * cofactors for d, cofactors in pairs]).sum(-1, keepdim=True)


def determinant_backward(bounds: tuple[int, ...], u: Tensor, d_out: Tensor) -> Tensor:
    """As in the kernel, a gradient of 0 passes no NaN on."""
    differences, is_used = _differences(bounds, u), d_out != 0
    pairs = zip(differences, _cofactors(differences, u), strict=True)
    return total(*[d.transpose(d_out * c.where(is_used | c.isfinite(), 0)) for d, c in pairs])
