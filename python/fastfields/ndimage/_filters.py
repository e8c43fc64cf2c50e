"""The spline prefilters."""

from typing import Any

import numpy as np

from .._arrays.backend import Array, ArrayLike
from .._ops.splinc import MAX_AXES, spline_coeff
from .._options import MAX_ORDER, Bound, integer_in
from ._arrays import namespace, overlap, read_array, read_output, working_type
from ._modes import read_mode


def _filter(input: Array, output: Array, axes: list[int], order: int, bound: Bound) -> None:
    if input.dtype.kind == "c":
        source = input.copy() if input is not output and overlap(input, output) else input
        _filter(source.real, output.real, axes, order, bound)
        _filter(source.imag, output.imag, axes, order, bound)
        return
    if order < 2 or not axes or not output.size:
        output[...] = input
        return
    # SciPy stores each axis's result in the output, so an integer one is truncated every time.
    step = MAX_AXES if output.dtype.kind == "f" else 1
    dtype = working_type(input, output)
    work = output if output.dtype == dtype else namespace(output).empty(output.shape, dtype)
    for start in range(0, len(axes), step):
        if input.dtype != dtype or overlap(input, work):
            work[...] = input
            input = work
        filtered = axes[start : start + step]
        last = [axis for axis in range(input.ndim) if axis not in filtered] + filtered
        spline_coeff(
            input.transpose(last), order, bound, ndim=len(filtered), out=work.transpose(last)
        )
        if work is not output:
            with np.errstate(invalid="ignore"):
                output[...] = work
        input = output


def spline_filter1d(
    input: ArrayLike, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror"
) -> Array:
    """The B-spline coefficients along one axis, of an array of any rank."""
    order, bound = integer_in("order", order, 0, MAX_ORDER), read_mode(mode).filter_bound
    input = read_array("input", input)
    if not input.ndim:
        raise ValueError("input: shape is (), expected at least one axis")
    axis = integer_in("axis", axis, -input.ndim, input.ndim - 1) % input.ndim
    result = read_output(output, input, input.shape)
    _filter(input, result, [axis], order, bound)
    return result


def spline_filter(
    input: ArrayLike, order: int = 3, output: Any = np.float64, mode: str = "mirror"
) -> Array:
    """The B-spline coefficients along every axis, for use with `prefilter=False`."""
    order, bound = integer_in("order", order, 2, MAX_ORDER), read_mode(mode).filter_bound
    input = read_array("input", input)
    result = read_output(output, input, input.shape)
    _filter(input, result, list(range(input.ndim)), order, bound)
    return result
