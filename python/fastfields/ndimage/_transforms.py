"""The interpolating functions: each turns its arguments into points for the sampler."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays.backend import Array, ArrayLike
from .._options import MAX_DIM, integer_in, is_list, read_shape
from ._arrays import names_type, namespace, read_array, read_output, read_parameters, read_per_axis
from ._sampler import Points, Sampler


def _check_rank(name: str, shape: tuple[int, ...]) -> None:
    if not 1 <= len(shape) <= MAX_DIM:
        raise ValueError(
            f"{name}: shape is {shape}, but only 1 to {MAX_DIM} dimensions are supported"
        )


def _affine_points(matrix: Array, offset: Array) -> Points:
    affine = np.empty((len(matrix), matrix.shape[1] + 1))
    affine[:, :-1], affine[:, -1] = matrix, offset
    return Points(len(matrix), affine=affine)


def _rounding_matters(scale: float, offset: float, size: int) -> bool:
    """Whether the two ways to round a point put it on different sides of a face or a tie."""
    index = np.arange(size)
    ours, theirs = 2 * (scale * index + offset), 2 * (scale * (index + offset / scale))
    return bool((np.floor(ours) + np.ceil(ours) != np.floor(theirs) + np.ceil(theirs)).any())


def _scaled_points(scale: Array, offset: Array, output: Array) -> Points:
    """SciPy rounds as in scale (p + offset / scale). A constant displacement does so too, but is
    slower than an affine alone."""
    axes = zip(scale, np.broadcast_to(offset, scale.shape), output.shape, strict=True)
    if not (scale.all() and offset.any() and any(_rounding_matters(*axis) for axis in axes)):
        return _affine_points(np.diag(scale), offset)
    xp, ndim = namespace(output), len(scale)
    displacement = xp.broadcast_to(xp.asarray(offset / scale), (*output.shape, ndim))
    return Points(ndim, displacement=displacement, affine=np.eye(ndim, ndim + 1) * scale[:, None])


def _cos_sin(degrees: float) -> tuple[float, float]:
    """Exact at multiples of 90 degrees."""
    turned = math.fmod(abs(degrees), 360)
    quarters = (math.floor(turned / 45) + 1) // 2
    rest = math.radians(turned - 90 * quarters)
    cos, sin = math.cos(rest), math.sin(rest)
    for _ in range(quarters):
        cos, sin = -sin, cos
    return cos, -sin if degrees < 0 else sin


def _read_plane(axes: Any, ndim: int) -> list[int]:
    if not is_list(axes) or len(axes) != 2:
        raise ValueError(f"axes is {axes!r}, expected two axes")
    plane = sorted({integer_in("axes", axis, -ndim, ndim - 1) % ndim for axis in axes})
    if len(plane) != 2:
        raise ValueError(f"axes is {axes!r}, expected two different axes")
    return plane


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Interpolates the input at coordinates of shape `(input.ndim, *points)`.

    Args:
        output: The array to fill, or the type of a new one, which by default is the input's.
        order: The spline order, 0 to 7.
        mode: How the input extends: "constant", "grid-constant", "nearest", "mirror", "reflect",
            "grid-mirror", "wrap" or "grid-wrap".
        cval: The value outside the input, in the first two modes.
        prefilter: False if the input already holds spline coefficients.
    """
    sampler, input = Sampler(order, mode, cval, prefilter), read_array("input", input)
    _check_rank("input", input.shape)
    coordinates = read_array("coordinates", coordinates, input, "biuf")
    if coordinates.ndim < 2 or len(coordinates) != input.ndim:
        raise ValueError(
            f"coordinates: shape is {coordinates.shape}, expected ({input.ndim}, *points) with at "
            "least one axis of points"
        )
    result = read_output(output, input, coordinates.shape[1:])
    grid = coordinates.transpose(*range(1, coordinates.ndim), 0)
    sampler.sample(input, Points(input.ndim, grid), result)
    return result


