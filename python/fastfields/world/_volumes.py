"""Resampling the volumes of an image, one at a time, or in batches if they are tiny."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._arrays.backend import Array
from .._arrays.layout import Layout
from .._kernels.warp import LABELS, LPS_VECTORS, RAS_VECTORS, SCALARS, WarpStep
from . import _content
from ._chain import Chain, entries, find_series, sample_splines
from ._grid import Grid
from ._image import Image
from ._transforms import Affine, Transform
from ._warnings import warn

_BATCH_VOXELS = 2**15  # resampling this many takes about as long as the Python around one call

Index: TypeAlias = tuple[int | slice, ...]  # along the axes of a series


class Geometry(NamedTuple):
    """The grids as the chain sees them."""

    ndim: int
    source: Grid
    out: Grid


class Method(NamedTuple):
    order: int
    content: int
    antialias: bool
    fill: float | None  # None for the image's background


def resample(
    image: Image, transforms: Sequence[Transform], geometry: Geometry, method: Method
) -> Array:
    """The output's voxels, `(x, y, z, *extra)`."""
    _check_volumes(transforms, image, method)
    has_channels = _has_components(image, method) or _is_interleaved(image, transforms, method)
    series = image.extra[:-1] if has_channels else image.extra
    transforms, backend = sample_splines(transforms, geometry.out), image.backend
    spatial = (slice(None), slice(None), slice(None) if geometry.ndim == 3 else 0)

    with image.open(has_channels) as voxels:

        def read(index: Index) -> Array:
            volume = _read_volume(image, voxels, index, has_channels)[spatial]
            return _content.to_kernel_type(image, method.content, volume)

        volume = read((0,) * len(series))
        chain = Chain(transforms, geometry.ndim, backend, volume)
        step = _first_step(image, volume, chain, geometry, method)
        if math.prod(series) > 1 and method.content in (SCALARS, LABELS) and not method.antialias:
            chain.compose_shared_part(geometry.out, step.result.axes)
        dtype = _content.output_type(image, method.content)
        result = _allocate(image, step.result._replace(dtype=dtype), series, volume)
        batch = 1 if has_channels or find_series(transforms) else _batch_size(geometry)
        for number, index in enumerate(_indices(series, batch)):
            if number:
                volume = read(index)
            target = result[(*spatial, *index, 0 if _is_batch(index) else slice(None))]
            layout = step.result._replace(shape=tuple(target.shape))
            step = step._replace(result=layout, transforms=chain.specs(number))
            written = target if layout.dtype == dtype else backend.empty_result(layout, (volume,))
            chain.run(step, written, volume)
            if written is not target:
                backend.assign(target, written)
    chain.warn_if_unconverged()
    return result if has_channels else result[..., 0]


def _has_components(image: Image, method: Method) -> bool:
    return image.has_channels or method.content in (RAS_VECTORS, LPS_VECTORS)


def _check_volumes(transforms: Sequence[Transform], image: Image, method: Method) -> None:
    """A list has an affine for each volume, or for each index of the first axis of the series."""
    if 0 in image.extra:
        raise ValueError("image has no volumes")
    shape = image.extra[:-1] if _has_components(image, method) else image.extra
    series, count = find_series(transforms), math.prod(shape)
    if series and len(series.matrices) not in (count, *shape[:1]):
        raise ValueError(
            f"{series.name} lists {len(series.matrices)} affines, but image has {count} "
            f"volume{'s' * (count > 1)}"
        )
    affines = sum(isinstance(transform, Affine) for transform in transforms)
    if not series and affines >= count > 3:
        warn(
            f"the {affines} affines are a chain, which applies to every volume; for one affine a "
            "volume, nest their list: transforms=[affines], or inverse([affines])"
        )


def _is_interleaved(image: Image, transforms: Sequence[Transform], method: Method) -> bool:
    """Whether a series is best sampled as channels: its last axis is innermost in memory, and the
    kernel can read it without a copy."""
    is_plain = method.content == SCALARS and method.order <= 1 and not method.antialias
    is_readable = is_plain and _content.is_read_directly(image.dtype)
    return image.is_interleaved and is_readable and not find_series(transforms)


def _batch_size(geometry: Geometry) -> int:
    voxels = max(math.prod(geometry.source.shape), math.prod(geometry.out.shape))
    return max(_BATCH_VOXELS // voxels, 1)


def _indices(series: tuple[int, ...], batch: int) -> Iterator[Index]:
    """In the order of a file. Along the first axis, the first volume is followed by batches."""
    axes: list[Sequence[int | slice]] = [range(size) for size in series]
    if series and batch > 1:
        axes[0] = [0, *(slice(first, first + batch) for first in range(1, series[0], batch))]
    return (index[::-1] for index in itertools.product(*axes[::-1]))


def _is_batch(index: Index) -> bool:
    return bool(index) and isinstance(index[0], slice)


def _read_volume(image: Image, voxels: Any, index: Index, has_channels: bool) -> Array:
    """`(x, y, z, channels)`. The volumes of a batch are its channels."""
    present, missing = (slice(None),) * image.ndim, (None,) * (3 - image.ndim)
    volume = voxels[(*present, *index)]
    volume = image.backend.asarray("image", volume, volume)
    return volume[(*present, *missing, slice(None) if has_channels or _is_batch(index) else None)]


def _first_step(
    image: Image, volume: Array, chain: Chain, geometry: Geometry, method: Method
) -> WarpStep:
    """The first volume sets the fill, and the output's order of axes in memory."""
    shape = (*geometry.out.shape[: geometry.ndim], volume.shape[-1])
    written = _content.kernel_output_type(image, method.content)
    return WarpStep(
        "warp",
        Layout(shape, written, image.backend.axes_in_memory(volume)),
        geometry.ndim,
        chain.specs(0),
        entries(geometry.source.to_world),
        entries(geometry.out.to_world),
        method.order,
        method.content,
        method.antialias,
        _content.background(image, volume) if method.fill is None else method.fill,
    )


def _allocate(image: Image, volume: Layout, series: tuple[int, ...], like: Array) -> Array:
    """`(x, y, z, *series, channels)`, in which each volume is contiguous and has this layout."""
    *spatial, channels = volume.shape
    ndim, last = len(spatial), 3 + len(series)
    inner = [last if axis == ndim else axis for axis in volume.axes or range(ndim + 1)]
    axes = (*range(last - 1, ndim - 1, -1), *inner)
    shape = (*(*spatial, 1)[:3], *series, channels)
    return image.backend.empty(shape, volume.dtype, axes, like)
