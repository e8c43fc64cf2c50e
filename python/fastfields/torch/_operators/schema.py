"""The arguments of an operator that follow its tensors.

A program saved by `torch.export` holds these arguments, so they are a stored format: their names,
order and meaning do not change when a step does. A new one goes last, with a default value.
tests/release pins them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..._arrays.layout import Layout
from ..._options import MAX_DIM

# The first three members of a `Layout`.
RESULT = "SymInt[] result_shape, str result_dtype, SymInt[]? result_axes"


class Schema(NamedTuple):
    declaration: str  # in PyTorch's schema language
    write: Callable[[Any], tuple[Any, ...]]  # from the operator's options to those arguments
    read: Callable[..., Any]  # the inverse; it gets each list as a tuple


def with_prefix(prefix: str, declaration: str) -> str:
    """The declaration with a prefix on each argument's name."""
    return ", ".join(argument.replace(" ", f" {prefix}") for argument in declaration.split(", "))


def write_result(result: Layout) -> tuple[Any, ...]:
    return result.shape, result.dtype, result.axes


def padded(values: Sequence[Any], unused: object = 0) -> tuple[Any, ...]:
    """A list of one value for each spatial axis is stored with three values, whatever ndim is."""
    return (*values, *[unused] * (MAX_DIM - len(values)))
