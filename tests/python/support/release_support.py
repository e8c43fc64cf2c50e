"""Reading the text files of tests/release, which record what version 1.0 had."""

import importlib
from pathlib import Path

RELEASE = Path(__file__).parents[2] / "release"


def lines_of(name):
    return [line for line in (RELEASE / name).read_text().splitlines() if line[:1] != "#"]


def pairs_of(name):
    lines = lines_of(name)
    return list(zip(lines[::2], lines[1::2], strict=True))


def public_names():
    """The package's public objects, by names such as `pull` and `torch.grid_sample`."""
    names = {}
    for prefix in ("", "dask.", "ndimage.", "torch."):
        module = importlib.import_module(f"fastfields.{prefix}".rstrip("."))
        names |= {prefix + name: getattr(module, name) for name in module.__all__}
    return names
