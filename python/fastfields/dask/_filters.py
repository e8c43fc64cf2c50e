"""Operations whose result lies on the source's own grid."""

import copy
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from .._arrays.backend import Array, ArrayLike
from .._ops import filter as _filter
from .._ops import splinc as _splinc
from .._ops.regulariser import FieldRegulariser, FlowRegulariser
from .._options import BOUNDS, SLIDING, Bounds, Orders, per_axis, read_bounds, read_orders
from ._graph import BUDGET, Budget, Chunks, lazy_result, refuse_unsupported
from ._operand import Operand, Region, on_placeholders, open_array, placeholder
from ._operation import Operation, Plan, Read, read_channel_axis, spatial_axes, spatial_shape
from ._window import prefilter_halo, window

STENCIL_RADIUS = 2


class _Filter(Operation):
    """Runs a function on boxes with a halo, and crops the result. Arrays are passed by name."""

    def __init__(
        self,
        function: Callable[..., Array],
        placeholders: Mapping[str, Array],
        source: Array,
        bounds: Sequence[int],
        channel_axis: int | None,
    ) -> None:
        with on_placeholders():
            model = function(**placeholders)
        name = next(iter(placeholders))
        super().__init__(
            model, spatial_shape(name, source, len(bounds), channel_axis), channel_axis
        )
        self.function, self.bounds = function, bounds
        self.add_field(name, source)

    def plan(self, region: Region, read: Read | None) -> Plan:
        windows = [
            window(region[a][0], region[a][1] - 1, halo, self.shape[a], bound)
            for a, halo, bound in zip(self.spatial, self.halos, self.bounds, strict=True)
        ]
        boxes = {name: self.field_box(name, region, windows) for name in self.operands}
        crop = [slice(None)] * len(region)
        for axis, (_, offset) in zip(self.spatial, windows, strict=True):
            crop[axis] = slice(region[axis][0] - offset, region[axis][1] - offset)

        def compute(read: Read, out: NDArray[Any]) -> None:
            out[...] = self.function(**{n: read(n, box) for n, box in boxes.items()})[tuple(crop)]

        return Plan(boxes, sum(self.size_of(n, box, 1) for n, box in boxes.items()), compute)


def _filter_of(function: Callable[..., Array], field: Array, count: int, **options: Any) -> _Filter:
    """For a function of one field, with `count` spatial axes. It checks the options."""
    channel_axis = options["channel_axis"] = read_channel_axis(field, options["channel_axis"])
    placeholders = {"field": placeholder(field, spatial_axes(count, channel_axis))}
    bounds = read_bounds(options["bound"], count)
    function = functools.partial(function, **copy.deepcopy(options))
    return _Filter(function, placeholders, field, bounds, channel_axis)


def spline_coeff(
    field: ArrayLike,
    order: Orders = 3,
    bound: Bounds = "dct2",
    *,
    ndim: int | None = None,
    channel_axis: int | None = None,
    dtype: object = None,
    chunks: Chunks = None,
    memory_budget: Budget = BUDGET,
    **unsupported: object,
) -> Array:
    """A lazy `fastfields.spline_coeff`."""
    refuse_unsupported(unsupported)
    field = open_array("field", field)
    ndim = _splinc.count_axes(field.ndim, order, bound, ndim, channel_axis)
    common = {"bound": bound, "channel_axis": channel_axis, "dtype": dtype}
    operation = _filter_of(_splinc.spline_coeff, field, ndim, order=order, ndim=ndim, **common)
    operation.halos = [prefilter_halo(p, operation.working_type) for p in read_orders(order, ndim)]
    return lazy_result("spline_coeff", operation, {"field": field}, chunks, memory_budget)


