"""The names that pickles hold, and the migration of the pickles that version 1.0 wrote."""

import inspect
import sys
from collections import namedtuple
from typing import Any


def set_public_module(package: str) -> None:
    """Makes pickles refer to the package's functions and classes by their public paths."""
    module = sys.modules[package]
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.isclass(value) or inspect.isfunction(value):
            value.__module__ = package


# Version 1.0 named public objects by the private modules that defined them.
for _name in (
    *("_deform", "_distance", "_posdef", "_pull", "_push"),
    *("_regulariser", "_resize", "_shapes", "_solver", "_splinc"),
):
    sys.modules[f"fastfields.{_name}"] = sys.modules["fastfields"]

# It pickled a regulariser's slots, two of which held a `fastfields._structs.Regulariser`.
Regulariser = namedtuple("Regulariser", "kind ndim mode bound voxel_size penalties per_channel")
sys.modules["fastfields._structs"] = sys.modules[__name__]


def migrate_regulariser(state: Any) -> dict[str, Any]:
    """A regulariser's pickled state, in the form that its `__getstate__` returns."""
    if isinstance(state, dict):
        return state
    attributes = (state[0] or {}) | state[1]
    reg, options = attributes.pop("_reg"), attributes.pop("_options")
    arguments = {"ndim": reg.ndim, **options, "channel_axis": attributes.pop("_channel_axis")}
    if isinstance(options["voxel_size"], tuple):  # it may hold 0-D tensors
        arguments["voxel_size"] = reg.voxel_size[: reg.ndim]
    del attributes["_replay_key"]
    return {"arguments": arguments, "attributes": attributes}
