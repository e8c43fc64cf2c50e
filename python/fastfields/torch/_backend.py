"""Tensors as the public functions see them: every step is an operator, unless it has an `out`."""

from collections.abc import Hashable

from torch import Tensor
from torch.nn import Parameter

from .._arrays.backend import (
    Array,
    DeformStep,
    RegStep,
    ResizeLabelsStep,
    ResizeStep,
    SolveStep,
    Step,
    SymStep,
)
from .._ops.replay import ARRAY_KEYS
from .._structs import FilteredAxis
from ._eager import PLAIN, PlainTensors
from ._modes import is_direct, needs_gradient, refuse_gradient, refuse_meta, untraced
from ._operators.deform import deform
from ._operators.posdef import POSDEF
from ._operators.pushpull import PUSHPULL
from ._operators.regulariser import REGULARISE
from ._operators.resize import RESIZE, RESIZE_LABELS
from ._operators.solve import solve
from ._operators.splinc import PREFILTER, Filter


class Tensors(PlainTensors):
    def as_scratch(self, array: Array) -> Array | None:
        return array if is_direct((array,)) and not needs_gradient((array,)) else None

    def pushpull(
        self,
        step: Step,
        source: Array | None,
        points: Array | None,
        affine: Array | None,
        coarse_affine: Array | None,
        out: Array | None = None,
    ) -> Array:
        if out is None:
            return PUSHPULL(step, source, points, affine, coarse_affine)
        return PLAIN.pushpull(step, source, points, affine, coarse_affine, out)

    def resize(self, step: ResizeStep, source: Array, out: Array | None = None) -> Array:
        return RESIZE(step, source) if out is None else PLAIN.resize(step, source, out)

    def resize_labels(self, step: ResizeLabelsStep, labels: Array) -> Array:
        return RESIZE_LABELS(step, labels)

    def prefilter(
        self,
        field: Array,
        axes: tuple[FilteredAxis, ...],
        transpose: bool,
        out: Array | None = None,
    ) -> Array:
        if out is None:
            return PREFILTER(Filter(tuple([n for axis in axes for n in axis]), transpose), field)
        return PLAIN.prefilter(field, axes, transpose, out)

    def regularise(
        self,
        step: RegStep,
        x: Array,
        other: Array | None,
        hessian: Array | None,
        weight: Array | None,
        out: Array | None = None,
    ) -> Array:
        if out is not None:
            return PLAIN.regularise(step, x, other, hessian, weight, out)
        is_model = step.name in ("diag", "kernel")
        return REGULARISE(step, x.detach() if is_model else x, other, hessian, weight)

    def posdef(
        self,
        step: SymStep,
        matrix: Array,
        vector: Array | None,
        diagonal: Array | None,
        out: Array | None = None,
    ) -> Array:
        if out is None:
            return POSDEF(step, matrix, vector, diagonal)
        return PLAIN.posdef(step, matrix, vector, diagonal, out)

    def solve(
        self,
        step: SolveStep,
        g: Array,
        x0: Array | None,
        hessian: Array | None,
        weight: Array | None,
    ) -> tuple[Array, bytes]:
        refuse_meta("solve", g)
        result: tuple[Array, bytes] = solve(step, g, x0, hessian, weight)
        return result

    def deform(
        self, step: DeformStep, u: Array, v: Array | None, out: Array | None = None
    ) -> Array:
        return deform(step, u, v) if out is None else PLAIN.deform(step, u, v, out)

    def invert(self, step: DeformStep, u: Array, out: Array | None) -> tuple[Array, bytes]:
        if needs_gradient((u,)):
            raise NotImplementedError("invert has no gradient: detach u, or use exp(-velocity)")
        refuse_meta("invert", u)
        result: tuple[Array, bytes] = _untraced_invert(step, u.resolve_neg(), out)
        return result

    def measure(self, name: str, arrays: tuple[Array | None, ...], options: object) -> None:
        refuse_gradient(name, arrays)
        if any(a is not None and a.is_meta for a in arrays):
            return
        _untraced_measure(
            name, tuple([a if a is None else a.resolve_neg() for a in arrays]), options
        )


_untraced_invert, _untraced_measure = untraced(PLAIN.invert), untraced(PLAIN.measure)


def leading(first: Tensor, arguments: tuple[Array, ...]) -> Tensor:
    """The call's `like`, which tells `adopt` whether there may be a backward pass."""
    for value in arguments:
        if isinstance(value, Tensor) and value.requires_grad:
            return value
    return first


def _key(tensor: Tensor) -> Hashable:
    if tensor.is_nested:
        return None
    return tensor.shape, tensor.dtype, tensor.device, tensor.layout, tensor.requires_grad


LIBRARY = Tensors()
ARRAY_KEYS[Tensor] = ARRAY_KEYS[Parameter] = _key
