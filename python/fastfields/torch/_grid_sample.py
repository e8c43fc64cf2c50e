"""`torch.nn.functional.grid_sample`, with splines of any order."""

import torch
from torch import Tensor

from .._arrays.layout import Layout
from .._kernels.pushpull import PushPullStep, Sampling
from .._kernels.splinc import prefilter_step
from .._options import BOUNDS, TIES, UNITS, Orders, choice, read_orders
from ._checks import check_tensor
from ._eager import EAGER
from ._errors import ArgumentError, ArgumentTypeError
from ._operators.pushpull import PUSHPULL
from ._operators.splinc import PREFILTER

_MODES = ("nearest", "bilinear")  # each one's index is its order
_PADDING_MODES = ("zeros", "border", "reflection")
_FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
_TIES = TIES.index("even")

# Without and with align_corners.
_UNITS = (UNITS.index("edges"), UNITS.index("centers"))
_BOUNDS = tuple(
    tuple(map(BOUNDS.index, ("zero", "replicate", mirror))) for mirror in ("dct2", "dct1")
)

# For 2-D and 3-D. A grid's components run from the last axis to the first.
_FIELD_AXES = ((0, 3, 2, 1), (0, 4, 3, 2, 1))
_RESULT_AXES = ((0, 3, 1, 2), (0, 4, 1, 2, 3))


def _check_shapes(shape: torch.Size, points: torch.Size) -> None:
    if len(shape) not in (4, 5) or len(points) != len(shape):
        expected = "both to be 4-D, or both 5-D"
    elif points[-1] != len(shape) - 2:
        expected = f"the grid's last axis to be {len(shape) - 2}"
    elif shape[0] != points[0]:
        expected = "the same batch size"
    elif shape[2] == 0 or shape[3] == 0 or shape[-1] == 0:
        expected = "the input to have no spatial axis of length 0"
    else:
        return
    raise ArgumentError(
        f"input has shape {tuple(shape)} and grid {tuple(points)}, expected {expected}"
    )


def _result_type(input: Tensor, grid: Tensor) -> torch.dtype:
    dtype, other = input.dtype, grid.dtype
    if dtype in _FLOATS and other in _FLOATS:
        if dtype == other and dtype.itemsize >= 4:
            return dtype
        # Autocast gives float32 on the CPU, and the wider type on CUDA. It leaves float64 alone.
        autocast = not input.is_meta and torch.is_autocast_enabled(input.device.type)
        if autocast and torch.float64 not in (dtype, other) and (input.is_cpu or dtype != other):
            return torch.float32
        if dtype == other:
            return dtype
    raise ArgumentTypeError(
        f"input is {dtype} and grid is {other}, expected both to be the same one of: "
        "float16, bfloat16, float32, float64"
    )


def _read_orders(mode: str, order: Orders | None, ndim: int) -> tuple[int, ...]:
    if mode == "bicubic":
        raise ValueError(
            "mode 'bicubic' is not supported, as it is not a B-spline: expected nearest or "
            "bilinear, or order=3 for a cubic spline"
        )
    implied = choice("mode", mode, _MODES)
    if order is None:
        return (implied,) * ndim
    if mode != "bilinear":
        raise ValueError(f"both mode={mode!r} and an order are given, expected one of them")
    return read_orders(order, ndim)[::-1]


def grid_sample(
    input: Tensor,
    grid: Tensor,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool | None = None,
    *,
    order: Orders | None = None,
    prefilter: bool = True,
) -> Tensor:
    """Samples `input` at the points of `grid`, as `torch.nn.functional.grid_sample` does.

    docs/pytorch.md lists the differences.

    Args:
        input: `(N, C, H, W)` or `(N, C, D, H, W)`.
        grid: `(N, *points, 2 or 3)`, from -1 to 1, with the component along W first.
        mode: "bilinear" or "nearest".
        padding_mode: "zeros", "border" or "reflection".
        align_corners: -1 and 1 are the centres of the outer voxels, and not their outer edges.
        order: A spline order, 0 to 7, in place of `mode`; one value, or one an axis of `input`.
        prefilter: False if `input` already holds spline coefficients. It matters above order 1.
    """
    if not (isinstance(input, Tensor) and isinstance(grid, Tensor)):
        raise TypeError(
            f"input is a {type(input).__name__} and grid a {type(grid).__name__}, expected tensors"
        )
    input, grid = check_tensor("input", input, input), check_tensor("grid", grid, input)
    shape, points = input.shape, grid.shape
    _check_shapes(shape, points)
    dtype, ndim = _result_type(input, grid), len(shape) - 2
    if align_corners is not None and not isinstance(align_corners, bool):
        raise TypeError(f"align_corners is {align_corners!r}, expected True, False or None")
    aligned = 1 if align_corners else 0
    orders = _read_orders(mode, order, ndim)
    bounds = (_BOUNDS[aligned][choice("padding_mode", padding_mode, _PADDING_MODES)],) * ndim

    kernel_type = "float64" if dtype == torch.float64 else "float32"
    field = input.permute(*_FIELD_AXES[ndim - 2])
    if prefilter and order is not None and max(orders) > 1:
        field = EAGER.astype(field, kernel_type)
        field = PREFILTER(prefilter_step(tuple(field.shape), kernel_type, orders, bounds), field)
    axes = _RESULT_AXES[ndim - 2]
    layout = Layout((*tuple(points)[:-1], shape[1]), EAGER.type_named(dtype), axes)
    step = PushPullStep("pull", layout, Sampling(orders, bounds, ties=_TIES), units=_UNITS[aligned])
    return PUSHPULL(step, field, EAGER.astype(grid, kernel_type), None, None).permute(*axes)
