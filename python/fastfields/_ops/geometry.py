"""Distances from points to meshes and to spline curves."""

from typing import get_args

from .. import _core, _settings
from .._arrays.backend import Array, ArrayLike
from .._arrays.dtypes import KERNEL_TYPES
from .._arrays.layout import Layout
from .._kernels.distance import CurveStep, MeshStep, Refinement
from .._options import BOUNDS, MAX_INT, MAX_ORDER, Bound, choice, integer_in, not_negative
from .call import Call

MAX_SAMPLES, MAX_FACES = 4096, 2**28


def _as_floats(call: Call) -> list[Array]:
    """The call's arrays, each in float32 or float64."""
    backend = call.backend
    return [
        None if array is None else backend.astype(array, KERNEL_TYPES[backend.type_of(array)])
        for array in call.arrays
    ]


def _one_value_a_point(call: Call, points: Array) -> Layout:
    return Layout(tuple(points.shape[:-1]), call.backend.type_of(points))


class Mesh:
    """A search tree for a mesh, which any number of threads may query, on any device.

    Args:
        vertices: `(N, D)`, finite. They and the faces are copied, and the tree is built on the CPU.
        faces: `(M, D)` indices: segments if D is 2, and triangles if it is 3.
    """

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        first, second = Call({"vertices": vertices}), Call({"faces": faces})
        (vertices,), (faces,) = first.arrays, second.arrays
        for name, array, most in ("vertices", vertices, MAX_INT), ("faces", faces, MAX_FACES):
            if array.ndim and array.shape[0] > most:  # before it is copied
                raise ValueError(f"there are {array.shape[0]} {name}, past the limit of {most}")
        self._arrays = (
            first.backend.copy_to_host(*_as_floats(first)),
            second.backend.copy_to_host(faces),
        )
        self._tree = _core.mesh_create(_settings.shared, None, *self._arrays)

    def __reduce__(self) -> tuple[type, tuple[Array, Array]]:
        return type(self), self._arrays

    def distance(self, points: ArrayLike, *, signed: bool = True) -> tuple[Array, Array]:
        """For points `(..., D)`, the distance to the mesh's closest point, and a vertex near that.

        The vertex is the nearest corner of the smallest vertex, edge or face that holds the closest
        point, with the lowest index on ties. A point that is not finite gets NaN and -1.

        Args:
            signed: The distance is negative inside. Faces may be flipped or repeated, and the mesh
                may have holes and cross itself. An open surface is positive on the side from which
                its triangles run anticlockwise, and an open curve to the right of its segments.
        """
        call = Call({"points": points})
        (points,) = _as_floats(call)
        step = MeshStep("mesh_distance", _one_value_a_point(call, points), self._tree, bool(signed))
        vertex = call.backend.empty(step.result.shape, "int64", None, points)
        return call.backend.run(step, (vertex, points)), vertex


def mesh_distance(
    points: ArrayLike, vertices: ArrayLike, faces: ArrayLike, *, signed: bool = True
) -> tuple[Array, Array]:
    """`Mesh(vertices, faces).distance(points)`. Keep a `Mesh` to query it more than once."""
    return Mesh(vertices, faces).distance(points, signed=signed)


def curve_distance(
    points: ArrayLike,
    coefficients: ArrayLike,
    *,
    order: int = 3,
    bound: Bound = "dct2",
    samples: int = 8,
    times: ArrayLike | None = None,
    start: ArrayLike | None = None,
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
    arguments = {"points": points, "coefficients": coefficients, "times": times, "start": start}
    call = Call(arguments, required=2)
    points, coefficients, times, start = _as_floats(call)
    step = CurveStep(
        "curve_distance",
        _one_value_a_point(call, points),
        integer_in("order", order, 0, MAX_ORDER),
        choice("bound", bound, BOUNDS),
        integer_in("samples", samples, 1, MAX_SAMPLES) if start is None else 0,
        choice("refine", refine, get_args(Refinement)),
        integer_in("max_iter", max_iter, 0, MAX_INT),
        bool(squared),
        not_negative("tol", tol),
    )
    time = call.backend.empty_result(step.result, (points,))
    if start is not None:
        if tuple(start.shape) not in ((), tuple(time.shape)):
            raise ValueError(f"start: shape is {tuple(start.shape)}, expected {tuple(time.shape)}")
        call.backend.assign(time, start)
    return call.backend.run(step, (time, points, coefficients, times)), time
