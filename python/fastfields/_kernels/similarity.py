"""The step of the similarity measures."""

from typing import NamedTuple

from .._arrays.layout import Layout

TABLE_EXTRA = 15  # FF_MI_TABLE_SIZE(0)


class SimilarityStep(NamedTuple):
    """A measure, on `(d_a, d_b, a, b, weight)`. The first two are outputs, or None. The result is
    `(*batch, 1)`. Each measure leaves the other's options as they are."""

    name: str
    result: Layout
    ndim: int
    window: tuple[int, ...] = ()
    bound: tuple[int, ...] = ()
    eps_is_absolute: bool = False
    eps: float = 0.0
    bins: int = 0
    normalised: bool = False
    has_range: tuple[bool, ...] = (False, False)
    range: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)  # a's low and high, and then b's
