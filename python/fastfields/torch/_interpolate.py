"""`torch.nn.functional.interpolate`, in the modes that are B-splines."""

from collections.abc import Sequence
from typing import TypeAlias

import torch
from torch import Tensor

from .._arrays.layout import Layout, inverse
from .._kernels.resize import ResizeStep, Resizing, read_resizing
from .._options import MAX_DIM, Anchor, choice, integer, per_axis, real
from ._checks import check_tensor
from ._eager import EAGER
from ._errors import ArgumentError, ArgumentTypeError
from ._operators.nearest import NEAREST, Nearest
from ._operators.resize import RESIZE

Sizes: TypeAlias = tuple[int, ...]
Factors: TypeAlias = tuple[float, ...] | None

_NEAREST = ("nearest", "nearest-exact")
_LINEAR = ("linear", "bilinear", "trilinear")  # for 1 to 3 spatial axes
_MODES = (*_NEAREST, *_LINEAR, "area")
_TYPES = ("float16", "bfloat16", "float32", "float64", "uint8")


def _check_mode(mode: str, ndim: int, align_corners: bool | None, antialias: bool) -> None:
    if mode in ("bicubic", "lanczos", "inter-area"):
        raise ValueError(
            f"mode {mode!r} is not supported, as it is not a B-spline: expected one of "
            f"{', '.join(_MODES)}; fastfields.resize has cubic splines"
        )
    choice("mode", mode, _MODES)
    if mode in _LINEAR and mode != _LINEAR[ndim - 1]:
        raise ArgumentError(
            f"mode is {mode!r}, but the input is {ndim + 2}-D: expected {_LINEAR[ndim - 1]!r}"
        )
    if align_corners is not None and not isinstance(align_corners, bool):
        raise TypeError(f"align_corners is {align_corners!r}, expected True, False or None")
    if mode not in _LINEAR and (align_corners is not None or antialias):
        raise ValueError(f"mode is {mode!r}, but align_corners and antialias need a linear mode")
    if antialias and align_corners:
        raise ValueError("antialias=True is not supported with align_corners=True")


def _read_sizes(
    before: Sizes, size: object, scale_factor: object, recompute: bool | None
) -> tuple[Sizes, Factors]:
    """The result's spatial shape, and the factors if they place the samples."""
    if (size is None) == (scale_factor is None):
        raise ValueError("expected exactly one of size and scale_factor")
    if size is not None:
        if recompute:
            raise ValueError("recompute_scale_factor needs scale_factor, but size is given")
        return tuple([integer("size", m) for m in per_axis("size", size, len(before))]), None
    given = per_axis("scale_factor", scale_factor, len(before))
    factors = tuple([real("scale_factor", factor) for factor in given])
    if not all(0 < factor < 2.0**63 for factor in factors):
        raise ArgumentError(f"scale_factor is {scale_factor}, expected finite and above 0")
    after = tuple([torch.sym_int(n * factor) for n, factor in zip(before, factors, strict=True)])
    return after, None if recompute else factors


def _area(before: Sizes, after: Sizes) -> Resizing:
    if any(n % m != 0 and m % n != 0 for n, m in zip(before, after, strict=True)):
        raise ValueError(
            f"mode 'area' is supported only for whole factors, but the size goes from {before} to "
            f"{after}"
        )
    return read_resizing(len(after), 0, "replicate", "edges", True, None, None)


def _linear(
    before: Sizes, after: Sizes, factors: Factors, align_corners: bool | None, antialias: bool
) -> Resizing:
    ndim = len(after)
    if align_corners or factors is None:
        anchor: Anchor = "centers" if align_corners else "edges"
        return read_resizing(ndim, 1, "replicate", anchor, antialias, None, None)
    # PyTorch copies an axis that keeps its length, whatever the factor.
    scales = [1.0 if before[d] == after[d] else 1 / factors[d] for d in range(ndim)]
    shifts = [(scale - 1) / 2 for scale in scales]
    return read_resizing(ndim, 1, "replicate", "edges", antialias, scales, shifts)


def _nearest(ndim: int, factors: Factors) -> Resizing:
    scales = 0.0 if factors is None else [1 / factor for factor in factors]
    return read_resizing(ndim, 0, "replicate", "edges", False, scales, None)


def _result_type(input: Tensor, mode: str) -> str:
    dtype = EAGER.type_of(input)
    if dtype not in _TYPES:
        raise ArgumentTypeError(f"input is {input.dtype}, expected one of: {', '.join(_TYPES)}")
    # The calls that PyTorch's autocast runs in float32.
    widens = input.is_cpu and input.ndim == 5 if mode == "area" else input.is_cuda
    if widens and dtype in _TYPES[:2] and torch.is_autocast_enabled(input.device.type):
        return "float32"
    return dtype


def interpolate(
    input: Tensor,
    size: int | Sequence[int] | None = None,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    """Resizes `input`, as `torch.nn.functional.interpolate` does.

    docs/pytorch.md lists the differences.

    Args:
        input: `(N, C, *spatial)`, with 1 to 3 spatial axes.
        size: The result's spatial shape; one value, or one an axis.
        scale_factor: In place of `size`, which is then the floor of each length times its factor.
        mode: "nearest", "nearest-exact", "linear", "bilinear", "trilinear", or for whole factors
            "area".
        align_corners: The grids share the centres of their end voxels, and not their outer edges.
        recompute_scale_factor: Place the samples by the sizes, and not by `scale_factor`.
        antialias: Widen the linear kernel on each axis that shrinks.
    """
    if not isinstance(input, Tensor):
        raise TypeError(f"input is a {type(input).__name__}, expected a tensor")
    input = check_tensor("input", input, input)
    shape, ndim = tuple(input.shape), input.ndim - 2
    if not 1 <= ndim <= MAX_DIM:
        raise ArgumentError(f"input has shape {shape}, expected it to be 3-D, 4-D or 5-D")
    _check_mode(mode, ndim, align_corners, antialias)
    before = shape[2:]
    after, factors = _read_sizes(before, size, scale_factor, recompute_scale_factor)
    if any(length <= 0 for length in before + after):
        raise ArgumentError(f"the size goes from {before} to {after}, expected lengths above 0")

    to_field = (0, *range(2, ndim + 2), 1)
    field, to_caller = input.permute(*to_field), inverse(to_field)
    channels_last = ndim > 1 and shape[1] > 1 and 0 < input.stride(1) < input.stride(-1)
    result = Layout(
        (shape[0], *after, shape[1]),
        _result_type(input, mode),
        None if channels_last else to_caller,
    )
    if mode in _NEAREST:
        step = ResizeStep("resize", result, tuple(field.shape), _nearest(ndim, factors))
        return NEAREST(Nearest(step, mode != "nearest"), field).permute(*to_caller)
    if mode == "area":
        resizing = _area(before, after)
    else:
        resizing = _linear(before, after, factors, align_corners, antialias)
    return RESIZE(ResizeStep("resize", result, tuple(field.shape), resizing), field).permute(
        *to_caller
    )
