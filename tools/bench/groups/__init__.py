"""Rows that time a whole job. Each module lists its groups of rows by name: in JOBS if
they are in the headline, and otherwise in GROUPS."""

import importlib
import pkgutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

ndimage: Any = importlib.import_module("scipy.ndimage")
nib: Any = importlib.import_module("nibabel")

MRI = Path("/usr/share/mricron/templates/ch2.nii.gz")
Rows = Iterator[list[str]]


def find(table: str) -> dict[str, Callable[..., Rows]]:
    """Every group in JOBS, or in GROUPS. Each takes the device."""
    modules = (
        importlib.import_module(m.name) for m in pkgutil.iter_modules(__path__, f"{__name__}.")
    )
    return {name: group for m in modules for name, group in getattr(m, table, {}).items()}


def timed(run: Callable[[], Any], device: str) -> tuple[Any, float]:
    start = time.perf_counter()
    result = run()
    if device == "cuda":
        torch.cuda.synchronize()
    return result, time.perf_counter() - start
