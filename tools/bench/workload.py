"""The data of one benchmark row."""

from __future__ import annotations

import dataclasses
import math
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

Operation = Literal[
    "pull",
    "affine",
    "affine and displacement",
    "push",
    "backward",
    "prefilter",
    "resize",
    "restrict",
    "labels",
    "coarse",
    "compose",
    "distance",
]
Layout = Literal["channel-last", "channel-first", "fortran", "fortran-field"]

CONTROL_SPACING = 8  # voxels between the control points of a coarse displacement
ZERO_FRACTION = 1e-3  # of a distance transform's mask


@dataclasses.dataclass(frozen=True)
class Case:
    """What a row computes. A resize goes from `source` to `shape`, and a restrict back."""

    operation: Operation
    order: int
    shape: tuple[int, ...]
    channels: int = 1
    batch: int = 1
    bound: str = "dct2"
    dtype: str = "float32"
    layout: Layout = "channel-last"
    random_points: bool = False
    source: tuple[int, ...] = ()
    antialias: bool = False
    labels: int = 0
    holes: Literal["", "voxels", "points"] = ""  # which are NaN outside a ball of half the volume

    def __str__(self) -> str:
        shapes = ["x".join(map(str, shape)) for shape in (self.source, self.shape) if shape]
        sizes = " to ".join(shapes[::-1] if self.operation == "restrict" else shapes)
        has_order = self.operation not in ("compose", "distance")
        words = [f"{self.operation} {self.order}" if has_order else self.operation, sizes]
        words += ["antialiased"] * self.antialias
        words += [f"{self.labels} labels"] * (self.labels > 0)
        words += [f"{self.channels} channels"] * (self.channels > 1)
        words += [f"batch {self.batch}"] * (self.batch > 1)
        words += ["random"] * self.random_points
        words += [f"half of the {self.holes} NaN"] * bool(self.holes)
        options = (self.bound, self.dtype, self.layout)
        return ", ".join(
            words + [w for w in options if w not in ("dct2", "float32", "channel-last")]
        )


