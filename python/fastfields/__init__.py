"""Kernels for dense image fields, on CPU and CUDA.

The functions take NumPy arrays, PyTorch tensors and CuPy arrays without a copy, and return the same
kind. `fastfields.ndimage` and `fastfields.torch` hold drop-ins for SciPy and PyTorch, and
`fastfields.world` works on images and transforms in world coordinates.
"""

try:
    from ._core import build_options
except ImportError as error:
    error.add_note("fastfields needs OpenMP: apt install libgomp1, or libomp5 if clang built it")
    raise

from . import _pickles
from ._core import version as __version__
from ._kernels.solve import SolveInfo
from ._ops.deform import InvertInfo, compose, exp, invert, jacobian_det
from ._ops.distance import distance_from_costs, distance_transform, signed_distance
from ._ops.filter import box, correlate, gaussian
from ._ops.geometry import Mesh, curve_distance, mesh_distance
from ._ops.lncc import lncc
from ._ops.mutual_information import mutual_information
from ._ops.posdef import sym_invert, sym_matvec, sym_solve
from ._ops.pull import grad, hess, pull, pull_labels
from ._ops.push import count, push
from ._ops.regulariser import FieldRegulariser, FlowRegulariser
from ._ops.resize import resize, resize_labels, restrict
from ._ops.splinc import spline_coeff
from ._settings import get_num_threads, set_deterministic, set_num_threads

__all__ = [
    "FieldRegulariser",
    "FlowRegulariser",
    "InvertInfo",
    "Mesh",
    "SolveInfo",
    "__version__",
    "box",
    "build_options",
    "compose",
    "correlate",
    "count",
    "curve_distance",
    "distance_from_costs",
    "distance_transform",
    "exp",
    "gaussian",
    "get_num_threads",
    "grad",
    "hess",
    "invert",
    "jacobian_det",
    "lncc",
    "mesh_distance",
    "mutual_information",
    "pull",
    "pull_labels",
    "push",
    "resize",
    "resize_labels",
    "restrict",
    "set_deterministic",
    "set_num_threads",
    "signed_distance",
    "spline_coeff",
    "sym_invert",
    "sym_matvec",
    "sym_solve",
]
_pickles.set_public_module(__name__)
