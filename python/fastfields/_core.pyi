"""The C functions; the headers describe them. An array is a buffer, a DLPack capsule or None."""

from ._structs import Context, Coords, FilteredAxis, Resizing, Sampling

version: str
build_options: str

def threads(ctx: Context, /) -> int: ...
def advise_huge_pages(address: int, size: int, /) -> None: ...
def isa() -> str: ...
def spline_coeff(
    ctx: Context, out: object, field: object, axes: tuple[FilteredAxis, ...], transpose: bool, /
) -> None: ...
def resize(ctx: Context, out: object, field: object, resizing: Resizing, /) -> None: ...
def restrict(ctx: Context, out: object, values: object, resizing: Resizing, /) -> None: ...
def pull(ctx: Context, out: object, field: object, at: Coords, sampling: Sampling, /) -> None: ...
def pull_labels(
    ctx: Context, out: object, labels: object, at: Coords, sampling: Sampling, /
) -> None: ...
def push(ctx: Context, out: object, values: object, at: Coords, sampling: Sampling, /) -> None: ...
def count(ctx: Context, out: object, at: Coords, sampling: Sampling, /) -> None: ...
def grad(ctx: Context, out: object, field: object, at: Coords, sampling: Sampling, /) -> None: ...
def hess(ctx: Context, out: object, field: object, at: Coords, sampling: Sampling, /) -> None: ...
def pull_backward(
    ctx: Context,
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
    ctx: Context,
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
    ctx: Context,
    d_points: object,
    d_affine: object,
    d_out: object,
    at: Coords,
    sampling: Sampling,
    /,
) -> None: ...
def grad_backward(
    ctx: Context,
    d_field: object,
    d_points: object,
    d_affine: object,
    d_out: object,
    field: object,
    at: Coords,
    sampling: Sampling,
    /,
) -> None: ...
