"""What the package needs of an array library, and the kernels' calls in those terms."""

import abc
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from .. import _core, _settings
from .._structs import (
    INVERT_REPORT,
    SOLVE_REPORT,
    Context,
    Coords,
    Deforming,
    FilteredAxis,
    LabelResizing,
    Progress,
    Regulariser,
    Resizing,
    Sampling,
    Solver,
)

Array: TypeAlias = Any  # of NumPy, PyTorch or CuPy
Arrays: TypeAlias = Any  # an Array, or whatever NumPy can make one of


class Layout(NamedTuple):
    """An array to be made, as the kernels see it. `axes` lists its axes in the order of memory."""

    shape: tuple[int, ...]
    dtype: str
    axes: tuple[int, ...] | None = None


class Step(NamedTuple):
    """A call of pull, pull_labels, push, count, grad or hess, without its arrays."""

    name: str
    result: Layout
    sampling: Sampling
    displaced: bool  # the points are a displacement, and not a grid
    points_shape: tuple[int, ...]
    units: int
    coarse_order: int = 0


class ResizeStep(NamedTuple):
    """A call of resize, or else of restrict, without its arrays."""

    restricts: bool
    source_shape: tuple[int, ...]
    result: Layout
    resizing: Resizing


class ResizeLabelsStep(NamedTuple):
    """A call of resize_labels, without its arrays."""

    result: Layout
    resizing: LabelResizing


class RegStep(NamedTuple):
    """A call of `ff_reg_<name>`, without its arrays."""

    name: str
    result: Layout
    reg: Regulariser
    sweeps: int = 0


class SymStep(NamedTuple):
    """A call of `ff_sym_<name>`, without its arrays."""

    name: str
    result: Layout
    mode: int = 0


class SolveStep(NamedTuple):
    """A call of `ff_solve`, without its arrays."""

    result: Layout
    reg: Regulariser
    solver: Solver
    progress: Progress | None


class DeformStep(NamedTuple):
    """A call of compose, exp, jacobian_det or invert, without its arrays."""

    name: str
    result: Layout
    deforming: Deforming


def inverse(axes: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(axes.index, range(len(axes))))


def refuse_self_overlap(
    name: str, shape: Sequence[int], strides: Sequence[int], itemsize: int
) -> None:
    """The kernels' rule for an output, which they do not see if it is filled by a copy: each stride
    must step over all that the smaller ones reach."""
    axes = [(a, abs(strides[a]), shape[a]) for a in range(len(shape)) if shape[a] != 1]
    for axis, stride, _ in axes:
        reach = itemsize
        for other, step, size in axes:
            if other != axis and step <= stride:
                reach += step * (size - 1)
        if stride < reach and 0 not in shape:
            raise ValueError(
                f"{name} overlaps itself: axis {axis} has stride {strides[axis]}, expected an "
                "array whose elements each have their own memory, such as a copy"
            )


