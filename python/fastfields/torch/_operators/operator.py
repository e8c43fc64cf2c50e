"""Kernels as custom operators, which autograd, `torch.func` and `torch.compile` can all see."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from ..._arrays.layout import inverse
from .._checks import needs_gradient, no_forward_mode
from .._eager import EAGER
from .._internals import (
    autograd_kernel,
    disable_dynamo,
    has_tangent,
    in_forward_mode,
    is_eager,
    is_jit_tracing,
    is_transformed,
    untraced,
    with_outer_tangents,
)
from .schema import Schema

Operands: TypeAlias = tuple[Tensor | None, ...]

_REGISTRY = torch.library.Library("fastfields", "DEF")


def _run(step: Any, *tensors: Tensor | None) -> Any:
    return EAGER.run(step, tensors)


def _empty_result(step: Any, *tensors: Tensor | None) -> Any:
    return EAGER.empty_result(step.result, tensors)


def total(*terms: Tensor | None) -> Tensor:
    """The sum of the terms of a tangent that are not None. There is at least one."""
    first, *others = [term for term in terms if term is not None]
    return sum(others, first)


def _refuse_traced_tangents() -> None:
    raise NotImplementedError(
        "fastfields has no forward-mode derivatives in a compiled or exported program: "
        "call the original function"
    )


_refuse_compiled_tangents = untraced(_refuse_traced_tangents)  # or Dynamo would catch the error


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
        is_linear: `backward` does not read the tensors, so they are not kept for it. If there is
            only one, the operator is its own `jvp`.
        jvp: The forward-mode rule. It takes `(options, tensors, tangents)`, where a tensor with no
            tangent has None, and returns a tangent for each output. Without one, a tangent raises.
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
        jvp: Callable[..., Any] | None = None,
    ) -> None:
        self.name, self.count, self.schema = name, len(inputs), schema
        self.jvp = jvp or (self._linear_jvp if is_linear and len(inputs) == 1 else None)
        self.kernel, self.backward, self.is_linear = kernel, backward, is_linear
        arguments = ", ".join([f"Tensor? {tensor}" for tensor in inputs] + [schema.declaration])
        _REGISTRY.define(
            f"{name}({arguments}) -> ({', '.join(['Tensor'] * outputs)})",
            tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_fixed_stride_order),
        )
        self.overload = getattr(torch.ops.fastfields, name).default
        flat_kernel = disable_dynamo(self._on_flat_arguments(kernel))
        for device in ("CPU", "CUDA"):
            _REGISTRY.impl(name, flat_kernel, device)
        torch.library.register_fake(self.overload, self._on_flat_arguments(fake), lib=_REGISTRY)
        torch.library.register_vmap(self.overload, self._vmap, lib=_REGISTRY)
        self._record = autograd_kernel(self.overload, self._backward, self._setup_context)
        _REGISTRY.impl(name, self._autograd, "Autograd", with_keyset=True)

    def __call__(self, options: Any, *tensors: Tensor | None) -> Any:
        if is_eager(tensors):
            return self.run_eagerly(options, tensors)
        if torch.compiler.is_compiling():
            if in_forward_mode():
                _refuse_compiled_tangents()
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

    def _linear_jvp(self, options: Any, tensors: Operands, tangents: Operands) -> Any:
        return self(options, *tangents)

    def _autograd(self, keys: Any, *arguments: Any) -> Any:
        """An exported program calls the overload directly, and PyTorch would drop its tangents."""
        if has_tangent(arguments[: self.count]):
            _refuse_traced_tangents()
        return self._record(keys, *arguments)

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


def _stack(items: Sequence[Tensor]) -> Tensor:
    """Each item keeps its order in memory, which is the caller's."""
    axes = EAGER.axes_in_memory(items[0])
    if axes is None:
        return torch.stack(list(items))
    stacked = torch.stack([item.permute(axes) for item in items])
    return stacked.permute(0, *[axis + 1 for axis in inverse(axes)])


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
        return _stack(results), 0
    return tuple(map(_stack, zip(*results, strict=True))), 0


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
    """An operator's own autograd fails under `torch.func`, and has no forward mode."""

    @staticmethod
    def forward(operator: Operator, options: Any, *tensors: Tensor | None) -> Any:
        return operator.overload(*tensors, *operator.schema.write(options))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        _save(ctx, *inputs)
        ctx.save_for_forward(*inputs[2:])
        ctx.set_materialize_grads(False)  # a missing tangent is None, and so is a missing gradient
        outputs = (output,) if isinstance(output, Tensor) else output
        ctx.outputs = [(t.shape, t.dtype, t.device) for t in outputs]

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor | None) -> Operands:
        filled = [
            torch.zeros(shape, dtype=dtype, device=device) if d is None else d
            for d, (shape, dtype, device) in zip(d_outputs, ctx.outputs, strict=True)
        ]
        return _backward(ctx, *filled)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[Any, ...], *arguments: Any) -> tuple[Any, int]:
        return _vmap_by_loop(info, in_dims[2:], *arguments)

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        operator, tangents = ctx.operator, tangents[2:]
        has_floats = any(dtype.is_floating_point for _, dtype, _ in ctx.outputs)
        if not has_floats or all(t is None for t in tangents):
            return (None,) * len(ctx.outputs)
        if operator.jvp is None:
            raise no_forward_mode(getattr(ctx.options, "name", operator.name))
        with with_outer_tangents():
            saved = ctx.saved_tensors
            tensors: list[Any] = [None if t is None else unpack_dual(t).primal for t in saved]
            pairs = zip(tangents, tensors, strict=True)
            tangents = tuple([None if t is None else t.to(x.dtype) for t, x in pairs])
            return operator.jvp(ctx.options, tuple(tensors), tangents)
