"""Arrays of any library: checking them, and moving them to and from the host."""

import sys
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from .._arrays.backend import Array, ArrayBackend, ArrayLike
from .._arrays.dtypes import kernel_type
from .._arrays.numpy import NUMPY
from .._ops.call import find_backend
from ._grid import Matrix, homogeneous


def _check_tensor(name: str, tensor: Array, torch: ModuleType) -> Array:
    has_tangent = torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None
    if has_tangent or (tensor.requires_grad and torch.is_grad_enabled()):
        raise NotImplementedError(
            f"{name} requires a gradient, which fastfields.world does not give: detach it, or use "
            "fastfields.pull"
        )
    if tensor.is_meta:
        raise ValueError(f"{name} is a meta tensor, which has no values")
    return tensor.resolve_neg()


def read_array(name: str, value: ArrayLike) -> tuple[ArrayBackend, Array]:
    """An argument as an array of real numbers, in its own library."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        value = _check_tensor(name, value, torch)
    backend, like = find_backend((value,))
    array = backend.asarray(name, value, like)
    kernel_type(name, backend.type_of(array))
    return backend, array


def to_host(backend: ArrayBackend, array: Array) -> NDArray[np.float64]:
    return np.asarray(backend.copy_to_host(backend.astype(array, "float64")))


def from_host(backend: ArrayBackend, array: Array, like: Array) -> Array:
    """A NumPy array on the device of `like`. The back ends upload only what is not an array of
    another library, hence the memoryview."""
    return array if backend is NUMPY else backend.asarray("array", memoryview(array), like)


def read_matrices(name: str, value: ArrayLike) -> tuple[Matrix, int]:
    """A matrix or a stack of them, as `(count, 4, 4)`, and 2 or 3 for their dimension."""
    array = to_host(*read_array(name, value))
    if array.ndim > 3 or array.shape[-2:] not in ((3, 3), (4, 4)) or not array.size:
        raise ValueError(f"{name}: shape is {array.shape}, expected a 4x4 matrix, or 3x3 in 2-D")
    stack = array.reshape(-1, *array.shape[-2:])
    ndim = stack.shape[-1] - 1
    if not np.isfinite(stack).all():
        raise ValueError(f"{name} is not finite")
    if abs(stack[:, -1] - np.eye(ndim + 1)[-1]).max() > 1e-6:
        raise ValueError(f"{name} is not an affine: its last row is not {'0, ' * ndim}1")
    return np.stack([homogeneous(m[:-1, :-1], m[:-1, -1]) for m in stack]), ndim
