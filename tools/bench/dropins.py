"""The drop-ins beside their originals, on the same arguments, with all their conversions."""

import importlib
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

import fastfields.ndimage
import fastfields.torch
import torch

from .implementations import interpolate_options, zoom_options
from .workload import Case, Workload

SPEEDUP_IN_3D = 8


class Pair(NamedTuple):
    """`prepare` takes the workload and a module, and returns the call to time."""

    name: str
    case: Case
    prepare: Callable[[Workload, ModuleType], Callable[[], Any]]
    modules: tuple[ModuleType, ModuleType]  # ours, and the original
    speedup: float


def _grid_sample(work: Workload, module: ModuleType) -> Callable[[], Any]:
    case = work.case
    field, mode = work.channel_first(work.field), "bilinear" if case.order else "nearest"
    normalised = ((2 * work.grid + 1) / torch.tensor(case.shape) - 1).flip(-1)
    grid = work.arrange(normalised, list(range(work.ndim + 2)))
    if case.operation == "pull":
        return lambda: module.grid_sample(field, grid, mode, align_corners=False)
    inputs = field.requires_grad_(), grid.requires_grad_()
    out, d_out = (
        module.grid_sample(*inputs, mode, align_corners=False),
        work.channel_first(work.values),
    )
    return lambda: torch.autograd.grad(out, inputs, d_out, retain_graph=True)[0]


def _affine_grid(work: Workload, module: ModuleType) -> Callable[[], Any]:
    """The backward pass is that of a weighted mean, so that its result is of order 1."""
    case = work.case
    matrix = torch.eye(work.ndim, work.ndim + 1, device=work.device) + 0.1
    theta, size = matrix.repeat(case.batch, 1, 1), (case.batch, 1, *case.shape)
    if case.operation == "affine":
        return lambda: module.affine_grid(theta, size, align_corners=False)
    grid = module.affine_grid(theta.requires_grad_(), size, align_corners=False)
    d_grid = (work.field - 0.5).expand(grid.shape).contiguous().to(work.device) / grid[0].numel()
    return lambda: torch.autograd.grad(grid, theta, d_grid, retain_graph=True)[0]


def _ndimage(work: Workload, module: ModuleType) -> Callable[[], Any]:
    """As in the other rows: an existing output, and no prefilter unless that is the work."""
    case, xp = work.case, importlib.import_module("numpy" if work.device == "cpu" else "cupy")
    field, out = (xp.from_dlpack(work.channel_first(work.field))[0, 0] for _ in range(2))
    if case.operation == "prefilter":
        return lambda: module.spline_filter(field, case.order, out)
    options = {"output": out, "order": case.order, "prefilter": False}
    if case.operation == "affine":
        matrix = xp.asarray(work.affine)
        return lambda: module.affine_transform(field, matrix, **options)
    grid = xp.from_dlpack(work.channel_first(work.grid))[0]
    return lambda: module.map_coordinates(field, grid, **options)


def _interpolate(work: Workload, module: ModuleType) -> Callable[[], Any]:
    field, options = work.channel_first(work.field), interpolate_options(work.case)
    return lambda: module.interpolate(field, **options)


def _zoom(work: Workload, module: ModuleType) -> Callable[[], Any]:
    xp = importlib.import_module("numpy" if work.device == "cpu" else "cupy")
    field, out = (xp.from_dlpack(work.channel_first(a))[0, 0] for a in (work.field, work.values))
    options = zoom_options(work.case)
    return lambda: module.zoom(field, output=out, **options)


def pairs(device: str, side: int) -> Iterator[Pair]:
    on_cpu = device == "cpu"
    cube, square = (side,) * 3, (2048, 2048)
    original = importlib.import_module("scipy.ndimage" if on_cpu else "cupyx.scipy.ndimage")
    names = {"pull": "map_coordinates", "affine": "affine_transform", "prefilter": "spline_filter"}
    for shape in (cube, square):
        for case, on_gpu in [
            (Case("pull", 1, shape), 2.3),
            (Case("pull", 3, shape), 2),
            (Case("affine", 1, shape), 5),
            (Case("prefilter", 3, shape), 10),
        ]:
            speedup = 1 if shape == square else SPEEDUP_IN_3D if on_cpu else on_gpu
            yield Pair(
                names[case.operation], case, _ndimage, (fastfields.ndimage, original), speedup
            )

    for shape in (cube, square):
        for order, on_gpu in [(1, 5), (3, 8)]:
            case = Case("resize", order, shape, source=tuple(size // 2 for size in shape))
            speedup = 1 if shape == square else SPEEDUP_IN_3D if on_cpu else on_gpu
            yield Pair("zoom", case, _zoom, (fastfields.ndimage, original), speedup)

    functionals = fastfields.torch, torch.nn.functional
    for case in [
        Case("resize", 1, cube, source=tuple(size // 2 for size in cube)),
        *(Case("resize", order, square, 3, source=(1024, 1024)) for order in (1, 0)),
        Case("resize", 1, (512, 512), 3, source=square, antialias=True),
        Case("resize", 1, (64, 64), 64, 8, source=(32, 32)),
    ]:
        yield Pair("interpolate", case, _interpolate, functionals, 1)

    for sizes, batch in [(cube, 1), (square, 1), ((28, 28), 1000), ((1, side**3), 1)]:
        for case in (
            Case("affine", 1, sizes, batch=batch),
            Case("backward", 1, sizes, batch=batch),
        ):
            yield Pair("affine_grid", case, _affine_grid, functionals, 1)

    for case, speedup in [
        (Case("pull", 1, cube), SPEEDUP_IN_3D if on_cpu else 1),
        (Case("backward", 1, cube), SPEEDUP_IN_3D if on_cpu else 1.75),
        *(
            (Case(operation, order, shape, channels, batch), 1)
            for shape, channels, batch in [
                (square, 1, 1),
                ((256, 256), 3, 16),
                ((64, 64), 64, 8),
                ((28, 28), 1, 1000),
            ]
            for operation in ("pull", "backward")
            for order in (1, 0)
        ),
    ]:
        yield Pair("grid_sample", case, _grid_sample, functionals, speedup)
