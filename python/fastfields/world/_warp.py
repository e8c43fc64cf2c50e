"""Resampling an image through a chain: the arguments and their defaults."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from .._kernels.warp import LABELS
from .._options import MAX_ORDER, integer_in
from . import _content
from ._arguments import read_chain, read_grid, read_image
from ._chain import common_ndim, default_grid
from ._grid import Grid, flatten
from ._image import Image
from ._transforms import Transform
from ._volumes import Geometry, Method, resample


def warp(
    image: Any,
    transforms: Any = (),
    *,
    like: Any = None,
    order: int = 1,
    labels: bool | None = None,
    fill: float | None = None,
    antialias: bool = False,
    vectors: Literal["ras", "lps", "none"] | None = None,
) -> Any:
    """Resamples an image through a chain of transforms, with one interpolation.

    Args:
        transforms: One, or a list of which the first acts first on a point of the output, as in
            antsApplyTransforms. A list within that list has one affine for each volume.
        like: An image of any kind, or `(shape, affine)`, that gives the output's grid. The default
            is the grid of the first field, or else the image's.
        order: Of the spline, from 0 to 7.
        labels: Whether each voxel gets the label with the most weight. The default is by the NIfTI
            intent.
        fill: The value outside the image. The default is 0, unless the image's background is NaN
            or a CT's air.
        antialias: Smooths the axes that the chain shrinks.
        vectors: The frame of the components along the last axis, which then turn with the map, or
            "none" to leave them. The default is by the NIfTI intent.

    Returns:
        The same kind of image, in float32. Labels, and nibabel's RGB and complex voxels, keep
        their type.
    """
    order = integer_in("order", order, 0, MAX_ORDER)
    for name, switch in (("labels", False if labels is None else labels), ("antialias", antialias)):
        if not isinstance(switch, (int, np.bool_)):
            raise TypeError(f"{name} is {switch!r}, expected True or False")
    source, chain = read_image("image", image), read_chain("transforms", transforms)
    grid = (default_grid(chain) or source.grid) if like is None else read_grid("like", like)
    geometry = _find_geometry(source, chain, grid)
    content = _content.choose_content(source, chain, geometry.ndim, labels, vectors)
    if content == LABELS and order > 1:
        raise ValueError(f"image holds labels, which order={order} would blend; 0 and 1 keep them")
    method = Method(order, content, bool(antialias), _content.read_fill(fill, source, content))
    voxels = resample(source, chain, geometry, method)
    return source.rebuild(voxels, grid, _content.output_intent(source, content))


def _find_geometry(image: Image, transforms: Sequence[Transform], grid: Grid) -> Geometry:
    if common_ndim(transforms) == 2:
        return Geometry(2, flatten("image", image.grid), flatten("the output's grid", grid))
    # As in ITK, the position of a 2-D image along its normal is ignored, unless there is a 3-D
    # transform.
    to_image = np.linalg.solve(image.grid.to_world, grid.to_world)
    is_parallel = grid.shape[2] == 1 and math.hypot(*to_image[2, :2]) < 1e-4
    if not transforms and image.ndim <= 2 and is_parallel:
        return Geometry(2, Grid(image.grid.shape, np.eye(4)), Grid(grid.shape, to_image))
    return Geometry(3, image.grid, grid)
