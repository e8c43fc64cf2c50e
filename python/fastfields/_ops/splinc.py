"""The prefilter, which turns samples into B-spline coefficients."""

from typing import Any

from .._arrays.backend import Array, ArrayLike
from .._kernels.splinc import prefilter_step
from .._options import Bounds, Orders, integer_in, is_list, read_bounds, read_orders
from .call import Call
from .plan import Plan, is_copy, plan_input, plan_output
from .promotion import choose_types
from .shapes import channel_gap, channel_last
from .specs import ArraySpec, ResultSpec

MAX_AXES = 8


def spline_coeff(
    field: ArrayLike,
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
    call = Call({"field": field}, out, dtype)
    plan = call.plan(_plan_prefilter, (order, bound, ndim, channel_axis))
    if plan.output.is_direct:
        return call.run(plan)
    (field,) = call.inputs(plan)
    return call.finish(plan.output, call.filter(plan.step, field, is_copy(plan.inputs[0])))


def _plan_prefilter(
    result: ResultSpec,
    field: ArraySpec,
    order: Orders,
    bound: Bounds,
    ndim: int | None,
    channel_axis: int | None,
) -> Plan:
    ndim = count_axes(len(field.shape), order, bound, ndim, channel_axis)
    gap = channel_gap(field, channel_axis, ndim)
    sizes = channel_last(field.shape, gap)
    dtype, working = choose_types(result, field.dtype)
    return Plan(
        (plan_input(field, gap, working),),
        prefilter_step(sizes, working, read_orders(order, ndim), read_bounds(bound, ndim)),
        plan_output(result, sizes, working, dtype, gap),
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
