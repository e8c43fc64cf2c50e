"""The step of the B-spline prefilter."""

from typing import NamedTuple

from .._arrays.layout import Layout


class PrefilterStep(NamedTuple):
    """spline_coeff, on `(field,)`. It can work in place."""

    name: str
    result: Layout
    ndim: int
    axis: tuple[int, ...]
    order: tuple[int, ...]
    bound: tuple[int, ...]
    transpose: bool


def prefilter_step(
    shape: tuple[int, ...],
    dtype: str,
    orders: tuple[int, ...],
    bounds: tuple[int, ...],
    transpose: bool = False,
) -> PrefilterStep:
    """For a channel-last field. It leaves out the axes of order 0 and 1, which need no filter."""
    ndim = len(orders)
    filtered = [d for d in range(ndim) if orders[d] > 1]
    return PrefilterStep(
        "spline_coeff",
        Layout(shape, dtype, None, 0),
        len(filtered),
        tuple([d - ndim - 1 for d in filtered]),
        tuple([orders[d] for d in filtered]),
        tuple([bounds[d] for d in filtered]),
        transpose,
    )
