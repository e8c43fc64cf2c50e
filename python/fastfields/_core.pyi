"""The C functions; the headers describe them. An array is a buffer, a DLPack capsule or None."""

from ._structs import (
    Context,
    Coords,
    CurveSearch,
    Deforming,
    FilteredAxis,
    LabelResizing,
    Measuring,
    Progress,
    Regulariser,
    Resizing,
    Sampling,
    Solver,
)

version: str
build_options: str

def threads(ctx: Context, /) -> int: ...
def advise_huge_pages(address: int, size: int, /) -> None: ...
def isa() -> str: ...
def spline_coeff(
    ctx: Context, out: object, field: object, axes: tuple[FilteredAxis, ...], transpose: bool, /
) -> None: ...
def resize(ctx: Context, out: object, field: object, resizing: Resizing, /) -> None: ...
def resize_labels(
    ctx: Context, out: object, labels: object, resizing: LabelResizing, /
) -> None: ...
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
def reg_matvec(
    ctx: Context, out: object, x: object, hessian: object, weight: object, reg: Regulariser, /
) -> None: ...
def reg_diag(ctx: Context, out: object, weight: object, reg: Regulariser, /) -> None: ...
def reg_kernel(ctx: Context, out: object, reg: Regulariser, /) -> None: ...
def reg_energy(
    ctx: Context, out: object, x: object, weight: object, reg: Regulariser, /
) -> None: ...
def reg_density(ctx: Context, out: object, x: object, y: object, reg: Regulariser, /) -> None: ...
def reg_precond(
    ctx: Context, out: object, g: object, hessian: object, weight: object, reg: Regulariser, /
) -> None: ...
def reg_relax(
    ctx: Context,
    x: object,
    g: object,
    hessian: object,
    weight: object,
    reg: Regulariser,
    sweeps: int,
    /,
) -> None: ...
def sym_matvec(ctx: Context, out: object, matrix: object, vector: object, mode: int, /) -> None: ...
def sym_matvec_backward(
    ctx: Context, d_matrix: object, d_out: object, vector: object, mode: int, /
) -> None: ...
def sym_solve(
    ctx: Context, out: object, matrix: object, vector: object, diagonal: object, /
) -> None: ...
def sym_invert(ctx: Context, out: object, matrix: object, /) -> None: ...
def solve(
    ctx: Context,
    x: object,
    g: object,
    hessian: object,
    weight: object,
    reg: Regulariser,
    solver: Solver,
    progress: Progress | None,
    reports: bytearray,
    /,
) -> None: ...
def compose(ctx: Context, out: object, u: object, v: object, deforming: Deforming, /) -> None: ...
def exp(ctx: Context, out: object, velocity: object, deforming: Deforming, /) -> None: ...
def jacobian_det(ctx: Context, out: object, u: object, deforming: Deforming, /) -> None: ...
def invert(
    ctx: Context, out: object, u: object, deforming: Deforming, report: bytearray, /
) -> None: ...
def distance_transform(
    ctx: Context, out: object, nearest: object, source: object, measuring: Measuring, /
) -> None: ...
def mesh_create(ctx: Context, vertices: object, faces: object, /) -> object: ...
def mesh_distance(
    ctx: Context, distance: object, vertex: object, points: object, query: tuple[object, bool], /
) -> None: ...
def curve_distance(
    ctx: Context,
    distance: object,
    time: object,
    points: object,
    coefficients: object,
    times: object,
    search: CurveSearch,
    /,
) -> None: ...
