"""Regularisers of fields and flows."""

from typing import Any

from .._arrays.backend import Array, Arrays, Layout, RegStep, SolveStep
from .._kernels.regulariser import Numbers, read_regulariser
from .._kernels.solve import (
    Method,
    Preconditioner,
    SolveInfo,
    read_info,
    read_solver,
    warn_of_failure,
)
from .._options import MAX_INT, FlowBounds, Shape, integer, integer_in, is_list, read_shape
from .._structs import FIELD, FLOW, MODE_ADD, Progress, Regulariser
from .call import Call, broadcast
from .replay import replayed


class _Arguments:
    """A method's arrays as the kernels see them. The first sets the type and the shape."""

    def __init__(
        self,
        owner: "_Operator",
        given: dict[str, Arrays],
        out: Array | None,
        accumulate: bool = False,
    ) -> None:
        self.call = call = Call(tuple(given.values()), out, accumulate)
        self.reg = owner._reg
        (name, value), *others = given.items()
        ndim, model = self.reg.ndim, call.adopt(name, value)
        self.dtype = call.choose_types(call.library.type_of(model), None)
        if model.ndim < ndim + (owner._channel_axis is not None):
            raise ValueError(
                f"{name}: shape is {tuple(model.shape)}, expected {ndim} spatial axes"
                + ("" if owner._channel_axis is None else " and a channel axis")
            )
        model = call.channel_last(name, model, owner._channel_axis, ndim)
        self.arrays = {name: call.library.convert(model, self.dtype)}
        self.arrays |= {
            key: call.adopt_beside(key, array, self.dtype, ndim)
            for key, array in others
            if array is not None or key == "g"
        }
        if "weight" in self.arrays and self.arrays["weight"].ndim <= ndim:
            raise ValueError(f"weight has too few axes, expected a map over {ndim} spatial axes")
        self.batch = broadcast({key: tuple(a.shape[: -ndim - 1]) for key, a in self.arrays.items()})
        self.shape = (*self.batch, *model.shape[-ndim - 1 :])

    def run(self, name: str, result: Layout, target: Array | None, sweeps: int = 0) -> Array:
        adds = self.call.accumulate and target is not None
        step = RegStep(name, result, self.reg._replace(mode=MODE_ADD) if adds else self.reg, sweeps)
        first, *rest = self.arrays
        other = next((self.arrays[key] for key in rest if key in ("y", "g")), None)
        hessian, weight = self.arrays.get("hessian"), self.arrays.get("weight")
        return self.call.library.regularise(
            step, self.arrays[first], other, hessian, weight, target
        )

    def deliver(self, name: str, shape: tuple[int, ...]) -> Array:
        result = self.call.plan_result(shape, self.dtype)
        return self.call.deliver(self.run(name, result, self.call.target))


