"""The hook by which pip runs `make python`. docs/building.md describes its variables."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Relative, because make cannot name files whose paths have spaces.
BUILDDIR = "build/wheel"


def make_environment(root: Path) -> dict[str, str]:
    """Leaves out make's and the makefiles' variables: a user's CUDA means something else."""
    rules = "\n".join(path.read_text("utf-8") for path in root.glob("mk/*.mk"))
    stray = {"MAKEFLAGS", "GNUMAKEFLAGS", "MAKEFILES", *re.findall(r"(?m)^(\w+) [?+:]?=", rules)}
    return {name: value for name, value in os.environ.items() if name not in stray}


def make_package(root: Path) -> Path:
    if sys.platform != "linux":
        sys.exit("fastfields builds only on Linux")
    if not shutil.which("make"):
        sys.exit("fastfields needs GNU Make. On Debian or Ubuntu: apt install make")
    cuda = os.environ.get("FASTFIELDS_CUDA") or "0"
    if cuda not in ("0", "1"):
        sys.exit(f'FASTFIELDS_CUDA is "{cuda}", expected 0 or 1')
    command = [
        "make",
        "python",
        f"-j{len(os.sched_getaffinity(0))}",
        f"CUDA={cuda}",
        *shlex.split(os.environ.get("FASTFIELDS_MAKE_ARGS", "")),
        f"BUILDDIR={BUILDDIR}",
        "PYTHON=" + shlex.quote(sys.executable).replace("$", "$$"),
    ]
    if status := subprocess.call(command, cwd=root, env=make_environment(root)):
        sys.exit(status)
    return root / BUILDDIR / "python/fastfields"


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        package = make_package(root)
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + re.sub(r"\W", "_", sysconfig.get_platform())
        if version == "editable":
            # A new file, because writing over one that a process has loaded would crash it.
            extension = root / "python/fastfields/_core.abi3.so"
            extension.unlink(missing_ok=True)
            shutil.copy(package / extension.name, extension)
        else:
            build_data["force_include"][str(package)] = "fastfields"
