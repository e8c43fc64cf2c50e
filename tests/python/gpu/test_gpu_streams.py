"""Streams, graphs, threads, and what a thread's context keeps from one call to the next."""

from concurrent.futures import ThreadPoolExecutor

import fastfields as ff
import numpy as np
import pytest

from gpu_operations import (
    ASYNCHRONOUS,
    FACES,
    FORCES,
    GRID,
    MEMBRANE,
    SYNCHRONISING,
    TETRAHEDRON,
    solve,
)
from gpu_support import IS_EMULATED, assert_as_on_the_cpu, assert_graph_replays, assert_results


@pytest.mark.parametrize("name", ASYNCHRONOUS)
def test_an_operation_is_captured_in_a_graph(gpu, name):
    function, *arrays = ASYNCHRONOUS[name]
    assert_graph_replays(gpu, function, arrays, function(*map(np.copy, arrays)))


def test_a_deterministic_push_is_captured(gpu):
    ff.set_deterministic(True)
    function, *arrays = ASYNCHRONOUS["push"]
    assert_graph_replays(gpu, function, arrays, function(*arrays))


def test_a_mesh_is_captured_after_its_first_query(gpu):
    mesh = ff.Mesh(TETRAHEDRON, FACES)
    assert_graph_replays(gpu, mesh.distance, [GRID], mesh.distance(GRID))


@pytest.mark.parametrize("name", ["solve-spectral", "invert", "mesh_distance"])
def test_a_call_that_waits_runs_on_another_stream(gpu, name):
    with gpu.new_stream():
        assert_as_on_the_cpu(gpu, *SYNCHRONISING[name])


@pytest.mark.parametrize("length", [10, 5000])
def test_a_refused_solve_leaves_the_capture_intact(gpu, length):
    """The thread's context has cuFFT plans, and destroying them would end the capture."""
    g, refused = gpu.upload(FORCES), gpu.upload(np.ones((length, 2, 2)))
    solve(g)

    def work():
        with pytest.raises(ValueError, match="a graph cannot capture it"):
            solve(refused)
        return MEMBRANE.matvec(g)

    result, replay = gpu.capture(work)
    replay()
    assert_results(gpu, result, MEMBRANE.matvec(FORCES))


def test_threads_work_on_their_own_streams(gpu):
    def work(scale):
        with gpu.new_stream():
            assert_as_on_the_cpu(gpu, lambda g: ff.exp(solve(g), steps=2), scale * FORCES)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, (1, 2, 3)))


def test_no_device_memory_is_kept_between_calls(gpu):
    g = gpu.upload(np.tile(FORCES, (2, 1, 1)))
    before = gpu.used_bytes()
    ff.exp(solve(g), steps=2)
    assert gpu.used_bytes() <= before


def test_an_error_in_the_array_librarys_allocator_is_raised(gpu, monkeypatch):
    g = gpu.upload(FORCES)
    backend = type(ff._ops.call.find_backend((g,))[0])
    settings = backend.settings

    def fail(size):
        raise MemoryError("the pool is full")

    with monkeypatch.context() as patch:
        patch.setattr(backend, "settings", lambda *args: settings(*args)._replace(allocate=fail))
        with pytest.raises(MemoryError, match="the pool is full"):
            solve(g)
    assert_results(gpu, solve(g), solve(FORCES))


@pytest.mark.skipif(not IS_EMULATED, reason="only the emulator counts cuFFT plans")
def test_cufft_plans_are_kept_between_solves(gpu):
    from emulated_cuda import RUNTIME

    def plans_made_by_solves():
        counts = [RUNTIME.cuda_host_fft_plans_made()]
        g = gpu.upload(FORCES)
        solve(g)
        counts.append(RUNTIME.cuda_host_fft_plans_made())
        ff.exp(g, steps=2)
        with pytest.raises(ZeroDivisionError):
            MEMBRANE.solve(g, hessian=1, method="cg", progress=lambda *_: 1 / 0)
        solve(g)
        with gpu.new_stream():
            solve(g)
        return np.diff([*counts, RUNTIME.cuda_host_fft_plans_made()])

    with ThreadPoolExecutor(1) as new_thread:
        first, later = new_thread.submit(plans_made_by_solves).result()
    assert first > 0
    assert later == 0
