"""A small symmetric matrix at each voxel."""

from .._arrays.backend import Array, Arrays, SymStep
from .._options import integer_in
from .._structs import MODE_ADD
from .call import Call, broadcast
from .replay import replayed


def _run(call: Call, name: str, given: dict[str, Arrays], channel_axis: int) -> Array:
    """The first array sets the type and the result's channels."""
    (first, value), *others = given.items()
    model = call.adopt(first, value)
    dtype = call.choose_types(call.library.type_of(model), None)
    if model.ndim == 0:
        raise ValueError(f"{first}: shape is (), expected an axis of channels")
    axis = integer_in("channel_axis", channel_axis, -model.ndim, model.ndim - 1)
    model = call.channel_last(first, model, axis, None)
    arrays = {first: call.library.convert(model, dtype)}
    arrays |= {
        key: call.adopt_beside(key, array, dtype)
        for key, array in others
        if array is not None or key == "h"
    }
    leading = broadcast({key: tuple(array.shape[:-1]) for key, array in arrays.items()}, "leading")
    step = SymStep(name, call.plan_result((*leading, model.shape[-1]), dtype))
    if call.accumulate and call.target is not None:
        step = step._replace(mode=MODE_ADD)
    vector = None if name == "invert" else arrays[first]
    return call.deliver(
        call.library.posdef(step, arrays["h"], vector, arrays.get("diagonal"), call.target)
    )


@replayed("h", "x")
def sym_matvec(
    h: Arrays,
    x: Arrays,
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
    return _run(Call((x, h), out, accumulate), "matvec", {"x": x, "h": h}, channel_axis)


@replayed("h", "g", "diagonal")
def sym_solve(
    h: Arrays,
    g: Arrays,
    *,
    diagonal: Arrays | None = None,
    channel_axis: int = -1,
    out: Array | None = None,
) -> Array:
    """Solves `(h + diagonal) x = g` at each voxel.

    A matrix that is not finite, or not positive definite to working precision, gives NaN in every
    channel of its own voxel. `diagonal` is a number, or has 1 or C channels. The other arguments
    are as in `sym_matvec`.
    """
    given = {"g": g, "h": h, "diagonal": diagonal}
    return _run(Call((g, h, diagonal), out, False), "solve", given, channel_axis)


@replayed("h")
def sym_invert(h: Arrays, *, channel_axis: int = -1, out: Array | None = None) -> Array:
    """The inverse of each packed matrix, packed, with NaN as in `sym_solve`. `out` may be h."""
    return _run(Call((h,), out, False), "invert", {"h": h}, channel_axis)
