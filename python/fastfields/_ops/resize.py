"""Resampling fields onto regular grids of another size, and the adjoint of that."""

from typing import Any

from .._arrays.backend import Array, ArrayLike
from .._arrays.dtypes import stored_type
from .._kernels.resize import (
    Reals,
    ResizeLabelsStep,
    ResizeStep,
    Resizing,
    Switches,
    is_averaged,
    read_resizing,
)
from .._kernels.splinc import prefilter_step
from .._options import MAX_DIM, Anchors, Bounds, Orders, Shape, is_list, read_shape
from .call import Call
from .plan import Plan, plan_input, plan_output
from .promotion import check_label_type, choose_resampled_types, choose_types
from .shapes import channel_gap, channel_last, is_empty, spatial_shape
from .specs import ArraySpec, ResultSpec, Sizes


def resize(
    field: ArrayLike,
    shape: Shape,
    *,
    order: Orders = 1,
    bound: Bounds = "dct2",
    anchor: Anchors = "edges",
    antialias: Switches = False,
    scale: Reals = None,
    shift: Reals = None,
    prefilter: bool = True,
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
) -> Array:
    """Resamples a field onto a regular grid of another size.

    On an axis that goes from n to m samples, sample j is the field at `a j + b`. Every option from
    `order` to `shift` is one value, or one an axis.

    Args:
        field: `(*batch, *spatial)`, and perhaps a channel axis.
        shape: The result's spatial shape. Its length, 1 to 3, is the number of spatial axes.
        anchor: What the two grids share: their outer "edges", where a = n/m and b = (a - 1)/2; the
            "centers" of both end samples, where a = (n - 1)/(m - 1); or the "first" or the "last"
            sample, with a = n/m.
        antialias: Where a > 1, average under a spline stretched by a. Such an axis is not
            prefiltered. With "replicate", only the stored samples take part.
        scale: a, in place of an anchor; 0 or more. It is 1 if only `shift` is given.
        shift: b, likewise, and 0 if only `scale` is given. An axis with None for both is anchored.

    The other arguments are as in `pull`. Order 0 keeps an integer type unless it averages.
    """
    call = Call({"field": field}, out, dtype)
    options = shape, prefilter, channel_axis, order, bound, anchor, antialias, scale, shift
    return call.run(call.plan(_plan_resize, options))


def resize_labels(
    labels: ArrayLike, shape: Shape, *, anchor: Anchors = "edges", channel_axis: int | None = None
) -> Array:
    """Gives each voxel of a grid of another size the label that fills most of it.

    An axis that does not shrink has the linear weights, as in `pull_labels`. Ties go by position,
    first to the nearest voxel, so renumbering the labels only renumbers the result. The labels are
    integers or bool, and the result has their type. The other arguments are as in `resize`.
    """
    call = Call({"labels": labels})
    return call.run(call.plan(_plan_resize_labels, (shape, anchor, channel_axis)))


def restrict(
    field: ArrayLike,
    shape: Shape,
    *,
    order: Orders = 1,
    bound: Bounds = "dct2",
    anchor: Anchors = "edges",
    antialias: Switches = False,
    scale: Reals = None,
    shift: Reals = None,
    prefilter: bool = True,
    channel_axis: int | None = None,
    dtype: object = None,
    out: Array | None = None,
    accumulate: bool = False,
) -> Array:
    """The exact adjoint of the `resize` from `shape` to the field's shape, with the same options.

    It sums, and is not normalised: divide by the restriction of ones for a weighted mean. To make
    an image smaller, use `resize` with `antialias`. Types and `accumulate` are as in `push`.
    """
    call = Call({"field": field}, out, dtype, accumulate)
    options = shape, prefilter, channel_axis, order, bound, anchor, antialias, scale, shift
    return call.run(call.plan(_plan_restrict, options))


