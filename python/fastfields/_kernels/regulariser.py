"""The step of a regulariser's methods, and a regulariser's options."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from .._arrays.layout import Layout
from .._options import (
    MAX_DIM,
    MODE_SET,
    FlowBounds,
    integer_in,
    is_list,
    not_negative,
    per_axis,
    read_flow_bounds,
    real,
)

Numbers: TypeAlias = float | Sequence[float]

FIELD, FLOW = 0, 1
_INFINITY = float("inf")


class ChannelPenalties(NamedTuple):
    """An array of `ff_penalties`, as a tuple for each member."""

    absolute: tuple[float, ...] = ()
    membrane: tuple[float, ...] = ()
    bending: tuple[float, ...] = ()


class Regulariser(NamedTuple):
    """`ff_regulariser`."""

    kind: int
    ndim: int
    bound: tuple[int, ...]
    voxel_size: tuple[float, ...]
    channels: int  # 0 unless `per_channel` replaces the penalties below
    per_channel: ChannelPenalties
    absolute: float = 0.0
    membrane: float = 0.0
    bending: float = 0.0
    shears: float = 0.0
    div: float = 0.0


class RegStep(NamedTuple):
    """One of the reg_ functions, on `(x, other, hessian, weight)`.

    x is g for reg_precond, and only gives the result's layout for reg_diag and reg_kernel. `other`
    is y for reg_density, and g for reg_relax, which works in place on its output.
    """

    name: str
    result: Layout
    reg: Regulariser
    mode: int = MODE_SET
    sweeps: int = 0


def _read_voxel_size(value: object) -> float:
    size = real("voxel_size", value)
    if not 0 < size < _INFINITY:
        raise ValueError(f"voxel_size is {size}, expected a finite positive number")
    return size


def _read_per_channel(penalties: dict[str, Any]) -> ChannelPenalties:
    counts = {name: len(value) for name, value in penalties.items() if is_list(value)}
    if len(set(counts.values())) > 1 or 0 in counts.values():
        found = ", ".join(f"{name} has {count} values" for name, count in counts.items())
        raise ValueError(f"{found}: expected one for each channel")
    channels = range(max(counts.values(), default=0))
    columns = {
        name: tuple([not_negative(name, value[c] if name in counts else value) for c in channels])
        for name, value in penalties.items()
    }
    return ChannelPenalties(**columns)


def read_regulariser(
    kind: int, ndim: int, penalties: dict[str, Any], voxel_size: Numbers, bound: FlowBounds
) -> Regulariser:
    ndim = integer_in("ndim", ndim, 1, MAX_DIM)
    sizes = tuple([_read_voxel_size(size) for size in per_axis("voxel_size", voxel_size, ndim)])
    per_channel = _read_per_channel(penalties) if kind == FIELD else ChannelPenalties()
    channels = len(per_channel.absolute)
    shared = {} if channels else {name: not_negative(name, x) for name, x in penalties.items()}
    bounds = read_flow_bounds(bound, ndim)
    return Regulariser(kind, ndim, bounds, sizes, channels, per_channel, **shared)
