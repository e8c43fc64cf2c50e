"""Lazy sampling: each chunk is a pull from the bounding box of its points."""

import functools
import math
from collections.abc import Callable
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from .._arrays.backend import Array, ArrayLike
from .._masks import as_unmasked
from .._ops import pull as _pull
from .._ops.points import component_gap
from .._options import (
    Bounds,
    Extrapolate,
    Orders,
    Shape,
    not_negative,
    per_axis,
    read_bounds,
    read_orders,
    read_shape,
)
from ._coordinates import Points, bounding_box, corners, read_matrix
from ._displacement import Displacement
from ._graph import BUDGET, Budget, Chunks, lazy_result, refuse_unsupported
from ._operand import Box, Operand, Region, on_placeholders, open_array, placeholder
from ._operation import Operation, Plan, Read, read_channel_axis, spatial_axes, spatial_shape
from ._window import TOLERANCE, nearest, prefilter_halo, taps, window

GRID_BYTES = 24  # for each component of a point, while the grid is made


class _Pull(Operation):
    """`function` has the options that apply to any box. `view` has those of the field of view
    (extrapolate, fill and margin), and `coarse` those of the displacement.
    """

    def __init__(
        self,
        function: functools.partial[Array],
        field: Array,
        displacement: Array | None,
        affine: NDArray[Any] | None,
        shape: Shape | None,
        view: dict[str, Any],
        coarse: dict[str, Any],
        component_axis: int,
    ) -> None:
        self.function, self.view, options = function, view, function.keywords
        given = affine if displacement is None else displacement
        if given is None or given.ndim == 0:
            raise ValueError("no points are given, expected a displacement or an affine")
        ndim, channel_axis, gap, small = given.shape[-1] - 1, options["channel_axis"], 0, None
        if displacement is not None:
            gap = component_gap("displacement", displacement.shape, component_axis)
            ndim = displacement.shape[-1 - gap]
            small = placeholder(displacement, spatial_axes(ndim, -1 - gap))
        is_dense = small is not None and not coarse["coarse"]
        with on_placeholders():
            model = function(
                placeholder(field, spatial_axes(ndim, channel_axis)),
                displacement=small,
                affine=affine,
                component_axis=component_axis,
                **view,
                **coarse,
            )
        self.sizes = spatial_shape("field", field, ndim, channel_axis)
        points = spatial_shape("displacement", given, ndim, -1 - gap) if is_dense else self.sizes
        if shape is not None and read_shape("shape", shape, ndim) != points and is_dense:
            raise ValueError(f"shape is {shape}, but the displacement has points of shape {points}")
        super().__init__(
            model, points if shape is None else read_shape("shape", shape, ndim), channel_axis
        )
        self.add_field("field", field)
        self.orders, self.bounds = (
            read_orders(options["order"], ndim),
            read_bounds(options["bound"], ndim),
        )
        self.halos = [
            prefilter_halo(p * bool(options.get("prefilter")), self.working_type)
            for p in self.orders
        ]

        self.affine: Operand | None = None
        self.displacement: Displacement | None = None
        if affine is not None:
            matrix = read_matrix("affine", affine, ndim)
            result_axes = [*self._last_batch_axes(matrix.ndim - 2), None, None]
            self.affine = Operand("affine", matrix, result_axes)
            columns = np.linalg.norm(matrix[..., :-1], axis=-2).reshape(-1, ndim)
            self.stretch = columns.max(0, initial=0).tolist()
        if displacement is not None:
            batch = self._last_batch_axes(displacement.ndim - ndim - 1)
            self.displacement = Displacement(displacement, batch, self.spatial, gap)
            self.operands["displacement"] = self.displacement
            if not is_dense:
                placement = coarse["displacement_order"], coarse["displacement_affine"]
                self.displacement.make_coarse([self.shape[a] for a in self.spatial], *placement)

    def _last_batch_axes(self, count: int) -> range:
        return self.batch[len(self.batch) - count :]

    def _overhang(self) -> float:
        """How far past the outer voxels' centres a point is kept."""
        margin = self.view["margin"]
        overhangs = {"centers": margin, "edges": margin + 0.5, "voxels": 0.5}
        return float(overhangs.get(self.view["extrapolate"], math.inf))

    def plan(self, region: Region, read: Read | None) -> Plan:
        spans, boxes, size = tuple(region[a] for a in self.spatial), {}, 0
        affine = None if self.affine is None else self.affine.read(self.affine.box(region, {}))
        points, (low, high) = Points(spans, affine), corners(spans)
        if (u := self.displacement) is not None:
            box, points = u.locate(region, points)
            boxes["displacement"], size = box, self.size_of("displacement", box, 0)
            if read and size > self.budget:
                return Plan(boxes, size, None)
            if read:
                points = points._replace(displacement=read("displacement", box))
            if read or self.operands["field"].array is None:  # the graph needs only Dask's boxes
                if not read and u.is_read_when_planning():
                    points = points._replace(displacement=u.read(box))
                least, most = u.range_at(points)
                low, high = low + least, high + most
        lows, highs = (
            (low.tolist(), high.tolist()) if affine is None else bounding_box(affine, low, high)
        )

        overhang, windows, drops = self._overhang(), [], False
        for low, high, n, order, halo, bound in zip(
            lows, highs, self.sizes, self.orders, self.halos, self.bounds, strict=True
        ):
            first, last = -overhang, n - 1 + overhang
            if high < first - TOLERANCE or low > last + TOLERANCE:
                return Plan(boxes, size, functools.partial(self._drop_all, points, lows))
            drops |= low < first + TOLERANCE or high > last - TOLERANCE
            kept = min(max(low, first), last), min(max(high, first), last)
            windows.append(window(*taps(*kept, order), halo, n, bound))
        box = boxes["field"] = self.field_box("field", region, windows)
        size += self.size_of("field", box, int(any(self.halos) or self.converts))
        if drops or 0 in self.orders:
            count = math.prod(
                stop - start for a, (start, stop) in enumerate(region) if a != self.channel
            )
            size += GRID_BYTES * len(spans) * count
        offsets = [w.offset for w in windows]
        return Plan(boxes, size, functools.partial(self._sample, points, box, offsets, drops))

    def _drop_all(self, points: Points, lows: list[float], read: Read, out: NDArray[Any]) -> None:
        """Fills a region outside the field of view. A pull from one voxel keeps NaN points NaN."""
        shape = [1 if a in self.spatial else n for a, n in enumerate(out.shape)]
        offsets = [int(min(max(low, 0), n - 1)) for low, n in zip(lows, self.sizes, strict=True)]
        voxel = np.zeros(shape, self.operands["field"].dtype)
        self.function(voxel, **points.arguments(offsets), **self.view, out=out)

    def _sample(
        self,
        points: Points,
        box: Box,
        offsets: list[int],
        drops: bool,
        read: Read,
        out: NDArray[Any],
    ) -> None:
        """The nearest voxel, and whether a point is kept, depend on the last bits of a coordinate.
        So both are decided on the coordinates in the whole array."""
        field = read("field", box)[(None,) * (out.ndim - len(box))]
        grid = points.grid(len(self.batch)) if drops or 0 in self.orders else np.empty(0)
        if drops:
            zeros = np.broadcast_to(np.uint8(0), (*[1] * len(self.batch), *self.sizes))
            view: dict[str, Any] = {**self.view, "fill": 1}
            is_dropped = _pull.pull(zeros, grid, order=0, **view).view(bool)
        if 0 in self.orders:
            for d, x in enumerate(np.moveaxis(grid, -1, 0)):
                np.subtract(x if self.orders[d] else nearest(x), offsets[d], out=x)
            self.function(field, grid, out=out)
        else:
            self.function(field, **points.arguments(offsets), out=out)
        if drops:
            fill = np.empty((1,) * out.ndim, out.dtype)
            far = Points(((0, 1),) * len(offsets)).arguments([2**50] * len(offsets))
            self.function(np.zeros(fill.shape, field.dtype), **far, **self.view, out=fill)
            where = is_dropped if self.channel is None else np.expand_dims(is_dropped, self.channel)
            np.copyto(out, fill, where=where)


