"""resize and restrict as one operator, since each is the other's gradient; and resize_labels."""

from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.resize import ResizeLabelsStep, ResizeStep
from .._eager import EAGER
from .operator import Operands, Operator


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


RESIZE: Operator = Operator("resize", ("source",), ResizeStep, _backward, is_linear=True)
_RESIZE_LABELS = Operator("resize_labels", ("labels",), ResizeLabelsStep, lambda *_: (None,))
FUNCTIONS = {"resize": RESIZE, "restrict": RESIZE, "resize_labels": _RESIZE_LABELS}
