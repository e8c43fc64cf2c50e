"""Drop-ins for PyTorch's functions. Those of `fastfields` itself take tensors as they are."""

from .. import _pickles
from . import _backend  # noqa: F401 (it registers the operators that an exported program needs)
from ._affine_grid import affine_grid
from ._grid_sample import grid_sample
from ._interpolate import interpolate

__all__ = ["affine_grid", "grid_sample", "interpolate"]
_pickles.set_public_module(__name__)
