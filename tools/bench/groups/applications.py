"""The rows for solves, deformations and `fastfields denoise`, on a real MRI."""

import importlib
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import fastfields as ff
import numpy as np
import torch
from numpy.typing import NDArray

from .. import timing
from ..parts import with_gradient
from . import MRI, Rows, nib, timed

sitk: Any = importlib.import_module("SimpleITK")

PENALTIES: dict[str, Any] = {
    "absolute": 1e-4,
    "membrane": 1e-3,
    "bending": 0.2,
    "shears": 0.05,
    "div": 0.2,
}


def _image(shape: tuple[int, ...] | None = None) -> NDArray[Any]:
    image = nib.load(MRI).get_fdata()
    image = ff.resize(image, shape or image.shape, antialias=True)
    return np.asarray(image / image.max())


def _solve(size: int, dtype: torch.dtype, device: str, **options: Any) -> tuple[int, float]:
    """One Gauss-Newton step of registering the image to itself, moved by a voxel."""
    image = _image((size,) * 3)
    gradient = np.stack(np.gradient(image), -1)
    g = gradient * (image - np.roll(image, 1, 0))[..., None]
    h = gradient[..., [0, 1, 2, 0, 0, 1]] * gradient[..., [0, 1, 2, 1, 2, 2]]
    g, h = (torch.from_numpy(np.ascontiguousarray(array)).to(device, dtype) for array in (g, h))
    reg = ff.FlowRegulariser(3, **PENALTIES)
    (_, info), seconds = timed(lambda: reg.solve(g, hessian=h, max_iter=20000, **options), device)
    if not info.converged:
        raise SystemExit(f"solve {size}, {options}: {info}")
    return info.iterations, seconds


def solves(device: str) -> Rows:
    for dtype in (torch.float32, torch.float64):
        counts = []
        for size in (48, 96, 192):
            iterations, seconds = _solve(size, dtype, device)
            counts.append(iterations)
            target = (
                f"{iterations / counts[0]:.2f}x the iterations of 48; at most 1.5x"
                if size == 192
                else ""
            )
            if size < 192 and dtype == torch.float32:
                many, slow = _solve(size, dtype, device, method="cg")
                target = f"{slow / seconds:.0f}x Jacobi CG ({many} iterations); at least 10x"
            yield [f"solve {size}, {dtype}: {iterations} iterations", f"{seconds:.3g}", target]


def deformations(device: str) -> Rows:
    controls = np.random.default_rng(0).normal(0, 4, (10, 10, 10, 3)).astype(np.float32)
    velocity = torch.from_numpy(
        ff.resize(controls, (192,) * 3, order=3, prefilter=False, channel_axis=-1)
    ).to(device)
    u = ff.exp(velocity)
    out, determinant = torch.empty_like(u), ff.jacobian_det(u)
    calls: dict[str, Callable[[], Any]] = {
        "compose": lambda: ff.compose(u, u, out=out),
        "exp": lambda: ff.exp(velocity, out=out),
        "jacobian_det": lambda: ff.jacobian_det(u, out=determinant),
        "invert": lambda: ff.invert(u, out=out),
    }
    times = timing.median_times(calls, device, 1)
    field = sitk.GetImageFromArray(u.cpu().numpy()[..., ::-1].astype(np.float64), True)
    peers = {
        "jacobian_det": lambda: sitk.DisplacementFieldJacobianDeterminant(field),
        "invert": lambda: sitk.InvertDisplacementField(field, enforceBoundaryCondition=False),
    }
    for name, milliseconds in times.items():
        theirs, seconds = timed(peers[name], "cpu") if name in peers else (None, 0)
        remark = f"{1e3 * seconds / milliseconds:.0f}x SimpleITK" if seconds else ""
        if name == "invert":
            both = out, torch.from_numpy(sitk.GetArrayFromImage(theirs)).flip(-1).to(u)
            remark += "; largest residuals {:.2g} and {:.2g} voxels".format(
                *[float(ff.compose(u, v).norm(dim=-1).max()) for v in both]
            )
        yield [f"{name} 192", f"{milliseconds / 1e3:.3g}", remark]


def _squarings(velocity: Any, channel_axis: int) -> Any:
    u = velocity / 2**7
    for _ in range(7):
        u = u + ff.pull(u, displacement=u, channel_axis=channel_axis, component_axis=channel_axis)
    return u


def deformation_gradients(device: str) -> Rows:
    """Forward and backward passes, at the sizes of a registration step."""
    controls = np.random.default_rng(0).normal(0, 3, (3, 20, 20, 20)).astype(np.float32)
    planar = ff.resize(controls, (56, 64, 40), order=3, prefilter=False, channel_axis=0)
    for layout, axis in (("first", 0), ("last", -1)):
        velocity = torch.from_numpy(planar).movedim(0, axis).contiguous().to(device)
        exp = partial(ff.exp, steps=7, channel_axis=axis)
        determinant = partial(ff.jacobian_det, channel_axis=axis)
        u = ff.resize(2.5 * exp(velocity), (112, 128, 80), channel_axis=axis)
        folds = (determinant(u) < 0).to(u)
        calls = {
            "exp": with_gradient(exp, velocity, velocity),
            "pulls": with_gradient(partial(_squarings, channel_axis=axis), velocity, velocity),
            "folds": with_gradient(determinant, u, folds),
            "dense": with_gradient(determinant, u, folds + 1),
        }
        ours, chained = calls["exp"](), calls["pulls"]()
        if not (ours - chained).norm() < 1e-2 * chained.norm():
            raise SystemExit("exp: the gradient is not that of a chain of pulls")
        times = timing.median_times(calls, device, 1)
        for name, key, remark in [
            ("exp", "exp", f"{times['pulls'] / times['exp']:.1f}x a chain of our pulls"),
            ("jacobian_det", "dense", ""),
            ("jacobian_det on folds", "folds", f"{float(folds.mean()):.1%} of the voxels"),
        ]:
            yield [
                f"{name} with its gradient, channels {layout}",
                f"{times[key] / 1e3:.3g}",
                remark,
            ]


def denoising(device: str) -> Rows:
    chambolle = importlib.import_module("skimage.restoration").denoise_tv_chambolle
    clean = _image()
    noisy = (clean + np.random.default_rng(0).normal(0, 0.05, clean.shape)).astype(np.float32)
    theirs, slow = timed(lambda: chambolle(noisy, 0.03), "cpu")
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/in.nii", f"{folder}/out.nii"]
        nib.Nifti1Image(noisy, np.eye(4)).to_filename(files[0])
        words = [
            os.environ["FF_COMMAND"],
            "denoise",
            *files,
            "--weight=0.03",
            f"--device={device}",
            f"--threads={ff.get_num_threads()}",
        ]
        _, seconds = timed(lambda: subprocess.run(words, check=True), "cpu")
        psnr = [
            -10 * np.log10(np.mean((x - clean) ** 2))
            for x in (nib.load(files[1]).get_fdata(), theirs)
        ]
    yield [
        "denoise",
        f"{seconds:.3g}",
        f"{slow / seconds:.1f}x scikit-image; at least 5x. PSNR {psnr[0]:.2f} and {psnr[1]:.2f} dB",
    ]


GROUPS = {
    "solve": solves,
    "deform": deformations,
    "deform_gradient": deformation_gradients,
    "denoise": denoising,
}
