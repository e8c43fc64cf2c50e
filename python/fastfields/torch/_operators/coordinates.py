"""The chain rule from coordinates in voxels to the points and the affine, in PyTorch's own
operations. Only a backward pass that is itself differentiated needs it."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from ..._kernels.pushpull import PushPullStep
from ..._options import UNITS
from .operator import Operands


def _before_affine(
    step: PushPullStep, sizes: tuple[int, ...], points: Tensor, like: Tensor
) -> Tensor:
    if points is not None and not step.displaced:
        return points
    ranges = [torch.arange(n, dtype=like.dtype, device=like.device) for n in sizes]
    index = torch.stack(torch.meshgrid(*ranges, indexing="ij"), -1)
    return index if points is None else index + points


def coordinates_backward(
    step: PushPullStep,
    field_sizes: tuple[int, ...],
    point_sizes: tuple[int, ...],
    d_voxels: Tensor,
    points: Tensor,
    affine: Tensor,
    wanted: tuple[bool, ...],
) -> Operands:
    """The gradients of the points and the affine. Autocast would round a matrix product, so there
    is none."""
    if affine is None:
        if UNITS[step.units] != "voxels":
            spans = [n - 1 if UNITS[step.units] == "centers" else n for n in field_sizes]
            d_voxels = torch.stack([d_voxels[..., d] * (n / 2) for d, n in enumerate(spans)], -1)
        return d_voxels.sum_to_size(points.shape), None

    ndim, d_points, d_affine = len(field_sizes), None, None
    *batch, rows, columns = affine.shape
    matrix = affine[..., :ndim, :].reshape(*batch, *[1] * len(point_sizes), ndim, columns)
    if wanted[0]:
        d_points = (d_voxels[..., None] * matrix[..., :ndim]).sum(-2).sum_to_size(points.shape)
    if wanted[1]:
        source = pad(_before_affine(step, point_sizes, points, affine), (0, 1), value=1)
        d_matrix = (d_voxels[..., None] * source[..., None, :]).sum_to_size(matrix.shape)
        d_affine = pad(d_matrix.reshape(*batch, ndim, columns), (0, 0, 0, rows - ndim))
    return d_points, d_affine
