"""The arrays of one call: choosing their back end, and running a plan on them."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays.backend import Array, ArrayBackend, ArrayLike, Step
from .._arrays.dtypes import KERNEL_TYPES, kernel_type
from .._arrays.layout import inverse
from .._arrays.numpy import NUMPY
from .cache import Planner, Values, cached_plan, new_plan
from .plan import Output, Plan, is_copy


def _import_tensor_chooser() -> Callable[..., tuple[ArrayBackend, Array]]:
    from ..torch._backend import choose_backend

    return choose_backend


# An import statement is slow beside a small call. torch.compile warns of caches, so it avoids this.
_tensor_chooser = functools.cache(_import_tensor_chooser)


def find_backend(arguments: tuple[ArrayLike, ...]) -> tuple[ArrayBackend, Array]:
    """The back end of the first tensor or CuPy array, and an array on its device. Neither library
    is imported here unless the caller has imported it."""
    for value in arguments:
        if value is None or type(value) is np.ndarray:
            continue
        torch = sys.modules.get("torch")
        if torch is not None and isinstance(value, torch.Tensor):
            is_compiling = torch.compiler.is_compiling()
            choose = _import_tensor_chooser() if is_compiling else _tensor_chooser()
            return choose(arguments)
        if "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray):
            import fastfields._arrays.cupy as cupy_arrays

            return cupy_arrays.CUPY, value
    return NUMPY, None


class Call:
    """Converts the arguments to arrays of one library.

    Args:
        arguments: By name, in the order of the kernel's inputs. All but the first `required` may
            be None.
    """

    __slots__ = ("_specs", "accumulate", "arrays", "backend", "out")

    def __init__(
        self,
        arguments: dict[str, ArrayLike],
        out: Array | None = None,
        dtype: Any = None,
        accumulate: bool = False,
        required: int = 1,
    ) -> None:
        backend, like = find_backend((*arguments.values(), out))
        self.backend, self.out, self.accumulate = backend, out, accumulate
        if dtype is not None:
            dtype = backend.type_named(dtype)
        if out is not None:
            is_writable, out_type = backend.check_output(out, like), backend.type_of(out)
            if dtype is not None and dtype != out_type:
                raise TypeError(f"out: type is {out.dtype}, expected {dtype}")
            specs: list[object] = [(out_type, bool(accumulate), tuple(out.shape), is_writable)]
        elif accumulate:
            raise ValueError("accumulate=True needs out")
        else:
            specs = [(dtype, False, None, False)]

        arrays: list[Array] = []
        for name, array in arguments.items():
            if array is not None:
                array = backend.asarray(name, array, like)
                dtype = backend.type_of(array)
                if dtype not in KERNEL_TYPES:
                    kernel_type(name, dtype)
                specs.append((name, array.shape, dtype))
            elif len(arrays) < required:
                raise TypeError(f"{name} is None, expected an array")
            else:
                specs.append(None)
            arrays.append(array)
        self.arrays, self._specs = arrays, tuple(specs)

    def plan(self, planner: Planner, options: Values, parsed: Values = ()) -> Plan:
        """The planner's plan for these arrays; see `new_plan`."""
        find = cached_plan if self.backend.caches_plans else new_plan
        return find(planner, self._specs, options, parsed)

    def run(self, plan: Plan) -> Array:
        conversions, step, output, before, after = plan
        inputs = self.inputs(plan)
        if before is not None:
            inputs[0] = self.filter(before, inputs[0], is_copy(conversions[0]))
        result = self.backend.run(step, inputs, self.target(output))
        if after is not None:
            result = self.filter(after, result, True)
        return self.finish(output, result)

    def inputs(self, plan: Plan) -> list[Array]:
        """The arguments in the kernel's types, with their channels last."""
        backend, inputs = self.backend, self.arrays.copy()
        for index, conversion in enumerate(plan.inputs):
            if conversion is not None:
                adds_channel, axes, dtype = conversion
                if adds_channel:
                    inputs[index] = backend.add_last_axis(inputs[index])
                elif axes is not None:
                    inputs[index] = backend.permute(inputs[index], axes)
                if dtype is not None:
                    inputs[index] = backend.astype(inputs[index], dtype)
        return inputs

    def filter(self, step: Step, array: Array, is_temporary: bool) -> Array:
        """Runs a step that can work in place, and does so on a temporary array."""
        in_place = is_temporary and self.backend.may_overwrite(array)
        return self.backend.run(step, (array,), array if in_place else None)

    def target(self, output: Output) -> Array | None:
        """The kernel's view of `out`, if it writes to that directly."""
        if not output.is_direct:
            return None
        out: Array = self.out
        if output.channel == out.ndim:
            return self.backend.add_last_axis(out)
        if output.channel is not None:
            return out[..., None, :]
        axes = output.layout.axes
        return out if axes is None else self.backend.permute(out, inverse(axes))

    def finish(self, output: Output, result: Array) -> Array:
        """The kernel's result in the caller's type and order of axes, and in `out` if given."""
        if output.is_direct:
            return self.out
        backend, layout = self.backend, output.layout
        if output.channel is not None:
            result = backend.drop_axis(result, output.channel)
        elif layout.axes is not None:
            result = backend.permute(result, layout.axes)
        if self.accumulate:
            backend.assign(self.out, result, accumulate=True)
            return self.out
        if output.dtype != layout.dtype:
            if output.dtype == "bool":  # rounded, like any integer
                result = backend.astype(result, "uint8")
            result = backend.astype(result, output.dtype)
        if self.out is None:
            return result
        backend.assign(self.out, result)
        return self.out
