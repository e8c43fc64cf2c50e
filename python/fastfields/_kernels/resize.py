"""The steps of resize, restrict and resize_labels, and the options that they share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from .._arrays.layout import Layout
from .._options import (
    ANCHORS,
    MODE_SET,
    Anchors,
    Bounds,
    Orders,
    choice,
    per_axis,
    read_bounds,
    read_orders,
    real,
)

Switches: TypeAlias = bool | Sequence[bool]
Reals: TypeAlias = float | Sequence[float | None] | None

_NO_ANCHOR = len(ANCHORS)
_INFINITY = float("inf")


class Resizing(NamedTuple):
    """`ff_resizing`."""

    ndim: int
    order: tuple[int, ...]
    bound: tuple[int, ...]
    anchor: tuple[int, ...]
    antialias: tuple[bool, ...]
    scale: tuple[float, ...]
    shift: tuple[float, ...]


class ResizeStep(NamedTuple):
    """resize or restrict, on `(source,)`."""

    name: str
    result: Layout
    source_shape: tuple[int, ...]  # for the gradient
    resizing: Resizing
    mode: int = MODE_SET


class ResizeLabelsStep(NamedTuple):
    """resize_labels, on `(labels,)`."""

    name: str
    result: Layout
    ndim: int
    anchor: tuple[int, ...]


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
    if isinstance(anchor, str) and scale is None and shift is None:
        placements = [_read_placement(anchor, None, None)] * ndim
    else:
        given = (
            per_axis("anchor", anchor, ndim),
            per_axis("scale", scale, ndim),
            per_axis("shift", shift, ndim),
        )
        placements = [_read_placement(*axis) for axis in zip(*given, strict=True)]
    anchors, scales, shifts = zip(*placements, strict=True)
    if isinstance(antialias, bool):
        switches = [antialias] * ndim
    else:
        switches = [_read_switch("antialias", on) for on in per_axis("antialias", antialias, ndim)]
    return Resizing(
        ndim,
        read_orders(order, ndim),
        read_bounds(bound, ndim),
        anchors,
        tuple(switches),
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
