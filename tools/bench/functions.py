"""Measures one row of the public functions: its implementations, their outputs and its target."""

import copy
import dataclasses
from typing import Any

import torch

from . import checks, implementations, rows, timing
from .implementations import Implementation
from .rows import OURS
from .workload import Workload

Outputs = dict[str, list[torch.Tensor]]


def _our_baseline(work: Workload, name: str) -> Implementation | None:
    """Another call of ours, if the target names one."""
    if name == rows.RESIZE_THEN_PULL:
        return implementations.resize_then_pull(work)
    changes: dict[str, dict[str, Any]] = {
        rows.OUR_PULL: {"operation": "pull", "dtype": work.real},
        rows.OUR_LINEAR: {"order": 1},
        rows.OUR_CUBIC: {"order": 3},
        rows.OUR_FLOAT32: {"dtype": "float32"},
        rows.CHANNEL_LAST: {"layout": "channel-last"},
    }
    if name not in changes:
        return None
    variant = Workload(dataclasses.replace(work.case, **changes[name]), work.device)
    variant.field = work.field.to(getattr(torch, work.real))
    return implementations.fastfields(variant)


def _implementations(work: Workload, row: rows.Row) -> dict[str, Implementation]:
    if work.case.holes:
        finite = implementations.fastfields(work)
        work.add_nans()
        return {OURS: implementations.fastfields(work), rows.OUR_FINITE: finite}
    case, candidates = work.case, {OURS: implementations.fastfields(work)}
    for baseline in {row.baseline, rows.OUR_PULL if case.operation == "push" else None}:
        if baseline and (ours := _our_baseline(work, baseline)):
            candidates[baseline] = ours
    for name, peer in implementations.installed_peers(work.device).items():
        if case.dtype == work.real and (theirs := peer.prepare(work)):
            candidates[name] = theirs
    return candidates


def measure(work: Workload, row: rows.Row, seconds: float) -> tuple[dict[str, float], Outputs]:
    """The milliseconds and the outputs of each implementation."""
    candidates = _implementations(work, row)
    outputs = {name: c.results(c.run()) for name, c in candidates.items()}
    runs = {name: c.run for name, c in candidates.items()}
    uncapturable = [name for name, c in candidates.items() if not c.is_capturable]
    return timing.kernel_times(runs, work.device, seconds, uncapturable), outputs


def _check_against_the_cpu(work: Workload, ours: list[torch.Tensor]) -> None:
    on_cpu = copy.copy(work)
    on_cpu.device = "cpu"
    reference = implementations.fastfields(on_cpu)
    for mine, expected in zip(ours, reference.results(reference.run()), strict=True):
        checks.as_on_the_cpu(work, mine, expected)


def check(work: Workload, outputs: Outputs) -> None:
    case, ours = work.case, outputs[OURS]
    if case.operation == "labels":
        return checks.majority(work, ours[0])
    if case.holes:
        return checks.locality(work, ours[0], outputs[rows.OUR_FINITE][0])
    if work.device != "cpu":
        _check_against_the_cpu(work, ours)
    if case.operation == "push":
        checks.adjoint(work, ours[0], outputs[rows.OUR_PULL][0])
    for name in outputs.keys() - {OURS, rows.OUR_PULL, rows.OUR_LINEAR, rows.OUR_CUBIC}:
        for mine, theirs in zip(ours, outputs[name], strict=True):
            checks.agreement(work, name, mine, theirs)


def target_status(row: rows.Row, times: dict[str, float], peers: list[str]) -> str:
    present = [name for name in peers if name in times]
    baseline = row.baseline or min(present, key=times.__getitem__, default="peer")
    if baseline not in times:
        return f"no {baseline}"
    speedup = times[baseline] / times[OURS]
    outcome = "met" if speedup >= row.speedup else "MISSED"
    if row.speedup < 1:
        return f"{1 / speedup:.2f}x the time of {baseline}; at most {1 / row.speedup:g}x: {outcome}"
    measured = "" if baseline in peers else f" ({speedup:.3g})"  # a peer's ratio has its own column
    return f"{row.speedup:g}x {baseline}{measured}: {outcome}"
