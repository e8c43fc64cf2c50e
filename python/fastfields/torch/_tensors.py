"""Tensors as the public functions see them: every step is an operator, unless it has an `out`."""

from .._library import Array, Step
from .._structs import FilteredAxis
from ._plain import PLAIN, PlainTensors
from ._pushpull import PUSHPULL
from ._route import is_direct, needs_gradient
from ._splinc import PREFILTER, Filter


class Tensors(PlainTensors):
    def as_scratch(self, array: Array) -> Array | None:
        return array if is_direct((array,)) and not needs_gradient((array,)) else None

    def pushpull(
        self,
        step: Step,
        source: Array | None,
        points: Array | None,
        affine: Array | None,
        out: Array | None = None,
    ) -> Array:
        if out is None:
            return PUSHPULL(step, source, points, affine)
        return PLAIN.pushpull(step, source, points, affine, out)

    def prefilter(
        self,
        field: Array,
        axes: tuple[FilteredAxis, ...],
        transpose: bool,
        out: Array | None = None,
    ) -> Array:
        if out is None:
            axis, order, bound = [tuple([each[i] for each in axes]) for i in range(3)]
            return PREFILTER(Filter(axis, order, bound, transpose), field)
        return PLAIN.prefilter(field, axes, transpose, out)


LIBRARY = Tensors()