def affine_transform(
    input: ArrayLike,
    matrix: ArrayLike,
    offset: ArrayLike = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Gives output voxel p the input's value at `matrix @ p + offset`.

    The matrix is `(ndim, output ndim)`, or its diagonal alone. A homogeneous one, of shape
    `(ndim or ndim + 1, ndim + 1)`, has the offset in its last column, and `offset` is then ignored.
    The other arguments are as in `map_coordinates`.
    """
    sampler, input = Sampler(order, mode, cval, prefilter), read_array("input", input)
    _check_rank("input", input.shape)
    if output_shape is None:
        shape = input.shape if names_type(output) else read_array("output", output).shape
    else:
        shape = read_shape("output_shape", output_shape, np.size(output_shape))
    _check_rank("output", shape)

    ndim, matrix = input.ndim, read_parameters("matrix", matrix)
    given_shape = matrix.shape
    if given_shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1)):
        last_row = [0] * ndim + [1]
        if len(matrix) > ndim and matrix[-1].tolist() != last_row:
            raise ValueError(f"matrix: last row is {matrix[-1].tolist()}, expected {last_row}")
        matrix, offset = matrix[:ndim, :ndim], matrix[:ndim, ndim]
    else:
        offset = read_per_axis("offset", offset, ndim)
    if matrix.shape != (ndim, len(shape)) and not matrix.shape == (ndim,) == (len(shape),):
        raise ValueError(
            f"matrix: shape is {given_shape}, which does not map a {len(shape)}-D output to a "
            f"{ndim}-D input; expected (ndim,), (ndim, output ndim) or (ndim or ndim + 1, ndim + 1)"
        )

    result = read_output(output, input, shape)
    if matrix.ndim == 1:
        sampler.sample(input, _scaled_points(matrix, offset, result), result)
    else:
        sampler.sample(input, _affine_points(matrix, offset), result)
    return result


def shift(
    input: ArrayLike,
    shift: ArrayLike,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Moves the input by `shift` voxels: one value, or one an axis.

    The other arguments are as in `map_coordinates`.
    """
    sampler, input = Sampler(order, mode, cval, prefilter), read_array("input", input)
    _check_rank("input", input.shape)
    affine = np.eye(input.ndim, input.ndim + 1)
    affine[:, -1] = -read_per_axis("shift", shift, input.ndim)
    result = read_output(output, input, input.shape)
    sampler.sample(input, Points(input.ndim, affine=affine), result)
    return result


def rotate(
    input: ArrayLike,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Any = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Rotates every plane of two axes about its centre, by an angle in degrees.

    With `reshape`, the output is large enough for the whole input. The other arguments are as in
    `map_coordinates`.
    """
    sampler, input = Sampler(order, mode, cval, prefilter), read_array("input", input)
    if input.ndim < 2:
        raise ValueError(f"input: shape is {input.shape}, expected at least 2 axes")
    plane, degrees = _read_plane(axes, input.ndim), read_parameters("angle", angle)
    if degrees.ndim:
        raise ValueError(f"angle: shape is {degrees.shape}, expected one number")
    cos, sin = _cos_sin(float(degrees))
    matrix = np.array([[cos, sin], [-sin, cos]])

    sizes = height, width = input.shape[plane[0]], input.shape[plane[1]]
    if reshape:
        sizes = (
            int(abs(cos) * height + abs(sin) * width + 0.5),
            int(abs(sin) * height + abs(cos) * width + 0.5),
        )
    centre, new_centre = (np.array([(height, width), sizes]) - 1) / 2
    at = _affine_points(matrix, centre - matrix @ new_centre)

    shape = list(input.shape)
    shape[plane[0]], shape[plane[1]] = sizes
    result = read_output(output, input, tuple(shape))
    plane_last = [axis for axis in range(input.ndim) if axis not in plane] + plane
    sampler.sample(input.transpose(plane_last), at, result.transpose(plane_last))
    return result
