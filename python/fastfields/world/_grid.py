"""Voxel grids, and the geometry of 4x4 matrices."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[np.floating[Any]]

LPS = np.diag([-1.0, -1, 1, 1])  # converts LPS to RAS, and back
_ROUNDING = 1e-3  # in voxels; it exceeds the effect of rounding a header to float32


class Grid(NamedTuple):
    shape: tuple[int, ...]  # always three sizes
    to_world: Matrix  # from voxel indices to RAS millimetres
    space: int = 0  # NIfTI's xform code
    has_qform: bool = False


def make_grid(name: str, shape: Sequence[int], to_world: Matrix) -> Grid:
    """From up to three sizes. Writers often leave the matrix's column empty on an axis of one
    voxel, which then gets the unit normal."""
    sizes = (*map(int, shape), 1, 1, 1)[:3]
    if min(sizes) < 1:
        raise ValueError(f"{name}: shape is {tuple(shape)}, expected at least one voxel an axis")
    to_world = np.array(to_world, np.float64)
    for axis in range(3):
        if sizes[axis] == 1 and not to_world[:3, axis].any():
            normal = np.cross(to_world[:3, (axis + 1) % 3], to_world[:3, (axis + 2) % 3])
            to_world[:3, axis] = normal / (np.linalg.norm(normal) or 1)
    if not is_invertible(to_world):
        raise ValueError(f"{name}: its affine is singular or not finite")
    return Grid(sizes, to_world)


def is_invertible(matrix: Matrix) -> bool:
    if not np.isfinite(matrix).all():
        return False
    return bool(abs(np.linalg.det(matrix[:3, :3])) > 1e-9 * voxel_size(matrix).prod())


def voxel_size(to_world: Matrix) -> Matrix:
    return np.asarray(np.linalg.norm(to_world[:3, :3], axis=0))


def homogeneous(linear: Matrix, shift: Matrix) -> Matrix:
    """The 4x4 matrix of a 2-D or 3-D map. A 2-D one leaves z as it is."""
    matrix, ndim = np.eye(4), len(shift)
    matrix[:ndim, :ndim], matrix[:ndim, 3] = linear, shift
    return matrix


def leaves_z(matrices: Matrix) -> bool:
    """Whether a matrix, or each of a stack, is that of a 2-D map."""
    z = (0, 0, 1, 0)
    return bool((matrices[..., 2, :] == z).all() and (matrices[..., 2] == z).all())


def lies_in_xy(grid: Grid) -> bool:
    """Whether the grid is one slice at z = 0, which two world axes can describe."""
    return grid.shape[2] == 1 and not grid.to_world[2, [0, 1, 3]].any()


def flatten(name: str, grid: Grid) -> Grid:
    """A slice as a 2-D transform sees it: in the plane of x and y, with its own voxel size."""
    if grid.shape[2] > 1:
        raise ValueError(f"{name} is a 3-D volume, but the transform is 2-D")
    linear = grid.to_world[:2, :2]
    in_plane = np.hypot(*linear) / voxel_size(grid.to_world)[:2]
    if in_plane.min() <= 1e-3 or not is_invertible(homogeneous(linear, np.zeros(2))):
        raise ValueError(
            f"{name} is a slice that stands upright, but a 2-D transform acts on world x and y"
        )
    return grid._replace(to_world=homogeneous(linear / in_plane, grid.to_world[:2, 3]))


def corner_shift(grid: Grid, to_world: Matrix) -> Matrix:
    """For each axis, the most voxels by which another matrix moves a corner of the grid."""
    corners = np.array([*itertools.product(*[(0, n - 1) for n in grid.shape], (1,))]).T
    moved = np.linalg.solve(grid.to_world, to_world @ corners)
    return np.asarray(abs(moved - corners).max(1)[:3])


def shared_axes(a: Grid, b: Grid) -> list[bool]:
    """For each axis, whether the two grids have the same slices across it."""
    linear = np.linalg.solve(a.to_world, b.to_world)[:3, :3]
    is_aligned = abs(linear - np.diag(linear.diagonal())).max() <= _ROUNDING
    shifts = corner_shift(a, b.to_world)
    return [is_aligned and a.shape[d] == b.shape[d] and shifts[d] <= _ROUNDING for d in range(3)]
