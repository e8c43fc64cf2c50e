"""Prints a table of times and ratios. It fails if outputs disagree, not if a target is missed."""

import argparse
import dataclasses
import importlib.metadata
import re
from functools import partial
from pathlib import Path
from typing import Any

import fastfields as ff
import torch
from fastfields import _core

from . import (
    checks,
    dropins,
    groups,
    implementations,
    overheads,
    regularisers,
    rows,
    timing,
)
from .implementations import Implementation
from .workload import Workload

OURS = "fastfields"


def our_baseline(work: Workload, name: str) -> Implementation | None:
    """Another call of ours, if the target names one."""
    if name == rows.RESIZE_THEN_PULL:
        return implementations.resize_then_pull(work)
    changes: dict[str, dict[str, Any]] = {
        rows.OUR_PULL: {"operation": "pull", "dtype": work.real},
        rows.OUR_LINEAR: {"order": 1},
        rows.OUR_FLOAT32: {"dtype": "float32"},
        rows.CHANNEL_LAST: {"layout": "channel-last"},
    }
    if name not in changes:
        return None
    variant = Workload(dataclasses.replace(work.case, **changes[name]), work.device)
    variant.field = work.field.to(getattr(torch, work.real))
    return implementations.fastfields(variant)


def implementations_for(work: Workload, row: rows.Row) -> dict[str, Implementation]:
    if work.case.holes:
        finite = implementations.fastfields(work)
        work.add_nans()
        return {OURS: implementations.fastfields(work), rows.OUR_FINITE: finite}
    case, candidates = work.case, {OURS: implementations.fastfields(work)}
    for baseline in {row.baseline, rows.OUR_PULL if case.operation == "push" else None}:
        if baseline and (ours := our_baseline(work, baseline)):
            candidates[baseline] = ours
    if case.dtype == work.real and case.operation != "coarse":
        for name, prepare in implementations.PEERS[work.device].items():
            if peer := prepare(work):
                candidates[name] = peer
    return candidates


def measure(work: Workload, row: rows.Row, seconds: float) -> dict[str, float]:
    candidates = implementations_for(work, row)
    ours = candidates[OURS].results(candidates[OURS].run())
    for name, other in list(candidates.items())[1:]:
        theirs = other.results(other.run())
        if work.case.operation == "labels":
            checks.majority(work, ours[0])
        elif work.case.holes:
            checks.locality(work, ours[0], theirs[0])
        elif name == rows.OUR_PULL:
            checks.adjoint(work, ours[0], theirs[0])
        elif name != rows.OUR_LINEAR:
            for mine, its in zip(ours, theirs, strict=True):
                checks.agreement(work, name, mine, its)
    return timing.median_times({n: c.run for n, c in candidates.items()}, work.device, seconds)


def target_status(row: rows.Row, times: dict[str, float], peers: list[str]) -> str:
    present = [name for name in peers if name in times]
    baseline = row.baseline or min(present, key=times.__getitem__, default=None)
    if baseline is None:
        return "no peer"
    speedup = times[baseline] / times[OURS]
    outcome = "met" if speedup >= row.speedup else "MISSED"
    if row.speedup < 1:
        return f"{1 / speedup:.2f}x the time of {baseline}; at most {1 / row.speedup:g}x: {outcome}"
    measured = "" if baseline in peers else f" ({speedup:.3g})"  # a peer's ratio has its own column
    return f"{row.speedup:g}x {baseline}{measured}: {outcome}"


def describe_machine(device: str, threads: int) -> str:
    if device == "cuda":
        return str(torch.cuda.get_device_name())
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else 'CPU'}, {threads} threads, {_core.isa()}"


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(cells: list[str]) -> None:
    print()
    print_row(cells)
    print("|---" * len(cells) + "|")


def compared(times: dict[str, float], names: list[str]) -> list[str]:
    return [f"{times[n]:.4g} ({times[n] / times[OURS]:.3g})" if n in times else "" for n in names]


