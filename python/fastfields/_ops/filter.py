"""Separable filters: correlation, Gaussian smoothing and the box mean."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from .._arrays.backend import Array, ArrayLike
from .._kernels.filter import FilterStep
from .._masks import refuse_masked
from .._options import (
    MAX_DIM,
    Bounds,
    integer_in,
    is_list,
    not_negative,
    per_axis,
    read_bounds,
    real,
)
from .call import Call
from .plan import Plan, plan_input, plan_output
from .promotion import choose_resampled_types
from .shapes import channel_gap, channel_last
from .specs import ArraySpec, ResultSpec
from .splinc import count_axes

Kernels: TypeAlias = tuple[tuple[float, ...], ...]

MAX_KERNEL_LENGTH, MAX_DERIVATIVE, MAX_BOX = 2**24, 32, 2**48


def correlate(
    field: ArrayLike,
    kernels: Sequence[ArrayLike | None],
    *,
    bound: Bounds = "dct2",
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """Correlates each spatial axis with its own 1-D kernel, as SciPy's `correlate1d` does.

    Along an axis, `result[i]` is the sum over t of `w[t] * field[i + t - len(w) // 2]`. A NaN or
    an infinity affects only the results that give it a nonzero weight.

    Args:
        field: `(*batch, *spatial)`, and perhaps a channel axis.
        kernels: For each of the 1 to 3 spatial axes, its weights, or None to skip it. They are
            constants: a tensor that requires a gradient is refused.
        dtype: By default floats keep their type, and integers give floats. A result that is asked
            for in integers is rounded and saturated.
        out: It may be the field itself, at the cost of a temporary array.

    The other arguments are as in `pull`. A new result has the field's order in memory.
    """
    call = Call({"field": field}, out, dtype)
    options = bound, channel_axis, out is field
    return call.run(call.plan(_plan_correlate, options, (read_kernels(kernels),)))


def gaussian(
    field: ArrayLike,
    sigma: float | Sequence[float],
    *,
    ndim: int | None = None,
    derivative: int | Sequence[int] = 0,
    truncate: float | Sequence[float] = 4.0,
    voxel_size: float | Sequence[float] = 1,
    bound: Bounds = "dct2",
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """Convolves with a Gaussian or its derivatives, with the taps of SciPy's `gaussian_filter`.

    `sigma`, and every option from `derivative` to `bound`, is one value, or one an axis.

    Args:
        sigma: The standard deviation, in the units of `voxel_size`. 0 skips an axis.
        ndim: How many spatial axes there are, 1 to 3. The default is as in `spline_coeff`.
        derivative: Its order, in the units of `voxel_size`. It needs a radius of a voxel or more.
        truncate: The kernel's radius, in sigmas. It is rounded to whole voxels.

    The other arguments are as in `correlate`.
    """
    call = Call({"field": field}, out, dtype)
    sigma, truncate = read_constant("sigma", sigma), read_constant("truncate", truncate)
    widths = sigma, derivative, truncate, read_constant("voxel_size", voxel_size)
    return call.run(call.plan(_plan_gaussian, (*widths, ndim, bound, channel_axis, out is field)))


def box(
    field: ArrayLike,
    size: int | Sequence[int],
    *,
    ndim: int | None = None,
    bound: Bounds = "dct2",
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """The mean of a box around each voxel, as in SciPy's `uniform_filter`.

    Its cost levels off as the size grows, and a large value leaves no error in other boxes.

    Args:
        size: The box's width in voxels: one value, or one an axis. An even box has one voxel more
            before its centre than after it.

    The other arguments are as in `gaussian`.
    """
    call = Call({"field": field}, out, dtype)
    return call.run(call.plan(_plan_box, (size, ndim, bound, channel_axis, out is field)))


def read_constant(name: str, value: Any) -> Any:
    """An option with its arrays as Python numbers, which have no derivative."""
    if type(value) in (float, int):
        return value
    if isinstance(value, (tuple, list)):
        return [read_constant(name, item) for item in value]
    if hasattr(value, "requires_grad"):
        from ..torch._checks import refuse_derivatives

        refuse_derivatives(name, value)
    elif hasattr(value, "filled"):
        refuse_masked(name, value)
    return value.tolist() if hasattr(value, "tolist") else value


def read_kernels(kernels: Any) -> Kernels:
    """An axis with no kernel has no taps."""
    if getattr(kernels, "ndim", 0) > 1:
        raise TypeError(
            f"kernels is an array of shape {tuple(kernels.shape)}, but only separable filters are "
            "supported: expected a list with a 1-D kernel, or None, for each spatial axis"
        )
    kernels = read_constant("kernels", kernels)
    if not is_list(kernels) or not all(kernel is None or is_list(kernel) for kernel in kernels):
        raise TypeError(
            "kernels is not a list of kernels: expected a 1-D array, or None, for each spatial "
            "axis, such as [kernel, kernel]"
        )
    if not 1 <= len(kernels) <= MAX_DIM:
        raise ValueError(f"kernels has {len(kernels)} kernels, expected 1 to {MAX_DIM}")
    return tuple(
        [() if k is None else _read_taps(f"kernels[{d}]", k) for d, k in enumerate(kernels)]
    )


def _read_taps(name: str, kernel: Sequence[Any]) -> tuple[float, ...]:
    if not 1 <= len(kernel) <= MAX_KERNEL_LENGTH:
        raise ValueError(f"{name} has {len(kernel)} weights, expected 1 to 2**24")
    name = f"a weight of {name}"
    return tuple([weight if type(weight) is float else real(name, weight) for weight in kernel])


def count_filtered_axes(
    rank: int, options: tuple[Any, ...], ndim: int | None, channel_axis: int | None
) -> int:
    """How many of a field's axes are spatial. Each of the options may have a value for each."""
    lists = [option for option in options if is_list(option)]
    is_listed = ndim is None and len(lists) > 0
    count = len(lists[0]) if is_listed else count_axes(rank, None, None, ndim, channel_axis)
    if not 1 <= count <= MAX_DIM:
        raise ValueError(
            f"there are {count} spatial axes, expected 1 to {MAX_DIM}: ndim says how many there "
            "are, and the axes before them are a batch"
        )
    return count


