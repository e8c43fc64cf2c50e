"""The options that resize and restrict share."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from .._options import (
    ANCHORS,
    MAX_DIM,
    Anchors,
    Bounds,
    Orders,
    choice,
    per_axis,
    read_bounds,
    read_orders,
    real,
)
from .._structs import Resizing

Switches: TypeAlias = bool | Sequence[bool]
Reals: TypeAlias = float | Sequence[float | None] | None

_NO_ANCHOR = len(ANCHORS)
_INFINITY = float("inf")


def _read_switch(name: str, value: object) -> bool:
    if not isinstance(value, (int, np.bool_)):
        raise TypeError(f"{name} is {value!r}, expected True or False")
    return bool(value)


def _read_placement(anchor: object, scale: object, shift: object) -> tuple[int, float, float]:
    number = choice("anchor", anchor, ANCHORS)
    if scale is None and shift is None:
        return number, 1.0, 0.0
    if anchor != "edges":
        raise ValueError(f"an axis has both anchor={anchor!r} and a scale or shift, expected one")
    a = 1.0 if scale is None else real("scale", scale)
    b = 0.0 if shift is None else real("shift", shift)
    if not 0 <= a < _INFINITY:
        raise ValueError(f"scale is {a}, expected a finite number, 0 or more")
    if not -_INFINITY < b < _INFINITY:
        raise ValueError(f"shift is {b}, expected a finite number")
    return _NO_ANCHOR, a, b


def read_resizing(
    ndim: int,
    order: Orders,
    bound: Bounds,
    anchor: Anchors,
    antialias: Switches,
    scale: Reals,
    shift: Reals,
) -> Resizing:
    unused = MAX_DIM - ndim
    given = zip(
        per_axis("anchor", anchor, ndim),
        per_axis("scale", scale, ndim),
        per_axis("shift", shift, ndim),
        strict=True,
    )
    placements = [_read_placement(*axis) for axis in given] + [(0, 1.0, 0.0)] * unused
    anchors, scales, shifts = zip(*placements, strict=True)
    switches = [_read_switch("antialias", on) for on in per_axis("antialias", antialias, ndim)]
    return Resizing(
        ndim,
        read_orders(order, ndim) + (0,) * unused,
        read_bounds(bound, ndim) + (0,) * unused,
        anchors,
        tuple(switches) + (False,) * unused,
        scales,
        shifts,
    )


def is_averaged(resizing: Resizing, axis: int, before: int, after: int) -> bool:
    """Whether antialiasing acts on an axis that is resized between these lengths."""
    if not resizing.antialias[axis]:
        return False
    if resizing.anchor[axis] == _NO_ANCHOR:
        return resizing.scale[axis] > 1
    return before > after and (after > 1 or ANCHORS[resizing.anchor[axis]] != "centers")