class _Operator:
    """The matrix L of an energy `x' L x / 2`. It is never stored, and serves fields of any shape.

    A field is `(*batch, *spatial)`, with its channels at `channel_axis`. These have theirs at the
    same place. Only one with no batch axis may leave out its channel axis:

    - `weight` scales the penalties at each voxel, and should be positive. It has 1 channel, or for
      a FieldRegulariser one for each of the field's.
    - `hessian` is H, a matrix for each voxel as in `sym_matvec`, or a number.

    Batch axes broadcast. The first array sets the type, and a new result has its order in memory.
    """

    __slots__ = ("_channel_axis", "_options", "_reg", "_replay_key")

    def __init__(
        self,
        kind: int,
        ndim: int,
        penalties: dict[str, Any],
        voxel_size: Numbers,
        bound: FlowBounds,
        channel_axis: int | None,
    ) -> None:
        self._reg: Regulariser = read_regulariser(kind, ndim, penalties, voxel_size, bound)
        self._channel_axis = None if channel_axis is None else integer("channel_axis", channel_axis)
        self._replay_key = (self._reg, self._channel_axis)
        options = {**penalties, "voxel_size": voxel_size, "bound": bound}
        self._options = {
            name: tuple(value) if is_list(value) else value for name, value in options.items()
        }

    def __repr__(self) -> str:
        options = "".join(f"{name}={value!r}, " for name, value in self._options.items())
        return (
            f"{type(self).__name__}({self._reg.ndim}, {options}channel_axis={self._channel_axis})"
        )

    @replayed("x", "weight", "hessian")
    def matvec(
        self,
        x: Arrays,
        *,
        weight: Arrays | None = None,
        hessian: Arrays | None = None,
        out: Array | None = None,
        accumulate: bool = False,
    ) -> Array:
        """`(H + L) x`, in one pass. `out` must not overlap x."""
        given = _Arguments(self, {"x": x, "weight": weight, "hessian": hessian}, out, accumulate)
        return given.deliver("matvec", given.shape)

    @replayed("like", "weight")
    def diag(
        self,
        like: Arrays,
        *,
        weight: Arrays | None = None,
        out: Array | None = None,
        accumulate: bool = False,
    ) -> Array:
        """The diagonal of L, for a field with the shape, type and device of `like`."""
        given = _Arguments(self, {"like": like, "weight": weight}, out, accumulate)
        return given.deliver("diag", given.shape)

    @replayed("x", "weight")
    def energy(self, x: Arrays, *, weight: Arrays | None = None) -> Array:
        """`x' L x / 2` for each batch item. It is summed in float64, and has 32 bits or more."""
        given = _Arguments(self, {"x": x, "weight": weight}, None)
        return given.run("energy", Layout(given.batch, given.dtype), None)

    @replayed("x", "y")
    def density(
        self,
        x: Arrays,
        y: Arrays | None = None,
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
        given = _Arguments(self, {"x": x, "y": y}, out, accumulate)
        return given.deliver("density", given.shape if per_channel else (*given.shape[:-1], 1))

    @replayed("g", "weight", "hessian")
    def precond(
        self,
        g: Arrays,
        *,
        weight: Arrays | None = None,
        hessian: Arrays | None = None,
        out: Array | None = None,
    ) -> Array:
        """Solves `(H + diag L) x = g` at each voxel. A channel that adds no rank gets 0."""
        given = _Arguments(self, {"g": g, "weight": weight, "hessian": hessian}, out)
        return given.deliver("precond", given.shape)

    def relax(
        self,
        x: Arrays,
        g: Arrays,
        *,
        weight: Arrays | None = None,
        hessian: Arrays | None = None,
        sweeps: int = 1,
        out: Array | None = None,
    ) -> Array:
        """Gauss-Seidel sweeps from x towards `(H + L) x = g`. With `out=x` they work in place."""
        given = _Arguments(self, {"x": x, "g": g, "weight": weight, "hessian": hessian}, out)
        result = given.call.plan_result(given.shape, given.dtype)
        target = given.call.target if out is x else None
        return given.call.deliver(
            given.run("relax", result, target, integer_in("sweeps", sweeps, 0, MAX_INT))
        )

    def solve(
        self,
        g: Arrays,
        *,
        hessian: Arrays | None = None,
        weight: Arrays | None = None,
        x0: Arrays | None = None,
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
        given = _Arguments(self, {"g": g, "weight": weight, "hessian": hessian, "x0": x0}, None)
        call, arrays = given.call, given.arrays
        if (
            x0 is not None
            and arrays["x0"].shape[-self._reg.ndim - 1 :]
            != arrays["g"].shape[-self._reg.ndim - 1 :]
        ):
            raise ValueError("x0 and g differ in their spatial axes or their channels")
        if progress is not None and not callable(progress):
            raise TypeError(f"progress is {progress!r}, expected a function")
        solver = read_solver(method, preconditioner, tol, max_iter, x0 is not None, given.dtype)
        step = SolveStep(call.plan_result(given.shape, given.dtype), self._reg, solver, progress)
        x, reports = call.library.solve(step, *map(arrays.get, ("g", "x0", "hessian", "weight")))
        info = read_info(reports)
        warn_of_failure(info, "solve")
        return call.deliver(x), info

    def kernel(
        self, shape: Shape | None = None, *, out: Array | None = None, accumulate: bool = False
    ) -> Array:
        """The taps of L away from any face, centred on index `n // 2` of each axis.

        Whatever `channel_axis` is, a field's kernel is `(*shape, C)`, or `shape` without channels,
        and a flow's is `(*shape, ndim, ndim)`. Entry (c, e) is what component c takes from e.
        `shape` is that of `out`, or else the smallest that holds the taps. Without `out`, the
        result is a float64 NumPy array.
        """
        reg, call = self._reg, Call((), out, accumulate)
        each = reg.per_channel or reg.penalties[:3]
        if shape is None and out is not None:
            shape = out.shape[: reg.ndim]
        elif shape is None:
            shape = (
                5 if any(each[2::3]) else 3 if any(each[1::3] + reg.penalties[3:]) else 1,
            ) * reg.ndim
        call.has_channels = self._channel_axis is not None or reg.kind == FLOW or len(each) > 3
        channels: tuple[int, ...] = (len(each) // 3,) if reg.kind == FIELD else (reg.ndim,) * 2
        if out is not None and out.ndim > reg.ndim and call.has_channels and reg.kind == FIELD:
            channels = tuple(out.shape[-1:])
        dtype = call.choose_types("float64" if out is None else "float32", None)
        result = call.plan_result((*read_shape("shape", shape, reg.ndim), *channels), dtype)
        if accumulate and call.target is not None:
            reg = reg._replace(mode=MODE_ADD)
        step = RegStep("kernel", result, reg)
        return call.deliver(call.library.regularise(step, out, None, None, None, call.target))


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
        super().__init__(FIELD, ndim, penalties, voxel_size, bound, channel_axis)


class FlowRegulariser(_Operator):
    """Penalises a displacement, whose component d is in voxels along axis d. With v for it in the
    units of `voxel_size`, twice the energy is the sum over voxels of

        weight * (absolute |v|^2 + (membrane + shears) |grad v|^2
                  + bending |hess v|^2 + (shears + div) (div v)^2)

    `shears` and `div` are Lame's mu and lambda. With the bound "sliding", nothing moves across a
    face. The other arguments are as in FieldRegulariser, with one number for each penalty.
    """

    __slots__ = ()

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
        super().__init__(FLOW, ndim, penalties, voxel_size, bound, channel_axis)
