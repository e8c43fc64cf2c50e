"""Operations on the maps p -> p + u(p) of one grid."""

import warnings
from dataclasses import dataclass

from .._arrays.backend import Array, Arrays, DeformStep
from .._options import MAX_DIM, MAX_INT, FlowBounds, integer_in, not_negative, read_flow_bounds
from .._structs import INVERT_REPORT, Deforming
from .call import Call, broadcast
from .replay import replayed

MAX_STEPS = 64


def _read_field(
    call: Call, name: str, value: Arrays, bound: FlowBounds, channel_axis: int
) -> tuple[Array, str, Deforming]:
    """The displacement as the kernels see it, its type, and the options."""
    u = call.adopt(name, value)
    ndim = u.shape[integer_in("channel_axis", channel_axis, -u.ndim, u.ndim - 1)] if u.ndim else 0
    if not 1 <= ndim <= min(MAX_DIM, u.ndim - 1):
        raise ValueError(
            f"{name}: shape is {tuple(u.shape)}, expected 1 to {MAX_DIM} spatial axes, and one "
            f"component for each along axis {channel_axis}"
        )
    ndim = (1, 2, 3)[ndim - 1]  # a constant, where torch.compile has a symbol
    dtype = call.choose_types(call.library.type_of(u), None)
    u = call.library.convert(call.channel_last(name, u, channel_axis, ndim), dtype)
    return u, dtype, Deforming(ndim, read_flow_bounds(bound, ndim))


@replayed("u", "v")
def compose(
    u: Arrays,
    v: Arrays,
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
    call = Call((u, v), out, False)
    u, dtype, deforming = _read_field(call, "u", u, bound, channel_axis)
    v, inner = call.adopt_beside("v", v, dtype), -deforming.ndim - 1
    if tuple(v.shape[inner:]) != tuple(u.shape[inner:]):
        raise ValueError(
            "u and v differ in their spatial axes and components: "
            f"{tuple(u.shape[inner:])} and {tuple(v.shape[inner:])}"
        )
    batch = broadcast({"u": tuple(u.shape[:inner]), "v": tuple(v.shape[:inner])})
    step = DeformStep("compose", call.plan_result((*batch, *u.shape[inner:]), dtype), deforming)
    return call.deliver(call.library.deform(step, u, v, call.target))


@replayed("velocity")
def exp(
    velocity: Arrays,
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
    call = Call((velocity,), out, False)
    u, dtype, deforming = _read_field(call, "velocity", velocity, bound, channel_axis)
    deforming = Deforming(deforming.ndim, deforming.bound, integer_in("steps", steps, 0, MAX_STEPS))
    step = DeformStep("exp", call.plan_result(tuple(u.shape), dtype), deforming)
    return call.deliver(call.library.deform(step, u, None, call.target))


@replayed("u")
def jacobian_det(
    u: Arrays, *, bound: FlowBounds = "dct2", channel_axis: int = -1, out: Array | None = None
) -> Array:
    """`det(I + grad u)`, with the shape `(*batch, *spatial)`. The map folds where it is 0 or less.

    Differences are central, and one-sided at a face unless its boundary is "dft".
    """
    call = Call((u,), out, False)
    u, dtype, deforming = _read_field(call, "u", u, bound, channel_axis)
    call.has_channels, call.channel_gap = False, 0
    step = DeformStep("jacobian_det", call.plan_result((*u.shape[:-1], 1), dtype), deforming)
    return call.deliver(call.library.deform(step, u, None, call.target))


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
    u: Arrays,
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
    call = Call((u,), out, False)
    u, dtype, deforming = _read_field(call, "u", u, bound, channel_axis)
    deforming = deforming._replace(
        max_iterations=integer_in("max_iter", max_iter, 0, MAX_INT),
        tolerance=not_negative("tol", tol),
    )
    step = DeformStep("invert", call.plan_result(tuple(u.shape), dtype), deforming)
    v, report = call.library.invert(step, u, call.target)
    v, info = call.deliver(v), InvertInfo(*INVERT_REPORT.unpack(report))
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
