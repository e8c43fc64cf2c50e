"""Skips the tests that use SimpleITK where it is not installed, as on a bare GPU machine."""

import importlib.util
import os
import sys

import pytest


class MissingSimpleITK:
    """Stands for the module, and for the transforms that test files make when they are imported."""

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        if "PYTEST_CURRENT_TEST" in os.environ:
            pytest.skip("SimpleITK is not installed")
        return self

    def __call__(self, *arguments):
        return self


if not importlib.util.find_spec("SimpleITK"):
    sys.modules["SimpleITK"] = MissingSimpleITK()
