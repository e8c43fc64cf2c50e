"""The settings that all calls of the process share."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import NamedTuple

from . import _core
from ._options import integer_in

MAX_THREADS = 1024


class Settings(NamedTuple):
    """What the binding applies to a call's `ff_context`."""

    threads: int = 0
    deterministic: bool = False
    stream: int = 0
    allocate: Callable[[int], object] | None = None  # bytes of CUDA workspace, as a DLPack capsule


shared = Settings()
override: contextvars.ContextVar[Settings] = contextvars.ContextVar("override")


@contextlib.contextmanager
def on_one_thread() -> Iterator[None]:
    """Limits this thread's calls on NumPy arrays to one CPU thread."""
    token = override.set(shared._replace(threads=1))
    try:
        yield
    finally:
        override.reset(token)


def set_num_threads(n: int) -> None:
    """Sets the most CPU threads that a call may use. 0, the default, is OpenMP's choice."""
    global shared
    shared = shared._replace(threads=integer_in("n", n, 0, MAX_THREADS))


def get_num_threads() -> int:
    """The number of CPU threads in force. It is 1 in a forked process."""
    return _core.threads(shared)


def set_deterministic(on: bool) -> None:
    """Makes CUDA scatters give the same bits on every run, as all other operations always do.

    Tensors also follow `torch.use_deterministic_algorithms`.
    """
    global shared
    shared = shared._replace(deterministic=bool(on))
