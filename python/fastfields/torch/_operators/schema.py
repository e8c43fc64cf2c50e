"""Options, which are nested named tuples, as the flat arguments of an operator."""

from collections.abc import Iterator
from typing import Any

_SCHEMA_TYPES: dict[object, str] = {
    str: "str",
    bool: "bool",
    int: "int",
    float: "float",
    tuple[bool, ...]: "bool[]",
    tuple[float, ...]: "float[]",
    tuple[int, ...]: "SymInt[]",
    tuple[int, ...] | None: "SymInt[]?",
}


def declare(kind: Any, name: str = "") -> list[str]:
    """The arguments for a type of options, in the language of schemas."""
    if kind in _SCHEMA_TYPES:
        return [f"{_SCHEMA_TYPES[kind]} {name}"]
    return [
        argument
        for field, part in kind.__annotations__.items()
        for argument in declare(part, f"{name}_{field}" if name else field)
    ]


def flatten(options: Any) -> list[Any]:
    arguments = []
    for value in options:
        arguments += flatten(value) if hasattr(value, "_fields") else [value]
    return arguments


def unflatten(kind: Any, arguments: Iterator[Any]) -> Any:
    if hasattr(kind, "_fields"):
        return kind(*[unflatten(part, arguments) for part in kind.__annotations__.values()])
    value = next(arguments)
    return tuple(value) if isinstance(value, list) else value
