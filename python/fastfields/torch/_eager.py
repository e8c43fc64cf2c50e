"""The back end for tensors in eager mode. It calls the kernels directly, so neither autograd nor a
tracer sees them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from .. import _core, _settings
from .._arrays.backend import Array, ArrayBackend, ArrayLike, Inputs, Step
from .._arrays.dtypes import KERNEL_TYPES, is_float
from .._arrays.layout import memory_order, refuse_self_overlap
from .._arrays.numpy import NUMPY
from .._masks import refuse_masked
from ._checks import check_tensor, needs_gradient, refuse_gradient, refuse_tangent
from ._internals import current_stream, untraced

DTYPES = {name: getattr(torch, name) for name in KERNEL_TYPES if hasattr(torch, name)}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}
_LARGE_BYTES = 4 << 20  # as in NumPy


def in_huge_pages(new: Tensor) -> Tensor:
    """Faulting in small pages costs as much as a kernel."""
    is_real = type(new) is Tensor  # and not a fake one, whose size may be symbolic
    if is_real and new.nbytes >= _LARGE_BYTES and new.is_cpu:
        _core.advise_huge_pages(new.data_ptr(), new.nbytes)
    return new


def check_out(out: Tensor, like: Tensor) -> None:
    if not isinstance(out, Tensor):
        raise TypeError(f"out is a {type(out).__name__}, expected a tensor")
    if check_tensor("out", out, like) is not out:
        raise TypeError("out is a MaskedTensor, expected a plain tensor, such as its get_data()")
    if not out.is_contiguous():
        refuse_self_overlap("out", out.shape, out.stride(), 1)


def _refuse_masked_in_trace(name: str, value: ArrayLike) -> None:
    """Plain arrays and numbers must not break the graph."""
    if isinstance(value, (list, tuple)):
        for item in value:
            _refuse_masked_in_trace(name, item)
    elif isinstance(value, np.ma.MaskedArray):
        untraced(refuse_masked)(name, value)


def from_number(value: float, like: Tensor) -> Tensor:
    """In float64, with no copy from the host, which a graph could not capture."""
    return torch.full((), value, dtype=torch.float64, device=like.device)


def _from_host(name: str, value: ArrayLike, like: Tensor) -> Tensor:
    if type(value) in (int, float):
        return from_number(value, like)
    is_numpy = isinstance(value, np.ndarray)
    if is_numpy and not like.is_cpu:
        raise ValueError(f"{name} is a NumPy array, on cpu, but the call is on {like.device}")
    # Autograd cannot tell if a NumPy array changes before the backward pass.
    is_saved = is_numpy and needs_gradient((like,))
    if torch.compiler.is_compiling():
        _refuse_masked_in_trace(name, value)
        tensor = torch.as_tensor(np.asarray(value), device=like.device)
        return tensor.clone() if is_saved else tensor
    if not is_numpy and hasattr(value, "__dlpack__"):
        raise TypeError(
            f"{name} is a {type(value).__module__} array beside a tensor, expected one library"
        )
    array = NUMPY.asarray(name, value, None)
    if NUMPY.type_of(array) not in DTYPES:
        raise TypeError(f"{name}: type is {array.dtype}, expected one of: {', '.join(DTYPES)}")
    if not array.flags.writeable or any(s < 0 or s % array.itemsize for s in array.strides):
        array = array.copy()  # a tensor cannot be such a view
    elif is_saved:
        array = array.copy("K")
    return torch.as_tensor(array, device=like.device)


class EagerBackend(ArrayBackend):
    def asarray(self, name: str, value: ArrayLike, like: Array) -> Array:
        if not isinstance(value, Tensor):
            value = _from_host(name, value, like)
        return check_tensor(name, value, like)

    def check_output(self, out: Array, like: Array) -> bool:
        check_out(out, like)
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
        name: str = dtype if is_name else NUMPY.type_named(dtype)
        if name not in DTYPES:
            raise TypeError(f"dtype: type is {name}, expected one of: {', '.join(DTYPES)}")
        return name

    def astype(self, array: Array, dtype: str) -> Array:
        wanted = DTYPES[dtype]
        if array.dtype == wanted:
            return array
        if is_float(dtype) or dtype == "bool" or not array.is_floating_point():
            return array.to(wanted)
        limits = torch.iinfo(wanted)
        whole = array.double().round().nan_to_num()
        if limits.bits < 64:
            return whole.clamp(limits.min, limits.max).to(wanted)
        # float64 cannot represent limits.max, but does represent limits.max + 1.
        end = float(limits.max + 1)
        result = whole.clamp(float(limits.min), end * (1 - 2**-53)).to(wanted).view(torch.int64)
        return result.masked_fill(whole >= end, limits.max if limits.min else -1).view(wanted)

    def axes_in_memory(self, array: Array) -> tuple[int, ...] | None:
        strides = array.stride()
        return None if array.is_contiguous() and strides[-1:] <= (1,) else memory_order(strides)

    def permute(self, array: Array, axes: tuple[int, ...]) -> Array:
        return array.permute(*axes)

    def add_last_axis(self, array: Array) -> Array:
        return array.unsqueeze(-1)

    def drop_axis(self, result: Array, axis: int) -> Array:
        return result.squeeze_(axis)  # quicker than making a view

    def empty(
        self, shape: tuple[int, ...], dtype: str, axes: tuple[int, ...] | None, like: Array
    ) -> Array:
        """It is never a view, which an operator may not return."""
        if axes is None:
            new = like.new_empty(size=shape, dtype=DTYPES[dtype])  # quicker with the keyword
        else:
            new = torch.empty_permuted(shape, axes, dtype=DTYPES[dtype], device=like.device)
        return in_huge_pages(new)

    def export(self, arrays: Inputs) -> Sequence[object]:
        return [None if array is None else to_dlpack(array) for array in arrays]

    def copy_to_host(self, array: Array) -> Array:
        refuse_gradient("Mesh", (array,))
        refuse_tangent("Mesh", (array,))
        return array.numpy(force=True).copy()

    def settings(self, like: Array) -> _settings.Settings:
        shared = _settings.shared
        if like.is_cpu:
            return shared
        return _settings.Settings(
            shared.threads,
            shared.deterministic or torch.are_deterministic_algorithms_enabled(),
            current_stream(like.get_device()),
            lambda size: to_dlpack(like.new_empty(size, dtype=torch.uint8)),
        )


EAGER = EagerBackend()


def run_eagerly(step: Step, *inputs: Tensor | None) -> Any:
    """For a step that is no operator, and so may be given lazily negated tensors."""
    refuse_tangent(step.name, inputs)
    return EAGER.run(step, [None if t is None else t.resolve_neg() for t in inputs])


run_untraced = untraced(run_eagerly)
