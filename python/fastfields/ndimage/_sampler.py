"""Interpolation as SciPy does it, by way of `pull` and `resize`."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from .._arrays.backend import Array
from .._ops.pull import pull
from .._ops.resize import resize
from .._ops.splinc import spline_coeff
from .._options import MAX_ORDER, integer_in
from ._arrays import cast, memory_order, namespace, overlap, rounded, store_rounded, working_type
from ._modes import read_mode

PREFILTER_PADDING = 12  # SciPy's, on which its results depend


class Points(NamedTuple):
    """Where to sample the last `ndim` axes of the input, in the terms of `pull`."""

    ndim: int
    grid: Array | None = None
    displacement: Array | None = None
    affine: Array | None = None  # (ndim, point axes + 1), on the host
    # Given for a diagonal affine that `resize` is to sample, with no regard to `extrapolate`: how
    # many points at both ends of each axis take cval.
    dropped: tuple[int, ...] | None = None

    def moved(self, by: int) -> "Points":
        affine = np.eye(self.ndim, self.ndim + 1) if self.affine is None else self.affine.copy()
        affine[:, -1] += by
        return self._replace(affine=affine)


def _inner(array: Array, ndim: int, width: int) -> Array:
    return array[(..., *[slice(width, -width or None)] * ndim)]


def _fill_border(array: Array, ndim: int, width: int, value: float | None) -> None:
    """With the value, or else with the nearest voxel inside."""
    for axis in range(-1, -ndim - 1, -1):
        layers = array.swapaxes(0, axis)
        layers[:width] = layers[width] if value is None else value
        layers[-width:] = layers[-width - 1] if value is None else value


def _fill_ends(array: Array, widths: tuple[int, ...], value: float) -> None:
    for axis, width in enumerate(widths, -len(widths)):
        if width:
            layers = array.swapaxes(0, axis)
            layers[:width] = layers[-width:] = value


def _with_equal_ranks(field: Array, output: Array, at: Points) -> tuple[Array, Array, Array]:
    """Gives the field or the output axes of length 1, since `pull` needs as many in both."""
    assert at.affine is not None
    rank = max(at.ndim, output.ndim)
    affine = np.zeros((rank, rank + 1))
    affine[rank - at.ndim :, rank - output.ndim :] = at.affine
    return field[(None,) * (rank - at.ndim)], output[(None,) * (rank - output.ndim)], affine


class Sampler:
    """The options that all the interpolating functions share."""

    def __init__(self, order: int, mode: str, cval: Any, prefilter: bool) -> None:
        self.order = integer_in("order", order, 0, MAX_ORDER)
        self.mode_name, self.mode = mode, read_mode(mode)
        if getattr(cval, "ndim", None) == 0:
            cval = cval.item()
        if not isinstance(cval, (float, int, numbers.Complex)):
            raise TypeError(f"cval is {cval!r}, expected a number")
        self.cval = complex(cval)
        self.prefilter = bool(prefilter) and self.order > 1

    def sample(self, input: Array, at: Points, output: Array) -> None:
        """Leading axes of the input and the output are batch."""
        if self.cval.imag and input.dtype.kind != "c":
            raise TypeError(f"cval is {self.cval}, expected a real number, as the input has")
        if not output.size:
            return
        if not input.size and "constant" not in self.mode_name:
            raise ValueError(f"input: shape is {input.shape}, which {self.mode_name} cannot extend")
        if overlap(input, output):
            input = input.copy()
        if at.grid is not None and overlap(at.grid, output):
            at = at._replace(grid=at.grid.copy())
        if input.dtype.kind == "c":
            self._sample_real(input.real, at, output.real, self.cval.real)
            self._sample_real(input.imag, at, output.imag, self.cval.imag)
        else:
            self._sample_real(input, at, output, self.cval.real)

    def _sample_real(self, input: Array, at: Points, output: Array, cval: float) -> None:
        xp, dtype = namespace(input), working_type(input, output)
        # Integers that are only copied need no rounding, and so no floats.
        same_type = (input.dtype.kind, input.itemsize) == (output.dtype.kind, output.itemsize)
        is_direct = output.dtype.kind == "f" or (self.order == 0 and same_type)
        values = output if is_direct else xp.empty_like(output, dtype)
        if values.dtype.kind != "f":
            cval = rounded(cval, values.dtype)
        if input.size:
            self._interpolate(input, at, values, cval, dtype)
        else:
            values[...] = cval
        if at.grid is not None and xp is np:
            self._fill_nonfinite_points(at.grid, values, cval)
        if not is_direct:
            store_rounded(output, values)

    def _interpolate(
        self, field: Array, at: Points, values: Array, cval: float, dtype: type
    ) -> None:
        xp, (bound, filter_bound, extrapolate) = namespace(field), self.mode
        if bound == "zero" and self.order == 0:
            extrapolate = "voxels"
        # Padding with one voxel of cval, and replicating it, gives a constant boundary.
        border = int(bound == "zero" and self.order > 0 and cval != 0)
        padding = PREFILTER_PADDING if self.prefilter and self.mode.pads else 0
        if border or padding:
            field, at = (
                self._pad(field, at.ndim, padding, border, cval, dtype),
                at.moved(padding + border),
            )
        if padding:
            samples = _inner(field, at.ndim, border)
            spline_coeff(samples, self.order, filter_bound, ndim=at.ndim, out=samples)

        bound, prefilter = "replicate" if border else bound, self.prefilter and not padding
        if at.affine is not None and at.dropped is not None:
            resize(
                field,
                values.shape[-at.ndim :],
                order=self.order,
                bound=bound,
                scale=at.affine.diagonal().tolist(),
                shift=at.affine[:, -1].tolist(),
                prefilter=prefilter,
                out=values,
            )
            _fill_ends(values, at.dropped, cval)
            return

        affine, order, channel_axis = at.affine, (self.order,) * at.ndim, None
        if affine is not None and affine.shape[1] != at.ndim + 1:
            field, values, affine = _with_equal_ranks(field, values, at)
            order = (0,) * (field.ndim - at.ndim) + order
        shape = values.shape[-len(order) :] if at.grid is None else None
        if (
            field.ndim > len(order)
            and (innermost := memory_order(field)[-1]) < field.ndim - at.ndim
        ):
            # Interleaved planes, such as colours, are many times faster as channels.
            field, values = xp.moveaxis(field, innermost, -1), xp.moveaxis(values, innermost, -1)
            channel_axis = -1
        pull(
            field,
            at.grid,
            displacement=at.displacement,
            affine=None if affine is None else xp.asarray(affine),
            shape=shape,
            order=self.order if len(order) == at.ndim else order,
            bound=bound,
            extrapolate=extrapolate,
            fill=cval,
            prefilter=prefilter,
            channel_axis=channel_axis,
            out=values,
            margin=0,
            ties="higher",
        )

    def _pad(
        self, input: Array, ndim: int, padding: int, border: int, cval: float, dtype: type
    ) -> Array:
        width = padding + border
        shape = (*input.shape[:-ndim], *[size + 2 * width for size in input.shape[-ndim:]])
        padded = namespace(input).empty_like(input, dtype, shape=shape)
        _inner(padded, ndim, width)[...] = input
        if padding:
            # SciPy pads in the input's type, before it converts.
            value = cast(cval, input.dtype) if self.mode.bound == "zero" else None
            _fill_border(_inner(padded, ndim, border), ndim, padding, value)
        if border:
            _fill_border(padded, ndim, border, cval)
        return padded

    def _fill_nonfinite_points(self, grid: Array, values: Array, cval: float) -> None:
        """At a point that is not finite `pull` gives NaN or the integer 0, and SciPy cval."""
        if values.dtype.kind == "f":
            any_nonfinite = (self.order == 0 or not self.mode.pads) and np.isnan(values.min())
        else:
            any_nonfinite = cval != 0 and not np.isfinite([grid.min(), grid.max()]).all()
        if any_nonfinite:
            values[~np.isfinite(grid).all(axis=-1)] = cval
