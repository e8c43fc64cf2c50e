"""The step of the functions on a symmetric matrix at each voxel."""

from typing import NamedTuple

from .._arrays.layout import Layout
from .._options import MODE_SET


class SymStep(NamedTuple):
    """One of the sym_ functions, on `(x, matrix, diagonal)`.

    For sym_invert, x is the matrix. For sym_matvec_backward, `matrix` is the product's gradient.
    """

    name: str
    result: Layout
    mode: int = MODE_SET
