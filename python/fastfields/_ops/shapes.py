"""Channel, spatial and batch axes.

The kernels take arrays with a channel axis, which comes last. A `gap` is the number of axes that
follow the channel axis in the caller's array, or None if that array has no channel axis.
"""

import math

from .._options import integer
from .specs import ArraySpec, Sizes


def channel_gap(array: ArraySpec, channel_axis: int | None, ndim: int | None) -> int | None:
    """With an `ndim`, the channel axis must be last or come just before that many axes."""
    if channel_axis is None:
        return None
    rank, axis = len(array.shape), integer("channel_axis", channel_axis)
    gap = rank - 1 - axis if axis >= 0 else -1 - axis
    if not -rank <= axis < rank or (ndim is not None and gap not in (0, ndim)):
        raise ValueError(
            f"channel_axis is {axis}, but {array.name} has shape {array.shape}: expected "
            "None, its last axis, or the one just before its spatial axes"
        )
    return gap


def channel_last(shape: Sizes, gap: int | None) -> Sizes:
    """A caller's shape, as the kernels see it."""
    if gap is None:
        return (*shape, 1)
    return (*shape[: -gap - 1], *shape[-gap:], shape[-gap - 1]) if gap else shape


def is_empty(sizes: Sizes) -> bool:
    return math.prod(sizes) == 0


def spatial_shape(name: str, sizes: Sizes, ndim: int) -> Sizes:
    """Of a channel-last field that is to be sampled, and so must not be empty."""
    spatial = sizes[-ndim - 1 : -1]
    if is_empty(spatial):
        raise ValueError(f"{name}: spatial shape is {spatial}, expected no axis of length 0")
    return spatial


def refuse_crossed_batches(batches: dict[str, Sizes]) -> None:
    """(B, 1) broadcasts with (B,) to (B, B), but that 1 is nearly always a channel axis."""
    for name, batch in batches.items():
        for other, shorter in batches.items():
            if batch == (*shorter, 1) and math.prod(shorter) > 1:
                raise ValueError(
                    f"the batch axes of {name}, {batch}, and of {other}, {shorter}, would pair "
                    f"each item with every other: if {name} has a channel axis, give it as "
                    f"channel_axis, and otherwise give {other} as many batch axes"
                )


def broadcast(batches: dict[str, Sizes], what: str = "batch") -> Sizes:
    result: Sizes = ()
    for batch in batches.values():
        if not result or not batch or result == batch:
            result = result or batch
            continue
        rank = max(len(result), len(batch))
        pairs = zip((1,) * (rank - len(result)) + result, (1,) * (rank - len(batch)) + batch)  # noqa: B905
        sizes = [(a, b) if b != 1 else (a, a) for a, b in pairs]
        if any(a != 1 and a != b for a, b in sizes):
            found = ", ".join([f"{name} has {axes}" for name, axes in batches.items() if axes])
            raise ValueError(f"the {what} axes do not broadcast: {found}")
        result = tuple([b for _, b in sizes])
    return result