def _plan_resize(
    result: ResultSpec,
    field: ArraySpec,
    shape: Shape,
    prefilter: bool,
    channel_axis: int | None,
    *options: Any,
) -> Plan:
    gap, source, resized, ndim = _read_shapes(field, shape, channel_axis)
    resizing = read_resizing(ndim, *options)
    orders, averages = _interpolation_orders(resizing, source, resized)
    prefilter = prefilter and max(orders) > 1
    dtype, read, written = choose_resampled_types(
        result, field.dtype, max(orders) == 0 and not averages, resizing.bound, prefilter
    )
    output = plan_output(result, resized, written, dtype, gap)
    return Plan(
        (plan_input(field, gap, read),),
        ResizeStep("resize", output.layout, source, resizing),
        output,
        before=prefilter_step(source, read, orders, resizing.bound) if prefilter else None,
    )


def _plan_resize_labels(
    result: ResultSpec, labels: ArraySpec, shape: Shape, anchor: Anchors, channel_axis: int | None
) -> Plan:
    gap, _, resized, ndim = _read_shapes(labels, shape, channel_axis)
    anchors = read_resizing(ndim, 0, "replicate", anchor, False, None, None).anchor
    check_label_type(result, labels.dtype)
    stored = stored_type(labels.dtype)
    output = plan_output(result, resized, stored, labels.dtype, gap)
    step = ResizeLabelsStep("resize_labels", output.layout, ndim, anchors)
    return Plan((plan_input(labels, gap, stored),), step, output)


def _plan_restrict(
    result: ResultSpec,
    field: ArraySpec,
    shape: Shape,
    prefilter: bool,
    channel_axis: int | None,
    *options: Any,
) -> Plan:
    gap, source, restricted, ndim = _read_shapes(field, shape, channel_axis)
    resizing = read_resizing(ndim, *options)
    orders, _ = _interpolation_orders(resizing, restricted, source)
    prefilter = prefilter and max(orders) > 1
    dtype, working = choose_types(result, field.dtype)
    may_be_direct = not (prefilter and result.accumulate)
    output = plan_output(result, restricted, working, dtype, gap, may_be_direct=may_be_direct)
    return Plan(
        (plan_input(field, gap, working),),
        ResizeStep("restrict", output.layout, source, resizing, output.mode),
        output,
        after=prefilter_step(restricted, working, orders, resizing.bound, True)
        if prefilter
        else None,
    )


def read_sizes(shape: Any) -> Sizes:
    sizes = read_shape("shape", shape, len(shape) if is_list(shape) else 1)
    if not 1 <= len(sizes) <= MAX_DIM or is_empty(sizes):
        raise ValueError(f"shape is {sizes}, expected 1 to {MAX_DIM} sizes, none of them 0")
    return sizes


def _read_shapes(
    field: ArraySpec, shape: Shape, channel_axis: int | None
) -> tuple[int | None, Sizes, Sizes, int]:
    """The channel gap, the channel-last shapes of the field and of the result, and ndim."""
    sizes = read_sizes(shape)
    ndim = len(sizes)
    if len(field.shape) < ndim + (channel_axis is not None):
        raise ValueError(
            f"{field.name}: shape is {field.shape}, but shape={sizes} needs {ndim} spatial axes"
            + ("" if channel_axis is None else " beside the channel axis")
        )
    gap = channel_gap(field, channel_axis, ndim)
    source = channel_last(field.shape, gap)
    spatial_shape(field.name, source, ndim)
    return gap, source, (*source[: -ndim - 1], *sizes, source[-1]), ndim


def _interpolation_orders(resizing: Resizing, before: Sizes, after: Sizes) -> tuple[Sizes, bool]:
    """Each axis's order, and whether any axis is averaged, for a resize between these channel-last
    shapes. An averaged axis counts as order 0, as a prefilter would undo part of the average."""
    if not any(resizing.antialias):
        return resizing.order, False
    first = -resizing.ndim - 1
    averaged = [
        is_averaged(resizing, d, before[first + d], after[first + d]) for d in range(resizing.ndim)
    ]
    orders = [0 if averaged[d] else order for d, order in enumerate(resizing.order)]
    return tuple(orders), any(averaged)
