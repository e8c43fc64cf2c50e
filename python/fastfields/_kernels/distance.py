"""The steps of the distance functions. Each has a second output, which precedes its inputs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from .._arrays.layout import Layout
from .._options import choice, integer_in, is_list, per_axis, real

# Each name's index is its value in C.
Metric: TypeAlias = Literal["euclidean", "l1"]
Refinement: TypeAlias = Literal["none", "brent", "gauss-newton"]
ZEROS, SIGNED, COSTS = range(3)

Axes: TypeAlias = int | Sequence[int] | None
Spacing: TypeAlias = float | Sequence[float]

MAX_AXES = 8


class TransformStep(NamedTuple):
    """distance_transform, on `(nearest, source)`."""

    name: str
    result: Layout
    ndim: int
    axis: tuple[int, ...]
    spacing: tuple[float, ...]
    metric: int
    features: int
    squared: bool


class MeshStep(NamedTuple):
    """mesh_distance, on `(vertex, points)`."""

    name: str
    result: Layout
    capsule: object  # from `_core.mesh_create`
    is_signed: bool


class CurveStep(NamedTuple):
    """curve_distance, on `(time, points, coefficients, times)`."""

    name: str
    result: Layout
    order: int
    bound: int
    samples: int
    refinement: int
    max_iterations: int
    squared: bool
    tolerance: float


def transform_step(
    result: Layout,
    features: int,
    axes: Axes,
    spacing: Spacing,
    metric: Metric,
    squared: bool,
    spacing_name: str = "spacing",
) -> TransformStep:
    rank = len(result.shape)
    given = range(rank) if axes is None else axes if is_list(axes) else [axes]
    chosen = tuple([integer_in("axes", a, -rank, rank - 1) % rank for a in given])  # type: ignore[union-attr]
    ndim = integer_in("the number of axes", len(chosen), 1, MAX_AXES)
    if len(set(chosen)) < ndim:
        raise ValueError(f"axes is {axes}, which names an axis twice")
    spacings = tuple([real(spacing_name, s) for s in per_axis(spacing_name, spacing, ndim)])
    if not all(0 < s < float("inf") for s in spacings):
        raise ValueError(f"{spacing_name} is {spacing}, expected finite, positive numbers")
    number = choice("metric", metric, get_args(Metric))
    return TransformStep(
        "distance_transform", result, ndim, chosen, spacings, number, features, bool(squared)
    )
