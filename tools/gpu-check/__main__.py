"""Builds fastfields for this machine's GPU, tests and times it there, and writes one report.

It goes on past a failed step, and exits with 1 if any failed. It needs no network.
"""

import argparse
import os
import signal
import sys
import time
from pathlib import Path

import machine
import plan
from report import Report
from runner import run

CORES_FOR_TEN_MINUTES = 16


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 tools/gpu-check", description=__doc__)
    parser.add_argument("--report", type=Path, help="the file to write (default: BUILD/report.txt)")
    parser.add_argument(
        "--build",
        type=Path,
        default=machine.ROOT / "build/gpu-check",
        help="the folder to build in, and for the logs (default: build/gpu-check)",
    )
    parser.add_argument(
        "--kit",
        type=Path,
        help="the folder from `make gpu-kit` (default: build/gpu-kit if it exists, else none)",
    )
    parser.add_argument(
        "--minutes",
        type=float,
        default=10 * max(1, CORES_FOR_TEN_MINUTES / machine.CORES),
        help="the time limit, which scales each step's (default: 10 on 16 cores, more on fewer)",
    )
    parser.add_argument("--emulator", action="store_true", help="rehearse on the CUDA emulator")
    args = parser.parse_args()
    if args.kit and not args.kit.is_dir():
        parser.error(f"--kit: {args.kit} is not a folder")
    kit = args.kit or machine.ROOT / "build/gpu-kit"
    args.kit = kit.resolve() if kit.is_dir() else None
    args.build = args.build.resolve()
    args.report = (args.report or args.build / "report.txt").resolve()
    return args


def main() -> int:
    start, args = time.monotonic(), parse_arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("gpu-check: terminated"))
    os.chdir(machine.ROOT)
    try:
        host = machine.prepare(args.build, args.kit, args.emulator)
    except machine.NoGpu as error:
        report = Report(args.report, [f"There is no usable GPU: {error}"], [])
        return report.finish()
    phases = plan.phases(host, args.minutes)
    report = Report(args.report, machine.describe(host), [s for steps in phases for s in steps])
    # The rest of the time is for stopping the jobs and writing the report.
    deadline = start + 0.96 * 60 * args.minutes
    for steps in phases:
        run(steps, host.build / "logs", deadline, report.update)
    return report.finish()


sys.exit(main())
