"""A chain of transforms: what it is as a whole, and its description for the library."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from .._arrays.backend import Array, ArrayBackend
from .._arrays.layout import Layout
from .._kernels.warp import ChainStep, Entries, TransformSpec, WarpStep
from ._grid import LPS, Grid, Matrix, flatten, is_invertible, leaves_z, shared_axes
from ._host import from_host
from ._transforms import Affine, Field, Spline, Transform
from ._warnings import warn

_NO_ROTATION = 1e-5  # in radians; it allows for text files with six decimals


def entries(matrix: Matrix) -> Entries:
    return tuple(matrix.ravel().tolist())


def common_ndim(transforms: Sequence[Transform]) -> int:
    """2 or 3. A 4x4 matrix that leaves z alone also suits a 2-D chain."""
    flat = next((t for t in transforms if t.ndim == 2), None)
    for t in transforms:
        if flat and t.ndim == 3 and not (isinstance(t, Affine) and leaves_z(t.matrices)):
            raise ValueError(f"{flat.name} is 2-D, but {t.name} is 3-D")
    return 2 if flat else 3


def _is_series(transform: Transform) -> bool:
    return isinstance(transform, Affine) and len(transform.matrices) > 1


def _can_be_composed(transform: Transform) -> bool:
    """A composed field would give NaN, and not the fill, beyond a field of positions."""
    if isinstance(transform, Field):
        return not transform.holds_positions
    return not _is_series(transform)


def find_series(transforms: Sequence[Transform]) -> Affine | None:
    """The first transform that has an affine for each volume. Any others must have as many."""
    lists = [t for t in transforms if isinstance(t, Affine) and _is_series(t)]
    for other in lists[1:]:
        if len(other.matrices) != len(lists[0].matrices):
            raise ValueError(
                f"{other.name} lists {len(other.matrices)} affines, but {lists[0].name} lists "
                f"{len(lists[0].matrices)}"
            )
    return lists[0] if lists else None


def default_grid(transforms: Sequence[Transform]) -> Grid | None:
    """The reference of the first transform, or else the grid of the first field."""
    if transforms and transforms[0].reference:
        return transforms[0].reference
    return next((t.grid for t in transforms if isinstance(t, Field)), None)


def _product(transforms: Sequence[Transform]) -> Matrix | None:
    """The matrices of the whole chain, if it has only affines."""
    product = np.eye(4)[None]
    for transform in transforms:
        if not isinstance(transform, Affine):
            return None
        product = transform.matrices @ product
    return product


def turns(transforms: Sequence[Transform]) -> bool:
    """Whether the chain rotates or reflects directions. Any field is taken to do so."""
    product = _product(transforms)
    if product is None:
        return True
    left, _, right = np.linalg.svd(product[:, :3, :3])
    return bool(abs(left @ right - np.eye(3)).max() > _NO_ROTATION)


def sample_splines(transforms: Sequence[Transform], grid: Grid) -> list[Transform]:
    """Makes each B-spline a field. That is exact for one that only affines separate from the
    output's grid, because it is then sampled at the points where it is needed."""
    sampled = list(transforms)
    for index, spline in enumerate(transforms):
        if not isinstance(spline, Spline):
            continue
        before = _product(transforms[:index])
        if spline.is_inverse or before is None or len(before) > 1 or not is_invertible(before[0]):
            sampled[index] = spline.to_field()
        else:
            sampled[index] = spline.sample(Grid(grid.shape, before[0] @ grid.to_world))
    return sampled


def _field_spec(field: Field) -> TransformSpec:
    grid = flatten(field.name, field.grid) if field.ndim == 2 else field.grid
    return TransformSpec(
        entries(np.zeros((4, 4)) if field.holds_positions else np.eye(4)),
        entries(LPS if field.is_lps else np.eye(4)),
        entries(grid.to_world),
        field.holds_positions,
        field.is_inverse,
    )


class Chain:
    """Affines and fields, with the fields on the device of `like`."""

    def __init__(
        self, transforms: Sequence[Transform], ndim: int, backend: ArrayBackend, like: Array
    ) -> None:
        self.ndim, self._backend, self._like = ndim, backend, like
        self._unconverged, self._residual = 0, 0.0
        self._transforms = [
            replace(t, values=from_host(backend, t.values, like)) if isinstance(t, Field) else t
            for t in transforms
        ]
        self._describe()

    def _describe(self) -> None:
        self._fields = [t.values if isinstance(t, Field) else None for t in self._transforms]
        self._specs = [
            [TransformSpec(entries(m)) for m in t.matrices]
            if isinstance(t, Affine)
            else [_field_spec(cast(Field, t))]
            for t in self._transforms
        ]

    def specs(self, volume: int) -> tuple[TransformSpec, ...]:
        return tuple([specs[volume % len(specs)] for specs in self._specs])

    def run(self, step: WarpStep | ChainStep, out: Array, *inputs: Array) -> None:
        """For a step that has this chain's `specs`, or the first few of them."""
        fields = self._fields[: len(step.transforms)]
        _, report = self._backend.run(step, (*inputs, *fields), out)
        self._unconverged += report["unconverged"]
        self._residual = max(self._residual, report["residual"])

    def compose_shared_part(self, grid: Grid, axes: tuple[int, ...] | None) -> None:
        """Replaces the transforms that are the same for every volume, up to their last field, by
        one field on the output's grid. A first field that is on that grid would gain nothing."""
        shared = itertools.takewhile(_can_be_composed, self._transforms)
        ends = [
            i + 1
            for i, t in enumerate(shared)
            if isinstance(t, Field) and (i or t.is_inverse or not all(shared_axes(t.grid, grid)))
        ]
        if not ends:
            return
        layout = Layout((*grid.shape[: self.ndim], self.ndim), "float64", axes)
        values = self._backend.empty_result(layout, (self._like,))
        specs = self.specs(0)[: ends[-1]]
        step = ChainStep("chain_displacement", layout, self.ndim, specs, entries(grid.to_world))
        self.run(step, values)
        self._transforms[: ends[-1]] = [Field("transforms", self.ndim, values, grid)]
        self._describe()

    def warn_if_unconverged(self) -> None:
        if self._unconverged:
            warn(
                f"the inverse of a field did not converge at {self._unconverged} points, where it "
                f"may fold; the largest residual is {self._residual:.3g} mm"
            )
