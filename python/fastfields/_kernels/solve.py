"""The options of a solve, and what it reports."""

import math
import warnings
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from .._options import MAX_INT, choice, integer_in, not_negative
from .._structs import SOLVE_REPORT, Solver

# Each name's place is its value in C.
Method: TypeAlias = Literal["auto", "relax", "cg", "multigrid", "spectral"]
Preconditioner: TypeAlias = Literal["jacobi", "multigrid", "spectral"]
Outcome: TypeAlias = Literal["converged", "stalled", "broke down", "out of iterations", "cancelled"]

_SEVERITY = ("converged", "cancelled", "out of iterations", "stalled", "broke down")
_ADVICE = {
    "out of iterations": "raise max_iter, or try another method",
    "stalled": "there is no solution, or tol needs more precision or another method",
    "broke down": "a number was not finite, or H + L is not positive, so the result is NaN",
}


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


def read_info(reports: bytes) -> SolveInfo:
    items = tuple(
        SolveInfo(get_args(Outcome)[outcome], *rest)
        for outcome, *rest in SOLVE_REPORT.iter_unpack(reports)
    )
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
    """At the caller's caller. The message has no figures, so that a loop shows it only once."""
    if info.outcome in _ADVICE:
        message = f"{subject} did not converge ({info.outcome}): {_ADVICE[info.outcome]}"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def read_solver(
    method: Method,
    preconditioner: Preconditioner | None,
    tol: float | None,
    max_iter: int,
    is_warm: bool,
    dtype: str,
) -> Solver:
    number = choice("method", method, get_args(Method))
    if preconditioner is not None and method != "cg":
        raise ValueError(f"method is {method!r}, but only 'cg' takes a preconditioner")
    default_tol = 1e-8 if dtype == "float64" else 1e-3
    return Solver(
        number,
        0
        if preconditioner is None
        else choice("preconditioner", preconditioner, get_args(Preconditioner)),
        integer_in("max_iter", max_iter, 0, MAX_INT),
        is_warm,
        default_tol if tol is None else not_negative("tol", tol),
    )
