"""Runs the jobs of several steps side by side, each within its step's time limit."""

import contextlib
import dataclasses
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

POLL_SECONDS = 0.1
GRACE_SECONDS = 4  # for an interrupted job to say where it was


@dataclasses.dataclass(eq=False)
class Job:
    """One process, with its children. `env` is added to ours."""

    name: str
    command: list[str]
    env: dict[str, str] = dataclasses.field(default_factory=dict)
    good_statuses: tuple[int, ...] = (0,)
    failure: str = ""
    started: float | None = None
    ended: float | None = None
    _log: Path | None = None
    _process: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self.started is not None and self.ended is None

    @property
    def output(self) -> str:
        return self._log.read_text(errors="replace") if self._log else ""

    def start(self, log: Path) -> None:
        self._log, self.started = log, time.monotonic()
        with log.open("wb") as file:
            try:
                self._process = subprocess.Popen(
                    self.command,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=subprocess.STDOUT,
                    env=os.environ | self.env,
                    process_group=0,
                )
            except OSError as error:
                self.end(f"cannot start: {error}")

    def poll(self, deadline: float) -> None:
        assert self._process
        status, late = self._process.poll(), time.monotonic() - deadline
        if status is not None:
            self.end("" if status in self.good_statuses else f"exit status {status}")
        elif late > GRACE_SECONDS:
            self.end()  # with no wait, since a process that is stuck in the driver may never exit
        elif late > 0 and not self.failure:
            self.failure = "reached the time limit"
            self._signal(signal.SIGINT)

    def end(self, failure: str = "") -> None:
        self.failure, self.ended = self.failure or failure, time.monotonic()
        self._signal(signal.SIGKILL)

    def _signal(self, number: int) -> None:
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)


@dataclasses.dataclass(eq=False)
class Pool:
    """The steps that share a pool run at most this many jobs at once, in the order given."""

    size: int


@dataclasses.dataclass(eq=False)
class Step:
    """`seconds` counts from the start of its first job. `summarise` takes the output of all its
    jobs, and returns a few words and whether that output is acceptable."""

    name: str
    jobs: list[Job]
    pool: Pool
    seconds: float
    summarise: Callable[[str], tuple[str, bool]] = lambda _: ("", True)
    missing: str = ""  # what this machine lacks, for which the step is left out
    refusal: str = ""  # likewise, if the step's output holds this

    @property
    def started(self) -> float | None:
        return min((job.started for job in self.jobs if job.started is not None), default=None)

    @property
    def has_ended(self) -> bool:
        return bool(self.missing) or all(job.ended is not None for job in self.jobs)


def run(steps: list[Step], logs: Path, deadline: float, on_poll: Callable[[], None]) -> None:
    """Returns when every job has ended. The deadline is by `time.monotonic`."""
    jobs = [(step, job) for step in steps if not step.missing for job in step.jobs]
    logs.mkdir(parents=True, exist_ok=True)
    try:
        while not all(step.has_ended for step in steps):
            for step, job in jobs:
                limit = min(deadline, (step.started or time.monotonic()) + step.seconds)
                if job.is_running:
                    job.poll(limit)
                elif job.ended is not None:
                    continue
                elif time.monotonic() > limit:
                    job.end("was not started within the time limit")
                elif sum(j.is_running for s, j in jobs if s.pool is step.pool) < step.pool.size:
                    job.start(logs / re.sub(r"[^\w.]+", "-", f"{step.name} {job.name}.log"))
            on_poll()
            time.sleep(POLL_SECONDS)
    finally:
        for _, job in jobs:
            if job.is_running:
                job.end("was interrupted")
