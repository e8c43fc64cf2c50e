"""The rows for the regularisers and posdef, whose targets are multiples of the floor."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import fastfields as ff
import numpy as np
import torch
from torch.nn.functional import pad

from .checks import Mismatch
from .rows import FLOOR, OURS

PENALTIES: dict[str, dict[str, Any]] = {
    "membrane": {"membrane": 1},
    "bending": {"bending": 1},
    "all": {"absolute": 1e-3, "membrane": 0.1, "bending": 1, "shears": 0.5, "div": 0.2},
}
MATVEC, COMPILED = "our matvec", "torch.compile"


class Row(NamedTuple):
    """The target is to take at most `limit` times as long as `baseline`."""

    operation: str
    penalties: str
    shape: tuple[int, ...]
    limit: float | None = None
    baseline: str = FLOOR
    variant: str = ""  # a boundary, "channel-first", "fortran", "float64" or "batch 1000"

    def __str__(self) -> str:
        words = [self.operation, self.penalties, "x".join(map(str, self.shape)), self.variant]
        return ", ".join(filter(None, words))


def rows(device: str, side: int, has_breadth: bool) -> list[Row]:
    cube = (side,) * 3
    limits = (1.3, 2, 3, 4, None) if device == "cuda" else (2, 3, 5, 4, 2)
    headline = [
        *(Row("matvec", name, cube, limit) for name, limit in zip(PENALTIES, limits, strict=False)),
        Row("relax", "all", cube, limits[3], MATVEC),
        Row("sym_solve", "", cube, limits[4]),
    ]
    variants = ("channel-first", "fortran", "float64", "dft", "sliding", "dct1")
    shapes = ((181, 217, 181), (2048, 2048), (round(side * 10 ** (1 / 3)),) * 3)
    breadth = [
        *(
            Row(operation, "all", cube)
            for operation in ("weighted", "forward", "energy", "precond")
        ),
        *(Row("matvec", "all", cube, variant=variant) for variant in variants),
        *(Row("matvec", "all", shape) for shape in shapes),
        Row("matvec", "all", (32, 32), variant="batch 1000"),
    ]
    return headline + breadth * has_breadth


def _noise(row: Row, channels: int, seed: int, device: str) -> torch.Tensor:
    """(batch, *shape, channels), allocated by NumPy for its huge pages."""
    shape = (1000 if row.variant == "batch 1000" else 1, *row.shape, channels)
    axes = list(range(len(shape)))
    if row.variant == "fortran":
        axes.reverse()
    elif row.variant == "channel-first":
        axes.insert(1, axes.pop())
    dtype = np.float64 if row.variant == "float64" else np.float32
    memory = np.random.default_rng(seed).random([shape[a] for a in axes], dtype)
    return torch.from_numpy(memory).to(device).permute(*np.argsort(axes).tolist())


def _membrane(x: torch.Tensor) -> torch.Tensor:
    p, inner = pad(x, (1,) * 6, mode="replicate"), slice(1, -1)
    sides = (slice(None, -2), slice(2, None))
    return 6 * x - sum(
        p[..., s, inner, inner] + p[..., inner, s, inner] + p[..., inner, inner, s] for s in sides
    )


def _bending(x: torch.Tensor) -> torch.Tensor:
    return _membrane(_membrane(x))


def _expect(what: str, left: torch.Tensor, right: torch.Tensor) -> None:
    if not float((left - right).abs().max()) <= 1e-4 * float(right.abs().max()):
        raise Mismatch(what)


def _dot(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a * b).sum(dtype=torch.float64)


def _compiled_peer(row: Row, x: torch.Tensor, ours: torch.Tensor) -> dict[str, Callable[[], Any]]:
    planar = x.movedim(-1, 1).contiguous()
    compiled = torch.compile(_membrane if row.penalties == "membrane" else _bending)
    try:
        theirs = compiled(planar)
    except RuntimeError as error:  # it needs compilers and headers that a machine may lack
        print(f"{COMPILED} is left out: {error}", file=sys.stderr)
        return {}
    _expect(f"the output differs from {COMPILED}'s", ours.movedim(-1, 1), theirs)
    return {COMPILED: lambda: compiled(planar)}


def prepare(row: Row, device: str) -> tuple[dict[str, Callable[[], object]], int]:
    """Checks the result, and returns the calls to time and the bytes of the floor."""
    ndim, operation = len(row.shape), row.operation
    bound: Any = row.variant if row.variant in ("dft", "sliding", "dct1") else "dct2"
    reg = ff.FlowRegulariser(ndim, **PENALTIES.get(row.penalties, {}), bound=bound)
    x, out = _noise(row, ndim, 0, device), _noise(row, ndim, 1, device)
    h = (
        _noise(row, ndim * (ndim + 1) // 2, 2, device)
        if operation in ("relax", "sym_solve", "forward", "precond")
        else None
    )
    if h is not None:
        h[..., :ndim] += ndim
    w = _noise(row, 1, 3, device) + 0.5 if operation == "weighted" else None
    passes = {"energy": 1, "relax": 3}.get(operation, 2)
    floor = passes * x.nbytes + sum(array.nbytes for array in (h, w) if array is not None)

    runs: dict[str, Callable[[], Any]] = {
        "sym_solve": lambda: ff.sym_solve(h, x, out=out),
        "precond": lambda: reg.precond(x, hessian=h, out=out),
        "relax": lambda: reg.relax(out, x, hessian=h, out=out),
        "energy": lambda: reg.energy(x),
    }
    calls = {OURS: runs.get(operation, lambda: reg.matvec(x, weight=w, hessian=h, out=out))}
    result = calls[OURS]()
    if operation in ("sym_solve", "precond"):
        _expect("it does not solve", ff.sym_matvec(h, result) + reg.diag(x) * result, x)
    elif operation == "relax":
        reg.relax(out, x, hessian=h, sweeps=100, out=out)
        _expect("it does not converge", reg.matvec(out, hessian=h), x)
        product = _noise(row, ndim, 4, device)
        calls[MATVEC] = lambda: reg.matvec(x, out=product)
    else:
        product = reg.matvec(x) if operation == "energy" else result
        twice = 2 * reg.energy(x, weight=w).double().sum() + (
            0 if h is None else _dot(x, ff.sym_matvec(h, x))
        )
        _expect("the product is not the energy's", _dot(x, product), twice)
    if operation == "matvec" and device != "cpu":
        _expect("the output differs from the CPU's", result.cpu(), reg.matvec(x.cpu()))
    if operation == "matvec" and row.penalties != "all":
        calls |= _compiled_peer(row, x, result)
    return calls, int(floor)
