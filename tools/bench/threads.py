"""How the CPU's times fall as threads are added."""

from collections.abc import Callable, Iterator
from functools import partial

import fastfields as ff
import numpy as np

from . import implementations, regularisers, timing
from .workload import Case, Workload


def counts(most: int) -> list[int]:
    return sorted({most, *(1 << power for power in range(most.bit_length()))})


def calls(side: int) -> Iterator[tuple[str, Callable[[], object]]]:
    cube = (side,) * 3
    for case in [
        *(Case(operation, order, cube) for operation in ("pull", "push") for order in (1, 3)),
        Case("backward", 1, cube),
        Case("coarse", 3, cube),
        Case("prefilter", 3, cube),
        Case("resize", 1, cube, source=(side // 2,) * 3),
        Case("distance", 0, cube),
    ]:
        yield str(case), implementations.fastfields(Workload(case, "cpu")).run
    reg = ff.FlowRegulariser(3, **regularisers.PENALTIES["all"])
    flow = np.random.default_rng(0).random((*cube, 3), np.float32)
    matvec = partial(reg.matvec, flow, out=np.empty_like(flow))
    yield str(regularisers.Row("matvec", "all", cube)), matvec
    g = flow[::2, ::2, ::2].copy()
    solve = partial(reg.solve, g, hessian=np.ones_like(g), method="multigrid")
    yield str(regularisers.Row("multigrid solve", "all", g.shape[:3])), solve


def measure(call: Callable[[], object], most: int, seconds: float) -> list[float]:
    """The milliseconds on each of `counts(most)` threads."""

    def on_threads(count: int) -> None:
        ff.set_num_threads(count)
        call()

    runs = {str(count): partial(on_threads, count) for count in counts(most)}
    times = timing.median_times(runs, "cpu", seconds)
    ff.set_num_threads(most)
    return list(times.values())
