"""Distances from points to meshes and to spline curves."""

from typing import Literal, TypeAlias, get_args

from .. import _core, _settings
from .._arrays.backend import Array, Arrays, Layout
from .._options import BOUNDS, MAX_INT, MAX_ORDER, Bound, choice, integer_in, not_negative
from .._structs import CurveSearch
from .call import Call

Refinement: TypeAlias = Literal["none", "brent", "gauss-newton"]

MAX_SAMPLES, MAX_FACES = 4096, 2**28


def _read_floats(call: Call, name: str, value: Arrays) -> Array:
    if value is None:
        raise TypeError(f"{name} is None, expected an array")
    return call.adopt_coordinates(name, value)


def _one_for_each(call: Call, points: Array, dtype: str | None = None) -> Array:
    layout = Layout(tuple(points.shape[:-1]), dtype or call.library.type_of(points))
    return call.library.empty(layout, points)


class Mesh:
    """A search tree for a mesh, which any number of threads may query, on any device.

    Args:
        vertices: `(N, D)`, finite. They and the faces are copied, and the tree is built on the CPU.
        faces: `(M, D)` indices: segments if D is 2, and triangles if it is 3.
    """

    def __init__(self, vertices: Arrays, faces: Arrays) -> None:
        if vertices is None or faces is None:
            raise TypeError(
                f"{'faces' if faces is None else 'vertices'} is None, expected an array"
            )
        first, second = Call((vertices,), None, False), Call((faces,), None, False)
        vertices, faces = first.adopt("vertices", vertices), second.adopt("faces", faces)
        for name, array, most in ("vertices", vertices, MAX_INT), ("faces", faces, MAX_FACES):
            if array.ndim and array.shape[0] > most:  # before it is copied
                raise ValueError(f"there are {array.shape[0]} {name}, past the limit of {most}")
        self._arrays = (
            first.library.copy_to_host(first.adopt_coordinates("vertices", vertices)),
            second.library.copy_to_host(faces),
        )
        self._tree = _core.mesh_create(_settings.context, *self._arrays)

    def __reduce__(self) -> tuple[type, tuple[Array, Array]]:
        return type(self), self._arrays

    def distance(self, points: Arrays, *, signed: bool = True) -> tuple[Array, Array]:
        """For points `(..., D)`, the distance to the mesh's closest point, and a vertex near that.

        The vertex is the nearest corner of the smallest vertex, edge or face that holds the closest
        point, with the lowest index on ties. A point that is not finite gets NaN and -1.

        Args:
            signed: The distance is negative inside. Faces may be flipped or repeated, and the mesh
                may have holes and cross itself. A sheet is positive on the side from which its
                triangles run anticlockwise, and an open curve to the right of its segments.
        """
        call = Call((points,), None, False)
        points = _read_floats(call, "points", points)
        results = _one_for_each(call, points), _one_for_each(call, points, "int64")
        call.library.measure("mesh_distance", (*results, points), (self._tree, bool(signed)))
        return results


def mesh_distance(
    points: Arrays, vertices: Arrays, faces: Arrays, *, signed: bool = True
) -> tuple[Array, Array]:
    """`Mesh(vertices, faces).distance(points)`. Keep a `Mesh` to query it more than once."""
    return Mesh(vertices, faces).distance(points, signed=signed)


def curve_distance(
    points: Arrays,
    coefficients: Arrays,
    *,
    order: int = 3,
    bound: Bound = "dct2",
    samples: int = 8,
    times: Arrays | None = None,
    start: Arrays | None = None,
    refine: Refinement = "brent",
    tol: float = 1e-8,
    max_iter: int = 100,
    squared: bool = False,
) -> tuple[Array, Array]:
    """For points `(..., D)`, the distance to a spline curve, and the time at which it is nearest.

    It searches a table of the curve, and then refines each part that could be the nearest. A point
    that is not finite gets NaN.

    Args:
        coefficients: `(N, D)`, with D from 1 to 3. The curve is their `pull` with no prefilter, at
            times from 0 to N - 1. For one that passes through points, give their `spline_coeff`.
        bound: With "dft" the curve is closed, and its times run round from 0 to N.
        samples: In the table, for each unit of time.
        times: `(K,)`: a table of these times instead, of which only the best is refined.
        start: `(...)`: no table, but a time to refine for each point, to a local minimum.
        tol: On the time for "brent", and on the relative gain of a step for "gauss-newton".
    """
    if times is not None and start is not None:
        raise ValueError("times and start are both given, expected at most one")
    search = CurveSearch(
        integer_in("order", order, 0, MAX_ORDER),
        choice("bound", bound, BOUNDS),
        integer_in("samples", samples, 1, MAX_SAMPLES) if start is None else 0,
        choice("refine", refine, get_args(Refinement)),
        integer_in("max_iter", max_iter, 0, MAX_INT),
        bool(squared),
        not_negative("tol", tol),
    )
    call = Call((points, coefficients, times, start), None, False)
    points = _read_floats(call, "points", points)
    curve = _read_floats(call, "coefficients", coefficients), call.adopt_coordinates("times", times)
    distance, time = _one_for_each(call, points), _one_for_each(call, points)
    if start is not None:
        start = _read_floats(call, "start", start)
        if tuple(start.shape) not in ((), tuple(time.shape)):
            raise ValueError(f"start: shape is {tuple(start.shape)}, expected {tuple(time.shape)}")
        time[...] = start
    call.library.measure("curve_distance", (distance, time, points, *curve), search)
    return distance, time
