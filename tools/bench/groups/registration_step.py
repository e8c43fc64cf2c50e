"""One step of a diffeomorphic registration with its gradient, as in VoxelMorph's training.

The velocity is (1, 3, X / 2, Y / 2, Z / 2), in its own voxels. It is integrated by scaling and
squaring, and upsampled. The loss is minus the LNCC of the warped image, plus a folding penalty.
"""

import importlib
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import fastfields as ff
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .. import timing
from . import MRI, Rows, nib
from .lncc import running_sums

SHAPE, STEPS, WINDOW, EPS, FOLDING_WEIGHT = (112, 128, 80), 7, 9, 1e-20, 100
OURS, TUNED, MONAI = "fastfields", "tuned PyTorch", "MONAI's layers"
TARGETS = {TUNED: 7, MONAI: 20}

Loss = Callable[[Tensor], Tensor]


def _ours(fixed: Tensor, moving: Tensor) -> Loss:
    def loss(velocity: Tensor) -> Tensor:
        coarse = ff.exp(velocity, steps=STEPS, bound="replicate", channel_axis=1)
        flow = ff.resize(2 * coarse, SHAPE, bound="replicate", channel_axis=1)
        warped = ff.pull(
            moving, displacement=flow, bound="replicate", channel_axis=1, component_axis=1
        )
        lncc = ff.lncc(fixed, warped, WINDOW, ndim=3, eps=EPS, bound="zero", channel_axis=1)
        return _folding(ff.jacobian_det(flow, channel_axis=1)) - lncc.mean()

    return loss


def _folding(determinant: Tensor) -> Tensor:
    return FOLDING_WEIGHT * functional.relu(-determinant).mean()


def _upsample(coarse: Tensor) -> Tensor:
    return functional.interpolate(2 * coarse, SHAPE, mode="trilinear")


def _determinant(flow: Tensor) -> Tensor:
    (a, b, c), (d, e, f), (g, h, i) = (torch.gradient(u, dim=(1, 2, 3)) for u in flow.unbind(1))
    a, e, i = a + 1, e + 1, i + 1
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)


def _warper(like: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    """grid_sample, with the identity grid made once, and one pass from a flow to a grid."""
    shape = like.shape[2:]
    scale = 2 / (like.new_tensor(shape[::-1]) - 1)
    identity = functional.affine_grid(torch.eye(3, 4).to(like)[None], [1, 1, *shape], True)

    def warp(image: Tensor, flow: Tensor) -> Tensor:
        grid = torch.addcmul(identity, flow.flip(1).movedim(1, -1), scale)
        return functional.grid_sample(image, grid, padding_mode="border", align_corners=True)

    return warp


def _tuned(fixed: Tensor, moving: Tensor) -> Loss:
    warp, warp_coarse = _warper(fixed), _warper(fixed[..., ::2, ::2, ::2])
    lncc = running_sums(fixed, WINDOW, 3, EPS)

    def loss(velocity: Tensor) -> Tensor:
        coarse = velocity / 2**STEPS
        for _ in range(STEPS):
            coarse = coarse + warp_coarse(coarse, coarse)
        flow = _upsample(coarse)
        return _folding(_determinant(flow)) - lncc(warp(moving, flow))

    return loss


def _monai(fixed: Tensor, moving: Tensor) -> Loss:
    """MONAI has no Jacobian layer, so that term is the tuned one."""
    vars(torch.jit).setdefault("interface", lambda cls: cls)  # MONAI 1.6 imports this removed name
    warnings.filterwarnings("ignore", ".*Using PyTorch native grid_sample")
    blocks: Any = importlib.import_module("monai.networks.blocks")
    losses: Any = importlib.import_module("monai.losses")
    integrate, warp = blocks.DVF2DDF(STEPS, padding_mode="border"), blocks.Warp()
    minus_lncc = losses.LocalNormalizedCrossCorrelationLoss(3, WINDOW, smooth_nr=0, smooth_dr=EPS)

    def loss(velocity: Tensor) -> Tensor:
        flow = _upsample(integrate(velocity))
        return _folding(_determinant(flow)) + minus_lncc(warp(moving, flow), fixed)

    return loss


LOSSES = {OURS: _ours, TUNED: _tuned, MONAI: _monai}


def _problem() -> tuple[Tensor, Tensor, Tensor]:
    """Two scans and a velocity that folds a few voxels. The noise leaves no box flat, since each
    library has its own rule for those."""
    rng = np.random.default_rng(0)
    scan = ff.resize(nib.load(MRI).get_fdata(), SHAPE, antialias=True)
    other = ff.pull(scan, displacement=rng.normal(0, 3, (8, 8, 8, 3)), coarse=True)
    fixed, moving = (x / scan.max() + rng.normal(0, 0.03, SHAPE) for x in (scan, other))
    controls = rng.normal(0, 3, (3, 20, 20, 20))
    half = [size // 2 for size in SHAPE]
    velocity = ff.resize(controls, half, order=3, prefilter=False, channel_axis=0)
    return torch.tensor(fixed)[None, None], torch.tensor(moving)[None, None], torch.tensor(velocity)


def _step(loss: Loss, velocity: Tensor) -> tuple[Tensor, Tensor]:
    velocity = velocity[None].requires_grad_()
    value = loss(velocity)
    return value.detach(), torch.autograd.grad(value, velocity)[0]


def _steps(device: str, dtype: torch.dtype) -> dict[str, Callable[[], tuple[Tensor, Tensor]]]:
    fixed, moving, velocity = (x.to(device, dtype).contiguous() for x in _problem())
    return {name: partial(_step, make(fixed, moving), velocity) for name, make in LOSSES.items()}


def _difference(result: tuple[Tensor, Tensor], reference: tuple[Tensor, Tensor]) -> float:
    """The larger of the relative errors of the loss and of the gradient."""
    return max(float((x - y).norm() / y.norm()) for x, y in zip(result, reference, strict=True))


def registration_step(device: str) -> Rows:
    """In float64 all three must agree. That is the reference for the timed float32 steps."""
    exact = {name: step() for name, step in _steps(device, torch.float64).items()}
    steps = _steps(device, torch.float32)
    errors = {name: _difference(step(), exact[TUNED]) for name, step in steps.items()}
    for name, result in exact.items():
        if not (_difference(result, exact[TUNED]) < 1e-8 and errors[name] < 1e-2):
            raise SystemExit(f"registration step: the loss or gradient of {name} is wrong")
    times = timing.median_times(steps, device, 2)
    for name, milliseconds in times.items():
        remark = f"float32 error {errors[name]:.0e}"
        if name in TARGETS:
            remark += f"; {milliseconds / times[OURS]:.1f}x our time; at least {TARGETS[name]}x"
        yield [f"registration step, {name}", f"{milliseconds / 1e3:.3g}", remark]


JOBS = {"registration step": registration_step}
