"""The settings that all calls of the process share."""

import contextlib
import contextvars
from collections.abc import Iterator

from . import _core
from ._options import integer_in
from ._structs import Context

MAX_THREADS = 1024

context = Context()
own_context: contextvars.ContextVar[Context] = contextvars.ContextVar("own_context")


@contextlib.contextmanager
def on_one_thread() -> Iterator[None]:
    """For this thread's calls on NumPy arrays."""
    token = own_context.set(context._replace(threads=1))
    try:
        yield
    finally:
        own_context.reset(token)


def set_num_threads(n: int) -> None:
    """Sets the most CPU threads that a call may use. 0, the default, is OpenMP's choice."""
    global context
    context = context._replace(threads=integer_in("n", n, 0, MAX_THREADS))


def get_num_threads() -> int:
    """The number of CPU threads in force. It is 1 in a forked process."""
    return _core.threads(context)


def set_deterministic(on: bool) -> None:
    """Makes CUDA scatters give the same bits on every run, as all other operations always do.

    Tensors also follow `torch.use_deterministic_algorithms`.
    """
    global context
    context = context._replace(deterministic=bool(on))
