"""Resampling fields onto regular grids of another size, and the adjoint of that."""

from typing import Any

from .._arrays.backend import Array, Arrays, Layout, ResizeLabelsStep, ResizeStep
from .._kernels.resize import Reals, Switches, is_averaged, read_resizing
from .._options import MAX_DIM, Anchors, Bounds, Orders, Shape, is_list, read_shape
from .._structs import MODE_ADD, FilteredAxis, LabelResizing, Resizing
from .call import Call
from .replay import replayed
from .splinc import filtered_axes


def read_sizes(shape: Any) -> tuple[int, ...]:
    sizes = read_shape("shape", shape, len(shape) if is_list(shape) else 1)
    if not 1 <= len(sizes) <= MAX_DIM or any(size == 0 for size in sizes):
        raise ValueError(f"shape is {sizes}, expected 1 to {MAX_DIM} sizes, none of them 0")
    return sizes


def _read_arguments(
    call: Call, field: Arrays, shape: Any, channel_axis: int | None, name: str = "field"
) -> tuple[Array, tuple[int, ...], tuple[int, ...]]:
    """The field as the kernels see it, its spatial shape, and the result's."""
    sizes = read_sizes(shape)
    ndim = len(sizes)
    field = call.adopt(name, field)
    if field.ndim < ndim + (channel_axis is not None):
        raise ValueError(
            f"{name}: shape is {tuple(field.shape)}, but shape={sizes} needs {ndim} spatial axes"
            + ("" if channel_axis is None else " beside the channel axis")
        )
    field = call.channel_last(name, field, channel_axis, ndim)
    spatial = tuple(field.shape)[-ndim - 1 : -1]
    if any(size == 0 for size in spatial):
        raise ValueError(f"{name}: spatial shape is {spatial}, expected no axis of length 0")
    return field, spatial, sizes


def _plan_result(call: Call, field: Array, sizes: tuple[int, ...], dtype: str) -> Layout:
    shape = tuple(field.shape)
    return call.plan_result((*shape[: -len(sizes) - 1], *sizes, shape[-1]), dtype)


def _plan(
    call: Call,
    restricts: bool,
    field: Array,
    sizes: tuple[int, ...],
    dtype: str,
    resizing: Resizing,
) -> ResizeStep:
    result = _plan_result(call, field, sizes, dtype)
    return ResizeStep(restricts, tuple(field.shape), result, resizing)


def _interpolated_axes(
    resizing: Resizing, before: tuple[int, ...], after: tuple[int, ...]
) -> tuple[FilteredAxis, ...]:
    """Those that take a prefilter, which would undo part of an average."""
    orders = [
        0 if order <= 1 or is_averaged(resizing, d, before[d], after[d]) else order
        for d, order in enumerate(resizing.order[: resizing.ndim])
    ]
    return filtered_axes(tuple(orders), resizing.bound)


@replayed("field")
def resize(
    field: Arrays,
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
    call = Call((field,), out, False)
    library = call.library
    field, before, after = _read_arguments(call, field, shape, channel_axis)
    resizing = read_resizing(len(after), order, bound, anchor, antialias, scale, shift)
    axes = _interpolated_axes(resizing, before, after) if prefilter else ()
    orders = [
        resizing.order[d] or (1 if is_averaged(resizing, d, before[d], after[d]) else 0)
        for d in range(resizing.ndim)
    ]
    read, written = call.choose_resampled_types(
        library.type_of(field), dtype, tuple(orders), resizing.bound, len(axes) > 0
    )
    step = _plan(call, False, field, after, written, resizing)
    coefficients = call.convert_input(field, read)
    if axes:
        scratch = None if coefficients is field else library.as_scratch(coefficients)
        coefficients = library.prefilter(coefficients, axes, False, scratch)
    return call.deliver(library.resize(step, coefficients, call.target))


@replayed("labels")
def resize_labels(
    labels: Arrays, shape: Shape, *, anchor: Anchors = "edges", channel_axis: int | None = None
) -> Array:
    """Gives each voxel of a grid of another size the label that fills most of it.

    An axis that does not shrink has the linear weights, as in `pull_labels`. Ties go by position,
    first to the nearest voxel, so renumbering the labels only renumbers the result. The labels are
    integers or bool, and the result has their type. The other arguments are as in `resize`.
    """
    call = Call((labels,), None, False)
    library = call.library
    labels, _, after = _read_arguments(call, labels, shape, channel_axis, "labels")
    anchors = read_resizing(len(after), 0, "replicate", anchor, False, None, None).anchor
    result = _plan_result(call, labels, after, call.choose_label_type(library.type_of(labels)))
    step = ResizeLabelsStep(result, LabelResizing(len(after), anchors))
    return call.deliver(library.resize_labels(step, labels))


@replayed("field")
def restrict(
    field: Arrays,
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
    call = Call((field,), out, accumulate)
    library = call.library
    field, after, before = _read_arguments(call, field, shape, channel_axis)
    resizing = read_resizing(len(after), order, bound, anchor, antialias, scale, shift)
    axes = _interpolated_axes(resizing, before, after) if prefilter else ()
    kernel_type = call.choose_types(library.type_of(field), dtype)
    step = _plan(call, True, field, before, kernel_type, resizing)
    target = None if accumulate and axes else call.target
    if accumulate and target is not None:
        step = step._replace(resizing=resizing._replace(mode=MODE_ADD))
    result = library.resize(step, library.convert(field, kernel_type), target)
    if axes:
        result = library.prefilter(result, axes, True, library.as_scratch(result))
    return call.deliver(result)
