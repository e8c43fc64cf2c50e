"""Every use of PyTorch's private names, which may change with each of its releases."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _len_torch_dispatch_stack,
)
from torch._library.autograd import Info, make_autograd_impl
from torch.autograd import forward_ad

_ORDINARY = (Tensor, torch.nn.Parameter)
_TRACES_STATIC_TESTS = torch.__version__ >= "2.9"  # an older Dynamo may break the graph at one
_HAS_JIT = hasattr(torch.jit, "trace")


def in_forward_mode() -> bool:
    return bool(forward_ad._current_level >= 0)


def has_tangent(tensors: Sequence[Tensor | None]) -> bool:
    if not (in_forward_mode() and torch._C._is_fwd_grad_enabled()):
        return False
    return any(t is not None and forward_ad.unpack_dual(t).tangent is not None for t in tensors)


def with_outer_tangents() -> Any:
    """A context for the `jvp` of an `autograd.Function`. PyTorch turns forward mode off there, so
    an enclosing `torch.func.jvp` would take the result for a constant."""
    return forward_ad._set_fwd_grad_enabled(True)


def autograd_kernel(
    overload: Any, backward: Callable[..., Any], setup_context: Callable[..., None]
) -> Callable[..., Any]:
    """What `torch.library.register_autograd` registers. It takes the dispatch keys first."""
    kernel: Callable[..., Any] = make_autograd_impl(overload, Info(backward, setup_context))
    return kernel


def is_known(condition: bool) -> bool:
    """Whether a condition on sizes holds. It adds no guard: on dynamic sizes it may be False."""
    if not torch.compiler.is_compiling():
        return condition
    from torch.fx.experimental.symbolic_shapes import statically_known_true  # slow to import

    return _TRACES_STATIC_TESTS and bool(statically_known_true(condition))


def is_transformed() -> bool:
    """Whether tensors may carry tangents, or be wrapped by `torch.func`."""
    return bool(forward_ad._current_level >= 0 or _are_functorch_transforms_active())


def is_jit_tracing() -> bool:
    return _HAS_JIT and torch._C._is_tracing()


def is_eager(tensors: Sequence[Tensor | None]) -> bool:
    """Whether a kernel may bypass the dispatcher: no tracer, transform or mode is active, and each
    tensor is an ordinary one with memory of its own. Autograd may be recording."""
    if (
        torch.compiler.is_compiling()
        or _len_torch_dispatch_stack()
        or _is_torch_function_mode_enabled()
        or is_jit_tracing()
        or is_transformed()
    ):
        return False
    try:
        for tensor in tensors:
            if tensor is not None and (
                type(tensor) not in _ORDINARY
                or not tensor.data_ptr()  # a meta tensor, or autograd's symbolic zeros
                or tensor.is_neg()
            ):
                return False
    except RuntimeError:  # from data_ptr, if the tensor has no storage
        return False
    return True


def current_stream(device: int) -> int:
    """The `cudaStream_t`, without the cost of a `torch.cuda.Stream`."""
    return int(torch._C._cuda_getCurrentRawStream(device))


def disable_dynamo(function: Callable[..., Any]) -> Callable[..., Any]:
    """Like `torch.compiler.disable`, which would import Dynamo at once, and that takes seconds."""
    disabled: Callable[..., Any] = torch._disable_dynamo(function)
    return disabled


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """torch.compile breaks its graph to run the function. Elsewhere Dynamo is not imported."""
    disabled = disable_dynamo(lambda *arguments: function(*arguments))
    return lambda *arguments: (disabled if torch.compiler.is_compiling() else function)(*arguments)
