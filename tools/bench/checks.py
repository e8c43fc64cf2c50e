"""Checks that a row's implementations computed the same thing."""

import fastfields as ff
import torch

from .workload import Workload


class Mismatch(Exception):
    """An output is wrong."""


def tolerance_of(work: Workload, ours: torch.Tensor) -> float:
    """Round-off in the coordinates, and then one rounding to a compact type."""
    largest = float(ours.double().abs().max())
    drift = 16 * max(work.case.shape) * torch.finfo(getattr(torch, work.real)).eps * largest
    if not ours.is_floating_point():
        return float(drift + 0.5)
    return float(drift + (torch.finfo(ours.dtype).eps * largest if ours.itemsize < 4 else 0))


def agreement(work: Workload, name: str, ours: torch.Tensor, theirs: torch.Tensor) -> None:
    """Peers round float32 coordinates their own way, which moves a few points across a knot."""
    error = (ours.cpu().to(theirs.dtype) - theirs.cpu()).abs()
    if work.case.operation in ("pull", "affine"):
        error *= work.interior
    fraction = 1 - int((error <= tolerance_of(work, ours)).sum()) / error.numel()
    if fraction > 1e-3:
        raise Mismatch(f"{fraction:.2%} of the output differs from {name}'s")


def as_on_the_cpu(work: Workload, on_gpu: torch.Tensor, on_cpu: torch.Tensor) -> None:
    """Every element must agree, at the boundaries too."""
    error = float((on_gpu.cpu().double() - on_cpu.double()).abs().max())
    if not error <= tolerance_of(work, on_cpu) + (0 if on_cpu.is_floating_point() else 0.5):
        raise Mismatch(f"the output differs from the CPU's by {error:.3g}")


def locality(work: Workload, with_holes: torch.Tensor, finite: torch.Tensor) -> None:
    """The ball keeps its values, except near its surface."""
    fraction = float(((with_holes - finite).abs() <= tolerance_of(work, finite)).float().mean())
    if not 0.35 < fraction < 0.65:
        raise Mismatch(f"{fraction:.0%} of the output is as without the NaNs")


def adjoint(work: Workload, pushed: torch.Tensor, pulled: torch.Tensor) -> None:
    left = float((pushed.cpu().double() * work.field).sum())
    right = float((pulled.cpu().double() * work.values).sum())
    if not abs(left - right) <= 1e-6 * abs(right):
        raise Mismatch(f"<push v, f> is {left}, but <v, pull f> is {right}")


def majority(work: Workload, voted: torch.Tensor) -> None:
    """A voxel with over half of the weight wins the vote."""
    weight = (1 - (work.grid - work.grid.round()).abs()).prod(-1, keepdim=True)
    nearest = ff.pull(work.field, work.grid, order=0, channel_axis=-1)
    if ((voted.cpu() != nearest) & (weight > 0.501)).any():
        raise Mismatch("a label with over half of the weight lost the vote")
