"""Timing of calls that are compared, and the memory bandwidth that bounds them."""

import statistics
import time
import warnings
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial

import numpy as np
import torch

MIN_RUNS, MAX_RUNS = 3, 25
BATCH_CALLS = 10  # between two CUDA events, so that a graph's launch is a small part of the time


def _milliseconds(run: Callable[[], object], device: str) -> float:
    if device == "cpu":
        start = time.perf_counter()
        run()
        return (time.perf_counter() - start) * 1e3
    # Queued behind a first call, the timed one does not wait for Python.
    before, after = (torch.cuda.Event(enable_timing=True) for _ in range(2))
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


def _run_batch(run: Callable[[], object]) -> None:
    for _ in range(BATCH_CALLS):
        run()


def _capture_batch(run: Callable[[], object]) -> Callable[[], object]:
    run()  # compiles and loads its kernels, and fills the memory pools
    graph = torch.cuda.CUDAGraph()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The CUDA Graph is empty")
        with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
            _run_batch(run)
    replay: Callable[[], object] = graph.replay
    return replay


def kernel_times(
    runs: Mapping[str, Callable[[], object]],
    device: str,
    seconds: float,
    uncapturable: Collection[str] = (),
) -> dict[str, float]:
    """As `median_times`, but a GPU replays the calls from a graph, which leaves out Python's time.

    Calls that cannot be captured are enqueued back to back, so Python overlaps with their kernels.
    """
    if device == "cpu":
        return median_times(runs, device, seconds)
    batches = {
        name: partial(_run_batch, run) if name in uncapturable else _capture_batch(run)
        for name, run in runs.items()
    }
    return {name: t / BATCH_CALLS for name, t in median_times(batches, device, seconds).items()}


@cache
def copy_bandwidth(device: str) -> float:
    """Bytes read plus bytes written in a millisecond, by a copy far larger than any cache."""
    source, target = (torch.from_numpy(np.ones(1 << 26, np.float32)).to(device) for _ in range(2))
    copy = median_times({"copy": lambda: target.copy_(source)}, device, 0.5)["copy"]
    return 2 * int(source.nbytes) / copy