def _lazy_pull(
    function: Callable[..., Array],
    field: ArrayLike,
    grid: None,
    options: dict[str, Any],
    *,
    displacement: ArrayLike | None = None,
    affine: ArrayLike | None = None,
    shape: Shape | None = None,
    component_axis: int = -1,
    extrapolate: Extrapolate = "always",
    fill: float = 0,
    margin: float = 0.05,
    coarse: bool = False,
    displacement_order: int = 1,
    displacement_affine: ArrayLike | None = None,
    max_displacement: Any = None,
    chunks: Chunks = None,
    memory_budget: Budget = BUDGET,
    **unsupported: object,
) -> Array:
    if grid is not None:
        raise TypeError("a grid is not supported on lazy arrays: give a displacement or an affine")
    refuse_unsupported(unsupported | ({"extrapolate": "wrap"} if extrapolate == "wrap" else {}))
    arrays = {"field": open_array("field", field)}
    if displacement is not None:
        arrays["displacement"] = open_array("displacement", displacement)
    if displacement_affine is not None:
        displacement_affine = as_unmasked("displacement_affine", displacement_affine)
    options["channel_axis"] = read_channel_axis(arrays["field"], options["channel_axis"])
    operation = _Pull(
        functools.partial(function, **options),
        arrays["field"],
        arrays.get("displacement"),
        None if affine is None else as_unmasked("affine", affine),
        shape,
        {"extrapolate": extrapolate, "fill": fill, "margin": margin},
        {
            "coarse": coarse,
            "displacement_order": displacement_order,
            "displacement_affine": displacement_affine,
        },
        component_axis,
    )
    if max_displacement is not None:
        limits = per_axis("max_displacement", max_displacement, len(operation.spatial))
        checked = [not_negative("max_displacement", limit) for limit in limits]
        if operation.displacement is not None:
            operation.displacement.limit = checked
    elif isinstance(arrays["field"], da.Array) and not isinstance(
        arrays.get("displacement", np.empty(0)), np.ndarray
    ):
        raise ValueError(
            "a Dask source with a lazy displacement needs max_displacement, to know which of its "
            "chunks each task takes; other sources do not"
        )
    return lazy_result(function.__name__, operation, arrays, chunks, memory_budget)


