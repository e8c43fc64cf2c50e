"""The chain rule between coordinates in voxels and the points and the affine, in PyTorch's own
operations. Only forward mode needs it, and a backward pass that is itself differentiated. Autocast
would round a matrix product, so there is none."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from ..._kernels.pushpull import PushPullStep
from ..._options import UNITS
from .._eager import from_number
from .operator import Operands, total


def _before_affine(
    step: PushPullStep, sizes: tuple[int, ...], points: Tensor, like: Tensor
) -> Tensor:
    if points is not None and not step.displaced:
        return points
    ranges = [torch.arange(n, dtype=like.dtype, device=like.device) for n in sizes]
    index = torch.stack(torch.meshgrid(*ranges, indexing="ij"), -1)
    return index if points is None else index + points


def _scaled(step: PushPullStep, field_sizes: tuple[int, ...], vectors: Tensor) -> Tensor:
    """Times the voxels in one of a grid's units."""
    if UNITS[step.units] == "voxels":
        return vectors
    spans = [n - 1 if UNITS[step.units] == "centers" else n for n in field_sizes]
    return vectors * torch.stack([from_number(n / 2, vectors) for n in spans]).to(vectors.dtype)


def _for_each_point(affine: Tensor, point_axes: int) -> Tensor:
    *batch, _, columns = affine.shape
    return affine[..., : columns - 1, :].reshape(*batch, *[1] * point_axes, columns - 1, columns)


def dot(matrix: Tensor, vector: Tensor) -> Tensor:
    """Over the vector's components. It is quicker than a sum over so short an axis."""
    return total(*[matrix[..., d] * vector[..., d, None] for d in range(vector.shape[-1])])


def gap_in_memory(points: Tensor | None, point_axes: int) -> int:
    """`point_axes` if each component of the points is a plane, and 0 if they are interleaved."""
    is_planar = points is not None and point_axes > 0 and points.stride(-1) > points.stride(-2)
    return point_axes if is_planar else 0


def sum_vectors(vectors: Tensor, gap: int) -> Tensor:
    """Over the axis before the components, which `gap` axes follow in the result's memory."""
    if gap == 0:
        return vectors.sum(-2)
    return vectors.movedim(-1, -2 - gap).sum(-1).movedim(-1 - gap, -1)


def coordinates_tangent(
    step: PushPullStep,
    field_sizes: tuple[int, ...],
    point_sizes: tuple[int, ...],
    at: tuple[Tensor, Tensor],
    tangents: Operands,
) -> Tensor:
    """The tangent of the coordinates in voxels, from those of `at`: the points and the affine."""
    (points, affine), (t_points, t_affine) = at, tangents
    if affine is None:
        return _scaled(step, field_sizes, t_points)
    moved = turned = None
    if t_points is not None:
        moved = dot(_for_each_point(affine, len(point_sizes)), t_points)
    if t_affine is not None:
        t_matrix = _for_each_point(t_affine, len(point_sizes))
        source = _before_affine(step, point_sizes, points, affine)
        turned = dot(t_matrix, source) + t_matrix[..., -1]
    return total(moved, turned)


def coordinates_backward(
    step: PushPullStep,
    field_sizes: tuple[int, ...],
    point_sizes: tuple[int, ...],
    d_voxels: Tensor,
    points: Tensor,
    affine: Tensor,
    wanted: tuple[bool, ...],
) -> Operands:
    """The gradients of the points and the affine."""
    if affine is None:
        return _scaled(step, field_sizes, d_voxels).sum_to_size(points.shape), None

    ndim, d_points, d_affine = len(field_sizes), None, None
    *batch, rows, columns = affine.shape
    matrix = _for_each_point(affine, len(point_sizes))
    if wanted[0]:
        gap = gap_in_memory(points, len(point_sizes))
        d_points = sum_vectors(d_voxels[..., None] * matrix[..., :ndim], gap)
        d_points = d_points.sum_to_size(points.shape)
    if wanted[1]:
        source = pad(_before_affine(step, point_sizes, points, affine), (0, 1), value=1)
        d_matrix = (d_voxels[..., None] * source[..., None, :]).sum_to_size(matrix.shape)
        d_affine = pad(d_matrix.reshape(*batch, ndim, columns), (0, 0, 0, rows - ndim))
    return d_points, d_affine
