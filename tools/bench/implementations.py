"""Each library's way to run a workload, with its inputs prepared in its own best layout.

A function here returns None for a workload that its library cannot run.
"""

import importlib
import importlib.util
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import fastfields as ff
import numpy as np
import torch

from .workload import Case, Workload


class Implementation(NamedTuple):
    """`run` is timed. `results` turns what it returns into (batch, *shape, channels) tensors."""

    run: Callable[[], Any]
    results: Callable[[Any], list[torch.Tensor]]
    is_capturable: bool = True  # in a CUDA graph


def _alone(result: torch.Tensor) -> list[torch.Tensor]:
    return [result]


def _our_distance(work: Workload) -> Implementation:
    mask, out = work.ours(work.mask, "field"), work.ours(work.field, "values")
    run = partial(ff.distance_transform, mask[0, ..., 0], out=out[0, ..., 0])
    return Implementation(run, lambda _: [out])


def _our_compose(work: Workload) -> Implementation:
    """The sine waves after the grid."""
    positions = torch.from_numpy(np.indices(work.case.shape, work.real)).movedim(0, -1)
    u, v = work.ours(work.displacement, "field"), work.ours(work.grid - positions, "grid")
    out = work.ours(work.field, "values")
    return Implementation(lambda: ff.compose(u, v, out=out), _alone)


def fastfields(work: Workload) -> Implementation:
    case = work.case
    if case.operation == "distance":
        return _our_distance(work)
    if case.operation == "compose":
        return _our_compose(work)
    options: dict[str, Any] = {"order": case.order, "bound": case.bound, "channel_axis": -1}
    field = work.ours(work.field, "field")
    out = work.ours(work.values if case.source else work.field, "values")
    if case.operation == "prefilter":
        return Implementation(
            lambda: ff.spline_coeff(field, ndim=work.ndim, out=out, **options), _alone
        )
    options["prefilter"] = False
    if case.source:
        options["antialias"] = case.antialias
        if case.operation == "resize":
            return Implementation(lambda: ff.resize(field, case.shape, out=out, **options), _alone)
        return Implementation(lambda: ff.restrict(out, case.source, out=field, **options), _alone)
    if case.operation == "coarse":
        controls = work.ours(work.controls, "grid")
        options |= {"order": 1, "coarse": True, "displacement_order": case.order}
        return Implementation(
            lambda: ff.pull(field, displacement=controls, out=out, **options), _alone
        )
    if case.operation in ("affine", "affine and displacement"):
        options["affine"] = torch.from_numpy(work.affine).to(work.device)
        if case.operation != "affine":
            options["displacement"] = work.ours(work.displacement, "grid")
        return Implementation(lambda: ff.pull(field, out=out, **options), _alone)

    grid = work.ours(work.grid, "grid")
    if case.operation == "pull":
        return Implementation(lambda: ff.pull(field, grid, out=out, **options), _alone)
    if case.operation == "labels":
        return Implementation(lambda: ff.pull_labels(field, grid, channel_axis=-1, out=out), _alone)
    values = work.ours(work.values, "values")
    if case.operation == "push":
        return Implementation(
            lambda: ff.push(values, grid, shape=case.shape, out=field, **options), _alone
        )
    inputs = field.requires_grad_(), grid.requires_grad_()
    pulled = ff.pull(*inputs, **options)
    return Implementation(
        lambda: torch.autograd.grad(pulled, inputs, values, retain_graph=True), list
    )


def resize_then_pull(work: Workload) -> Implementation:
    """A coarse displacement, by way of the dense one."""
    case, controls = work.case, work.ours(work.controls, "grid")
    field, out = work.ours(work.field, "field"), work.ours(work.field, "values")
    dense = work.ours(work.grid, "grid")
    spline: dict[str, Any] = {"order": case.order, "bound": "replicate", "prefilter": False}

    def run() -> Any:
        ff.resize(controls, case.shape, channel_axis=-1, out=dense, **spline)
        return ff.pull(field, displacement=dense, channel_axis=-1, out=out)

    return Implementation(run, _alone)


def interpolate_options(case: Case) -> dict[str, Any]:
    if case.order == 0:
        return {"size": case.shape, "mode": "area" if case.antialias else "nearest-exact"}
    mode = "bilinear" if len(case.shape) == 2 else "trilinear"
    return {"size": case.shape, "mode": mode, "antialias": case.antialias}


