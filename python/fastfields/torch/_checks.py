"""Checks of tensor arguments."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.masked import MaskedTensor

from .._masks import masked_error
from ._internals import has_tangent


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


def needs_gradient(tensors: Sequence[Tensor | None]) -> bool:
    for tensor in tensors:
        if tensor is not None and tensor.requires_grad:
            return bool(torch.is_grad_enabled())
    return False


def refuse_gradient(name: str, tensors: Sequence[Tensor | None]) -> None:
    if needs_gradient(tensors):
        raise NotImplementedError(f"{name} has no gradient: detach its arguments")


def no_forward_mode(name: str) -> NotImplementedError:
    return NotImplementedError(f"{name} has no forward-mode derivative: detach its arguments")


def refuse_tangent(name: str, tensors: Sequence[Tensor | None]) -> None:
    if has_tangent(tensors):
        raise no_forward_mode(name)


def refuse_derivatives(name: str, option: Tensor) -> None:
    if needs_gradient((option,)) or has_tangent((option,)):
        raise NotImplementedError(f"there is no derivative with respect to {name}: detach it")


def refuse_meta(name: str, tensor: Tensor) -> None:
    if tensor.is_meta:
        raise ValueError(f"{name} reports on its values, which a meta tensor does not have")
