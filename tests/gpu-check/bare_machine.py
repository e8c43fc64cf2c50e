"""Makes FOLDER/bin, a PATH with only what a bare GPU machine has: bare_machine.py FOLDER

Its gcc sees the headers and libraries of libc and of gcc alone. Its Python sees PyTorch, SciPy and
pytest, and what they require. Everything is a link to this machine's files.
"""

import importlib.metadata
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from packaging.requirements import Requirement

TOOLS = ("bash", "binutils", "coreutils", "dash", "findutils", "grep", "sed")
LIBC = ("libc6", "libc6-dev", "libgcc-s1", "linux-libc-dev")
PYTHON_PACKAGES = ("pytest", "scipy", "torch")


def debian_files(packages):
    lines = subprocess.check_output(["dpkg-query", "--listfiles", *packages], text=True)
    return [Path(line) for line in lines.splitlines() if line[:1] == "/" and Path(line).is_file()]


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.is_symlink():
        path.symlink_to(target)


def write_script(path, command):
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)


def make_compiler(root):
    """gcc searches beside itself for libraries whatever its sysroot, so the driver is a copy."""
    own = [f for d in ("lib", "libexec") for f in Path("/usr", d, "gcc").rglob("*") if f.is_file()]
    for file in debian_files(LIBC) + own:
        link(root / file.relative_to("/"), file)
    (root / "usr/bin").mkdir(exist_ok=True)
    driver = shutil.copy2("/usr/bin/gcc", root / "usr/bin/bare-gcc")
    return f"{shutil.which('ccache') or ''} {driver} --sysroot={root}"


def make_python(folder):
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    wanted = list(PYTHON_PACKAGES)
    for name in wanted:
        distribution = importlib.metadata.distribution(name)
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            link(packages / top, distribution.locate_file(top))
        for needed in map(Requirement, distribution.requires or ()):
            if needed.name not in wanted and (not needed.marker or needed.marker.evaluate()):
                wanted.append(needed.name)
    return folder / "bin/python"


def main(folder):
    shutil.rmtree(folder, ignore_errors=True)
    for file in debian_files(TOOLS):
        if file.parent.name == "bin":
            link(folder / "bin" / file.name, file)
    link(folder / "bin/compute-sanitizer", Path(__file__).resolve().with_name("sanitizer.sh"))
    write_script(folder / "bin/cc", make_compiler(folder / "root"))
    write_script(folder / "bin/python3", make_python(folder / "venv"))


main(Path(sys.argv[1]).resolve())
