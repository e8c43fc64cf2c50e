"""The prefilter, which turns samples into B-spline coefficients."""

from typing import Any

from .._arrays.backend import Array, Arrays
from .._options import Bounds, Orders, integer_in, is_list, read_bounds, read_orders
from .._structs import FilteredAxis
from .call import Call
from .replay import replayed

MAX_AXES = 8


def filtered_axes(orders: tuple[int, ...], bounds: tuple[int, ...]) -> tuple[FilteredAxis, ...]:
    """Those of a channel-last field's spatial axes that the prefilter changes."""
    ndim = len(orders)
    return tuple(
        [FilteredAxis(d - ndim - 1, orders[d], bounds[d]) for d in range(ndim) if orders[d] > 1]
    )


def count_axes(
    rank: int, order: Any, bound: Any, ndim: int | None, channel_axis: int | None
) -> int:
    """How many of a field's axes are spatial."""
    lists = [len(option) for option in (order, bound) if is_list(option)]
    most = rank - (channel_axis is not None)
    if ndim is None and lists:
        ndim = lists[0]
    if ndim is None and channel_axis is not None:
        ndim = (-1 - integer_in("channel_axis", channel_axis, -rank, rank - 1)) % rank or most
    ndim = most if ndim is None else integer_in("ndim", ndim, 0, most)
    return integer_in("the number of spatial axes", ndim, 0, MAX_AXES)


@replayed("field")
def spline_coeff(
    field: Arrays,
    order: Orders = 3,
    bound: Bounds = "dct2",
    *,
    ndim: int | None = None,
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """The B-spline coefficients that interpolate a field.

    To sample one field many times, call this once, and then `pull` with `prefilter=False` and the
    same order and boundary. A NaN or an infinity stays in its own voxel.

    Args:
        ndim: How many spatial axes there are, up to 8. By default it is the length of `order` or
            `bound`, if one is a list; else all the axes after a channel axis that is not last; else
            all but the channel axis.
        out: It may be the field itself.

    The other arguments are as in `pull`. A new result has the field's order in memory.
    """
    call = Call((field,), out, False)
    field = call.adopt("field", field)
    ndim = count_axes(field.ndim, order, bound, ndim, channel_axis)
    field = call.channel_last("field", field, channel_axis, ndim)
    axes = filtered_axes(read_orders(order, ndim), read_bounds(bound, ndim))

    kernel_type = call.choose_types(call.library.type_of(field), dtype)
    call.plan_result(tuple(field.shape), kernel_type)
    converted = call.library.convert(field, kernel_type)
    target = call.target
    if target is None and converted is not field:
        target = call.library.as_scratch(converted)
    return call.deliver(call.library.prefilter(converted, axes, False, target))
