"""A small symmetric matrix at each voxel."""

from .._arrays.backend import Array, ArrayLike
from .._kernels.posdef import SymStep
from .._options import integer_in
from .call import Call
from .plan import Plan, plan_inputs, plan_output
from .promotion import choose_types
from .shapes import broadcast, channel_gap
from .specs import ArraySpec, ResultSpec


def sym_matvec(
    h: ArrayLike,
    x: ArrayLike,
    *,
    channel_axis: int = -1,
    out: Array | None = None,
    accumulate: bool = False,
) -> Array:
    """Each voxel's matrix times its vector.

    Args:
        h: For vectors of C channels, it has C (C + 1) / 2: the diagonal, then the upper triangle by
            rows, such as (h00, h11, h22, h01, h02, h12). With C channels it is diagonal, and with 1
            a multiple of the identity. It is converted to the type of x. Pack a dense matrix
            first, or its rows would be taken for diagonals.
        x: Its other axes broadcast with those of h.
        channel_axis: Any axis of x. In h it is as far from the last axis.
        out: It may be x itself.
    """
    call = Call({"x": x, "h": h, "diagonal": None}, out, None, accumulate, required=2)
    return call.run(call.plan(_plan, ("sym_matvec", channel_axis)))


def sym_solve(
    h: ArrayLike,
    g: ArrayLike,
    *,
    diagonal: ArrayLike | None = None,
    channel_axis: int = -1,
    out: Array | None = None,
) -> Array:
    """Solves `(h + diagonal) x = g` at each voxel.

    A matrix that is not finite, or not positive definite to working precision, gives NaN in every
    channel of its own voxel. `diagonal` is a number, or has 1 or C channels. The other arguments
    are as in `sym_matvec`.
    """
    call = Call({"g": g, "h": h, "diagonal": diagonal}, out, required=2)
    return call.run(call.plan(_plan, ("sym_solve", channel_axis)))


def sym_invert(h: ArrayLike, *, channel_axis: int = -1, out: Array | None = None) -> Array:
    """The inverse of each packed matrix, packed, with NaN as in `sym_solve`. `out` may be h."""
    call = Call({"h": h, "matrix": None, "diagonal": None}, out)
    return call.run(call.plan(_plan, ("sym_invert", channel_axis)))


def _plan(
    result: ResultSpec,
    x: ArraySpec,
    matrix: ArraySpec | None,
    diagonal: ArraySpec | None,
    name: str,
    channel_axis: int,
) -> Plan:
    """x sets the type and the result's channels."""
    rank = len(x.shape)
    if rank == 0:
        raise ValueError(f"{x.name}: shape is (), expected an axis of channels")
    gap = channel_gap(x, integer_in("channel_axis", channel_axis, -rank, rank - 1), None)
    dtype, working = choose_types(result, x.dtype)
    inputs, shapes = plan_inputs((x, matrix, diagonal), gap, working)
    leading = broadcast({key: shape[:-1] for key, shape in shapes.items()}, "leading")
    output = plan_output(result, (*leading, shapes[x.name][-1]), working, dtype, gap, order_from=0)
    return Plan(inputs, SymStep(name, output.layout, output.mode), output)
