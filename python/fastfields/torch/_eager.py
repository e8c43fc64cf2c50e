"""Tensors as an array library whose kernels run at once, unseen by autograd and by tracers."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.masked import MaskedTensor
from torch.utils.dlpack import to_dlpack

from .. import _core, _settings
from .._arrays import numpy as _numpy
from .._arrays.backend import Array, Arrays, Layout, Library, refuse_self_overlap
from .._masks import masked_error, refuse_masked
from .._ops.call import KERNEL_TYPES, is_float
from .._structs import Context
from ._modes import is_direct, needs_gradient, refuse_gradient, untraced

DTYPES = {name: getattr(torch, name) for name in KERNEL_TYPES if hasattr(torch, name)}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}
_LARGE_BYTES = 4 << 20  # as in NumPy


def empty(layout: Layout, like: Tensor) -> Tensor:
    """It is not a view, which an operator may not return."""
    shape, dtype, axes = layout
    if axes is None:
        return torch.empty(size=shape, dtype=DTYPES[dtype], device=like.device)
    return torch.empty_permuted(shape, axes, dtype=DTYPES[dtype], device=like.device)


def in_huge_pages(new: Tensor) -> Tensor:
    """Faulting in small pages costs as much as a kernel."""
    if new.nbytes >= _LARGE_BYTES and new.is_cpu:
        _core.advise_huge_pages(new.data_ptr(), new.nbytes)
    return new


def check_tensor(name: str, tensor: Tensor, like: Tensor) -> Tensor:
    """Returns it, or the data of a MaskedTensor that masks nothing."""
    if tensor.layout is not torch.strided or tensor.is_nested:
        kind = "nested" if tensor.is_nested else tensor.layout
        raise TypeError(f"{name} is a {kind} tensor, expected a dense one")
    if type(tensor) is MaskedTensor:
        if not tensor.get_mask().all():
            raise masked_error(name, ".to_tensor")
        tensor = tensor.get_data()
    if tensor.is_cpu and like.is_cpu:
        return tensor
    if tensor.device != like.device:
        raise ValueError(f"{name} is on {tensor.device}, but the call is on {like.device}")
    if not (tensor.is_cuda or tensor.is_meta):
        raise ValueError(f"{name} is on {tensor.device}, expected cpu or cuda")
    return tensor


def _refuse_masked_in_trace(name: str, value: Arrays) -> None:
    """Plain arrays and numbers must not break the graph."""
    if isinstance(value, (list, tuple)):
        for item in value:
            _refuse_masked_in_trace(name, item)
    elif isinstance(value, np.ma.MaskedArray):
        untraced(refuse_masked)(name, value)


def _from_host(name: str, value: Arrays, like: Tensor) -> Tensor:
    if type(value) in (int, float):  # with no copy from the host, which a graph could not capture
        return torch.full((), value, dtype=torch.float64, device=like.device)
    is_numpy = isinstance(value, np.ndarray)
    if is_numpy and not like.is_cpu:
        raise ValueError(f"{name} is a NumPy array, on cpu, but the call is on {like.device}")
    # Autograd cannot tell if a NumPy array changes before the backward pass.
    is_kept = is_numpy and needs_gradient((like,))
    if torch.compiler.is_compiling():
        _refuse_masked_in_trace(name, value)
        tensor = torch.as_tensor(np.asarray(value), device=like.device)
        return tensor.clone() if is_kept else tensor
    if not is_numpy and hasattr(value, "__dlpack__"):
        raise TypeError(
            f"{name} is a {type(value).__module__} array beside a tensor, expected one library"
        )
    array = _numpy.LIBRARY.adopt(name, value, None)
    if _numpy.LIBRARY.type_of(array) not in DTYPES:
        raise TypeError(f"{name}: type is {array.dtype}, expected one of: {', '.join(DTYPES)}")
    if not array.flags.writeable or any(s < 0 or s % array.itemsize for s in array.strides):
        array = array.copy()  # a tensor cannot be such a view
    elif is_kept:
        array = array.copy("K")
    return torch.as_tensor(array, device=like.device)


class PlainTensors(Library):
    def adopt(self, name: str, value: Arrays, like: Array) -> Array:
        tensor = value if isinstance(value, Tensor) else _from_host(name, value, like)
        return check_tensor(name, tensor, like)

    def adopt_output(self, out: Array, inputs: tuple[Array, ...], like: Array) -> bool:
        if not isinstance(out, Tensor):
            raise TypeError(f"out is a {type(out).__name__}, expected a tensor")
        if check_tensor("out", out, like) is not out:
            raise TypeError(
                "out is a MaskedTensor, expected a plain tensor, such as its get_data()"
            )
        if not out.is_contiguous():
            refuse_self_overlap("out", out.shape, out.stride(), 1)
        tensors = tuple([value for value in (*inputs, out) if isinstance(value, Tensor)])
        if needs_gradient(tensors):
            raise ValueError("out is refused under autograd, and an argument requires a gradient")
        if not is_direct(tensors):
            return False
        if not out.is_inference():
            torch.autograd.graph.increment_version(out)
        elif not torch.is_inference_mode_enabled():
            raise ValueError("out is an inference tensor, which only inference mode may write to")
        return True

    def type_of(self, array: Array) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype)

    def type_named(self, dtype: Any) -> str:
        if isinstance(dtype, torch.dtype):
            return _NAMES.get(dtype) or str(dtype)
        is_name = isinstance(dtype, str) and dtype in DTYPES
        name: str = dtype if is_name else _numpy.LIBRARY.type_named(dtype)
        if name not in DTYPES:
            raise TypeError(f"dtype: type is {name}, expected one of: {', '.join(DTYPES)}")
        return name

    def convert(self, array: Array, dtype: str) -> Array:
        wanted = DTYPES[dtype]
        if array.dtype == wanted:
            return array
        if is_float(dtype) or dtype == "bool" or not array.is_floating_point():
            return array.to(wanted)
        limits = torch.iinfo(wanted)
        whole = array.double().round().nan_to_num()
        if limits.bits < 64:
            return whole.clamp(limits.min, limits.max).to(wanted)
        # The largest integer is no float, but the one after it is.
        end = float(limits.max + 1)
        result = whole.clamp(float(limits.min), end * (1 - 2**-53)).to(wanted).view(torch.int64)
        return result.masked_fill(whole >= end, limits.max if limits.min else -1).view(wanted)

    def strides_of(self, array: Array) -> tuple[int, ...]:
        return tuple(array.stride())

    def permute(self, array: Array, axes: tuple[int, ...]) -> Array:
        return array.permute(*axes)

    def add_last_axis(self, array: Array) -> Array:
        return array.unsqueeze(-1)

    def empty(self, layout: Layout, like: Array) -> Array:
        return in_huge_pages(empty(layout, like))

    def export(self, array: Array | None) -> object:
        return None if array is None else to_dlpack(array)

    def copy_to_host(self, array: Array) -> Array:
        refuse_gradient("Mesh", (array,))
        return array.numpy(force=True).copy()

    def context(self, like: Array) -> Context:
        shared = _settings.context
        if like.is_cpu:
            return shared
        return Context(
            shared.threads,
            shared.deterministic or torch.are_deterministic_algorithms_enabled(),
            torch._C._cuda_getCurrentRawStream(like.get_device()),
            lambda size: to_dlpack(like.new_empty(size, dtype=torch.uint8)),
        )


PLAIN = PlainTensors()
