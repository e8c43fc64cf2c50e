"""Operations whose result lies on the source's own grid."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from .._arrays.backend import Array, ArrayLike
from .._ops import splinc as _splinc
from .._ops.regulariser import FieldRegulariser, FlowRegulariser
from .._options import BOUNDS, SLIDING, Bounds, Orders, read_bounds, read_orders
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
    channel_axis = read_channel_axis(field, channel_axis)
    ndim = _splinc.count_axes(field.ndim, order, bound, ndim, channel_axis)
    function = functools.partial(
        _splinc.spline_coeff,
        order=order,
        bound=bound,
        ndim=ndim,
        channel_axis=channel_axis,
        dtype=dtype,
    )
    placeholders = {"field": placeholder(field, spatial_axes(ndim, channel_axis))}
    operation = _Filter(function, placeholders, field, read_bounds(bound, ndim), channel_axis)
    operation.halos = [prefilter_halo(p, operation.working_type) for p in read_orders(order, ndim)]
    return lazy_result("spline_coeff", operation, {"field": field}, chunks, memory_budget)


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
