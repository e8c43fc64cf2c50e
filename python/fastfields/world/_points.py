"""Mapping points through a chain."""

import itertools
from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from .._arrays.backend import Array, ArrayLike
from .._arrays.layout import Layout
from .._arrays.numpy import NUMPY
from .._kernels.warp import ChainStep
from ._arguments import read_chain
from ._chain import Chain, common_ndim, find_series
from ._grid import Matrix
from ._host import from_host, read_array, to_host
from ._transforms import Spline, Transform


def transform_points(points: ArrayLike, transforms: Any) -> Array:
    """Maps points by a transform, or by a list of them of which the first acts first.

    Points go the opposite way to images: the chain that warps a moving image onto a fixed one takes
    points of the fixed image to the moving one. For the other way, give its `inverse`.

    Args:
        points: `(..., 3)` in RAS millimetres, or `(..., 2)` for 2-D transforms, which leave any
            third coordinate as it is.

    Returns:
        An array of the same library, device and shape: float32 for float32, and otherwise float64.
        A list of one affine a volume adds a first axis. A point beyond a field of positions is NaN.
    """
    backend, array = read_array("points", points)
    chain = read_chain("transforms", transforms)
    ndim, series, shape = common_ndim(chain), find_series(chain), tuple(array.shape)
    if shape[-1:] not in ((3,), (ndim if chain else 2,)):
        raise ValueError(f"points: shape is {shape}, expected (..., {ndim})")
    rows = to_host(backend, array).reshape(-1, shape[-1])
    mapped = np.stack([rows] * (len(series.matrices) if series else 1))
    _map_in_place(mapped[..., :ndim], chain)
    result = from_host(backend, mapped.reshape((len(mapped), *shape) if series else shape), array)
    return backend.astype(result, "float32") if backend.type_of(array) == "float32" else result


def _map_in_place(points: Matrix, transforms: Sequence[Transform]) -> None:
    """`points` is `(volumes, count, ndim)`. B-splines are evaluated exactly, unless inverted."""
    ndim = points.shape[-1]
    transforms = [t.to_field() if isinstance(t, Spline) and t.is_inverse else t for t in transforms]
    for are_splines, group in itertools.groupby(transforms, lambda t: isinstance(t, Spline)):
        if are_splines:
            for spline, volume in itertools.product(group, points):
                volume[...] = cast(Spline, spline).map_points(volume)
            continue
        chain = Chain(list(group), ndim, NUMPY, None)
        for index, volume in enumerate(points):
            layout = Layout(volume.shape, "float64")
            step = ChainStep("chain_points", layout, ndim, chain.specs(index))
            chain.run(step, volume, volume.copy())
        chain.warn_if_unconverged()
