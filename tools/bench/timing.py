"""Timing of calls that are compared, and the memory bandwidth that bounds them."""

import statistics
import time
from collections.abc import Callable, Mapping

import numpy as np
import torch

MIN_RUNS, MAX_RUNS = 3, 25


def _milliseconds(run: Callable[[], object], device: str) -> float:
    if device == "cpu":
        start = time.perf_counter()
        run()
        return (time.perf_counter() - start) * 1e3
    # Queued behind a first call, the timed one does not wait for Python.
    before, after = (torch.Event("cuda", enable_timing=True) for _ in range(2))
    run()
    before.record()
    run()
    after.record()
    after.synchronize()
    return float(before.elapsed_time(after))


def median_times(
    runs: Mapping[str, Callable[[], object]], device: str, seconds: float
) -> dict[str, float]:
    """The median milliseconds of each call, given about this many seconds each.

    The calls are interleaved, so that changes in the machine's load affect them all.
    """
    times: dict[str, list[float]] = {name: [] for name in runs}
    for turn in range(1, MIN_RUNS + 1):
        for name, run in runs.items():
            time.sleep(0.02)  # the previous library's threads stop spinning
            samples = times[name]
            samples.append(_milliseconds(run, device))
            while (
                sum(samples) < seconds * 1e3 * turn / MIN_RUNS
                and len(samples) < MAX_RUNS * turn / MIN_RUNS
            ):
                samples.append(_milliseconds(run, device))
    return {name: statistics.median(samples) for name, samples in times.items()}


def copy_bandwidth(device: str) -> float:
    """Bytes read plus bytes written in a millisecond, by a copy far larger than any cache."""
    source, target = (torch.from_numpy(np.ones(1 << 26, np.float32)).to(device) for _ in range(2))
    copy = median_times({"copy": lambda: target.copy_(source)}, device, 0.5)["copy"]
    return 2 * int(source.nbytes) / copy
