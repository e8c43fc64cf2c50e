"""The parts of the plan for a GPU that the rehearsal does not run."""

import re

import pytest
from machine import ROOT
from plan import ON_A_GPU, pools


def test_the_tests_that_it_names_exist():
    for name in ON_A_GPU.command_tests:
        assert (ROOT / f"tests/python/command/test_command_{name}.py").exists()
    for suite, name in (test.split("/") for tests in ON_A_GPU.sanitized_tests for test in tests):
        sources = ROOT.glob(f"tests/c/{suite.removesuffix('-cuda')}/*.c")
        text = "".join(source.read_text() for source in sources)
        assert re.search(rf"(CUDA|TARGET)_TEST\({name}", text), name


@pytest.mark.parametrize(
    ("gibibytes", "sizes"),
    [(7.8, [1, 6]), (15.6, [4, 8]), (19.6, [1, 2]), (23.6, [1, 6]), (47.5, [2, 8]), (79.2, [4, 8])],
)
def test_the_jobs_fit_on_the_card(gibibytes, sizes):
    assert [pool.size for pool in pools(gibibytes, cores=16)] == sizes
