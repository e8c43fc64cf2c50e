"""What this machine has: its GPU, its tools and Python packages, and the kit."""

import ctypes
import dataclasses
import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))
NVCC = os.environ.get("NVCC", "nvcc")
OPTIONAL_PACKAGES = ("torch", "cupy", "SimpleITK")


class NoGpu(Exception):
    pass


class Gpu(NamedTuple):
    name: str
    gibibytes: float


@dataclasses.dataclass
class Host:
    gpu: Gpu
    is_emulated: bool
    build: Path
    kit: Path | None
    make: str = "make"
    variables: dict[str, str] = dataclasses.field(default_factory=dict)  # for make
    scan: Path = Path("/usr/share/mricron/templates/ch2.nii.gz")

    def add_flags(self, variable: str, *flags: str) -> None:
        given = self.variables.get(variable, os.environ.get(variable, ""))
        self.variables[variable] = f"{given} {shlex.join(flags)}".strip()


def has_package(name: str) -> bool:
    return importlib.util.find_spec(name) is not None


def first_gpu() -> Gpu:
    """CUDA's device 0. The driver knows it, whereas nvidia-smi ignores CUDA_VISIBLE_DEVICES."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise NoGpu(f"NVIDIA's driver is not installed ({error})") from None

    def call(function: str, *arguments: object) -> None:
        if status := driver[function](*arguments):
            raise NoGpu(f"{function} returned CUDA error {status}")

    device, version, size = ctypes.c_int(), ctypes.c_int(), ctypes.c_size_t()
    name = ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDriverGetVersion", ctypes.byref(version))
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceTotalMem_v2", ctypes.byref(size), device)
    cuda = f"{version.value // 1000}.{version.value % 1000 // 10}"
    return Gpu(f"{name.value.decode()}, with a driver for CUDA {cuda}", size.value / 2**30)


def _output_of(*command: str) -> str | None:
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return None


def _use_kit(host: Host, kit: Path) -> None:
    # The kit may be read-only, and may have lost its executable bits on the way.
    host.build.mkdir(parents=True, exist_ok=True)
    make = shutil.copyfile(kit / "bin/make", host.build / "make")
    make.chmod(0o755)
    host.make, host.scan = str(make), kit / "scan.nii.gz"
    host.add_flags("CPPFLAGS", "-isystem", f"{kit}/include")
    host.add_flags("LDFLAGS", f"-L{kit}/lib", f"-Wl,-rpath-link,{kit}/lib")
    # Unlike a RUNPATH, an RPATH also finds the libraries that the kit's own libraries need.
    host.add_flags("LDFLAGS", f"-Wl,--disable-new-dtags,-rpath,{kit}/lib")
    host.add_flags("NIFTI_CPPFLAGS", "-isystem", f"{kit}/include/nifti")
    # The binding uses the stable ABI, so any Python's headers serve.
    host.add_flags("PYTHON_CPPFLAGS", "-isystem", f"{kit}/include/python")
    host.variables |= {"CHECK_CPPFLAGS": "", "CHECK_LDLIBS": "-lcheck_pic -lsubunit"}


def _borrow_cufft(host: Host) -> None:
    """A toolkit that was installed only for nvcc has no cuFFT, but PyTorch's wheels bring one."""
    if _output_of(NVCC, "-M", "-x", "cu", "-include", "cufft.h", "/dev/null") is not None:
        return
    for library in (
        found for p in sys.path for found in Path(p).glob("nvidia/*/lib/libcufft.so.*")
    ):
        folder = host.build / "cufft"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(library.parents[1] / "include/cufft.h", folder / "cufft.h")
        (folder / "libcufft.so").write_text(f'INPUT("{library}")\n')  # a linker script
        host.add_flags("CPPFLAGS", "-isystem", str(folder))
        host.add_flags("LDFLAGS", f"-L{folder}", f"-Wl,-rpath,{library.parent}")
        return


def _add_to_path(variable: str, before: list[Path], after: list[Path]) -> None:
    folders = [*map(str, before), os.environ.get(variable), *map(str, after)]
    os.environ[variable] = os.pathsep.join(filter(None, folders))


def prepare(build: Path, kit: Path | None, is_emulated: bool) -> Host:
    """Also sets the environment of all the jobs."""
    host = Host(Gpu("the emulator", 128) if is_emulated else first_gpu(), is_emulated, build, kit)
    # compute-sanitizer is beside nvcc, whose installer does not put it on PATH.
    nvcc = Path(shutil.which(NVCC) or "/usr/local/cuda/bin/nvcc")
    _add_to_path("PATH", [], [nvcc.resolve().parent])
    _add_to_path("PYTHONPATH", [build / "python", ROOT / "tools"], [kit / "python"] if kit else [])
    os.environ |= {"FF_BUILDDIR": str(build), "PYTHONUNBUFFERED": "1"}
    # Without this, torch.compile starts a process for each core, which would disturb the timings.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    if kit:
        _use_kit(host, kit)
    if not is_emulated:
        _borrow_cufft(host)
    return host


def describe(host: Host) -> list[str]:
    nvcc = (_output_of(NVCC, "--version") or "").partition("release ")[2].partition("\n")[0]
    cc = (_output_of(*os.environ.get("CC", "cc").split(), "--version") or "").partition("\n")[0]
    absent = [name for name in OPTIONAL_PACKAGES if not has_package(name)]
    return [
        f"GPU: {host.gpu.name}; {host.gpu.gibibytes:.0f} GiB",
        f"CPU: {CORES} cores; {platform.platform()}",
        f"Tools: nvcc {nvcc or 'not found'}; {cc or 'no cc'}; Python {platform.python_version()}",
        f"Kit: {host.kit or 'none'}",
        f"Not installed, so their tests and timings are left out: {', '.join(absent) or 'none'}",
    ]