class Library(abc.ABC):
    """Types go by their NumPy names. `like` is an array on the call's device."""

    @abc.abstractmethod
    def adopt(self, name: str, value: Arrays, like: Array) -> Array:
        """An argument as an array of this library, which is copied only if it must be."""

    @abc.abstractmethod
    def adopt_output(self, out: Array, inputs: tuple[Array, ...], like: Array) -> bool:
        """Checks `out`, and says whether a kernel of its type can write straight to it."""

    @abc.abstractmethod
    def type_of(self, array: Array) -> str: ...

    @abc.abstractmethod
    def type_named(self, dtype: object) -> str: ...

    @abc.abstractmethod
    def convert(self, array: Array, dtype: str) -> Array:
        """The array itself if it has that type. Floats are rounded and saturated to integers, with
        NaN as 0."""

    @abc.abstractmethod
    def strides_of(self, array: Array) -> tuple[int, ...]: ...

    @abc.abstractmethod
    def permute(self, array: Array, axes: tuple[int, ...]) -> Array: ...

    @abc.abstractmethod
    def empty(self, layout: Layout, like: Array) -> Array: ...

    @abc.abstractmethod
    def export(self, array: Array | None) -> object:
        """What `_core` takes for an array, or None for None."""

    @abc.abstractmethod
    def copy_to_host(self, array: Array) -> Array:
        """A new NumPy array."""

    def add_last_axis(self, array: Array) -> Array:
        return array[..., None]

    def drop_axis(self, array: Array, axis: int) -> Array:
        return array.squeeze(axis)

    def as_scratch(self, array: Array) -> Array | None:
        """An array that the call itself has made, as the `out` of a step, if it may be one."""
        return array

    def context(self, like: Array) -> Context:
        return _settings.own_context.get(_settings.context)

    def coords(
        self, step: Step, points: Array | None, affine: Array | None, coarse_affine: Array | None
    ) -> Coords:
        given, matrices = self.export(points), (self.export(affine), self.export(coarse_affine))
        grid, displacement = (None, given) if step.displaced else (given, None)
        return Coords(
            grid, displacement, *matrices, step.points_shape, step.units, step.coarse_order
        )

    def pushpull(
        self,
        step: Step,
        source: Array | None,
        points: Array | None,
        affine: Array | None,
        coarse_affine: Array | None,
        out: Array | None = None,
    ) -> Array:
        """`source` is the field or the values, and None for count."""
        if out is None:
            out = self.empty(step.result, affine if points is None else points)
        inputs = () if source is None else (self.export(source),)
        at = self.coords(step, points, affine, coarse_affine)
        getattr(_core, step.name)(self.context(out), self.export(out), *inputs, at, step.sampling)
        return out

    def resize(self, step: ResizeStep, source: Array, out: Array | None = None) -> Array:
        if out is None:
            out = self.empty(step.result, source)
        function = _core.restrict if step.restricts else _core.resize
        function(self.context(out), self.export(out), self.export(source), step.resizing)
        return out

    def resize_labels(self, step: ResizeLabelsStep, labels: Array) -> Array:
        out = self.empty(step.result, labels)
        _core.resize_labels(self.context(out), self.export(out), self.export(labels), step.resizing)
        return out

    def prefilter(
        self,
        field: Array,
        axes: tuple[FilteredAxis, ...],
        transpose: bool,
        out: Array | None = None,
    ) -> Array:
        """A new result lies in memory as the field does. `out` may be the field."""
        if out is None:
            out = self.empty(self.layout_of(field), field)
        _core.spline_coeff(self.context(out), self.export(out), self.export(field), axes, transpose)
        return out

    def regularise(
        self,
        step: RegStep,
        x: Array,
        other: Array | None,
        hessian: Array | None,
        weight: Array | None,
        out: Array | None = None,
    ) -> Array:
        """`x` is g for precond, and only a model for diag and kernel. `other` is a density's y, or
        a relaxation's g. A relaxation's `out` is its x."""
        if out is None:
            out = self.empty(self.laid_out_like(step.result, x), x)
            if step.name == "relax":
                out[...] = x
        inputs = {
            "diag": (weight,),
            "kernel": (),
            "energy": (x, weight),
            "density": (x, other),
            "relax": (other, hessian, weight),
        }.get(step.name, (x, hessian, weight))
        options = (step.reg, step.sweeps) if step.name == "relax" else (step.reg,)
        function = getattr(_core, f"reg_{step.name}")
        function(self.context(out), *map(self.export, (out, *inputs)), *options)
        return out

    def posdef(
        self,
        step: SymStep,
        matrix: Array,
        vector: Array | None,
        diagonal: Array | None,
        out: Array | None = None,
    ) -> Array:
        """For matvec_backward, `matrix` is the gradient of the product."""
        if out is None:
            model = matrix if vector is None else vector
            out = self.empty(self.laid_out_like(step.result, model), model)
        arguments = [self.export(array) for array in (out, matrix, vector, diagonal)]
        count = {"invert": 2, "solve": 4}.get(step.name)
        function = getattr(_core, f"sym_{step.name}")
        function(self.context(out), *(arguments[:count] if count else [*arguments[:3], step.mode]))
        return out

    def solve(
        self,
        step: SolveStep,
        g: Array,
        x0: Array | None,
        hessian: Array | None,
        weight: Array | None,
    ) -> tuple[Array, bytes]:
        """Returns x and its reports."""
        x = self.empty(self.laid_out_like(step.result, g), g)
        if x0 is not None:
            x[...] = x0
        reports = bytearray(SOLVE_REPORT.size * math.prod(step.result.shape[: -step.reg.ndim - 1]))
        x_, g_, hessian_, weight_ = map(self.export, (x, g, hessian, weight))
        _core.solve(
            self.context(x),
            x_,
            g_,
            hessian_,
            weight_,
            step.reg,
            step.solver,
            step.progress,
            reports,
        )
        return x, bytes(reports)

    def deform(
        self, step: DeformStep, u: Array, v: Array | None, out: Array | None = None
    ) -> Array:
        if out is None:
            out = self.empty(self.laid_out_like(step.result, u), u)
        arrays = (out, u) if v is None else (out, u, v)
        getattr(_core, step.name)(self.context(out), *map(self.export, arrays), step.deforming)
        return out

    def invert(self, step: DeformStep, u: Array, out: Array | None) -> tuple[Array, bytes]:
        """Returns the inverse and its report."""
        if out is None:
            out = self.empty(self.laid_out_like(step.result, u), u)
        report = bytearray(INVERT_REPORT.size)
        _core.invert(self.context(out), self.export(out), self.export(u), step.deforming, report)
        return out, bytes(report)

    def measure(self, name: str, arrays: tuple[Array | None, ...], options: object) -> None:
        """One of the distance functions, whose outputs come first."""
        getattr(_core, name)(self.context(arrays[0]), *map(self.export, arrays), options)

    def laid_out_like(self, result: Layout, model: Array | None) -> Layout:
        """With the model's order of axes in memory, if it has as many."""
        if model is None or model.ndim != len(result.shape):
            return result
        return Layout(result.shape, result.dtype, self.layout_of(model).axes)

    def layout_of(self, array: Array) -> Layout:
        """A dense layout with the array's order of axes. Those that it broadcasts go outermost."""
        strides = self.strides_of(array)
        axes = sorted(range(array.ndim), key=lambda a: (strides[a] != 0, -abs(strides[a])))
        return Layout(tuple(array.shape), self.type_of(array), tuple(axes))
