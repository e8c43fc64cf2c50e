"""The transforms of nitransforms, which are in RAS already."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from nitransforms import linear, manip, nonlinear
from nitransforms.base import TransformBase

from .._arrays.dtypes import kernel_type
from .._arrays.numpy import NUMPY
from .._ops.pull import pull
from ._grid import Grid, Matrix, homogeneous, make_grid
from ._host import read_matrices
from ._transforms import Affine, Field, Spline, Transform


def _reference(name: str, transform: Any) -> Grid | None:
    grid = transform.reference
    return None if grid is None else make_grid(name, grid.shape[:3], grid.affine)


def _floats(name: str, values: Any) -> Any:
    array = NUMPY.asarray(name, values, None)
    if array.ndim != 4 or array.shape[-1] != 3:
        raise ValueError(f"{name}: shape is {array.shape}, expected (x, y, z, 3)")
    return NUMPY.astype(array, kernel_type(name, NUMPY.type_of(array)))


def _spline(name: str, transform: Any) -> Spline:
    """Its own `to_field` is wrong on grids that are not aligned with the knots."""
    stored = transform.to_x5()  # the only public way to the coefficients
    coefficients = _floats(name, stored.transform).astype(np.float64)
    knots = make_grid(name, coefficients.shape[:3], stored.additional_parameters)
    to_knots = np.linalg.inv(knots.to_world)
    cubic: dict[str, Any] = {"order": 3, "bound": "zero", "prefilter": False, "channel_axis": -1}

    def sample(grid: Grid) -> Field:
        values = pull(coefficients, affine=to_knots @ grid.to_world, shape=grid.shape, **cubic)
        return Field(name, 3, values, grid)

    def map_points(points: Matrix) -> Matrix:
        indices = points @ to_knots[:3, :3].T + to_knots[:3, 3]
        return np.asarray(points + pull(coefficients, indices, **cubic))

    # A cubic B-spline has a radius of two cells.
    to_world = knots.to_world @ homogeneous(np.eye(3), np.full(3, -1.5))
    return Spline(name, 3, Grid(tuple(n + 3 for n in knots.shape), to_world), sample, map_points)


def _convert(name: str, transform: Any) -> list[Transform]:
    if isinstance(transform, manip.TransformChain):
        return [t for entry in transform.transforms or () for t in read_transform(name, entry)]
    if isinstance(transform, linear.Affine):
        return [Affine(name, 3, read_matrices(name, transform.matrix)[0])]
    if isinstance(transform, nonlinear.DenseFieldTransform):
        values = _floats(name, transform.to_x5().transform)
        grid = make_grid(name, values.shape[:3], transform.reference.affine)
        return [Field(name, 3, values, grid, holds_positions=not transform.is_deltas)]
    if isinstance(transform, nonlinear.BSplineFieldTransform):
        return [_spline(name, transform)]
    if type(transform) is TransformBase:
        return [Affine(name, 3, np.eye(4)[None])]
    raise TypeError(f"{name} is a {type(transform).__name__}, expected a transform of volumes")


def read_transform(name: str, transform: Any) -> list[Transform]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Reference space not set")
        chain, reference = _convert(name, transform), _reference(name, transform)
    if chain and reference:
        chain[0] = replace(chain[0], reference=reference)
    return chain
