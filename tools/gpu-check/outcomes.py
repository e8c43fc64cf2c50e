"""Decides how a step went, from its jobs' exit statuses and output."""

import re
from typing import NamedTuple

from runner import Step

PASSED, FAILED, LEFT_OUT, UNFINISHED = "passed", "FAILED", "left out", "unfinished"


class Outcome(NamedTuple):
    result: str
    detail: str


def outcome_of(step: Step) -> Outcome:
    if step.missing:
        return Outcome(LEFT_OUT, f"{step.missing} is not installed")
    if not step.has_ended:
        return Outcome(UNFINISHED, "not started" if step.started is None else "running")
    output = "\n".join(job.output for job in step.jobs)
    if step.refusal and all(step.refusal in job.output for job in step.jobs):
        return Outcome(LEFT_OUT, step.refusal)
    summary, is_acceptable = step.summarise(output)
    failures = [f"{job.name}: {job.failure}" for job in step.jobs if job.failure]
    if failures[3:]:
        failures[2:] = [f"{len(failures) - 2} more jobs failed"]
    detail = "; ".join(filter(None, [summary, *failures]))
    return Outcome(PASSED if is_acceptable and not failures else FAILED, detail)


def count_tests(output: str) -> tuple[str, bool]:
    """Adds up the last lines of the C suites or of pytest. Without a usable GPU their tests are
    skipped, and they exit with 0, so a quarter of the tests must have run."""
    totals = " ".join(re.findall(r"^\d+ (?:passed|failed|skipped).*", output, re.MULTILINE))
    passed, failed, skipped = (
        sum(map(int, re.findall(rf"(\d+) {word}", totals)))
        for word in ("passed", "failed", "skipped")
    )
    summary = f"{passed} passed, {failed} failed, {skipped} skipped"
    if 3 * (passed + failed) < max(skipped, 1):
        return f"{summary}: too few tests ran", False
    return summary, True


def count_targets(output: str) -> tuple[str, bool]:
    """As in `make bench`, a missed target is no failure."""
    met, missed = output.count(": met |"), output.count(": MISSED |")
    return f"{met} of {met + missed} speed targets met", True
