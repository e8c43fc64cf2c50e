"""Pickles name only what is public, and those that version 1.0 wrote still load."""

import base64
import pickle
import subprocess
import sys

import fastfields as ff
import fastfields.torch
import numpy as np
import pytest
import torch
from numpy.testing import assert_equal

from release_support import pairs_of, public_names

PICKLES = pairs_of("pickles.txt")
FIELD = np.random.default_rng(0).normal(size=(2, 5, 2))


def behaviour(value):
    if isinstance(value, ff.Mesh):
        return value.distance(FIELD)
    if isinstance(value, (ff.FieldRegulariser, ff.FlowRegulariser)):
        return repr(value), value.matvec(FIELD)
    return value


@pytest.mark.parametrize(("source", "stored"), PICKLES, ids=lambda line: line[:16])
def test_old_and_new_pickles_give_the_same_object(source, stored):
    expected = eval(source)
    written = pickle.dumps(expected, 2)
    assert b"fastfields._" not in written and b"_reg" not in written
    for data in (base64.b64decode(stored), written):
        loaded = pickle.loads(data)
        assert type(loaded) is type(expected)
        assert_equal(behaviour(loaded), behaviour(expected))


def test_an_old_pickle_loads_before_the_package_is_imported():
    program = "import pickle, sys; pickle.load(sys.stdin.buffer)"
    data = base64.b64decode(PICKLES[0][1])
    subprocess.run([sys.executable, "-B", "-c", program], input=data, check=True, timeout=60)


def test_functions_and_classes_are_pickled_by_their_public_paths():
    for name, value in public_names().items():
        if name not in ("__version__", "build_options"):
            assert f"{value.__module__}.{value.__qualname__}" == f"fastfields.{name}"


class Subclass(ff.FlowRegulariser):
    __slots__ = ("__dict__", "in_slot")

    def __init__(self):
        super().__init__(2, bending=1, voxel_size=torch.tensor([1.0, 2.0]))
        self.in_slot, self.in_dict = 3, 4


def test_a_subclass_keeps_its_attributes():
    loaded = pickle.loads(pickle.dumps(Subclass()))
    assert (loaded.in_slot, loaded.in_dict) == (3, 4)
    assert_equal(behaviour(loaded), behaviour(Subclass()))
