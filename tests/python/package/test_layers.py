"""The structure of the package: what imports what, and where PyTorch's private names are."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import fastfields
import pytest

ROOT = Path(fastfields.__file__).parents[1]
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.glob("fastfields/**/*.py")
}


def imports_of(path):
    """Dotted names, from imports at module level and in functions."""
    package = ".".join(path.parent.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def dependencies(module):
    """The modules that it imports, and the `__init__` of each other package that this runs."""
    for name in imports_of(SOURCES[module]):
        parts = name.split(".")
        path = [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
        modules = [step for step in path if step in SOURCES or step == "fastfields._core"]
        yield from modules[-1:]
        yield from (parent for parent in modules[:-1] if not f"{module}.".startswith(f"{parent}."))


def test_there_is_no_import_cycle():
    graph = {module: set(dependencies(module)) for module in SOURCES}
    assert "fastfields.torch._backend" in graph["fastfields._ops.call"]  # a lazy import
    graphlib.TopologicalSorter(graph).prepare()
    graph["fastfields.torch._eager"].add("fastfields._ops.pull")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(graph).prepare()


def private_torch_names(path):
    def is_private(name):
        return any(part.startswith("_") and not part.endswith("__") for part in name.split("."))

    imported = [name for name in imports_of(path) if name.split(".")[0] == "torch"]
    roots = {"torch", *(name.split(".")[-1] for name in imported)}
    used = [
        name
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and (name := ast.unparse(node)).split(".")[0] in roots
    ]
    return list(filter(is_private, imported + used))


def test_one_module_has_the_private_names_of_pytorch():
    users = [module for module, path in SOURCES.items() if private_torch_names(path)]
    assert users == ["fastfields.torch._internals"]
