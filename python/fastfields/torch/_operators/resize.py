"""resize and restrict as one operator, since each is the other's gradient; and resize_labels."""

from typing import Any

from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.resize import ResizeLabelsStep, ResizeStep, Resizing
from .._eager import EAGER
from .operator import Operands, Operator
from .schema import RESULT, Schema, padded, write_result


def _write(step: ResizeStep) -> tuple[Any, ...]:
    resizing = step.resizing
    return (
        step.name == "restrict",
        step.source_shape,
        *write_result(step.result),
        resizing.ndim,
        padded(resizing.order),
        padded(resizing.bound),
        padded(resizing.anchor),
        padded(resizing.antialias, False),
        padded(resizing.scale, 1.0),
        padded(resizing.shift, 0.0),
        step.mode,
    )


def _read(*arguments: Any) -> ResizeStep:
    restricts, source_shape, shape, dtype, axes, ndim, *per_axis, mode = arguments
    order, bound, anchor, antialias, scale, shift = [values[:ndim] for values in per_axis]
    resizing = Resizing(ndim, order, bound, anchor, antialias, scale, shift)
    name = "restrict" if restricts else "resize"
    return ResizeStep(name, Layout(shape, dtype, axes), source_shape, resizing, mode)


RESIZE_SCHEMA = Schema(
    f"bool restricts, SymInt[] source_shape, {RESULT}, int resizing_ndim, SymInt[] resizing_order, "
    "SymInt[] resizing_bound, SymInt[] resizing_anchor, bool[] resizing_antialias, "
    "float[] resizing_scale, float[] resizing_shift, int resizing_mode",
    _write,
    _read,
)


def _write_labels(step: ResizeLabelsStep) -> tuple[Any, ...]:
    return *write_result(step.result), step.ndim, padded(step.anchor)


def _read_labels(*arguments: Any) -> ResizeLabelsStep:
    shape, dtype, axes, ndim, anchor = arguments
    return ResizeLabelsStep("resize_labels", Layout(shape, dtype, axes), ndim, anchor[:ndim])


_LABELS_SCHEMA = Schema(
    f"{RESULT}, int resizing_ndim, SymInt[] resizing_anchor", _write_labels, _read_labels
)


def transposed(step: ResizeStep) -> ResizeStep:
    """It is in floats of 32 bits or more, as only the forward pass takes compact types."""
    dtype = "float64" if step.result.dtype == "float64" else "float32"
    result = Layout(step.source_shape, dtype, step.result.axes)
    name = "restrict" if step.name == "resize" else "resize"
    return ResizeStep(name, result, step.result.shape, step.resizing)


def _backward(
    step: ResizeStep, tensors: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    adjoint = transposed(step)
    return (RESIZE(adjoint, EAGER.astype(d_out, adjoint.result.dtype)),)


RESIZE: Operator = Operator("resize", ("source",), RESIZE_SCHEMA, _backward, is_linear=True)
_RESIZE_LABELS = Operator("resize_labels", ("labels",), _LABELS_SCHEMA, lambda *_: (None,))
FUNCTIONS = {"resize": RESIZE, "restrict": RESIZE, "resize_labels": _RESIZE_LABELS}
