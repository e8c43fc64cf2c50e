"""Regularisers of fields and flows."""

from typing import Any, ClassVar, cast

from .._arrays.backend import Array, ArrayLike
from .._kernels.regulariser import FIELD, FLOW, Numbers, Regulariser, read_regulariser
from .._kernels.solve import (
    Method,
    Preconditioner,
    Progress,
    SolveInfo,
    SolveStep,
    read_info,
    warn_of_failure,
)
from .._options import FlowBounds, Shape, as_tuple, integer, is_list
from .._pickles import migrate_regulariser
from .cache import Planner
from .call import Call
from .regulariser_plans import plan_energy, plan_kernel, plan_method, plan_relax, plan_solve


class _Operator:
    """The matrix L of an energy `x' L x / 2`. It is never stored, and serves fields of any shape.

    A field is `(*batch, *spatial)`, with its channels at `channel_axis`. The arrays below have
    theirs at the same place. Only one with no batch axis may leave out its channel axis:

    - `weight` scales the penalties at each voxel, and should be positive. It has 1 channel, or for
      a FieldRegulariser one for each of the field's.
    - `hessian` is H, a matrix for each voxel as in `sym_matvec`, or a number.

    Batch axes broadcast. The first array sets the type, and a new result has its order in memory.
    """

    __slots__ = ("_channel_axis", "_options", "_reg")
    _kind: ClassVar[int]

    def __init__(
        self,
        ndim: int,
        voxel_size: Numbers,
        bound: FlowBounds,
        channel_axis: int | None,
        **penalties: Numbers,
    ) -> None:
        self._reg: Regulariser = read_regulariser(self._kind, ndim, penalties, voxel_size, bound)
        self._channel_axis = None if channel_axis is None else integer("channel_axis", channel_axis)
        options = {**penalties, "voxel_size": voxel_size, "bound": bound}
        self._options = {
            name: as_tuple(value) if is_list(value) else value for name, value in options.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        """A stored format: the constructor's arguments, and the attributes of a user's subclass."""
        instance, slots = cast(tuple[Any, Any], super().__getstate__())
        added = {name: value for name, value in slots.items() if name not in _Operator.__slots__}
        arguments = {"ndim": self._reg.ndim, **self._options, "channel_axis": self._channel_axis}
        return {"arguments": arguments, "attributes": (instance or {}) | added}

    def __setstate__(self, state: Any) -> None:
        state = migrate_regulariser(state)
        _Operator.__init__(self, **state["arguments"])
        for name, value in state["attributes"].items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        options = "".join(f"{name}={value!r}, " for name, value in self._options.items())
        return (
            f"{type(self).__name__}({self._reg.ndim}, {options}channel_axis={self._channel_axis})"
        )

    def _run(self, call: Call, planner: Planner, *options: object) -> Array:
        return call.run(call.plan(planner, options, (self._reg, self._channel_axis)))

    def matvec(
        self,
        x: ArrayLike,
        *,
        weight: ArrayLike | None = None,
        hessian: ArrayLike | None = None,
        out: Array | None = None,
        accumulate: bool = False,
    ) -> Array:
        """`(H + L) x`, in one pass. `out` must not overlap x."""
        arguments = {"x": x, "y": None, "hessian": hessian, "weight": weight}
        return self._run(Call(arguments, out, None, accumulate), plan_method, "reg_matvec")

    def diag(
        self,
        like: ArrayLike,
        *,
        weight: ArrayLike | None = None,
        out: Array | None = None,
        accumulate: bool = False,
    ) -> Array:
        """The diagonal of L, for a field with the shape, type and device of `like`."""
        arguments = {"like": like, "y": None, "hessian": None, "weight": weight}
        return self._run(Call(arguments, out, None, accumulate), plan_method, "reg_diag")

    def energy(self, x: ArrayLike, *, weight: ArrayLike | None = None) -> Array:
        """`x' L x / 2` for each batch item. It is summed in float64, and has 32 bits or more."""
        return self._run(Call({"x": x, "y": None, "hessian": None, "weight": weight}), plan_energy)

    def density(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        per_channel: bool = False,
        out: Array | None = None,
        accumulate: bool = False,
    ) -> Array:
        """Each voxel's part of `x' L y / 2`, shaped like a weight. y is x by default.

        The energy with a weight is the sum of that weight times the density.
        """
        if per_channel and self._reg.kind == FLOW:
            raise ValueError("per_channel is for fields: a flow has one density")
        call = Call({"x": x, "y": y, "hessian": None, "weight": None}, out, None, accumulate)
        return self._run(call, plan_method, "reg_density", not per_channel)

    def precond(
        self,
        g: ArrayLike,
        *,
        weight: ArrayLike | None = None,
        hessian: ArrayLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Solves `(H + diag L) x = g` at each voxel. A channel that adds no rank gets 0."""
        call = Call({"g": g, "y": None, "hessian": hessian, "weight": weight}, out)
        return self._run(call, plan_method, "reg_precond")

    def relax(
        self,
        x: ArrayLike,
        g: ArrayLike,
        *,
        weight: ArrayLike | None = None,
        hessian: ArrayLike | None = None,
        sweeps: int = 1,
        out: Array | None = None,
    ) -> Array:
        """Gauss-Seidel sweeps from x towards `(H + L) x = g`. With `out=x` they work in place."""
        call = Call({"x": x, "g": g, "hessian": hessian, "weight": weight}, out, required=2)
        return self._run(call, plan_relax, sweeps, out is x)

    def solve(
        self,
        g: ArrayLike,
        *,
        hessian: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        x0: ArrayLike | None = None,
        method: Method = "auto",
        preconditioner: Preconditioner | None = None,
        tol: float | None = None,
        max_iter: int = 1000,
        progress: Progress | None = None,
    ) -> tuple[Array, SolveInfo]:
        """Solves `(H + L) x = g` for each batch item, and returns `x, info`.

        If it does not converge, it gives a RuntimeWarning, unless `progress` cancelled it. An item
        that broke down is NaN.

        Args:
            x0: A first guess.
            method: "multigrid", "spectral", "cg", "relax", or "auto" to choose among them.
            preconditioner: For "cg": "jacobi" (the default), "multigrid" or "spectral".
            tol: On the estimated largest error over the range of x, and on the residual
                `|g - (H + L) x| / |g|`. By default it is 1e-3 in float32, and 1e-8 in float64.
            progress: Called before each iteration, with the number done and an estimate of the
                largest residual. Returning True cancels the solve.
        """
        if progress is not None and not callable(progress):
            raise TypeError(f"progress is {progress!r}, expected a function")
        call = Call({"g": g, "x0": x0, "hessian": hessian, "weight": weight})
        options = method, preconditioner, tol, max_iter
        plan = call.plan(plan_solve, options, (self._reg, self._channel_axis))
        step = cast(SolveStep, plan.step)._replace(progress=progress)
        x, reports = call.backend.run(step, call.inputs(plan))
        info = read_info(reports)
        warn_of_failure(info, "solve")
        return call.finish(plan.output, x), info

    def kernel(
        self, shape: Shape | None = None, *, out: Array | None = None, accumulate: bool = False
    ) -> Array:
        """The taps of L away from any face, centred on index `n // 2` of each axis.

        Whatever `channel_axis` is, a field's kernel is `(*shape, C)`, or `shape` without channels,
        and a flow's is `(*shape, ndim, ndim)`. Entry (c, e) is what component c takes from e.
        `shape` is that of `out`, or else the smallest that holds the taps. Without `out`, the
        result is a float64 NumPy array.
        """
        # `out` is also the x of the step, which gives the result its device.
        arguments = {"out": out, "y": None, "hessian": None, "weight": None}
        return self._run(Call(arguments, out, None, accumulate, required=0), plan_kernel, shape)


class FieldRegulariser(_Operator):
    """Penalises each channel u of a field on its own. Twice the energy is the sum over voxels of

        weight * (absolute u^2 + membrane |grad u|^2 + bending |hess u|^2)

    Args:
        ndim: The number of spatial axes, 1 to 3.
        absolute, membrane, bending: One number each, or one for each channel.
        voxel_size: The unit of the derivatives: one number, or one an axis.
        bound: One, or one an axis. "replicate" and "sliding" mean "dct2" here.
        channel_axis: None, the last axis, or the one just before the spatial axes.
    """

    __slots__ = ()
    _kind = FIELD

    def __init__(
        self,
        ndim: int,
        *,
        absolute: Numbers = 0,
        membrane: Numbers = 0,
        bending: Numbers = 0,
        voxel_size: Numbers = 1,
        bound: FlowBounds = "dct2",
        channel_axis: int | None = -1,
    ) -> None:
        penalties = {"absolute": absolute, "membrane": membrane, "bending": bending}
        super().__init__(ndim, voxel_size, bound, channel_axis, **penalties)


class FlowRegulariser(_Operator):
    """Penalises a displacement, whose component d is in voxels along axis d. With v for it in the
    units of `voxel_size`, twice the energy is the sum over voxels of

        weight * (absolute |v|^2 + (membrane + shears) |grad v|^2
                  + bending |hess v|^2 + (shears + div) (div v)^2)

    `shears` and `div` are Lame's mu and lambda. With the bound "sliding", nothing moves across a
    face. The other arguments are as in FieldRegulariser, with one number for each penalty.
    """

    __slots__ = ()
    _kind = FLOW

    def __init__(
        self,
        ndim: int,
        *,
        absolute: float = 0,
        membrane: float = 0,
        bending: float = 0,
        shears: float = 0,
        div: float = 0,
        voxel_size: Numbers = 1,
        bound: FlowBounds = "dct2",
        channel_axis: int | None = -1,
    ) -> None:
        penalties = {
            "absolute": absolute,
            "membrane": membrane,
            "bending": bending,
            "shears": shears,
            "div": div,
        }
        super().__init__(ndim, voxel_size, bound, channel_axis, **penalties)
