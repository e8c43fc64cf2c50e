"""The parts of a registration step beside the floor. They need no scan and no other library, so the
GPU check times them too. `groups` compares each with its peers."""

from collections.abc import Callable, Iterator
from functools import partial

import fastfields as ff
import numpy as np
import torch
from torch import Tensor

from .workload import warp_grid

Part = tuple[str, Callable[[], object], int]  # a name, a call, and the bytes of its floor


def with_gradient(
    function: Callable[[Tensor], Tensor], x: Tensor, d_out: Tensor | None = None
) -> Callable[[], Tensor]:
    x = x.detach().requires_grad_()
    return lambda: torch.autograd.grad(function(x), x, d_out)[0]


def parts(device: str, side: int) -> Iterator[Part]:
    shape = (side,) * 3
    noise = np.random.default_rng(0).random((2, *shape), np.float32)
    moved = warp_grid(shape, 3, "float32") - np.moveaxis(np.indices(shape, np.float32), 0, -1)
    a, b, flow, one = (
        torch.tensor(x, dtype=torch.float32).to(device) for x in (noise[0], noise.mean(0), moved, 1)
    )
    out, volume = torch.empty_like(a), int(a.nbytes)
    for sigma in (1, 3):
        yield f"gaussian {sigma}", partial(ff.gaussian, a, sigma, out=out), 2 * volume
    for size in (9, 51):
        yield f"box {size}", partial(ff.box, a, size, out=out), 2 * volume
    for name, call, volumes in [
        ("lncc", with_gradient(partial(ff.lncc, a, ndim=3), b, one), 3),
        ("mutual_information", with_gradient(partial(ff.mutual_information, a, ndim=3), b, one), 3),
        ("jacobian_det", with_gradient(ff.jacobian_det, flow, a), 4 + 7),
        ("exp of 7 steps", with_gradient(partial(ff.exp, steps=7), flow, flow), 7 * (6 + 9)),
    ]:
        yield f"{name}, with its gradient", call, volumes * volume
