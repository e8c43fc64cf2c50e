"""Order-0 resizing that selects exactly the voxels that another library selects.

SciPy and PyTorch round their coordinates before they pick a voxel, so ties go either way.
"""

import numpy as np

from .._arrays.backend import Array


def shift_for_indices(indices: Array, scale: float) -> float | None:
    """A shift with which order 0 at this scale takes these voxels, if there is one."""
    offsets = indices - scale * np.arange(len(indices))
    low, high = float(offsets.max()), float(offsets.min()) + 1
    round_off = 64 * np.spacing(float(indices[-1]) + 1)
    return (low + high - 1) / 2 if high - low > round_off else None
