"""The steps of the warp surface. After its own inputs, each takes one field or None a transform."""

from typing import NamedTuple, TypeAlias

from .._arrays.layout import Layout

Entries: TypeAlias = tuple[float, ...]  # of a 4x4 matrix, by rows

SCALARS, LABELS, RAS_VECTORS, LPS_VECTORS = range(4)  # ff_content


class TransformSpec(NamedTuple):
    """`ff_transform`, without its field."""

    matrix: Entries
    field_matrix: Entries = ()
    field_to_world: Entries = ()
    holds_positions: bool = False
    inverse: bool = False


class WarpStep(NamedTuple):
    """warp, on `(image, *fields)`."""

    name: str
    result: Layout
    ndim: int
    transforms: tuple[TransformSpec, ...]
    image_to_world: Entries
    out_to_world: Entries
    order: int
    content: int
    antialias: bool
    fill: float


class ChainStep(NamedTuple):
    """chain_points, on `(points, *fields)`, or chain_displacement, on the fields."""

    name: str
    result: Layout
    ndim: int
    transforms: tuple[TransformSpec, ...]
    out_to_world: Entries = ()
