"""LNCC with its gradient by one image, beside running sums in PyTorch."""

from collections.abc import Callable
from functools import partial

import fastfields as ff
import torch
from torch import Tensor
from torch.nn import functional

from .. import timing
from ..parts import with_gradient
from . import Rows

EPS, TARGET = 1e-5, 8

Measure = Callable[[Tensor], Tensor]  # of the moving image

# The batch, the spatial shape and the window. The target is for the first.
CASES = [
    (1, (112, 128, 80), 9),
    (1, (112, 128, 80), 5),
    (1, (112, 128, 80), 21),
    (1, (600, 600, 3), 3),
    (1, (1024, 1024), 9),
    (1024, (32, 32), 9),
    (64, (24, 24, 24), 9),
]


def box_means(image: Tensor, window: int, ndim: int) -> Tensor:
    """With a zero boundary, by running sums, which beat PyTorch's convolutions and pooling."""
    for axis in range(-1, -1 - ndim, -1):
        padding = (0, 0) * (-1 - axis) + (window // 2 + 1, window // 2)
        sums, size = functional.pad(image, padding).cumsum(axis), image.shape[axis]
        image = sums.narrow(axis, window, size) - sums.narrow(axis, 0, size)
    return image / window**ndim


def running_sums(fixed: Tensor, window: int, ndim: int, eps: float) -> Measure:
    """The mean LNCC of any image with `fixed`, whose own moments are computed only once."""
    means = partial(box_means, window=window, ndim=ndim)
    fixed_mean = means(fixed)
    fixed_variance = means(fixed * fixed) - fixed_mean * fixed_mean

    def measure(moving: Tensor) -> Tensor:
        mean = means(moving)
        variance = means(moving * moving) - mean * mean
        covariance = means(fixed * moving) - fixed_mean * mean
        return (covariance * covariance / (fixed_variance * variance + eps)).mean()

    return measure


def _ours(fixed: Tensor, window: int, ndim: int, eps: float | None) -> Measure:
    return lambda moving: ff.lncc(fixed, moving, window, ndim=ndim, eps=eps, bound="zero").mean()


def time_gradients(
    name: str, measures: dict[str, Measure], moving: Tensor, tolerance: float
) -> dict[str, float]:
    """Checks first that those of "ours" and "peer" agree."""
    runs = {key: with_gradient(measure, moving) for key, measure in measures.items()}
    ours, peer = runs["ours"](), runs["peer"]()
    if not (ours - peer).norm() < tolerance * peer.norm():
        raise SystemExit(f"{name}: the gradients differ")
    return timing.median_times(runs, moving.device.type, 0.3)


def lncc(device: str) -> Rows:
    torch.manual_seed(0)
    for batch, shape, window in CASES:
        fixed = torch.randn(batch, *shape, device=device)
        moving = (fixed + torch.randn_like(fixed)).requires_grad_()
        measures = {
            "ours": _ours(fixed, window, len(shape), EPS),
            "default": _ours(fixed, window, len(shape), None),
            "peer": running_sums(fixed, window, len(shape), EPS),
        }
        times = time_gradients(f"lncc of {shape}", measures, moving, 1e-3)
        yield [
            f"lncc and gradient, {batch} of {' x '.join(map(str, shape))}, window {window}",
            f"{times['ours'] / 1e3:.3g}",
            f"{times['peer'] / times['ours']:.1f}x running sums in PyTorch, and "
            f"{times['peer'] / times['default']:.1f}x with the default eps"
            + (f"; at least {TARGET}x" if (batch, shape, window) == CASES[0] else ""),
        ]


GROUPS = {"lncc": lncc}
