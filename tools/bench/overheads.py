"""The cost of a Python call on tiny arrays. `python -m bench.overheads` prints it alone."""

import itertools
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import fastfields as ff
import numpy as np
import torch


def _microseconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=100, repeat=100)) / 100 * 1e6


def _calls(asarray: Callable[[Any], Any]) -> dict[str, Callable[[], object]]:
    field, grid, out = (asarray(np.ones((4, 4, 4, *last), np.float32)) for last in ((), (3,), ()))
    # Far more shapes than the cache has plans, so every call misses it.
    shapes = itertools.product(range(2, 15), repeat=3)
    fields = itertools.cycle([asarray(np.ones(shape, np.float32)) for shape in shapes])
    return {
        "": lambda: ff.pull(field, grid),
        ", with out=": lambda: ff.pull(field, grid, out=out),
        ", of new shapes": lambda: ff.pull(next(fields), grid),
    }


def measure(device: str) -> Iterator[tuple[str, float, int | None]]:
    """Each row's name, its microseconds and its target."""
    libraries: dict[str, tuple[Callable[[Any], Any], tuple[int | None, ...]]] = {
        "NumPy": (np.asarray, (15, 15, 31)),
        "PyTorch": (lambda array: torch.from_numpy(array).to(device), (30, 30, None)),
    }
    for library, (asarray, targets) in libraries.items():
        for (case, call), target in zip(_calls(asarray).items(), targets, strict=True):
            yield library + case, _microseconds(call), target


if __name__ == "__main__":
    for name, microseconds, _ in measure("cpu"):
        print(f"{name}: {microseconds:.1f} microseconds")
