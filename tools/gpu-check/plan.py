"""The steps of the check. A phase's steps run side by side, and the phases in turn."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from machine import CORES, ROOT, Host, has_package
from outcomes import count_targets, count_tests
from runner import Job, Pool, Step

NO_TESTS_COLLECTED = 5  # pytest's exit status if a whole file is skipped
C_SUITE_GIBIBYTES = 17  # with the block for 64-bit offsets
MISSING_TORCH = "" if has_package("torch") else "PyTorch"

SURFACES = sorted({p.parent.name for p in ROOT.glob("tests/c/*/*.c")} - {"cuda", "emulator"})
CUDA_SUITES = ["cuda/", *(f"{surface}-cuda/" for surface in SURFACES)]
# Each run of the command has to open the GPU, so the tests of files and options are left out. So
# are those of denoise, one of which waits for the GPU 40,000 times.
COMMAND_TESTS = ["warp", "labels", "register", "resize", "smooth", "fields", "chains", "distance"]
# The tests that launch every kernel have a few points. These fill the tiles in shared memory.
WHOLE_TILE_TESTS = [
    "cuda/tiles_of_every_shape",
    "cuda/lines_are_filtered",
    "cuda/resize_ends",
    "distance-cuda/a_ball",
    "filter-cuda/fused_tiles",
    "filter-cuda/line_tiles",
    "pushpull-cuda/every_order_on_several_tiles",
    "reg-cuda/relaxing_several_bricks",
    "reg-cuda/several_tiles_on_two_axes",
]
QUICK_CPU_BUILD = ["ISAS=", "INDEX32_CPU=0", "UNOPTIMISED=%"]


class Scope(NamedTuple):
    """How much the check does. Each suite, file or group of tests is one job."""

    variables: list[str]
    warm_up: str
    suites: list[str]
    tiny_grid_suites: list[str]
    sanitized_tests: list[list[str]]
    python_tests: list[Path]
    command_tests: list[str]
    bench: list[str]


ON_A_GPU = Scope(
    variables=["CUDA=1"],
    warm_up="import torch; torch.compile(lambda x: x + 1)(torch.ones(9, device='cuda'))",
    suites=CUDA_SUITES,
    tiny_grid_suites=CUDA_SUITES,
    # The sanitizers are too slow for the whole suites.
    sanitized_tests=[
        *([f"cuda/all_kernels_float{real}_index{bits}"] for real in (32, 64) for bits in (32, 64)),
        WHOLE_TILE_TESTS,
    ],
    python_tests=sorted(ROOT.glob("tests/python/gpu/test_*.py")),
    command_tests=COMMAND_TESTS,
    bench=["-m", "bench"],
)

# The emulator's watcher checks every launch, so the suites run in full only once.
ON_THE_EMULATOR = Scope(
    variables=["CUDA=host", "SANITIZE=thread", "CFLAGS=-O1", *QUICK_CPU_BUILD],
    warm_up="import torch",
    suites=["core-cuda/"],
    tiny_grid_suites=[*CUDA_SUITES, "emulator/"],
    sanitized_tests=ON_A_GPU.sanitized_tests[:1],
    python_tests=[ROOT / "tests/python/gpu"],  # which imports PyTorch once
    command_tests=["distance"],
    bench=["tests/gpu-check/emulated_bench.py", "--side=16"],
)


class Products(NamedTuple):
    tests: Path
    tiny_grid_tests: Path
    command: Path
    extension: Path


def _build(host: Host, scope: Scope, made: Products) -> Step:
    for product in made:
        product.unlink(missing_ok=True)  # or a failed build would leave an old one to be tested
    make = [host.make, "--silent", "--keep-going", f"-j{CORES}", *scope.variables]
    make += [f"BUILDDIR={os.path.relpath(host.build)}", f"PYTHON={sys.executable}"]
    make += [f"{name}={value}" for name, value in host.variables.items()]
    make += ["TINY_GRID=0", "python", *map(os.path.relpath, made)]
    jobs = [Job("make", make), Job("info", [str(made.command), "info"])]
    return Step("build", jobs, Pool(1), 240)


def _warm_up(scope: Scope) -> Step:
    """PyTorch's first run on a new machine is slow. This one fills the disk cache, and has no -B,
    so that it leaves the bytecode of an installation that has none."""
    job = Job("python", [sys.executable, "-c", scope.warm_up])
    return Step("PyTorch warm-up", [job], Pool(1), 180, missing=MISSING_TORCH)


def _timings(scope: Scope) -> list[Step]:
    def job(name: str, *options: str) -> list[Job]:
        return [Job(name, [sys.executable, "-B", *scope.bench, *options])]

    on_gpu = job("bench", "--device=cuda", "--tables", "functions", "regularisers", "parts")
    on_cpu = job("bench", "--seconds=0.2", "--tables", "threads")
    alone = Pool(1)
    return [
        Step("GPU timings", on_gpu, alone, 220, count_targets, MISSING_TORCH),
        Step("CPU scaling", on_cpu, alone, 90, missing=MISSING_TORCH),
    ]


def pools(gibibytes: float, cores: int) -> tuple[Pool, Pool]:
    """For the C suites, and for pytest, whose jobs take under 1 GiB of the GPU each.

    Processes take turns on a GPU, so more of them would only add context switches.
    """
    each = C_SUITE_GIBIBYTES if gibibytes >= C_SUITE_GIBIBYTES else 1
    suites = max(1, min(4, cores // 2, int(gibibytes - 6) // each))
    return Pool(suites), Pool(max(1, min(8, cores - suites, int(gibibytes) - each * suites)))


def _c_tests(scope: Scope, made: Products, pool: Pool) -> list[Step]:
    def step(name: str, command: list[str], groups: list[list[str]]) -> Step:
        jobs = [Job(tests[0].removesuffix("/"), [*command, *tests]) for tests in groups]
        return Step(name, jobs, pool, 300, count_tests)

    def suites(name: str, program: Path, chosen: list[str]) -> Step:
        return step(name, [str(program)], [[suite] for suite in chosen])

    def sanitizer(tool: str, *options: str) -> Step:
        command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", *options]
        command += ["--launch-timeout", "120", str(made.tiny_grid_tests)]
        result = step(tool, command, scope.sanitized_tests)
        result.missing = "" if shutil.which(command[0]) else command[0]
        result.refusal = "Device not supported"  # as in some sandboxes and virtual machines
        return result

    return [
        suites("C suites", made.tests, scope.suites),
        suites("C suites, tiny grid", made.tiny_grid_tests, scope.tiny_grid_suites),
        # A small card refuses the block for 64-bit offsets, which would count as an error.
        sanitizer("memcheck", "--report-api-errors", "no"),
        sanitizer("racecheck"),
    ]


def _python_tests(host: Host, scope: Scope, pool: Pool) -> list[Step]:
    pytest = [sys.executable, "-B", "-m", "pytest", "-q", "-rfEs", "--tb=short"]
    pytest += ["-p", "no:cacheprovider"]

    def step(name: str, files: list[Path], env: dict[str, str]) -> Step:
        env = env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "OMP_WAIT_POLICY": "passive"}
        jobs = [Job(f.stem, [*pytest, str(f)], env, (0, NO_TESTS_COLLECTED)) for f in files]
        return Step(name, jobs, pool, 300, count_tests)

    scan = {"FF_TEST_SCAN": str(host.scan)} if host.scan.exists() else {}
    command = [ROOT / f"tests/python/command/test_command_{n}.py" for n in scope.command_tests]
    return [
        step("Python", scope.python_tests, scan),
        step("the command", command, {"FF_TEST_DEVICE": "cuda"}),
    ]


def phases(host: Host, minutes: float) -> list[list[Step]]:
    """The timings have the machine to themselves. The tests come last, and get the time left."""
    scope = ON_THE_EMULATOR if host.is_emulated else ON_A_GPU
    names = "tests/run", "tests/run-tiny-grid", "bin/fastfields", "python/fastfields/_core.abi3.so"
    made = Products(*(host.build / name for name in names))
    for_c, for_python = pools(host.gpu.gibibytes, CORES)
    result = [
        [_build(host, scope, made), _warm_up(scope)],
        _timings(scope),
        _c_tests(scope, made, for_c) + _python_tests(host, scope, for_python),
    ]
    for step in (step for steps in result for step in steps):
        step.seconds *= minutes / 10
    return result
