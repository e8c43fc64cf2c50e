"""The step of the operations on displacements."""

from typing import NamedTuple

from .._arrays.layout import Layout


class DeformStep(NamedTuple):
    """compose, exp, jacobian_det or invert, on `(u, v)`. Only compose has a v."""

    name: str
    result: Layout
    ndim: int
    bound: tuple[int, ...]
    steps: int
    max_iterations: int
    tolerance: float