def print_functions(args: argparse.Namespace, bandwidth: float) -> None:
    peers = list(implementations.PEERS[args.device])
    print_heading(["Work", OURS, "Floor", *peers, "Target"])
    for row in rows.headline(args.device) + (rows.breadth(args.device) if args.all else []):
        if args.only not in str(row.case):
            continue
        work = Workload(row.case, args.device)
        times = measure(work, row, args.seconds)
        times["Floor"] = work.floor_bytes / bandwidth
        cells = compared(times, ["Floor", *peers])
        line = [str(row.case), f"{times[OURS]:.3g}", *cells, target_status(row, times, peers)]
        print_row(line)


def print_regularisers(args: argparse.Namespace, bandwidth: float) -> None:
    others = [regularisers.FLOOR, regularisers.COMPILED]
    print_heading(["Flow", OURS, "Floor", regularisers.COMPILED, "Target"])
    for row in regularisers.rows(args.device, args.all):
        if args.only not in f"flow {row}":
            continue
        calls, floor_bytes = regularisers.prepare(row, args.device)
        times = timing.median_times(calls, args.device, args.seconds)
        times[regularisers.FLOOR] = floor_bytes / bandwidth
        ratio = times[OURS] / times[row.baseline]
        target = f"{ratio:.2f}x the time of {row.baseline}"
        if row.limit:
            target += f"; at most {row.limit:g}x: {'met' if ratio <= row.limit else 'MISSED'}"
        print_row([str(row), f"{times[OURS]:.3g}", *compared(times, others), target])


def print_applications(args: argparse.Namespace) -> None:
    if not groups.MRI.exists():
        raise SystemExit(f"the last rows need {groups.MRI}: apt install mricron-data")
    print_heading(["Application", "Seconds", "Target"])
    found = groups.find()
    found["mesh"] = partial(found["mesh"], path=args.mesh)
    for name, group in found.items():
        for cells in group(args.device) if args.only in f"application {name}" else ():
            print_row(cells)


def print_dropins(args: argparse.Namespace) -> None:
    print_heading(["Drop-in", OURS, "Original", "Target"])
    for pair in dropins.pairs(args.device):
        name = f"{pair.name}: {pair.case}"
        if args.only not in name:
            continue
        work = Workload(pair.case, args.device)
        ours, theirs = (pair.prepare(work, module) for module in pair.modules)
        mine, its = (torch.as_tensor(run()) for run in (ours, theirs))
        if not torch.allclose(mine, its, rtol=0, atol=checks.tolerance_of(work, mine)):
            raise SystemExit(f"{name}: the output differs by {float((mine - its).abs().max())}")
        times = timing.median_times({OURS: ours, "original": theirs}, args.device, args.seconds)
        speedup = times["original"] / times[OURS]
        target = f"{pair.speedup:g}x: {'met' if speedup >= pair.speedup else 'MISSED'}"
        print_row([name, f"{times[OURS]:.3g}", f"{times['original']:.4g} ({speedup:.3g})", target])


def print_overheads(device: str) -> None:
    print()
    print_heading(["A linear pull on 4x4x4 voxels, from", "Microseconds", "Target"])
    for name, microseconds, target in overheads.measure(device):
        print_row([name, f"{microseconds:.1f}", "" if target is None else str(target)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=ff.get_num_threads())
    parser.add_argument("--all", action="store_true", help="add the rows after the headline")
    parser.add_argument("--only", default="", metavar="TEXT", help="rows whose name holds this")
    parser.add_argument("--seconds", type=float, default=0.6, help="time for each library and row")
    parser.add_argument("--mesh", metavar="NPZ", help="vertices and faces, for the rows of meshes")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("there is no CUDA device")
    implementations.set_threads(args.threads)

    bandwidth = timing.copy_bandwidth(args.device)
    packages = ("torch", "scipy", "SimpleITK", "opencv-python-headless")
    print(f"{describe_machine(args.device, args.threads)}; copy at {bandwidth / 1e6:.1f} GB/s")
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages))
    print("Median milliseconds, with each one's ratio to ours in brackets.")
    print_functions(args, bandwidth)
    print_regularisers(args, bandwidth)
    print_dropins(args)
    print_overheads(args.device)
    if args.all:
        print_applications(args)


main()