def correlate(
    field: ArrayLike,
    kernels: Sequence[ArrayLike | None],
    *,
    bound: Bounds = "dct2",
    channel_axis: int | None = None,
    dtype: object = None,
    chunks: Chunks = None,
    memory_budget: Budget = BUDGET,
    **unsupported: object,
) -> Array:
    """A lazy `fastfields.correlate`."""
    refuse_unsupported(unsupported)
    field, taps = open_array("field", field), _filter.read_kernels(kernels)
    common = {"bound": bound, "channel_axis": channel_axis, "dtype": dtype}
    kernels = [kernel or None for kernel in taps]
    operation = _filter_of(_filter.correlate, field, len(taps), kernels=kernels, **common)
    operation.halos = [len(kernel) // 2 for kernel in taps]
    return lazy_result("correlate", operation, {"field": field}, chunks, memory_budget)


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
    chunks: Chunks = None,
    memory_budget: Budget = BUDGET,
    **unsupported: object,
) -> Array:
    """A lazy `fastfields.gaussian`."""
    refuse_unsupported(unsupported)
    field = open_array("field", field)
    given = {
        "sigma": sigma,
        "derivative": derivative,
        "truncate": truncate,
        "voxel_size": voxel_size,
    }
    own = {name: _filter.read_constant(name, value) for name, value in given.items()}
    ndim = _filter.count_filtered_axes(field.ndim, (*own.values(), bound), ndim, channel_axis)
    common = {"bound": bound, "channel_axis": channel_axis, "dtype": dtype}
    operation = _filter_of(_filter.gaussian, field, ndim, ndim=ndim, **own, **common)
    widths = (per_axis(name, own[name], ndim) for name in ("truncate", "sigma", "voxel_size"))
    operation.halos = [math.floor(t * (s / v) + 0.5) for t, s, v in zip(*widths, strict=True)]
    return lazy_result("gaussian", operation, {"field": field}, chunks, memory_budget)


def box(
    field: ArrayLike,
    size: int | Sequence[int],
    *,
    ndim: int | None = None,
    bound: Bounds = "dct2",
    channel_axis: int | None = None,
    dtype: object = None,
    chunks: Chunks = None,
    memory_budget: Budget = BUDGET,
    **unsupported: object,
) -> Array:
    """A lazy `fastfields.box`."""
    refuse_unsupported(unsupported)
    field, size = open_array("field", field), _filter.read_constant("size", size)
    ndim = _filter.count_filtered_axes(field.ndim, (size, bound), ndim, channel_axis)
    common = {"bound": bound, "channel_axis": channel_axis, "dtype": dtype}
    operation = _filter_of(_filter.box, field, ndim, size=size, ndim=ndim, **common)
    operation.halos = [length // 2 for length in per_axis("size", size, ndim)]
    return lazy_result("box", operation, {"field": field}, chunks, memory_budget)


def matvec(
    regulariser: FieldRegulariser | FlowRegulariser,
    x: ArrayLike,
    *,
    weight: ArrayLike | None = None,
    hessian: ArrayLike | None = None,
    chunks: Chunks = None,
    memory_budget: Budget = BUDGET,
    **unsupported: object,
) -> Array:
    """A lazy `regulariser.matvec(x, ...)`. Each chunk has all of the channels."""
    refuse_unsupported(unsupported)
    if not isinstance(regulariser, (FieldRegulariser, FlowRegulariser)):
        raise TypeError(
            f"regulariser is a {type(regulariser).__name__}, expected a FieldRegulariser or a "
            "FlowRegulariser"
        )
    given = {"x": x, "weight": weight, "hessian": hessian}
    arrays = {n: open_array(n, a) for n, a in given.items() if a is not None or n == "x"}
    ndim, channel_axis = regulariser._reg.ndim, regulariser._channel_axis
    channel_axis = read_channel_axis(arrays["x"], channel_axis)
    channels = {n: None if a.ndim in (0, ndim) else channel_axis for n, a in arrays.items()}
    placeholders = {n: placeholder(a, spatial_axes(ndim, channels[n])) for n, a in arrays.items()}
    bounds = [BOUNDS.index("dct2") if b == SLIDING else b for b in regulariser._reg.bound]
    operation = _Filter(regulariser.matvec, placeholders, arrays["x"], bounds, channel_axis)
    operation.halos, operation.splits_channels = [STENCIL_RADIUS] * ndim, False

    for name, array in arrays.items():
        result_axes: list[int | None] = [*operation.batch, *operation.spatial]
        if (own := channels[name]) is not None:
            result_axes.insert(len(result_axes) + 1 + own, None)
        result_axes = result_axes[len(result_axes) - array.ndim :]
        if any(
            a is not None and n not in (1, operation.shape[a])
            for a, n in zip(result_axes, array.shape, strict=True)
        ):
            raise ValueError(
                f"{name}: shape is {array.shape}, which does not fit x's {arrays['x'].shape}"
            )
        operation.operands[name] = Operand(name, array, result_axes)
    return lazy_result("matvec", operation, arrays, chunks, memory_budget)
