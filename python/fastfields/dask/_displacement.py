"""A dense or coarse displacement, a region at a time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays.backend import Array, ArrayLike
from .._ops.shapes import channel_last
from .._options import BOUNDS
from ._coordinates import Floats, Points, bounding_box, corners, extremes, localised, read_matrix
from ._external import file_of
from ._operand import Blocks, Box, Operand, Region
from ._window import TOLERANCE, taps, window

FEW_POINTS = 4096  # up to which the spline is evaluated, for a tighter box than its controls give


class Displacement(Operand):
    """`controls` is the affine from the result's indices to a coarse displacement's. `gap` axes
    follow the array's components, but they are last in what is read."""

    controls: Floats | None = None
    order = 0
    limit: list[float] | None = None

    def __init__(self, array: Array, batch: Sequence[int], spatial: range, gap: int) -> None:
        # The graph depends on its values, so later changes must not reach the tasks.
        self.is_in_memory = isinstance(array, np.ndarray) and file_of(array) is None
        array = array.copy() if self.is_in_memory else array
        axes = [*batch, None, *spatial] if gap else [*batch, *spatial, None]
        super().__init__("displacement", array, axes)
        self.spatial, self.gap = spatial, gap
        self.counts = channel_last(array.shape, gap)[-len(spatial) - 1 : -1]

    def read(self, box: Box, blocks: Blocks | None = None) -> NDArray[Any]:
        return np.moveaxis(super().read(box, blocks), -1 - self.gap, -1)

    def is_read_when_planning(self) -> bool:
        """Whether its values shape the graph. A memory map is read only if there is no limit."""
        return self.is_in_memory or (isinstance(self.array, np.ndarray) and self.limit is None)

    def make_coarse(self, sizes: Sequence[int], order: int, affine: ArrayLike | None) -> None:
        """Treats the array as control points, for a result of this spatial shape."""
        ratio = np.divide(self.counts, np.maximum(sizes, 1))
        self.order, self.controls = order, np.column_stack([np.diag(ratio), (ratio - 1) / 2])
        if affine is not None:
            self.controls = read_matrix("displacement_affine", affine, len(sizes))

    def locate(self, region: Region, points: Points) -> tuple[Box, Points]:
        """The box that the points need, and where they lie in it."""
        if self.controls is None:
            return self.box(region, {}), points
        lows, highs = bounding_box(self.controls, *corners(points.spans))
        windows = {
            axis: window(*taps(low, high, self.order), 0, n, BOUNDS.index("replicate"))
            for axis, low, high, n in zip(self.spatial, lows, highs, self.counts, strict=True)
        }
        local = localised(self.controls, points.spans, [w.offset for w in windows.values()])
        return self.box(region, windows), points._replace(controls=local, order=self.order)

    def _max_magnitude(self) -> Any:
        """Values that were clipped to the limit may have been rounded up."""
        rounding = float(np.finfo(self.dtype).eps) if self.dtype.kind == "f" else 0
        return np.multiply(self.limit or 0, 1 + rounding)

    def range_at(self, points: Points) -> tuple[Any, Any]:
        """The range of each component: that of the values if they are read, or else the limit."""
        if points.displacement is None:
            radius = self._max_magnitude() + TOLERANCE
            return -radius, radius
        low, high = extremes(points.displacement)
        if self.limit and (np.maximum(-low, high) > self._max_magnitude()).any():
            raise ValueError(
                f"the displacement reaches {np.maximum(-low, high).tolist()}, "
                f"which exceeds max_displacement of {self.limit}"
            )
        if self.controls is not None and math.prod(points.shape) <= FEW_POINTS:
            return extremes(points.dense())
        return low, high
