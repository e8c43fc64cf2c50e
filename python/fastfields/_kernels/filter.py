"""The step of the separable filters."""

from typing import NamedTuple

from .._arrays.layout import Layout


class FilterStep(NamedTuple):
    """correlate, gaussian or box, on `(field,)`. The rest is `ff_filter_options`, where an empty
    tuple keeps the defaults."""

    name: str
    result: Layout
    ndim: int
    bound: tuple[int, ...]
    transpose: bool = False
    derivative: tuple[int, ...] = ()
    sigma: tuple[float, ...] = ()
    truncate: tuple[float, ...] = ()
    voxel_size: tuple[float, ...] = ()
    length: tuple[int, ...] = ()  # for correlate, 0 on an axis with no kernel
    origin: tuple[int, ...] = ()
    taps: tuple[float, ...] = ()  # correlate's kernels, end to end
