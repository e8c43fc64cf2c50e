"""NumPy's RGB and complex voxels, viewed as real components along a last axis."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

_COLOURS = [np.dtype([(colour, "u1") for colour in colours]) for colours in ("RGB", "RGBA")]


class Compound(NamedTuple):
    kind: Literal["RGB", "complex"]
    dtype: np.dtype[Any]  # of a voxel
    component: np.dtype[Any]

    @property
    def components(self) -> int:
        return self.dtype.itemsize // self.component.itemsize

    def join(self, components: NDArray[Any]) -> NDArray[Any]:
        """The last axis must be contiguous, and in this machine's byte order."""
        return components.view(self.dtype.newbyteorder("="))[..., 0]


def compound_of(dtype: np.dtype[Any]) -> Compound | None:
    if dtype in _COLOURS:
        return Compound("RGB", dtype, np.dtype("u1"))
    if dtype.kind == "c":
        return Compound("complex", dtype, np.empty(0, dtype).real.dtype)
    return None


class Components:
    """Slices voxels, and gives each slice a contiguous last axis of components."""

    def __init__(self, voxels: Any) -> None:
        self._voxels = voxels

    def __getitem__(self, index: Any) -> NDArray[Any]:
        volume = np.asfortranarray(self._voxels[index])
        compound = compound_of(volume.dtype)  # scaling may have widened the stored type
        assert compound
        return volume[..., None].view(compound.component)
