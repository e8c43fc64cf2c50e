"""The binding of the C library."""

from collections.abc import Callable
from typing import Any

from ._settings import Settings

version: str
build_options: str

def threads(settings: Settings, /) -> int: ...
def advise_huge_pages(address: int, size: int, /) -> None: ...
def isa() -> str: ...

# Every other name is a C function without its `ff_`, called as `(settings, step, *arrays)`. Each
# surface's file in python/binding lists the arrays, and the attributes that it reads from the step.
def __getattr__(name: str) -> Callable[..., Any]: ...
