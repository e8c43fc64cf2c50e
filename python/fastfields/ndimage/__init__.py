"""Drop-ins for `scipy.ndimage`, and for `cupyx.scipy.ndimage` when given CuPy arrays.

They have SciPy's signatures, defaults, output types and results, for up to 3 interpolated axes.
docs/ndimage.md lists the differences.
"""

from .. import _pickles
from ._distance import distance_transform_edt
from ._filters import spline_filter, spline_filter1d
from ._transforms import affine_transform, map_coordinates, rotate, shift
from ._zoom import zoom

__all__ = [
    "affine_transform",
    "distance_transform_edt",
    "map_coordinates",
    "rotate",
    "shift",
    "spline_filter",
    "spline_filter1d",
    "zoom",
]
_pickles.set_public_module(__name__)
