"""What was written against version 1.0 still works. tests/release lists what that had."""

import inspect
import operator
from pathlib import Path

import fastfields.dask
import fastfields.ndimage
import fastfields.torch
import numpy as np
import pytest

from command_support import succeed

RELEASE = Path(__file__).parents[1] / "release"


def lines_of(name):
    return [line for line in (RELEASE / name).read_text().splitlines() if line[:1] != "#"]


def test_every_function_takes_what_it_took():
    for line in lines_of("python.txt"):
        name, signature = line.split("(", 1)
        old = list(
            inspect.signature(eval(f"lambda {signature[:-1]}: 0", {"np": np})).parameters.values()
        )
        new = inspect.signature(operator.attrgetter(name)(fastfields)).parameters
        for place, was in enumerate(old):
            if was.kind is was.VAR_KEYWORD:
                assert any(p.kind is was.kind for p in new.values()), line
                continue
            now = new[was.name]
            assert was.default is was.empty or repr(now.default) == repr(was.default), line
            assert was.kind is was.KEYWORD_ONLY or (now.kind, list(new).index(was.name)) == (
                was.kind,
                place,
            ), line
        added = [p for p in new.values() if p.name not in {was.name for was in old}]
        assert all(p.default is not p.empty or p.kind is p.VAR_KEYWORD for p in added), line


@pytest.mark.parametrize("line", lines_of("command.txt"), ids=lambda line: line.split()[0])
def test_every_command_has_the_options_it_had(line):
    name, *options = line.split()
    assert set(options) <= set(succeed([name, "--help"]).split())
