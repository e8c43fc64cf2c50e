"""The step of a solve, its options, and what it reports."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from .._arrays.layout import Layout
from .._options import MAX_INT, choice, integer_in, not_negative
from .regulariser import Regulariser

Progress: TypeAlias = Callable[[int, float], object]

# Each name's index is its value in C.
Method: TypeAlias = Literal["auto", "relax", "cg", "multigrid", "spectral"]
Preconditioner: TypeAlias = Literal["jacobi", "multigrid", "spectral"]
Outcome: TypeAlias = Literal["converged", "stalled", "broke down", "out of iterations", "cancelled"]

# The order by which the C library joins the channels of one item. It does not export it.
_SEVERITY = ("converged", "cancelled", "out of iterations", "stalled", "broke down")
_ADVICE = {
    "out of iterations": "raise max_iter, or try another method",
    "stalled": "there is no solution, or tol needs more precision or another method",
    "broke down": "a number was not finite, or H + L is not positive, so the result is NaN",
}


class SolveStep(NamedTuple):
    """solve, on `(g, x0, hessian, weight)`."""

    name: str
    result: Layout
    reg: Regulariser
    method: int
    preconditioner: int
    max_iterations: int
    tolerance: float
    progress: Progress | None = None


@dataclass(frozen=True)
class SolveInfo:
    """How a solve went, at worst over its batch. `items` has the same for each item, in C order."""

    outcome: Outcome
    iterations: int
    residual: float  # relative, and computed afresh from the x that is returned
    items: tuple["SolveInfo", ...] = field(default=(), repr=False)

    @property
    def converged(self) -> bool:
        return self.outcome == "converged"


def read_info(reports: list[dict[str, Any]]) -> SolveInfo:
    outcomes = get_args(Outcome)
    items = tuple(SolveInfo(**item | {"outcome": outcomes[item["outcome"]]}) for item in reports)
    outcome: Outcome = max(
        (item.outcome for item in items), key=_SEVERITY.index, default="converged"
    )
    residual = max(
        (item.residual for item in items),
        key=lambda value: math.inf if math.isnan(value) else value,
        default=0.0,
    )
    iterations = max((item.iterations for item in items), default=0)
    return SolveInfo(outcome, iterations, residual, items)


def warn_of_failure(info: SolveInfo, subject: str) -> None:
    """Warns at the caller's caller. The message has no figures, so a loop shows it only once."""
    if info.outcome in _ADVICE:
        message = f"{subject} did not converge ({info.outcome}): {_ADVICE[info.outcome]}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def solve_step(
    result: Layout,
    reg: Regulariser,
    method: Method,
    preconditioner: Preconditioner | None,
    tol: float | None,
    max_iter: int,
) -> SolveStep:
    number = choice("method", method, get_args(Method))
    if preconditioner is None:
        preconditioner = "jacobi"
    elif method != "cg":
        raise ValueError(f"method is {method!r}, but only 'cg' takes a preconditioner")
    if tol is None:
        tol = 1e-8 if result.dtype == "float64" else 1e-3
    return SolveStep(
        "solve",
        result,
        reg,
        number,
        choice("preconditioner", preconditioner, get_args(Preconditioner)),
        integer_in("max_iter", max_iter, 0, MAX_INT),
        not_negative("tol", tol),
    )
