"""How our own times change with the size, the batch and the device."""

from collections.abc import Callable
from functools import partial
from typing import Any

import fastfields as ff
import torch

from .. import implementations, timing
from ..workload import Case, Workload
from . import Rows


def _call(case: Case, device: str) -> Callable[[], Any]:
    return implementations.fastfields(Workload(case, device)).run


def _cases(side: int) -> list[Case]:
    cube = (side,) * 3
    return [
        *(Case(operation, order, cube) for operation in ("pull", "push") for order in (1, 3)),
        Case("prefilter", 3, cube),
        Case("resize", 1, cube, source=(side // 2,) * 3),
    ]


def growth(device: str) -> Rows:
    for usual, large in zip(_cases(192), _cases(414), strict=True):
        calls = {"usual": _call(usual, device), "large": _call(large, device)}
        times = timing.median_times(calls, device, 0.6)
        yield [
            str(large),
            f"{times['large'] / 1e3:.3g}",
            f"{times['large'] / times['usual']:.1f}x a tenth of it",
        ]


def batches(device: str) -> Rows:
    for side, count in ((32, 1000), (256, 16)):
        work = Workload(Case("pull", 1, (side, side), batch=count), device)
        arrays = [work.ours(work.field, "field"), work.ours(work.grid, "grid")]
        pull, items = partial(ff.pull, channel_axis=-1), list(zip(*arrays, strict=True))

        def loop(pull: Any = pull, items: Any = items) -> object:
            return [pull(*item) for item in items]

        times = timing.median_times({"batch": partial(pull, *arrays), "loop": loop}, device, 0.6)
        yield [
            str(work.case),
            f"{times['batch'] / 1e3:.3g}",
            f"{times['loop'] / times['batch']:.1f}x a loop of calls",
        ]


def crossover(device: str) -> Rows:
    """In wall time, which includes launches and synchronisation."""

    def pull(arrays: list[torch.Tensor], where: str) -> None:
        ff.pull(*[array.to(where) for array in arrays]).to(arrays[0].device)
        torch.cuda.synchronize()

    for side in (8, 16, 32, 64, 128, 256) if device == "cuda" else ():
        work = Workload(Case("pull", 1, (side,) * 3), "cpu")
        host = [work.field[..., 0].pin_memory(), work.grid.contiguous().pin_memory()]
        calls = {
            "cpu": partial(pull, host, "cpu"),
            "resident": partial(pull, [array.cuda() for array in host], "cuda"),
            "moved": partial(pull, host, "cuda"),
        }
        times = timing.median_times(calls, "cpu", 0.3)
        gains = [times["cpu"] / times[name] for name in ("resident", "moved")]
        yield [
            str(work.case),
            f"{times['resident'] / 1e3:.3g}",
            "{:.2f}x the CPU; {:.2f}x with transfers".format(*gains),
        ]


GROUPS = {"growth": growth, "batch": batches, "crossover": crossover}
