"""The source coordinates of a region's points."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays.backend import ArrayLike
from .._masks import as_unmasked
from .._ops import pull as _pull
from .._ops import resize as _resize
from ._operand import Region

Floats = NDArray[np.float64]


def read_matrix(name: str, value: ArrayLike, ndim: int) -> Floats:
    matrix = as_unmasked(name, value).astype(np.float64)[..., :ndim, :]
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} is not finite")
    return matrix


def bounding_box(affine: Floats, low: Floats, high: Floats) -> tuple[list[float], list[float]]:
    """The bounding box of a box's images under a batch of affines."""
    rows = affine.reshape(-1, *affine.shape[-2:])
    ends = rows[..., :-1] * low, rows[..., :-1] * high
    return (
        (np.minimum(*ends).sum(-1) + rows[..., -1]).min(0).tolist(),
        (np.maximum(*ends).sum(-1) + rows[..., -1]).max(0).tolist(),
    )


def corners(spans: Region) -> tuple[Floats, Floats]:
    ends = np.array(spans, np.float64)
    return ends[:, 0], ends[:, 1] - 1


def localised(affine: Floats, spans: Region, offsets: list[int]) -> Floats:
    """The affine from a region's local indices to those of the windows at these offsets."""
    local = affine.copy()
    local[..., -1] += affine[..., :-1] @ corners(spans)[0] - offsets
    return local


def extremes(vectors: NDArray[Any]) -> tuple[Floats, Floats]:
    """The minimum and maximum of each component's finite values, or 0 if it has none."""
    low = high = vectors
    while low.ndim > 1:  # an axis at a time, since NumPy is slow along the short last one
        low, high = np.fmin.reduce(low), np.fmax.reduce(high)
    if np.isinf([low, high]).any():
        return extremes(np.where(np.isinf(vectors), np.nan, vectors))
    return np.nan_to_num(low.astype(np.float64)), np.nan_to_num(high.astype(np.float64))


class Points(NamedTuple):
    """The points of one region. `controls` maps its indices to a coarse displacement's."""

    spans: Region
    affine: Floats | None = None
    displacement: NDArray[Any] | None = None
    controls: Floats | None = None
    order: int = 0

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(stop - start for start, stop in self.spans)

    def arguments(self, offsets: list[int]) -> dict[str, Any]:
        """For a pull from windows at these offsets. Coordinates may differ in their last bits."""
        affine = np.eye(len(offsets), len(offsets) + 1) if self.affine is None else self.affine
        given: dict[str, Any] = {"displacement": self.displacement, "shape": self.shape}
        if self.controls is not None:
            given |= {
                "coarse": True,
                "displacement_order": self.order,
                "displacement_affine": self.controls,
            }
        return given | {"affine": localised(affine, self.spans, offsets)}

    def dense(self) -> Any:
        if self.controls is None:
            return self.displacement
        options: dict[str, Any] = {
            "order": self.order,
            "bound": "replicate",
            "prefilter": False,
            "channel_axis": -1,
        }
        scale, shift = self.controls.diagonal(), self.controls[:, -1]
        is_separable = (self.controls[:, :-1] == np.diag(scale.clip(0, 4))).all()
        dense: NDArray[Any] = (
            _resize.resize(
                self.displacement, self.shape, scale=list(scale), shift=list(shift), **options
            )
            if is_separable
            else _pull.pull(self.displacement, affine=self.controls, shape=self.shape, **options)
        )
        return dense

    def grid(self, batch_rank: int) -> Floats:
        """The coordinates, bit for bit, that the kernels compute for the whole array."""
        ndim, u = len(self.spans), self.dense()
        p = list(np.ix_(*[np.arange(start, stop, dtype=np.float64) for start, stop in self.spans]))
        batches = [(1,) * batch_rank, () if u is None else u.shape[: -ndim - 1]]
        batches.append(() if self.affine is None else self.affine.shape[:-2])
        planes = np.empty((ndim, *np.broadcast_shapes(*batches), *self.shape))
        with np.errstate(all="ignore"):
            if u is not None:
                p = [p[d] + u[..., d] for d in range(ndim)]
            for d, plane in enumerate(planes):
                x = p[d]
                if self.affine is not None:
                    row = self.affine[..., d, :][(..., *[None] * ndim, slice(None))]
                    x = sum((row[..., e] * p[e] for e in range(ndim)), row[..., ndim])
                plane[...] = x
        return np.moveaxis(planes, 0, -1)
