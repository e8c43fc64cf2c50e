"""resize and restrict as one operator, since each is the other's gradient; and resize_labels."""

from torch import Tensor

from ..._arrays.backend import Layout, ResizeLabelsStep, ResizeStep
from .._eager import PLAIN, empty
from .._modes import Operands
from .operator import Operator


def transposed(step: ResizeStep) -> ResizeStep:
    """It is in floats of 32 bits or more, as only the forward pass takes compact types."""
    shape, dtype, axes = step.result
    result = Layout(step.source_shape, "float64" if dtype == "float64" else "float32", axes)
    return ResizeStep(not step.restricts, shape, result, step.resizing)


def _fake(step: ResizeStep | ResizeLabelsStep, source: Tensor) -> Tensor:
    return empty(step.result, source)


def _backward(
    step: ResizeStep, tensors: Operands, wanted: tuple[bool, ...], d_out: Tensor
) -> Operands:
    back = transposed(step)
    return (RESIZE(back, PLAIN.convert(d_out, back.result.dtype)),)


RESIZE: Operator = Operator(
    "resize", ("source",), ResizeStep, PLAIN.resize, _fake, _backward, is_linear=True
)
RESIZE_LABELS = Operator(
    "resize_labels", ("labels",), ResizeLabelsStep, PLAIN.resize_labels, _fake, lambda *_: (None,)
)