def rotation(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """A rotation of 10 degrees about the centre, and in 3-D about the axis (1, 1, 1)."""
    cos, sin = math.cos(math.radians(10)), math.sin(math.radians(10))
    if len(shape) == 2:
        linear = np.array([[cos, -sin], [sin, cos]])
    else:
        cross = np.cross(np.eye(3), np.ones(3) / math.sqrt(3))
        linear = cos * np.eye(3) + sin * cross + (1 - cos) / 3
    centre = (np.array(shape) - 1) / 2
    return np.column_stack([linear, centre - linear @ centre])


def warp_grid(shape: tuple[int, ...], amplitude: float, dtype: str) -> NDArray[Any]:
    """The rotation, plus a sine wave along each axis."""
    ndim, affine = len(shape), rotation(shape)
    index = np.indices(shape, sparse=True)
    grid = np.empty((*shape, ndim), dtype)
    for k in range(ndim):
        a, b = (k + 1) % ndim, (k + 2) % ndim
        phase = 2 * index[a] / shape[a] + index[b] / shape[b] + k / 3
        offset = affine[k, ndim] + amplitude * np.sin(2 * np.pi * phase)
        grid[..., k] = offset + sum(affine[k, e] * index[e] for e in range(ndim))
    return grid


class Workload:
    """Seeded random arrays for a case, each (batch, *shape, channels) and made on first use."""

    def __init__(self, case: Case, device: str) -> None:
        self.case, self.device = case, device
        self.ndim = len(case.shape)
        self.shape = (case.batch, *case.shape, case.channels)
        self.affine = rotation(case.shape)
        self.real = "float64" if case.dtype == "float64" else "float32"  # of the coordinates

    def arrange(self, array: torch.Tensor, axes: list[int]) -> torch.Tensor:
        """A copy with its axes in this order in memory.

        NumPy allocates it, since it asks for huge pages and so gives steadier times.
        """
        memory = np.empty([array.shape[a] for a in axes], str(array.dtype).removeprefix("torch."))
        copy = torch.from_numpy(memory).to(self.device).permute(*np.argsort(axes).tolist())
        return copy.copy_(array)

    def channel_first(self, array: torch.Tensor) -> torch.Tensor:
        """A contiguous (batch, channels, *shape) copy."""
        return self.arrange(array.movedim(-1, 1), list(range(array.ndim)))

    def ours(self, array: torch.Tensor, role: Literal["field", "values", "grid"]) -> torch.Tensor:
        """A copy in the case's layout."""
        axes, layout = list(range(array.ndim)), self.case.layout
        if layout == "fortran" or (layout == "fortran-field" and role == "field"):
            axes.reverse()
        elif layout == "channel-first" and role != "grid":
            axes.insert(1, axes.pop())
        return self.arrange(array, axes)

    def _noise(self, shape: tuple[int, ...], seed: int, dtype: str) -> torch.Tensor:
        noise = np.random.default_rng(seed).random(shape, np.float32)
        if "int" in dtype:
            noise *= self.case.labels or 255
        return torch.from_numpy(noise.astype(dtype, copy=False))

    def add_nans(self) -> None:
        array = (self.field if self.case.holes == "voxels" else self.grid).clone()
        axes = [np.linspace(-1, 1, size) for size in self.case.shape]
        radius = np.square(np.meshgrid(*axes, indexing="ij")).sum(0)
        array[:, torch.from_numpy(radius > np.median(radius))] = math.nan
        setattr(self, "field" if self.case.holes == "voxels" else "grid", array)

    @cached_property
    def field(self) -> torch.Tensor:
        case = self.case
        return self._noise((case.batch, *(case.source or case.shape), case.channels), 0, case.dtype)

    @cached_property
    def controls(self) -> torch.Tensor:
        """Displacements of up to 3 voxels each way."""
        sizes = [size // CONTROL_SPACING for size in self.case.shape]
        return self._noise((self.case.batch, *sizes, self.ndim), 3, self.real) * 6 - 3

    @cached_property
    def grid(self) -> torch.Tensor:
        case = self.case
        shape = (case.batch, *case.shape, self.ndim)
        if case.random_points:
            return self._noise(shape, 1, self.real) * (torch.tensor(case.shape) - 1)
        amplitude = 0 if case.operation == "affine" else 3
        return torch.from_numpy(warp_grid(case.shape, amplitude, self.real)).expand(shape)

    @cached_property
    def displacement(self) -> torch.Tensor:
        """The sine waves of the grid, without its rotation."""
        return self.grid - torch.from_numpy(warp_grid(self.case.shape, 0, self.real))

    @cached_property
    def mask(self) -> torch.Tensor:
        return self.field > ZERO_FRACTION

    @cached_property
    def interior(self) -> torch.Tensor:
        """The points that no boundary reaches. Peers use their fastest one, so only these agree."""
        margin = (self.case.order + 1) / 2
        inside = (self.grid >= margin) & (self.grid <= torch.tensor(self.case.shape) - 1 - margin)
        return inside.all(-1, keepdim=True)

    @cached_property
    def values(self) -> torch.Tensor:
        """What is pushed, or the gradient of the result: 0 where a boundary would matter."""
        noise = self._noise(self.shape, 2, self.case.dtype)
        return noise if self.case.source else noise * self.interior

    @property
    def floor_bytes(self) -> int:
        """Each input read once and each output written once."""
        case, points = self.case, math.prod(self.shape[:-1])
        if case.operation == "distance":
            return int(self.mask.nbytes + self.field.nbytes)
        read_points = ("pull", "affine and displacement", "push", "labels", "compose")
        grids = 2 if case.operation == "backward" else int(case.operation in read_points)
        fields = 2 if case.operation == "backward" else 1
        values = points * case.channels * np.dtype(case.dtype).itemsize
        coordinates = points * self.ndim * np.dtype(self.real).itemsize
        return fields * int(self.field.nbytes) + values + grids * coordinates
