"""The planners of a regulariser's methods."""

from typing import Any

from .._kernels.regulariser import FIELD, RegStep, Regulariser
from .._kernels.solve import solve_step
from .._options import MAX_INT, Shape, integer_in, read_shape
from .plan import Plan, plan_input, plan_inputs, plan_output
from .promotion import choose_types
from .shapes import broadcast, channel_gap
from .specs import ArraySpec, ResultSpec, Sizes


class _Operands:
    """The arrays of a method, as the kernels see them. x sets the type and the shape."""

    def __init__(
        self,
        result: ResultSpec,
        x: ArraySpec,
        others: tuple[ArraySpec | None, ...],
        channel_axis: int | None,
        ndim: int,
    ) -> None:
        self.dtype, self.working = choose_types(result, x.dtype)
        if len(x.shape) < ndim + (channel_axis is not None):
            raise ValueError(
                f"{x.name}: shape is {x.shape}, expected {ndim} spatial axes"
                + ("" if channel_axis is None else " and a channel axis")
            )
        self.gap = channel_gap(x, channel_axis, ndim)
        self.inputs, shapes = plan_inputs((x, *others), self.gap, self.working, ndim)
        if "weight" in shapes and len(shapes["weight"]) <= ndim:
            raise ValueError(f"weight has too few axes, expected a map over {ndim} spatial axes")
        item = shapes[x.name][-ndim - 1 :]
        if "x0" in shapes and shapes["x0"][-ndim - 1 :] != item:
            raise ValueError("x0 and g differ in their spatial axes or their channels")
        self.batch = broadcast({name: shape[: -ndim - 1] for name, shape in shapes.items()})
        self.shape = (*self.batch, *item)


def plan_method(
    result: ResultSpec,
    x: ArraySpec,
    y: ArraySpec | None,
    hessian: ArraySpec | None,
    weight: ArraySpec | None,
    reg: Regulariser,
    channel_axis: int | None,
    name: str,
    sums_channels: bool = False,
) -> Plan:
    """For reg_matvec, reg_diag, reg_density and reg_precond."""
    given = _Operands(result, x, (y, hessian, weight), channel_axis, reg.ndim)
    shape = (*given.shape[:-1], 1) if sums_channels else given.shape
    output = plan_output(result, shape, given.working, given.dtype, given.gap, order_from=0)
    return Plan(given.inputs, RegStep(name, output.layout, reg, output.mode), output)


def plan_energy(
    result: ResultSpec,
    x: ArraySpec,
    y: None,
    hessian: None,
    weight: ArraySpec | None,
    reg: Regulariser,
    channel_axis: int | None,
) -> Plan:
    given = _Operands(result, x, (y, hessian, weight), channel_axis, reg.ndim)
    output = plan_output(result, given.batch, given.working, given.working, 0)
    return Plan(given.inputs, RegStep("reg_energy", output.layout, reg), output)


def plan_relax(
    result: ResultSpec,
    x: ArraySpec,
    g: ArraySpec,
    hessian: ArraySpec | None,
    weight: ArraySpec | None,
    reg: Regulariser,
    channel_axis: int | None,
    sweeps: int,
    in_place: bool,
) -> Plan:
    given = _Operands(result, x, (g, hessian, weight), channel_axis, reg.ndim)
    output = plan_output(
        result,
        given.shape,
        given.working,
        given.dtype,
        given.gap,
        may_be_direct=in_place,
        order_from=0,
        values_from=0,
    )
    step = RegStep("reg_relax", output.layout, reg, sweeps=integer_in("sweeps", sweeps, 0, MAX_INT))
    return Plan(given.inputs, step, output)


def plan_solve(
    result: ResultSpec,
    g: ArraySpec,
    x0: ArraySpec | None,
    hessian: ArraySpec | None,
    weight: ArraySpec | None,
    reg: Regulariser,
    channel_axis: int | None,
    *options: Any,
) -> Plan:
    given = _Operands(result, g, (x0, hessian, weight), channel_axis, reg.ndim)
    output = plan_output(
        result, given.shape, given.working, given.dtype, given.gap, order_from=0, values_from=1
    )
    return Plan(given.inputs, solve_step(output.layout, reg, *options), output)


def plan_kernel(
    result: ResultSpec,
    out: ArraySpec | None,
    y: None,
    hessian: None,
    weight: None,
    reg: Regulariser,
    channel_axis: int | None,
    shape: Shape | None,
) -> Plan:
    ndim, is_field = reg.ndim, reg.kind == FIELD
    if shape is None:
        shape = (_stencil_width(reg),) * ndim if out is None else out.shape[:ndim]
    has_channels = channel_axis is not None or not is_field or reg.channels > 1
    channels: Sizes = (reg.channels or 1,) if is_field else (ndim, ndim)
    if out is not None and len(out.shape) > ndim and has_channels and is_field:
        channels = out.shape[-1:]
    dtype, working = choose_types(result, "float64" if out is None else "float32")
    sizes = (*read_shape("shape", shape, ndim), *channels)
    output = plan_output(result, sizes, working, dtype, 0 if has_channels else None)
    inputs = (None if out is None else plan_input(out, 0, working),)
    return Plan(inputs, RegStep("reg_kernel", output.layout, reg, output.mode), output)


def _stencil_width(reg: Regulariser) -> int:
    if reg.bending or any(reg.per_channel.bending):
        return 5
    return 3 if reg.membrane or reg.shears or reg.div or any(reg.per_channel.membrane) else 1
