"""Resampling an image through a chain, one volume at a time."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays.backend import Array
from .._arrays.layout import Layout
from .._kernels.warp import LABELS, LPS_VECTORS, RAS_VECTORS, SCALARS, WarpStep
from .._options import MAX_ORDER, integer_in
from . import _content
from ._arguments import read_chain, read_grid, read_image
from ._chain import Chain, common_ndim, default_grid, entries, find_series, sample_splines
from ._grid import Grid, flatten
from ._image import Image
from ._transforms import Affine, Transform
from ._warnings import warn


class _Geometry(NamedTuple):
    """The grids as the chain sees them."""

    ndim: int
    source: Grid
    out: Grid


class _Method(NamedTuple):
    order: int
    content: int
    antialias: bool
    fill: float | None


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
        The same kind of image, in float32. Labels keep their type.
    """
    order = integer_in("order", order, 0, MAX_ORDER)
    for name, switch in (("labels", False if labels is None else labels), ("antialias", antialias)):
        if not isinstance(switch, (int, np.bool_)):
            raise TypeError(f"{name} is {switch!r}, expected True or False")
    source, chain = read_image("image", image), read_chain("transforms", transforms)
    grid = default_grid(chain) or source.grid if like is None else read_grid("like", like)
    geometry = _find_geometry(source, chain, grid)
    content = _content.choose_content(source, chain, geometry.ndim, labels, vectors)
    if content == LABELS and order > 1:
        raise ValueError(f"image holds labels, which order={order} would blend; 0 and 1 keep them")
    method = _Method(order, content, bool(antialias), _content.read_fill(fill, source, content))
    voxels = _resample(source, chain, geometry, method)
    return source.rebuild(voxels, grid, _content.output_intent(source, content))


def _find_geometry(image: Image, transforms: Sequence[Transform], grid: Grid) -> _Geometry:
    if common_ndim(transforms) == 2:
        return _Geometry(2, flatten("image", image.grid), flatten("the output's grid", grid))
    # As in ITK, the position of a 2-D image along its normal is ignored, unless there is a 3-D
    # transform.
    to_image = np.linalg.solve(image.grid.to_world, grid.to_world)
    is_parallel = grid.shape[2] == 1 and math.hypot(*to_image[2, :2]) < 1e-4
    if not transforms and image.ndim <= 2 and is_parallel:
        return _Geometry(2, Grid(image.grid.shape, np.eye(4)), Grid(grid.shape, to_image))
    return _Geometry(3, image.grid, grid)


def _check_series(transforms: Sequence[Transform], shape: tuple[int, ...]) -> None:
    series, count = find_series(transforms), shape[0] if shape else 1
    if 0 in shape:
        raise ValueError("image has no volumes")
    if series and len(series.matrices) != count:
        raise ValueError(
            f"{series.name} lists {len(series.matrices)} affines, but image has {count} "
            f"volume{'s' * (count > 1)}"
        )
    are_affines = all(isinstance(transform, Affine) for transform in transforms)
    if not series and are_affines and len(transforms) == count > 3:
        warn(
            f"the {count} affines are a chain, which applies to every volume; for one affine a "
            "volume, nest their list: transforms=[affines]"
        )


def _indices(series: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """In the order of a file."""
    return (index[::-1] for index in itertools.product(*map(range, series[::-1])))


def _resample(
    image: Image, transforms: Sequence[Transform], geometry: _Geometry, method: _Method
) -> Array:
    """The voxels `(x, y, z, *extra)`."""
    backend, ndim, content = image.backend, geometry.ndim, method.content
    has_channels = image.has_channels or content in (RAS_VECTORS, LPS_VECTORS)
    series = image.extra[:-1] if has_channels else image.extra
    _check_series(transforms, series)
    transforms = sample_splines(transforms, geometry.out)
    # Indices that give a volume the kernel's axes: `ndim` spatial ones, and the channels.
    spatial, channel = (slice(None),) * image.ndim, () if has_channels else (None,)
    out_spatial = (slice(None), slice(None), slice(None) if ndim == 3 else 0)
    padded = (*spatial, *(None,) * (3 - image.ndim), ..., *channel)

    with image.open(has_channels) as voxels:

        def read(index: tuple[int, ...]) -> Array:
            volume = voxels[(*spatial, *index)]
            volume = backend.asarray("image", volume, volume)[padded][out_spatial]
            return _content.to_kernel_type(image, content, volume)

        volume = read((0,) * len(series))
        axes = backend.axes_in_memory(volume) or tuple(range(ndim + 1))
        chain = Chain(transforms, ndim, backend, volume)
        if math.prod(series) > 1 and content in (SCALARS, LABELS) and not method.antialias:
            chain.evaluate_once(geometry.out, axes)
        written = _content.kernel_output_type(image, content)
        step = WarpStep(
            "warp",
            Layout((*geometry.out.shape[:ndim], volume.shape[-1]), written, axes),
            ndim,
            chain.specs(0),
            entries(geometry.source.to_world),
            entries(geometry.out.to_world),
            method.order,
            content,
            method.antialias,
            _content.background(image, volume) if method.fill is None else method.fill,
        )
        dtype = _content.output_type(image, content)
        result = _allocate(image, step.result._replace(dtype=dtype), series, volume)
        scratch = None if written == dtype else backend.empty_result(step.result, (volume,))
        for index in _indices(series):
            if any(index):
                volume, step = read(index), step._replace(transforms=chain.specs(index[0]))
            target = result[(*out_spatial, *index)]
            chain.run(step, target if scratch is None else scratch, volume)
            if scratch is not None:
                target[...] = scratch
    chain.warn_if_unconverged()
    return result if has_channels else result[..., 0]


def _allocate(image: Image, volume: Layout, series: tuple[int, ...], like: Array) -> Array:
    """`(x, y, z, *series, channels)`, in which each volume is contiguous and has this layout."""
    *spatial, channels = volume.shape
    last = 3 + len(series)
    inner = [last if axis == len(spatial) else axis for axis in volume.axes or ()]
    axes = (*range(last - 1, len(spatial) - 1, -1), *inner)
    shape = (*(*spatial, 1)[:3], *series, channels)
    return image.backend.empty(shape, volume.dtype, axes, like)