def pull(
    field: ArrayLike,
    grid: None = None,
    *,
    order: Orders = 1,
    bound: Bounds = "dct2",
    prefilter: bool = True,
    channel_axis: int | None = None,
    dtype: object = None,
    **more: Any,
) -> Array:
    """A lazy `fastfields.pull`, by an `affine`, a `displacement` that may be `coarse`, or both.

    It takes no grid, `units` or `ties`, and `extrapolate` cannot be "wrap".

    Args:
        max_displacement: The largest magnitude of the displacement's components: one number, or one
            an axis. A Dask field needs it if the displacement is lazy too. Exceeding it raises.
    """
    options = {"order": order, "bound": bound, "prefilter": prefilter, "dtype": dtype}
    return _lazy_pull(_pull.pull, field, grid, options | {"channel_axis": channel_axis}, **more)


def pull_labels(
    labels: ArrayLike,
    grid: None = None,
    *,
    order: Orders = 1,
    bound: Bounds = "dct2",
    channel_axis: int | None = None,
    **more: Any,
) -> Array:
    """A lazy `fastfields.pull_labels`, with the limits and the options of `pull` here."""
    options = {"order": order, "bound": bound, "channel_axis": channel_axis}
    return _lazy_pull(_pull.pull_labels, labels, grid, options, **more)