def _plan_correlate(result: ResultSpec, field: ArraySpec, kernels: Kernels, *common: Any) -> Plan:
    length = tuple([len(kernel) for kernel in kernels])
    taps = sum(kernels, ())
    return _plan("correlate", result, field, len(kernels), *common, length=length, taps=taps)


def _plan_gaussian(
    result: ResultSpec,
    field: ArraySpec,
    sigma: Any,
    derivative: Any,
    truncate: Any,
    voxel_size: Any,
    ndim: int | None,
    bound: Bounds,
    channel_axis: int | None,
    in_place: bool,
) -> Plan:
    options = sigma, derivative, truncate, voxel_size, bound
    ndim = count_filtered_axes(len(field.shape), options, ndim, channel_axis)
    orders = per_axis("derivative", derivative, ndim)
    return _plan(
        "gaussian",
        result,
        field,
        ndim,
        bound,
        channel_axis,
        in_place,
        derivative=tuple([integer_in("derivative", n, 0, MAX_DERIVATIVE) for n in orders]),
        sigma=_read_lengths("sigma", sigma, ndim),
        truncate=_read_lengths("truncate", truncate, ndim),
        voxel_size=tuple([real("voxel_size", v) for v in per_axis("voxel_size", voxel_size, ndim)]),
    )


def _read_lengths(name: str, value: Any, ndim: int) -> tuple[float, ...]:
    return tuple([not_negative(name, number) for number in per_axis(name, value, ndim)])


def _plan_box(
    result: ResultSpec,
    field: ArraySpec,
    size: Any,
    ndim: int | None,
    bound: Bounds,
    channel_axis: int | None,
    in_place: bool,
) -> Plan:
    ndim = count_filtered_axes(len(field.shape), (size, bound), ndim, channel_axis)
    length = tuple([integer_in("size", n, 1, MAX_BOX) for n in per_axis("size", size, ndim)])
    return _plan("box", result, field, ndim, bound, channel_axis, in_place, length=length)


def _plan(
    name: str,
    result: ResultSpec,
    field: ArraySpec,
    ndim: int,
    bound: Bounds,
    channel_axis: int | None,
    in_place: bool,
    **kernels: Any,
) -> Plan:
    if len(field.shape) < ndim + (channel_axis is not None):
        raise ValueError(
            f"{field.name}: shape is {field.shape}, but the filter has {ndim} spatial axes"
            + ("" if channel_axis is None else " beside the channel axis")
        )
    gap = channel_gap(field, channel_axis, ndim)
    sizes, bounds = channel_last(field.shape, gap), read_bounds(bound, ndim)
    dtype, read, written = choose_resampled_types(result, field.dtype, False, bounds, False)
    output = plan_output(
        result, sizes, written, dtype, gap, may_be_direct=not in_place, order_from=0
    )
    step = FilterStep(name, output.layout, ndim, bounds, **kernels)
    return Plan((plan_input(field, gap, read),), step, output)
