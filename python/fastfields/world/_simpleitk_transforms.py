"""SimpleITK's transforms."""

from typing import Any

import numpy as np
import SimpleITK as sitk

from ._grid import LPS, Grid, Matrix, homogeneous
from ._simpleitk import placed_grid, placement, read_grid, view_of
from ._transforms import Affine, Field, Spline, Transform


def _map_points(transform: Any, points: Matrix) -> Matrix:
    flip = LPS.diagonal()[: transform.GetDimension()]
    mapped = [transform.TransformPoint(point) for point in (points * flip).tolist()]
    return np.asarray(np.reshape(mapped, points.shape) * flip)


def _affine(name: str, transform: Any) -> Affine:
    """Any linear type, from where it takes the origin and a distant point on each axis."""
    ndim, distance = transform.GetDimension(), 1024
    origin, *ends = _map_points(transform, distance * np.eye(ndim + 1, ndim, -1))
    matrix = homogeneous((np.array(ends) - origin).T / distance, origin)
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} is not finite")
    return Affine(name, ndim, matrix[None])


def _field(name: str, image: Any, transform: Any) -> Field:
    grid, ndim = read_grid(name, image), image.GetDimension()
    return Field(name, ndim, view_of(image), grid, is_lps=True, owner=(image, transform))


def _spline(name: str, transform: Any) -> Spline:
    ndim, mesh = transform.GetDimension(), transform.GetTransformDomainMeshSize()
    spacing = np.divide(transform.GetTransformDomainPhysicalDimensions(), mesh)
    direction = np.reshape(transform.GetTransformDomainDirection(), (ndim, ndim))
    first_centre = transform.GetTransformDomainOrigin() + direction @ spacing / 2

    def sample(grid: Grid) -> Field:
        geometry = [array.ravel().tolist() for array in placement(grid, ndim)]
        image = sitk.TransformToDisplacementField(
            transform, sitk.sitkVectorFloat64, grid.shape[:ndim], *geometry
        )
        return _field(name, image, None)

    cells = placed_grid(name, mesh, first_centre, spacing, direction)
    return Spline(name, ndim, cells, sample, lambda points: _map_points(transform, points))


def read_transform(name: str, transform: Any) -> list[Transform]:
    if not isinstance(transform, sitk.Transform):
        raise TypeError(
            f"{name} is a SimpleITK {type(transform).__name__}, expected a transform, such as a "
            "DisplacementFieldTransform"
        )
    if transform.IsLinear():
        return [_affine(name, transform)]
    transform = transform.Downcast()
    if isinstance(transform, sitk.CompositeTransform):  # its last entry acts first
        indices = reversed(range(transform.GetNumberOfTransforms()))
        return [t for i in indices for t in read_transform(name, transform.GetNthTransform(i))]
    if isinstance(transform, sitk.BSplineTransform):
        return [_spline(name, transform)]
    if not isinstance(transform, sitk.DisplacementFieldTransform):
        raise TypeError(f"{name} is a SimpleITK {transform.GetName()}, which is not supported")
    if "NearestNeighbor" in str(transform):  # SimpleITK has no getter for the interpolator
        raise ValueError(f"{name} interpolates its field by nearest neighbour, expected linear")
    return [_field(name, transform.GetDisplacementField(), transform)]
