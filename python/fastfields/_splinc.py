"""The prefilter, which turns samples into B-spline coefficients."""

from typing import Any

from ._call import Call
from ._library import Array, Arrays
from ._options import Bounds, Orders, integer_in, is_list, read_bounds, read_orders
from ._replay import replayed
from ._structs import FilteredAxis

MAX_AXES = 8


def filtered_axes(orders: tuple[int, ...], bounds: tuple[int, ...]) -> tuple[FilteredAxis, ...]:
    """Those of a channel-last field's spatial axes that the prefilter changes."""
    ndim = len(orders)
    return tuple(
        [FilteredAxis(d - ndim - 1, orders[d], bounds[d]) for d in range(ndim) if orders[d] > 1]
    )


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
    same order and boundary. A NaN or an infinity spreads along every filtered axis.

    Args:
        ndim: How many spatial axes there are, up to 8. By default it is the length of `order` or
            `bound`, if one is a list; else all the axes after a channel axis that is not last; else
            all but the channel axis.
        out: It may be the field itself.

    The other arguments are as in `pull`. A new result has the field's order in memory.
    """
    call = Call((field,), out, False)
    field = call.adopt("field", field)
    given: tuple[Any, ...] = (order, bound)
    lists = [len(option) for option in given if is_list(option)]
    if ndim is None and lists:
        ndim = lists[0]
    if ndim is not None:
        ndim = integer_in("ndim", ndim, 0, field.ndim - (channel_axis is not None))
    field = call.channel_last("field", field, channel_axis, ndim)
    if ndim is None:
        ndim = call.channel_gap or field.ndim - 1
    integer_in("the number of spatial axes", ndim, 0, MAX_AXES)
    axes = filtered_axes(read_orders(order, ndim), read_bounds(bound, ndim))

    kernel_type = call.choose_types(call.library.type_of(field), dtype)
    call.plan_result(tuple(field.shape), kernel_type)
    converted = call.library.convert(field, kernel_type)
    target = call.target
    if target is None and converted is not field:
        target = call.library.as_scratch(converted)
    return call.deliver(call.library.prefilter(converted, axes, False, target))
