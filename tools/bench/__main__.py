"""Prints a table of times and ratios. It fails if outputs disagree, not if a target is missed."""

import argparse
import dataclasses
import importlib.metadata
import re
from pathlib import Path

import torch
from fastfields import _core

from . import contenders, rows, timing
from .contenders import Contender
from .workload import Case, Workload

OURS = "fastfields"


def check_agreement(work: Workload, name: str, ours: torch.Tensor, theirs: torch.Tensor) -> None:
    """Peers round float32 coordinates their own way, which moves a few points across a knot."""
    error = (ours.cpu() - theirs.cpu()).abs()
    if work.case.operation in ("pull", "affine"):
        error *= work.interior
    tolerance = 16 * max(work.case.shape) * torch.finfo(ours.dtype).eps * float(ours.abs().max())
    share = 1 - int((error <= tolerance).sum()) / error.numel()
    if share > 1e-3:
        raise SystemExit(f"{work.case}: {share:.2%} of the output differs from {name}'s")


def check_adjoint(work: Workload, pushed: torch.Tensor, pulled: torch.Tensor) -> None:
    left = float((pushed.cpu().double() * work.field).sum())
    right = float((pulled.cpu().double() * work.values).sum())
    if not abs(left - right) <= 1e-6 * abs(right):
        raise SystemExit(f"{work.case}: <push v, f> is {left}, but <v, pull f> is {right}")


def line_up(work: Workload, row: rows.Row, threads: int) -> dict[str, Contender]:
    def variant(case: Case) -> Contender:
        return contenders.fastfields(Workload(case, work.device), threads)

    entered = {OURS: contenders.fastfields(work, threads)}
    if work.case.operation == "push":
        entered[rows.OUR_PULL] = variant(dataclasses.replace(work.case, operation="pull"))
    if row.rival == rows.CHANNEL_LAST:
        entered[row.rival] = variant(dataclasses.replace(work.case, layout="channel-last"))
    for name, prepare in contenders.PEERS[work.device].items():
        if peer := prepare(work):
            entered[name] = peer
    return entered


def measure(work: Workload, row: rows.Row, threads: int, seconds: float) -> dict[str, float]:
    entered = line_up(work, row, threads)
    ours = entered[OURS].results(entered[OURS].run())
    for name, other in list(entered.items())[1:]:
        theirs = other.results(other.run())
        if name == rows.OUR_PULL:
            check_adjoint(work, ours[0], theirs[0])
            continue
        for mine, its in zip(ours, theirs, strict=True):
            check_agreement(work, name, mine, its)
    return timing.median_times({n: c.run for n, c in entered.items()}, work.device, seconds)


def verdict(row: rows.Row, times: dict[str, float], peers: list[str]) -> str:
    present = [name for name in peers if name in times]
    rival = row.rival or min(present, key=times.__getitem__, default=None)
    if rival is None:
        return "no peer"
    speedup = times[rival] / times[OURS]
    outcome = "met" if speedup >= row.speedup else "MISSED"
    if row.speedup < 1:
        return f"{1 / speedup:.2f}x the time of {rival}; at most {1 / row.speedup:g}x: {outcome}"
    return f"{row.speedup:g}x {rival}: {outcome}"


def describe_machine(device: str, threads: int) -> str:
    if device == "cuda":
        return str(torch.cuda.get_device_name())
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else 'CPU'}, {threads} threads, {_core.isa()}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=_core.threads(None))
    parser.add_argument("--all", action="store_true", help="add the rows after the headline")
    parser.add_argument("--only", default="", metavar="TEXT", help="rows whose name holds this")
    parser.add_argument("--seconds", type=float, default=0.6, help="time for each library and row")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no CUDA device")
    contenders.set_peer_threads(args.threads)

    peers, bandwidth = list(contenders.PEERS[args.device]), timing.copy_bandwidth(args.device)
    packages = ("torch", "scipy", "SimpleITK", "opencv-python-headless")
    print(f"{describe_machine(args.device, args.threads)}; copy at {bandwidth / 1e6:.1f} GB/s")
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages))
    print("Median milliseconds, with each one's ratio to ours in brackets.\n")
    print("| " + " | ".join(["Work", OURS, "Floor", *peers, "Target"]) + " |")
    print("|---" * (len(peers) + 4) + "|")
    for row in rows.headline(args.device) + (rows.breadth(args.device) if args.all else []):
        if args.only not in str(row.case):
            continue
        work = Workload(row.case, args.device)
        times = measure(work, row, args.threads, args.seconds)
        times["Floor"] = work.floor_bytes / bandwidth
        cells = [
            f"{times[name]:.4g} ({times[name] / times[OURS]:.3g})" if name in times else ""
            for name in ["Floor", *peers]
        ]
        line = [str(row.case), f"{times[OURS]:.3g}", *cells, verdict(row, times, peers)]
        print("| " + " | ".join(line) + " |", flush=True)


main()
