"""What INDEX32 and the static lists cost to build, and what they gain: build_cost.py cpu|cuda"""

import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHOICES = [
    "",
    "INDEX32=0",
    "STATIC_ORDERS= STATIC_BOUNDS=",
    "STATIC_BOUNDS=all",
    "STATIC_ORDERS=all",
]
ROUNDS = 15


def time_calls(device: str) -> dict[str, float]:
    """Milliseconds, in the process that has one of the builds."""
    import fastfields as ff
    import numpy as np

    xp: Any = np if device == "cpu" else __import__("cupy")
    shape = (128,) * 3
    field = xp.asarray(np.random.default_rng(0).random(shape, np.float32))
    turn = np.eye(3) + np.cross(np.eye(3), [0.1] * 3)
    grid = xp.asarray((np.indices(shape).T @ turn).transpose(2, 1, 0, 3), np.float32, order="C")
    shared: dict[str, Any] = {"prefilter": False, "out": xp.empty_like(field)}
    calls: dict[str, Callable[[], Any]] = {
        "pull 1": lambda: ff.pull(field, grid, **shared),
        "pull 3": lambda: ff.pull(field, grid, order=3, **shared),
        "pull 3, zero": lambda: ff.pull(field, grid, order=3, bound="zero", **shared),
        "pull 2": lambda: ff.pull(field, grid, order=2, **shared),
        "push 1": lambda: ff.push(field, grid, shape=shape, **shared),
    }
    times = {}
    for name, call in calls.items():
        samples = []
        for _ in range(9):
            start = time.perf_counter()
            float(call()[0, 0, 0])  # which waits for a GPU
            samples.append(1e3 * (time.perf_counter() - start))
        times[name] = statistics.median(samples)
    return times


def build(folder: Path, variables: list[str], device: str) -> list[str]:
    """Compiles one back end, and returns its cells."""
    make = ["make", "-s", f"-j{os.cpu_count()}", f"BUILDDIR={folder}", *variables]
    target = "library" if device == "cpu" else "cuda-objects"
    process = subprocess.Popen([*make, target], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"the build with {variables} failed")
    objects = list(folder.glob("obj/*.o"))
    symbols = subprocess.run(["nm", *objects], capture_output=True, text=True, check=True).stdout
    leaf = r" t gather_\dd_" if device == "cpu" else r" _ZGV\w*__device_stub__"
    if device == "cpu" or has_gpu():
        subprocess.run([*make, "python"], stdout=subprocess.DEVNULL, check=True)
    return [
        str(len(re.findall(leaf, symbols))),
        f"{sum(path.stat().st_size for path in objects) / 1e6:.1f}",
        f"{used.ru_utime + used.ru_stime:.0f}",
        f"{used.ru_maxrss / 1024:.0f}",
    ]


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists()


def main(device: str) -> None:
    extra = ["CUDA=1", "CUDA_ARCH=90", "ISAS="] if device == "cuda" else []
    with tempfile.TemporaryDirectory() as root:
        folders = {choice: Path(root, str(i)) for i, choice in enumerate(CHOICES)}
        cells = {
            c: build(folder, [*shlex.split(c), *extra], device) for c, folder in folders.items()
        }
        times: dict[str, dict[str, float]] = {choice: {} for choice in CHOICES}
        for _ in range(ROUNDS if device == "cpu" or has_gpu() else 0):  # the builds are interleaved
            for choice, folder in folders.items():
                words = [sys.executable, "-B", "-P", __file__, device, "time"]
                found = subprocess.check_output(
                    words, env=os.environ | {"PYTHONPATH": f"{folder}/python"}
                )
                times[choice] = {
                    n: min(t, times[choice].get(n, t)) for n, t in json.loads(found).items()
                }
    heading = ["Variables", "Leaves", "MB", "CPU-seconds", "Peak MB", *times[""]]
    print("| " + " | ".join(heading) + " |\n" + "|---" * len(heading) + "|")
    for choice in CHOICES:
        row = [
            f"`{choice}`" if choice else "defaults",
            *cells[choice],
            *[f"{t:.1f}" for t in times[choice].values()],
        ]
        print("| " + " | ".join(row) + " |")


if sys.argv[2:]:
    print(json.dumps(time_calls(sys.argv[1])))
else:
    main(sys.argv[1])
