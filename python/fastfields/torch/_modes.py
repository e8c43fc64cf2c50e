"""Whether a call may go straight to a kernel, or PyTorch has to see it."""

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.autograd import forward_ad

Operands: TypeAlias = tuple[Tensor | None, ...]

_ORDINARY = (Tensor, torch.nn.Parameter)
_HAS_JIT = hasattr(torch.jit, "trace")


def needs_gradient(tensors: Operands) -> bool:
    for tensor in tensors:
        if tensor is not None and tensor.requires_grad:
            return bool(torch.is_grad_enabled())
    return False


def refuse_gradient(name: str, tensors: Operands) -> None:
    if needs_gradient(tensors):
        raise NotImplementedError(f"{name} has no gradient: detach its arguments")


def refuse_meta(name: str, tensor: Tensor) -> None:
    if tensor.is_meta:
        raise ValueError(f"{name} reports on its values, which a meta tensor does not have")


def in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


def is_transformed() -> bool:
    """Whether tensors may carry tangents, or be wrapped by `torch.func`."""
    return in_forward_mode() or torch._C._are_functorch_transforms_active()


def is_jit_tracing() -> bool:
    return _HAS_JIT and torch._C._is_tracing()


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """torch.compile breaks its graph to run it. Elsewhere Dynamo is not even imported."""
    disabled = torch._disable_dynamo(lambda *arguments: function(*arguments))
    return lambda *arguments: (disabled if torch.compiler.is_compiling() else function)(*arguments)


def is_direct(tensors: Operands) -> bool:
    """Whether each tensor is just its memory, and nothing but autograd is watching."""
    if (
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack()
        or torch._C._is_torch_function_mode_enabled()
        or is_jit_tracing()
        or is_transformed()
    ):
        return False
    for tensor in tensors:
        if tensor is not None and (
            type(tensor) not in _ORDINARY
            or not torch._C._has_storage(tensor)
            or not tensor.data_ptr()  # a meta tensor, or autograd's symbolic zeros
            or tensor.is_neg()
        ):
            return False
    return True
