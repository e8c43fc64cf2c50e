"""The report: the machine, a line for each step, and then the output of every job."""

import re
import shlex
import time
from pathlib import Path

from outcomes import FAILED, LEFT_OUT, PASSED, UNFINISHED, outcome_of
from runner import Job, Step

REWRITE_SECONDS = 5
MOST_LINES = 300  # of one job's output
MOST_ERRORS = 4  # that are printed for one job


def _summary_line(step: Step) -> str:
    result, detail = outcome_of(step)
    ends = [job.ended or time.monotonic() for job in step.jobs if job.started]
    seconds = f"{max(ends) - step.started:.0f} s" if step.started else ""
    return f"{step.name:<22}{result:<11}{seconds:>6}  {detail}".rstrip()


def _heading(step: Step, job: Job) -> str:
    return ": ".join(filter(None, [f"==== {step.name}", job.name, job.failure]))


def _errors(job: Job) -> list[str]:
    lines = [line for line in job.output.splitlines() if re.search("FAILED|ERROR|[Ee]rror:", line)]
    return [line[:200] for line in lines[:MOST_ERRORS]]


def _section(step: Step, job: Job) -> list[str]:
    lines, half = job.output.splitlines(), MOST_LINES // 2
    if len(lines) > MOST_LINES:
        lines[half:-half] = [f"[{len(lines) - MOST_LINES} lines are left out]"]
    settings = [f"{name}={shlex.quote(value)}" for name, value in job.env.items()]
    return ["", _heading(step, job), " ".join(["$", *settings, shlex.join(job.command)]), *lines]


class Report:
    """The file is rewritten as the steps run, so a check that is killed leaves one."""

    def __init__(self, path: Path, heading: list[str], steps: list[Step]) -> None:
        self.path, self.heading, self.steps = path, heading, steps
        self._unannounced = steps.copy()
        path.parent.mkdir(parents=True, exist_ok=True)
        print(*heading, "", sep="\n", flush=True)
        self._write()

    def update(self) -> None:
        ended = [step for step in self._unannounced if step.has_ended]
        for step in ended:
            self._unannounced.remove(step)
            print(_summary_line(step), flush=True)
        if ended or time.monotonic() > self._written + REWRITE_SECONDS:
            self._write()

    def finish(self) -> int:
        """Prints the first errors, the timings and the verdict, and returns the exit status."""
        self._write()
        jobs = [(step, job) for step in self.steps for job in step.jobs]
        for step, job in jobs:
            if job.failure and (errors := _errors(job)):
                print("", _heading(step, job), *errors, sep="\n")
        for _, job in jobs:
            if "\n|---" in job.output:
                print(f"\n{job.output}", end="")
        print("", *self._summary(), f"The report is {self.path}", sep="\n")
        return 0 if self._result() == PASSED else 1

    def _named(self, result: str) -> list[str]:
        return [step.name for step in self.steps if outcome_of(step).result == result]

    def _result(self) -> str:
        if self._named(FAILED) or not self.steps:
            return FAILED
        return UNFINISHED if self._named(UNFINISHED) else PASSED

    def _summary(self) -> list[str]:
        verdict = f"GPU check: {self._result()}"
        if left_out := self._named(LEFT_OUT):
            verdict += f", without {' or '.join(left_out)}"
        return [*map(_summary_line, self.steps), verdict]

    def _write(self) -> None:
        lines = [*self.heading, "", *self._summary()]
        for step in self.steps:
            lines += [line for job in step.jobs if job.started for line in _section(step, job)]
        self.path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        self._written = time.monotonic()
