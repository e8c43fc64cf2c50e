"""Prints tables of times and ratios. It fails if outputs disagree, not if a target is missed."""

import argparse
import importlib
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fastfields as ff
import torch
from fastfields import _core

from . import (
    checks,
    dropins,
    functions,
    groups,
    implementations,
    overheads,
    parts,
    regularisers,
    rows,
    threads,
    timing,
)
from .rows import FLOOR, OURS
from .table import Table
from .workload import Workload


def compared(times: dict[str, float], names: list[str]) -> list[str]:
    """Our time, and then the others' with their ratios to it."""
    others = [f"{times[n]:.4g} ({times[n] / times[OURS]:.3g})" if n in times else "" for n in names]
    return [f"{times[OURS]:.3g}", *others]


def print_functions(args: argparse.Namespace) -> Table:
    peers = list(implementations.installed_peers(args.device))
    table = Table(["Work", OURS, "Floor", *peers, "Target"])
    breadth = rows.breadth(args.side) if args.all else []
    for row in rows.headline(args.device, args.side) + breadth:
        if args.only not in str(row.case):
            continue
        with table.measuring(str(row.case)):
            work = Workload(row.case, args.device)
            times, outputs = functions.measure(work, row, args.seconds)
            times[FLOOR] = work.floor_bytes / timing.copy_bandwidth(args.device)
            target = functions.target_status(row, times, peers)
            table.add([str(row.case), *compared(times, [FLOOR, *peers]), target])
            functions.check(work, outputs)
    return table


def print_regularisers(args: argparse.Namespace) -> Table:
    table = Table(["Flow", OURS, "Floor", regularisers.COMPILED, "Target"])
    for row in regularisers.rows(args.device, args.side, args.all):
        if args.only not in f"flow {row}":
            continue
        with table.measuring(str(row)):
            calls, floor_bytes = regularisers.prepare(row, args.device)
            times = timing.kernel_times(calls, args.device, args.seconds)
            times[FLOOR] = floor_bytes / timing.copy_bandwidth(args.device)
            ratio = times[OURS] / times[row.baseline]
            target = f"{ratio:.2f}x the time of {row.baseline}"
            if row.limit:
                target += f"; at most {row.limit:g}x: {'met' if ratio <= row.limit else 'MISSED'}"
            table.add([str(row), *compared(times, [FLOOR, regularisers.COMPILED]), target])
    return table


def print_parts(args: argparse.Namespace) -> Table:
    table = Table(["Part of a registration step", OURS, "Floor"])
    for name, call, floor_bytes in parts.parts(args.device, args.side):
        if args.only not in f"part {name}":
            continue
        with table.measuring(name):
            times = timing.kernel_times({OURS: call}, args.device, args.seconds, [OURS])
            times[FLOOR] = floor_bytes / timing.copy_bandwidth(args.device)
            table.add([name, *compared(times, [FLOOR])])
    return table


def print_dropins(args: argparse.Namespace) -> Table:
    table = Table(["Drop-in", OURS, "Original", "Target"])
    for pair in dropins.pairs(args.device, args.side):
        name = f"{pair.name}: {pair.case}"
        if args.only not in name:
            continue
        with table.measuring(name):
            work = Workload(pair.case, args.device)
            ours, theirs = (pair.prepare(work, module) for module in pair.modules)
            mine, its = (torch.as_tensor(run()) for run in (ours, theirs))
            if not torch.allclose(mine, its, rtol=0, atol=checks.tolerance_of(work, mine)):
                raise checks.Mismatch(f"the output differs by {float((mine - its).abs().max())}")
            times = timing.median_times({OURS: ours, "original": theirs}, args.device, args.seconds)
            is_met = times["original"] / times[OURS] >= pair.speedup
            target = f"{pair.speedup:g}x: {'met' if is_met else 'MISSED'}"
            table.add([name, *compared(times, ["original"]), target])
    return table


def print_overheads(args: argparse.Namespace) -> Table:
    table = Table(["A linear pull on 4x4x4 voxels, from", "Microseconds", "Target"])
    for name, microseconds, target in overheads.measure(args.device):
        table.add([name, f"{microseconds:.1f}", "" if target is None else str(target)])
    return table


def print_threads(args: argparse.Namespace) -> Table:
    gains = [f"Speed-up on {count}" for count in threads.counts(args.threads)[1:]]
    table = Table(["On the CPU", "One thread", *gains])
    for name, call in threads.calls(args.side) if args.device == "cpu" else ():
        if args.only in f"threads {name}":
            one, *others = threads.measure(call, args.threads, args.seconds)
            table.add([name, f"{one:.3g}", *(f"{one / time:.2f}" for time in others)])
    return table


def print_groups(
    kind: str, chosen: dict[str, Callable[..., groups.Rows]], args: argparse.Namespace
) -> Table:
    if not groups.MRI.exists():
        raise SystemExit(f"the last rows need {groups.MRI}: apt install mricron-data")
    table = Table([kind.capitalize(), "Seconds", "Target"])
    for name, group in chosen.items():
        for cells in group(args.device) if args.only in f"{kind} {name}" else ():
            table.add(cells)
    return table


def print_jobs(args: argparse.Namespace) -> Table:
    return print_groups("job", groups.find("JOBS"), args)


def print_applications(args: argparse.Namespace) -> Table:
    found = groups.find("GROUPS")
    found["mesh"] = partial(found["mesh"], path=args.mesh)
    return print_groups("application", found, args)


HEADLINE_TABLES = {
    "functions": print_functions,
    "regularisers": print_regularisers,
    "parts": print_parts,
    "dropins": print_dropins,
    "overheads": print_overheads,
    "jobs": print_jobs,
}
TABLES = HEADLINE_TABLES | {"threads": print_threads, "applications": print_applications}


def print_setting(args: argparse.Namespace) -> None:
    if args.device == "cuda":
        machine = torch.cuda.get_device_name()
    else:
        model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        machine = f"{model[1] if model else 'CPU'}, {args.threads} threads, {_core.isa()}"
    print(f"{machine}; copy at {timing.copy_bandwidth(args.device) / 1e6:.1f} GB/s")
    installed = implementations.installed_peers(args.device)
    versions = [
        f"{name} {importlib.import_module(peer.module).__version__}"
        if name in installed
        else f"{name} is not installed, and is left out"
        for name, peer in implementations.PEERS[args.device].items()
    ]
    print("; ".join(versions))
    print("Median milliseconds, with each one's ratio to ours in brackets.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=ff.get_num_threads())
    parser.add_argument("--all", action="store_true", help="add the rows after the headline")
    parser.add_argument("--tables", nargs="+", choices=list(TABLES), help="print only these")
    parser.add_argument("--only", default="", metavar="TEXT", help="rows whose name holds this")
    parser.add_argument("--side", type=int, help="of the volumes (default: 192, and 256 on a GPU)")
    parser.add_argument("--seconds", type=float, default=0.6, help="time for each library and row")
    parser.add_argument("--mesh", metavar="NPZ", help="vertices and faces, for the rows of meshes")
    args = parser.parse_args()
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA device")
    args.side = args.side or (256 if args.device == "cuda" else 192)
    args.tables = args.tables or list(TABLES if args.all else HEADLINE_TABLES)
    return args


def main() -> None:
    args = parse_arguments()
    implementations.set_threads(args.threads)
    if args.device == "cuda":
        implementations.share_one_stream()
    print_setting(args)
    if failures := sum(TABLES[name](args).failures for name in args.tables):
        raise SystemExit(f"{failures} of the rows failed")


main()
