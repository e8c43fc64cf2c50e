"""Kernels as custom operators, which autograd, `torch.func` and `torch.compile` can all see."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

from .._checks import needs_gradient
from .._eager import EAGER
from .._internals import disable_dynamo, in_forward_mode, is_eager, is_jit_tracing, is_transformed
from .schema import Schema

Operands: TypeAlias = tuple[Tensor | None, ...]

_NO_FORWARD_MODE = "fastfields has no forward-mode derivatives: use backward, grad, vjp or jacrev"
_REGISTRY = torch.library.Library("fastfields", "DEF")


def _run(step: Any, *tensors: Tensor | None) -> Any:
    return EAGER.run(step, tensors)


def _empty_result(step: Any, *tensors: Tensor | None) -> Any:
    return EAGER.empty_result(step.result, tensors)


class Operator:
    """`torch.ops.fastfields.<name>`, called as `operator(options, *tensors)`.

    Args:
        inputs: The names of the tensors, any of which may be None.
        schema: How the options, which are usually a step, are passed to the dispatcher.
        backward: Takes `(options, tensors, wanted, *d_outputs)`, and returns a gradient or None
            for each tensor.
        kernel: Takes the same arguments as the operator, and returns new tensors. By default it
            runs the step.
        fake: Likewise, but leaves them unwritten.
        is_linear: `backward` does not read the tensors, so they are not kept for it.
    """

    def __init__(
        self,
        name: str,
        inputs: tuple[str, ...],
        schema: Schema,
        backward: Callable[..., Operands],
        *,
        kernel: Callable[..., Any] = _run,
        fake: Callable[..., Any] = _empty_result,
        outputs: int = 1,
        is_linear: bool = False,
    ) -> None:
        self.count, self.schema = len(inputs), schema
        self.kernel, self.backward, self.is_linear = kernel, backward, is_linear
        arguments = ", ".join([f"Tensor? {tensor}" for tensor in inputs] + [schema.declaration])
        _REGISTRY.define(
            f"{name}({arguments}) -> ({', '.join(['Tensor'] * outputs)})",
            tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order),
        )
        self.overload = getattr(torch.ops.fastfields, name).default
        untraced = disable_dynamo(self._on_flat_arguments(kernel))
        for device in ("CPU", "CUDA"):
            _REGISTRY.impl(name, untraced, device)
        torch.library.register_fake(self.overload, self._on_flat_arguments(fake), lib=_REGISTRY)
        torch.library.register_vmap(self.overload, self._vmap, lib=_REGISTRY)
        torch.library.register_autograd(
            self.overload, self._backward, setup_context=self._setup_context, lib=_REGISTRY
        )

    def __call__(self, options: Any, *tensors: Tensor | None) -> Any:
        if is_eager(tensors):
            return self.run_eagerly(options, tensors)
        if torch.compiler.is_compiling():
            if in_forward_mode():
                raise NotImplementedError(_NO_FORWARD_MODE)
        elif is_jit_tracing():
            raise NotImplementedError("fastfields does not support torch.jit: use torch.export")
        elif is_transformed():
            return _Transformed.apply(self, options, *tensors)
        return self.overload(*tensors, *self.schema.write(options))

    def run_eagerly(self, options: Any, tensors: Sequence[Tensor | None]) -> Any:
        """For tensors that pass `is_eager`."""
        if needs_gradient(tensors):
            return _Eager.apply(self, options, *tensors)
        return self.kernel(options, *tensors)

    def _read(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        options = [tuple(x) if isinstance(x, list) else x for x in arguments[self.count :]]
        return self.schema.read(*options), *arguments[: self.count]

    def _on_flat_arguments(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *arguments: function(*self._read(arguments))

    def _setup_context(self, ctx: Any, inputs: tuple[Any, ...], output: object) -> None:
        _save(ctx, self, *self._read(inputs))

    def _backward(self, ctx: Any, *d_outputs: Tensor) -> Operands:
        wanted = ctx.needs_input_grad
        gradients = self.backward(ctx.options, ctx.saved_tensors, wanted[: self.count], *d_outputs)
        return gradients + (None,) * (len(wanted) - self.count)

    def _vmap(self, info: Any, in_dims: tuple[Any, ...], *arguments: Any) -> tuple[Any, int]:
        return _vmap_by_loop(info, in_dims[: self.count], self, *self._read(arguments))


def _save(ctx: Any, operator: Operator, options: Any, *tensors: Tensor | None) -> None:
    ctx.operator, ctx.options = operator, options
    if not operator.is_linear:
        ctx.save_for_backward(*tensors)


def _vmap_by_loop(
    info: Any, axes: tuple[Any, ...], operator: Operator, options: Any, *tensors: Any
) -> tuple[Any, int]:
    """`torch.vmap`, an item at a time."""
    if info.batch_size == 0:
        raise ValueError("fastfields cannot vmap over an axis of length 0")
    pairs = list(zip(tensors, axes, strict=True))
    results = [
        operator(options, *[t if axis is None else t.select(axis, item) for t, axis in pairs])
        for item in range(info.batch_size)
    ]
    if isinstance(results[0], Tensor):
        return torch.stack(results), 0
    return tuple(map(torch.stack, zip(*results, strict=True))), 0


def _backward(ctx: Any, *d_outputs: Tensor) -> Operands:
    wanted = ctx.needs_input_grad[2:]
    return None, None, *ctx.operator.backward(ctx.options, ctx.saved_tensors, wanted, *d_outputs)


class _Eager(torch.autograd.Function):  # type: ignore[misc]
    """Autograd without the dispatcher, which would cost more than the rest of a small call."""

    backward = staticmethod(_backward)

    @staticmethod
    def forward(ctx: Any, operator: Operator, options: Any, *tensors: Tensor | None) -> Any:
        _save(ctx, operator, options, *tensors)
        return operator.kernel(options, *tensors)


class _Transformed(torch.autograd.Function):  # type: ignore[misc]
    """An operator's own autograd fails under `torch.func`, and silently drops tangents."""

    backward = staticmethod(_backward)

    @staticmethod
    def forward(operator: Operator, options: Any, *tensors: Tensor | None) -> Any:
        return operator.overload(*tensors, *operator.schema.write(options))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: object) -> None:
        _save(ctx, *inputs)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], *arguments: Any) -> tuple[Any, int]:
        return _vmap_by_loop(info, in_dims[2:], *arguments)

    @staticmethod
    def jvp(ctx: Any, *tangents: object) -> None:
        raise NotImplementedError(_NO_FORWARD_MODE)
