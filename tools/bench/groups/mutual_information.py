"""Mutual information with its gradient by one image, beside dense Parzen windows in PyTorch."""

from collections.abc import Iterator

import fastfields as ff
import torch
from torch import Tensor

from . import Rows
from .lncc import Measure, time_gradients

BINS, VOLUME = 32, (112, 128, 80)


def _windows(images: Tensor) -> Tensor:
    """For each item, voxel and bin, of intensities from 0 to 1."""
    at = 1 + (BINS - 3) * images.flatten(1).unsqueeze(-1)
    cells = at.detach().floor().clamp(max=BINS - 3)
    u, v = at - cells, 1 - (at - cells)
    taps = torch.cat(
        [v**3 / 6, 2 / 3 - u * u * (1 - u / 2), 2 / 3 - v * v * (1 - v / 2), u**3 / 6], -1
    )
    bins = cells.long() + torch.arange(-1, 3, device=images.device)
    return taps.new_zeros(*taps.shape[:2], BINS).scatter(-1, bins, taps)


def _entropy(probabilities: Tensor) -> Tensor:
    return -(probabilities * (probabilities + 1e-20).log()).sum()


def dense_windows(fixed: Tensor) -> Measure:
    """The total over the items, with the windows of `fixed` computed only once."""
    of_fixed = _windows(fixed).mT

    def measure(moving: Tensor) -> Tensor:
        joint = of_fixed @ _windows(moving) / of_fixed.shape[-1]
        return _entropy(joint.sum(1)) + _entropy(joint.sum(2)) - _entropy(joint)

    return measure


def _ours(fixed: Tensor, ends: tuple[int, int] | None) -> Measure:
    return lambda moving: ff.mutual_information(
        fixed, moving, BINS, range=ends, ndim=fixed.ndim - 1
    ).sum()


def _cases(device: str) -> Iterator[tuple[str, Tensor, Tensor]]:
    def pair(*shape: int) -> tuple[Tensor, Tensor]:
        fixed = torch.rand(shape, device=device)
        return fixed, (fixed + torch.rand_like(fixed)) / 2

    fixed, moving = pair(1, *VOLUME)
    inside = torch.zeros_like(fixed)
    inside[:, 20:-20, 20:-20, 12:-12] = 1
    air = inside.clamp(min=0.02)
    yield "112 x 128 x 80 of noise", fixed, moving
    yield "the same, 70% zeros", fixed * inside, moving * inside
    yield "the same, 70% in one bin", fixed * air, moving * air
    yield "1024 of 32 x 32", *pair(1024, 32, 32)
    yield "28 x 32 x 20", *pair(1, 28, 32, 20)


def mutual_information(device: str) -> Rows:
    torch.manual_seed(0)
    for name, fixed, moving in _cases(device):
        moving.requires_grad_()
        measures = {
            "ours": _ours(fixed, (0, 1)),
            "default": _ours(fixed, None),
            "peer": dense_windows(fixed),
        }
        times = time_gradients(f"mutual information of {name}", measures, moving, 1e-2)
        yield [
            f"mutual information and gradient, {name}",
            f"{times['ours'] / 1e3:.3g}",
            f"{times['peer'] / times['ours']:.0f}x dense windows in PyTorch, and "
            f"{times['peer'] / times['default']:.0f}x with the images' own ranges",
        ]


GROUPS = {"mutual information": mutual_information}
