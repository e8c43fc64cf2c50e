"""The data of one benchmark row."""

from __future__ import annotations

import dataclasses
import math
from functools import cached_property
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

Operation = Literal["pull", "affine", "push", "backward", "prefilter"]
Layout = Literal["channel-last", "channel-first", "fortran", "fortran-field"]


@dataclasses.dataclass(frozen=True)
class Case:
    """What a row computes."""

    operation: Operation
    order: int
    shape: tuple[int, ...]
    channels: int = 1
    batch: int = 1
    bound: str = "dct2"
    dtype: str = "float32"
    layout: Layout = "channel-last"
    random_points: bool = False

    def __str__(self) -> str:
        words = [f"{self.operation} {self.order}", "x".join(map(str, self.shape))]
        words += [f"{self.channels} channels"] * (self.channels > 1)
        words += [f"batch {self.batch}"] * (self.batch > 1)
        words += ["random"] * self.random_points
        options = (self.bound, self.dtype, self.layout)
        return ", ".join(
            words + [w for w in options if w not in ("dct2", "float32", "channel-last")]
        )


def rotation(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """A turn of 10 degrees about the centre, and in 3-D about the axis (1, 1, 1)."""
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

    def arrange(self, array: torch.Tensor, axes: list[int]) -> torch.Tensor:
        """A copy that lies in memory with its axes in this order.

        NumPy allocates it, since it asks for huge pages and so gives steadier times.
        """
        memory = np.empty([array.shape[a] for a in axes], self.case.dtype)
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

    def _noise(self, shape: tuple[int, ...], seed: int) -> torch.Tensor:
        noise = np.random.default_rng(seed).random(shape, np.float32)
        return torch.from_numpy(noise.astype(self.case.dtype, copy=False))

    @cached_property
    def field(self) -> torch.Tensor:
        return self._noise(self.shape, 0)

    @cached_property
    def grid(self) -> torch.Tensor:
        case = self.case
        shape = (case.batch, *case.shape, self.ndim)
        if case.random_points:
            return self._noise(shape, 1) * (torch.tensor(case.shape) - 1)
        amplitude = 0 if case.operation == "affine" else 3
        return torch.from_numpy(warp_grid(case.shape, amplitude, case.dtype)).expand(shape)

    @cached_property
    def interior(self) -> torch.Tensor:
        """The points that no boundary reaches. Peers use their fastest one, so only these agree."""
        margin = (self.case.order + 1) / 2
        inside = (self.grid >= margin) & (self.grid <= torch.tensor(self.case.shape) - 1 - margin)
        return inside.all(-1, keepdim=True)

    @cached_property
    def values(self) -> torch.Tensor:
        """What is pushed, or the gradient of the result: 0 where a boundary would matter."""
        return self._noise(self.shape, 2) * self.interior

    @property
    def floor_bytes(self) -> int:
        """Each input read once and each output written once."""
        case = self.case
        fields, grids = {"affine": (2, 0), "prefilter": (2, 0), "backward": (3, 2)}.get(
            case.operation, (2, 1)
        )
        elements = case.batch * math.prod(case.shape) * (fields * case.channels + grids * self.ndim)
        return elements * np.dtype(case.dtype).itemsize
