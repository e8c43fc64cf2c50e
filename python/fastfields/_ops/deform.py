"""Operations on the maps p -> p + u(p) of one grid."""

import warnings
from dataclasses import dataclass

from .._arrays.backend import Array, ArrayLike
from .._kernels.deform import DeformStep
from .._options import MAX_DIM, MAX_INT, FlowBounds, integer_in, not_negative, read_flow_bounds
from .call import Call
from .plan import Plan, plan_inputs, plan_output
from .promotion import choose_types
from .shapes import broadcast, channel_gap
from .specs import ArraySpec, ResultSpec

MAX_STEPS = 64


def compose(
    u: ArrayLike,
    v: ArrayLike,
    *,
    bound: FlowBounds = "dct2",
    channel_axis: int = -1,
    out: Array | None = None,
) -> Array:
    """`v(p) + u(p + v(p))`. Pulling an image by it is pulling it by u, and that result by v.

    Args:
        u, v: Displacements `(*batch, *spatial, ndim)` on one grid. Component d is in voxels along
            axis d. Batch axes broadcast, and u sets the type.
        bound: How u extends: one boundary, or one an axis. With "sliding", nothing crosses a face.
            Between voxels, u is linear.
        channel_axis: That of the components: the last, or the one just before the spatial axes.
    """
    call = Call({"u": u, "v": v}, out, required=2)
    return call.run(call.plan(_plan, ("compose", bound, channel_axis)))


def exp(
    velocity: ArrayLike,
    *,
    steps: int = 8,
    bound: FlowBounds = "dct2",
    channel_axis: int = -1,
    out: Array | None = None,
) -> Array:
    """The displacement after flowing along a velocity for unit time, by scaling and squaring.

    It is `velocity / 2**steps`, composed with itself `steps` times. `exp(-velocity)` is its
    inverse, up to the error of interpolation. The other arguments are as in `compose`.
    """
    call = Call({"velocity": velocity, "v": None}, out)
    return call.run(call.plan(_plan, ("exp", bound, channel_axis, steps)))


def jacobian_det(
    u: ArrayLike, *, bound: FlowBounds = "dct2", channel_axis: int = -1, out: Array | None = None
) -> Array:
    """`det(I + grad u)`, with the shape `(*batch, *spatial)`. The map folds where it is 0 or less.

    Differences are central, and one-sided at a face unless its boundary is "dft".
    """
    call = Call({"u": u, "v": None}, out)
    return call.run(call.plan(_plan, ("jacobian_det", bound, channel_axis)))


@dataclass(frozen=True)
class InvertInfo:
    """How an inversion went, over its whole batch."""

    residual: float  # the largest length of compose(u, inverse), in voxels
    iterations: int  # the most that a voxel took
    unconverged: int  # voxels whose residual is above the tolerance
    folded: int  # voxels where jacobian_det(u) is 0 or less

    @property
    def converged(self) -> bool:
        return self.unconverged == 0


def invert(
    u: ArrayLike,
    *,
    tol: float = 1e-3,
    max_iter: int = 100,
    bound: FlowBounds = "dct2",
    channel_axis: int = -1,
    out: Array | None = None,
    return_info: bool = False,
) -> Array | tuple[Array, InvertInfo]:
    """The displacement v for which `compose(u, v)` is within `tol` voxels of 0.

    Where u folds there are several, or none, and a voxel gets the best that was found. That, or a
    voxel that does not converge, gives a RuntimeWarning. With `return_info`, the result is
    `v, info` instead, and nothing warns. The other arguments are as in `compose`.
    """
    call = Call({"u": u, "v": None}, out)
    plan = call.plan(_plan, ("invert", bound, channel_axis, 0, max_iter, tol))
    v, report = call.backend.run(plan.step, call.inputs(plan), call.target(plan.output))
    v, info = call.finish(plan.output, v), InvertInfo(**report)
    if return_info:
        return v, info
    if info.folded or info.unconverged:
        warnings.warn(
            f"invert: u folds at {info.folded} voxels, and {info.unconverged} did not converge; "
            f"the largest residual is {info.residual:.3g} voxels",
            RuntimeWarning,
            stacklevel=2,
        )
    return v


def _plan(
    result: ResultSpec,
    u: ArraySpec,
    v: ArraySpec | None,
    name: str,
    bound: FlowBounds,
    channel_axis: int,
    steps: int = 0,
    max_iter: int = 0,
    tol: float = 0.0,
) -> Plan:
    rank = len(u.shape)
    ndim = u.shape[integer_in("channel_axis", channel_axis, -rank, rank - 1)] if rank else 0
    if not 1 <= ndim <= min(MAX_DIM, rank - 1):
        raise ValueError(
            f"{u.name}: shape is {u.shape}, expected 1 to {MAX_DIM} spatial axes, and one "
            f"component for each along axis {channel_axis}, which is channel_axis"
        )
    ndim = (1, 2, 3)[ndim - 1]  # a constant, where torch.compile has a symbol
    gap = channel_gap(u, channel_axis, ndim)
    dtype, working = choose_types(result, u.dtype)
    inputs, shapes = plan_inputs((u, v), gap, working)
    item = shapes[u.name][-ndim - 1 :]
    if v is not None and shapes["v"][-ndim - 1 :] != item:
        raise ValueError(
            "u and v differ in their spatial axes and components: "
            f"{item} and {shapes['v'][-ndim - 1 :]}"
        )
    batch = broadcast({key: shape[: -ndim - 1] for key, shape in shapes.items()})
    if name == "jacobian_det":
        item, gap = (*item[:-1], 1), None
    output = plan_output(result, (*batch, *item), working, dtype, gap, order_from=0)
    step = DeformStep(
        name,
        output.layout,
        ndim,
        read_flow_bounds(bound, ndim),
        integer_in("steps", steps, 0, MAX_STEPS),
        integer_in("max_iter", max_iter, 0, MAX_INT),
        not_negative("tol", tol),
    )
    return Plan(inputs, step, output)