def _pytorch_resize(work: Workload) -> Implementation:
    """Its restrict is the backward pass of interpolate."""
    field, d_out = (work.ours(array, "field").movedim(-1, 1) for array in (work.field, work.values))
    if work.case.channels == 1:
        field, d_out = work.channel_first(work.field), work.channel_first(work.values)
    resize = partial(torch.nn.functional.interpolate, field, **interpolate_options(work.case))
    if work.case.operation == "resize":
        return Implementation(resize, lambda out: [out.movedim(1, -1)])
    field.requires_grad_()
    out = resize()
    return Implementation(
        lambda: torch.autograd.grad(out, field, d_out, retain_graph=True),
        lambda d: [d[0].movedim(1, -1)],
    )


def pytorch(work: Workload) -> Implementation | None:
    case = work.case
    operations = ("pull", "affine", "push", "backward", "resize", "restrict")
    if case.order > 1 or case.operation not in operations:
        return None
    if case.source:
        return _pytorch_resize(work)
    half = (torch.tensor(case.shape, dtype=work.field.dtype) - 1) / 2
    field = work.channel_first(work.field)
    grid = work.arrange((work.grid / half - 1).flip(-1), list(range(work.ndim + 2)))
    functional = torch.nn.functional

    def sample(at: torch.Tensor) -> torch.Tensor:
        mode = "bilinear" if case.order else "nearest"
        return functional.grid_sample(field, at, mode, "zeros", align_corners=True)

    if case.operation == "pull":
        return Implementation(lambda: sample(grid), lambda out: [out.movedim(1, -1)])
    if case.operation == "affine":
        # The rotation is about the centre, so in [-1, 1] it has no translation.
        linear = (torch.from_numpy(work.affine[:, :-1]) * half / half[:, None]).flip(0, 1)
        theta = functional.pad(linear, (0, 1)).to(field).expand(case.batch, -1, -1)
        return Implementation(
            lambda: sample(functional.affine_grid(theta, list(field.shape), align_corners=True)),
            lambda out: [out.movedim(1, -1)],
        )

    inputs = [field, grid] if case.operation == "backward" else [field]
    for tensor in inputs:
        tensor.requires_grad_()
    out, d_out = sample(grid), work.channel_first(work.values)
    return Implementation(
        lambda: torch.autograd.grad(out, inputs, d_out, retain_graph=True),
        lambda d: [d[0].movedim(1, -1)] + [g.flip(-1).cpu() / half for g in d[1:]],
    )


def zoom_options(case: Case) -> dict[str, Any]:
    return {
        "zoom": [m / n for m, n in zip(case.shape, case.source, strict=True)],
        "order": case.order,
        "mode": "reflect",
        "prefilter": False,
        "grid_mode": True,
    }


def _ndimage(work: Workload, xp: Any, ndimage: Any) -> Implementation | None:
    """SciPy and CuPy take one channel of one image at a time."""
    case = work.case
    operations = ("pull", "affine", "prefilter", "resize")
    if case.order > 5 or case.operation not in operations or case.antialias:
        return None
    fields = xp.from_dlpack(work.channel_first(work.field))
    outputs = work.channel_first(work.values if case.source else work.field)
    outs, affine = xp.from_dlpack(outputs), xp.asarray(work.affine)
    grids = xp.from_dlpack(work.channel_first(work.grid)) if case.operation == "pull" else None
    options = {"order": case.order, "mode": "constant", "prefilter": False}

    def run() -> None:
        for item, channel in np.ndindex(case.batch, case.channels):
            field, out = fields[item, channel], outs[item, channel]
            if grids is not None:
                ndimage.map_coordinates(field, grids[item], output=out, **options)
            elif case.operation == "affine":
                ndimage.affine_transform(field, affine, output=out, **options)
            elif case.operation == "resize":
                ndimage.zoom(field, output=out, **zoom_options(case))
            else:
                ndimage.spline_filter(field, case.order, output=out, mode="reflect")

    # CuPy's zoom and spline_filter copy their parameters from the host, which a graph cannot hold.
    is_capturable = case.operation in ("pull", "affine")
    return Implementation(run, lambda _: [outputs.movedim(1, -1)], is_capturable)


def scipy(work: Workload) -> Implementation | None:
    return _ndimage(work, np, importlib.import_module("scipy.ndimage"))


def cupy(work: Workload) -> Implementation | None:
    xp, ndimage = map(importlib.import_module, ("cupy", "cupyx.scipy.ndimage"))
    if work.case.operation != "distance":
        return _ndimage(work, xp, ndimage)
    mask = xp.asarray(work.mask.numpy().reshape(work.case.shape))
    return Implementation(
        lambda: ndimage.distance_transform_edt(mask, float64_distances=False),
        lambda out: [torch.from_numpy(xp.asnumpy(out)).reshape(work.shape)],
        is_capturable=False,
    )


