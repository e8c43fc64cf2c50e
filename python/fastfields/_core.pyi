"""The C functions; the headers describe them. An array is a buffer, a DLPack capsule or None."""

from ._options import Coords, FilteredAxis, Sampling

version: str
build_options: str

def context(threads: int, deterministic: bool, stream: int, /) -> object: ...
def threads(ctx: object, /) -> int: ...
def bound(name: str, /) -> int: ...
def isa() -> str: ...
def spline_coeff(
    ctx: object, out: object, field: object, axes: tuple[FilteredAxis, ...], transpose: bool, /
) -> None: ...
def pull(ctx: object, out: object, field: object, at: Coords, sampling: Sampling, /) -> None: ...
def push(ctx: object, out: object, values: object, at: Coords, sampling: Sampling, /) -> None: ...
def count(ctx: object, out: object, at: Coords, sampling: Sampling, /) -> None: ...
def grad(ctx: object, out: object, field: object, at: Coords, sampling: Sampling, /) -> None: ...
def hess(ctx: object, out: object, field: object, at: Coords, sampling: Sampling, /) -> None: ...
def pull_backward(
    ctx: object,
    d_field: object,
    d_points: object,
    d_affine: object,
    d_out: object,
    field: object,
    at: Coords,
    sampling: Sampling,
    /,
) -> None: ...
def push_backward(
    ctx: object,
    d_values: object,
    d_points: object,
    d_affine: object,
    d_out: object,
    values: object,
    at: Coords,
    sampling: Sampling,
    /,
) -> None: ...
def count_backward(
    ctx: object,
    d_points: object,
    d_affine: object,
    d_out: object,
    at: Coords,
    sampling: Sampling,
    /,
) -> None: ...
def grad_backward(
    ctx: object,
    d_field: object,
    d_points: object,
    d_affine: object,
    d_out: object,
    field: object,
    at: Coords,
    sampling: Sampling,
    /,
) -> None: ...
