"""What was written against version 1.0 still works. tests/release lists what that had."""

import inspect
import operator
from functools import partial

import fastfields.dask
import fastfields.ndimage
import fastfields.torch
import numpy as np
import pytest

from command_support import succeed
from release_support import lines_of, public_names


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
    name = line.split()[0]
    usage, *options = line.split(" --")
    text = succeed([name, "--help"])
    assert f"usage: fastfields {usage} [OPTION]..." in text
    assert all(f"  --{option}  " in text for option in options)


def test_options_outside_the_signatures_keep_their_names_and_defaults():
    field, points = np.arange(6.0) ** 2, {"displacement": np.full((6, 1), 0.5)}
    more = {"coarse": False, "displacement_order": 1, "displacement_affine": None, "margin": 0.05}
    lazily = {"affine": None, "shape": None, "extrapolate": "always", "fill": 0, "chunks": None}
    lazily |= {"max_displacement": None, "memory_budget": "256 MiB"}
    expected = [0.5, 2.5, 6.5, 12.5, 20.5, 25]
    assert fastfields.pull(field, **points, **more, ties="up", units="voxels").tolist() == expected
    assert fastfields.dask.pull(field, **points, **more, **lazily).compute().tolist() == expected
    at_the_margin = fastfields.pull(field, [[5.04], [5.06]], extrapolate="centers", fill=-1)
    assert at_the_margin.round().tolist() == [25, -1]
    assert fastfields.pull(field, [[0.5], [1.5]], order=0).tolist() == [1, 4]


def test_every_choice_is_still_taken():
    x, penalty = np.ones((4, 1)), fastfields.FlowRegulariser(1, absolute=1, bound="sliding")
    calls = {
        "pull": partial(fastfields.pull, x[:, 0], x),
        "resize": partial(fastfields.resize, x, 3),
        "solve": partial(penalty.solve, x),
        "cg": partial(penalty.solve, x, method="cg"),
        "distance_transform": partial(fastfields.distance_transform, x),
        "curve_distance": partial(fastfields.curve_distance, x, x),
    }
    for line in lines_of("choices.txt"):
        function, option, *choices = line.split()
        for choice in choices:
            calls[function](**{option: choice})
    _, info = penalty.solve(x)
    assert (info.outcome, info.converged) == ("converged", True)


def test_every_pinned_name_is_still_public():
    pinned = {line.split("(")[0] for line in lines_of("python.txt")}
    functions = {name for name in pinned if not name[0].isupper() or "." not in name}  # no methods
    assert functions <= set(public_names())