def simpleitk(work: Workload) -> Implementation | None:
    """ITK's splines always prefilter, so only orders 0 and 1 are the same work."""
    case = work.case
    if case.operation not in ("pull", "affine") or case.order > 1 or case.batch > 1:
        return None
    sitk, field = importlib.import_module("SimpleITK"), work.field[0].numpy()
    image = sitk.GetImageFromArray(field if case.channels > 1 else field[..., 0], case.channels > 1)
    if case.operation == "affine":
        linear, shift = work.affine[::-1, -2::-1], work.affine[::-1, -1]
        transform = sitk.AffineTransform(linear.ravel().tolist(), shift.tolist())
    else:
        displacement = work.grid[0].numpy() - np.moveaxis(np.indices(case.shape), 0, -1)
        vectors = sitk.GetImageFromArray(displacement[..., ::-1].astype(np.float64), True)
        transform = sitk.DisplacementFieldTransform(vectors)
    interpolator = sitk.sitkLinear if case.order else sitk.sitkNearestNeighbor
    return Implementation(
        lambda: sitk.Resample(image, transform, interpolator),
        lambda out: [torch.from_numpy(sitk.GetArrayFromImage(out)).reshape(work.shape)],
    )


def _opencv_resize(work: Workload) -> Implementation | None:
    """Its only antialiasing is a box."""
    case, cv2 = work.case, importlib.import_module("cv2")
    interpolations = {(1, False): cv2.INTER_LINEAR, (0, True): cv2.INTER_AREA}
    interpolation = interpolations.get((case.order, case.antialias))
    if interpolation is None or case.batch > 1:
        return None
    field, out = work.ours(work.field, "field")[0].numpy(), work.ours(work.values, "values")
    target = out[0].numpy()
    return Implementation(
        lambda: cv2.resize(field, case.shape[::-1], target, interpolation=interpolation),
        lambda _: [out],
    )


def opencv(work: Workload) -> Implementation | None:
    case = work.case
    if work.ndim == 2 and case.operation == "resize":
        return _opencv_resize(work)
    if work.ndim != 2 or case.operation != "pull" or case.order > 1 or case.dtype != "float32":
        return None
    cv2, in_order = importlib.import_module("cv2"), [0, 1, 2, 3]
    fields, outputs = work.arrange(work.field, in_order).numpy(), work.arrange(work.field, in_order)
    grids, outs = work.channel_first(work.grid).numpy(), outputs.numpy()
    interpolation = cv2.INTER_LINEAR if case.order else cv2.INTER_NEAREST

    def run() -> None:
        for field, grid, out in zip(fields, grids, outs, strict=True):
            cv2.remap(field, grid[1], grid[0], interpolation, out, cv2.BORDER_REPLICATE)

    return Implementation(run, lambda _: [outputs])


class Peer(NamedTuple):
    module: str
    prepare: Callable[[Workload], Implementation | None]


PEERS = {
    "cpu": {
        "PyTorch": Peer("torch", pytorch),
        "SciPy": Peer("scipy", scipy),
        "SimpleITK": Peer("SimpleITK", simpleitk),
        "OpenCV": Peer("cv2", opencv),
    },
    "cuda": {"PyTorch": Peer("torch", pytorch), "CuPy": Peer("cupy", cupy)},
}


def installed_peers(device: str) -> dict[str, Peer]:
    return {n: peer for n, peer in PEERS[device].items() if importlib.util.find_spec(peer.module)}


def set_threads(threads: int) -> None:
    ff.set_num_threads(threads)
    torch.set_num_threads(threads)
    if "OpenCV" in installed_peers("cpu"):
        importlib.import_module("cv2").setNumThreads(threads)
    if "SimpleITK" in installed_peers("cpu"):
        importlib.import_module("SimpleITK").ProcessObject.SetGlobalDefaultNumberOfThreads(threads)


def share_one_stream() -> None:
    """Moves all GPU work off the default stream, which cannot be captured. A backward pass runs on
    the stream of its forward pass, so this comes before anything is prepared."""
    stream = torch.cuda.Stream()
    torch.cuda.set_stream(stream)
    if "CuPy" in installed_peers("cuda"):
        importlib.import_module("cupy").cuda.ExternalStream(stream.cuda_stream).use()
