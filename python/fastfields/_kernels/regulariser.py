"""The options of a regulariser."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from .._options import (
    MAX_DIM,
    FlowBounds,
    integer_in,
    is_list,
    not_negative,
    per_axis,
    read_flow_bounds,
    real,
)
from .._structs import FIELD, MODE_SET, Regulariser

Numbers: TypeAlias = float | Sequence[float]

_INFINITY = float("inf")


def _read_voxel_size(value: object) -> float:
    size = real("voxel_size", value)
    if not 0 < size < _INFINITY:
        raise ValueError(f"voxel_size is {size}, expected a finite positive number")
    return size


def _read_per_channel(penalties: dict[str, Any]) -> tuple[float, ...]:
    counts = {name: len(value) for name, value in penalties.items() if is_list(value)}
    if len(set(counts.values())) > 1 or 0 in counts.values():
        found = ", ".join(f"{name} has {count} values" for name, count in counts.items())
        raise ValueError(f"{found}: expected one for each channel")
    return tuple(
        not_negative(name, value[channel] if name in counts else value)
        for channel in range(max(counts.values(), default=0))
        for name, value in penalties.items()
    )


def read_regulariser(
    kind: int, ndim: int, penalties: dict[str, Any], voxel_size: Numbers, bound: FlowBounds
) -> Regulariser:
    ndim = integer_in("ndim", ndim, 1, MAX_DIM)
    unused = MAX_DIM - ndim
    sizes = [_read_voxel_size(size) for size in per_axis("voxel_size", voxel_size, ndim)]
    per_channel = _read_per_channel(penalties) if kind == FIELD else ()
    shared = [] if per_channel else [not_negative(*penalty) for penalty in penalties.items()]
    return Regulariser(
        kind,
        ndim,
        MODE_SET,
        read_flow_bounds(bound, ndim),
        tuple(sizes + [1.0] * unused),
        tuple(shared + [0.0] * (5 - len(shared))),
        per_channel,
    )
