"""Lazy resizing: each chunk is a resize of its box, with a scale and a shift."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays.backend import Array, ArrayLike
from .._kernels.resize import Reals, Resizing, Switches, is_averaged, read_resizing
from .._ops import resize as _resize
from .._options import ANCHORS, Anchors, Bounds, Orders, Shape
from ._graph import BUDGET, Budget, Chunks, lazy_result, refuse_unsupported
from ._operand import Region, open_array, placeholder
from ._operation import Operation, Plan, Read, read_channel_axis, spatial_axes, spatial_shape
from ._window import nearest, period_of, prefilter_halo, taps, window


class _Axis(NamedTuple):
    """Sample j lies at scale j + shift."""

    n: int
    scale: Fraction
    shift: Fraction
    order: int
    bound: int
    is_averaged: bool
    picks: bool  # it takes the nearest voxels, by coordinates that must round as they do in memory


def _read_axis(resizing: Resizing, d: int, n: int, m: int) -> _Axis:
    order, averaged = resizing.order[d], is_averaged(resizing, d, n, m)
    if resizing.anchor[d] == len(ANCHORS):
        period = period_of(n, resizing.bound[d]) or math.inf  # the kernels reduce it first
        scale, shift = Fraction(resizing.scale[d]), Fraction(math.fmod(resizing.shift[d], period))
        return _Axis(n, scale, shift, order, resizing.bound[d], averaged, not (order or averaged))
    anchor, scale = ANCHORS[resizing.anchor[d]], Fraction(n, m)
    if anchor == "centers":
        scale = Fraction(n - 1, m - 1) if m > 1 else Fraction(0)
    shift = {"edges": (scale - 1) / 2, "last": scale - 1}.get(anchor, Fraction(0))
    # An anchor's ties are exact, and go up. No other sample or box's edge is this near to one.
    nudge = Fraction(order == 0, 8 * m)
    return _Axis(n, scale, shift + nudge, order, resizing.bound[d], averaged, False)


class _Resize(Operation):
    def __init__(
        self, field: Array, axes: list[_Axis], sizes: tuple[int, ...], options: dict[str, Any]
    ) -> None:
        self.axes = axes
        self.options: dict[str, Any] = options | {"antialias": [a.is_averaged for a in axes]}
        channel_axis, scale = options["channel_axis"], [1 + a.is_averaged for a in axes]
        small = placeholder(field, spatial_axes(len(axes), channel_axis))
        model = _resize.resize(small, (1,) * len(axes), scale=scale, **self.options)
        super().__init__(model, sizes, channel_axis)
        self.add_field("field", field)
        self.stretch = [float(axis.scale) for axis in axes]
        self.halos = [
            prefilter_halo(
                a.order * (options["prefilter"] and not a.is_averaged), self.working_type
            )
            for a in axes
        ]

    def plan(self, region: Region, read: Read | None) -> Plan:
        windows, sizes, scales, shifts, picks = [], [], [], [], {}
        is_too_wide = False
        for a, axis, halo in zip(self.spatial, self.axes, self.halos, strict=True):
            (start, stop), scale = region[a], float(axis.scale)
            low, count = axis.scale * start + axis.shift, stop - start
            first, last = taps(
                float(low),
                float(low) + scale * (count - 1),
                axis.order,
                scale if axis.is_averaged else 1,
            )
            windows.append(window(first, last, halo, axis.n, axis.bound))
            if axis.picks:
                chosen = nearest(scale * np.arange(start, stop) + float(axis.shift))
                picks[a] = (chosen - chosen[0]).astype(np.intp)
                low, scale, count = Fraction(chosen[0]), 1, int(picks[a][-1]) + 1
            scale = scale if count > 1 or axis.is_averaged else 1
            length = sum(stop - start for start, stop in windows[-1].spans)
            is_too_wide |= scale * count > 8 * (length + count) + 4096  # the kernels' limit
            sizes.append(count)
            scales.append(scale)
            shifts.append(float(low - windows[-1].offset))
        box = self.field_box("field", region, windows)

        def compute(read: Read, out: NDArray[Any]) -> None:
            options: dict[str, Any] = {
                "scale": scales,
                "shift": shifts,
                "out": None if picks else out,
            }
            result = _resize.resize(read("field", box), sizes, **self.options, **options)
            for a, chosen in picks.items():
                result = result.take(chosen, a)
            if picks:
                out[...] = result

        size = self.size_of("field", box, int(any(self.halos) or self.converts))
        if picks:  # before and after each take
            lengths = dict(zip(self.spatial, sizes, strict=True))
            count = math.prod(max(b - a, lengths.get(d, 0)) for d, (a, b) in enumerate(region))
            size += 2 * count * self.dtype.itemsize
        return Plan({"field": box}, max(size, is_too_wide * (self.budget + 1)), compute)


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
    chunks: Chunks = None,
    memory_budget: Budget = BUDGET,
    **unsupported: object,
) -> Array:
    """A lazy `fastfields.resize`."""
    refuse_unsupported(unsupported)
    field, sizes = open_array("field", field), _resize.read_sizes(shape)
    channel_axis, ndim = read_channel_axis(field, channel_axis), len(sizes)
    resizing = read_resizing(ndim, order, bound, anchor, antialias, scale, shift)
    before = spatial_shape("field", field, ndim, channel_axis)
    # An empty batch of the true shape checks the limits on sizes and scales.
    _resize.resize(
        np.empty((0, *before), np.float32), sizes, anchor=anchor, scale=scale, shift=shift
    )
    axes = [_read_axis(resizing, d, before[d], sizes[d]) for d in range(ndim)]
    options = {"order": order, "bound": bound, "prefilter": prefilter, "dtype": dtype}
    operation = _Resize(field, axes, sizes, options | {"channel_axis": channel_axis})
    return lazy_result("resize", operation, {"field": field}, chunks, memory_budget)
