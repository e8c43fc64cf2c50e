"""The GPU check reports each way in which a step can fail, and goes on past it."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import runner
from outcomes import count_tests
from report import Report
from runner import Job, Pool, Step


def step(name, *scripts, seconds=60, **options):
    jobs = [Job(str(index), ["sh", "-c", script]) for index, script in enumerate(scripts)]
    return Step(name, jobs, Pool(1), seconds, **options)


@pytest.fixture
def check(tmp_path):
    """Runs each step as a phase, and returns the exit status and the report."""

    def run(*steps, seconds=60):
        report, deadline = Report(tmp_path / "report.txt", [], [*steps]), time.monotonic() + seconds
        for each in steps:
            runner.run([each], tmp_path, deadline, report.update)
        return report.finish(), " ".join(report.path.read_text().split())

    return run


def test_later_jobs_and_steps_run_after_a_failure(check):
    status, report = check(step("a", "exit 3", "echo $((6 * 7))"), step("b", "true"))
    assert status == 1
    for words in ("a FAILED", "0: exit status 3", " 42 ", "b passed", "GPU check: FAILED"):
        assert words in report


def test_a_failed_jobs_first_errors_are_printed(check, capsys):
    check(step("a", "echo fine; seq -f 'FAILED test %g' 9; exit 1", "echo Error: expected"))
    printed = capsys.readouterr().out
    assert "==== a: 0: exit status 1\nFAILED test 1\n" in printed
    assert not any(words in printed for words in ("fine", "test 9", "expected"))


def test_a_program_that_was_not_built_fails(check):
    status, report = check(Step("a", [Job("0", ["./missing"])], Pool(1), 60))
    assert (status, "0: cannot start" in report) == (1, True)


@pytest.mark.parametrize("on_interrupt", ["exit 0", ""], ids=["exits with 0", "ignores it"])
def test_a_step_that_reaches_its_limit_fails(check, monkeypatch, on_interrupt):
    monkeypatch.setattr(runner, "GRACE_SECONDS", 0.3)
    slow = step("a", f"trap '{on_interrupt}' INT; sleep 600", "true", seconds=0.5)
    status, report = check(slow, step("b", "true"))
    assert status == 1
    assert "0: reached the time limit; 1: was not started within the time limit b passed" in report


def test_the_deadline_ends_every_step(check):
    status, report = check(step("a", "sleep 600"), step("b", "true"), seconds=0.3)
    assert (status, "a FAILED" in report, "b FAILED" in report) == (1, True, True)


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("0 passed, 0 failed, 90 skipped", 1),
        ("suite cuda: 1 passed, 0 failed, 27 skipped\n1 passed, 0 failed, 27 skipped", 1),
        ("39 skipped in 1.20s", 1),
        ("no tests ran in 0.01s", 1),
        ("84 passed, 0 failed, 6 skipped", 0),
        ("20 passed, 19 skipped, 1 warning in 9.20s", 0),
    ],
)
def test_tests_that_were_skipped_do_not_pass(check, output, status):
    assert check(step("a", f"echo '{output}'", summarise=count_tests))[0] == status


def test_a_step_that_the_machine_cannot_run_is_named_in_the_verdict(check):
    refused = step("b", "echo Error: Device not supported; exit 1", refusal="Device not supported")
    status, report = check(step("a", "false", missing="a tool"), refused, step("c", "true"))
    assert (status, "GPU check: passed, without a or b" in report) == (0, True)


def test_the_report_is_written_as_the_steps_run(check, tmp_path):
    so_far = tmp_path / "so-far.txt"
    check(step("a", "true"), step("b", f"cp {tmp_path}/report.txt {so_far}"))
    words = " ".join(so_far.read_text().split())
    assert "a passed" in words
    assert "GPU check: unfinished" in words


def test_a_machine_with_no_gpu_fails(tmp_path):
    command = [sys.executable, "-B", Path(runner.__file__).parent, "--build", tmp_path]
    result = subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=False)
    assert result.returncode == 1
    assert "There is no usable GPU" in (tmp_path / "report.txt").read_text()
