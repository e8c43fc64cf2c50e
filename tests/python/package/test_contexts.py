"""The C context that each thread keeps between calls."""

import ctypes
import gc
import threading

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_array_equal

LIBC = ctypes.CDLL(None)
MEMBRANE = ff.FieldRegulariser(2, membrane=1, channel_axis=None)
MIB = 1 << 20
MALLINFO = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"

needs_glibc = pytest.mark.skipif(not hasattr(LIBC, "mallinfo2"), reason="no mallinfo2")


class Mallinfo(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_size_t) for name in MALLINFO.split())


@pytest.fixture(autouse=True)
def no_garbage_collection():
    """It would free other tests' arrays in the middle of a measurement."""
    gc.disable()
    yield
    gc.enable()


def allocated_bytes():
    LIBC.mallinfo2.restype = Mallinfo
    info = LIBC.mallinfo2()
    return info.uordblks + info.hblkhd


def solve(size, **options):
    g = np.random.default_rng(size).random((size, size))
    return MEMBRANE.solve(g, hessian=1, **options)[0]


def in_a_new_thread(function):
    results = []
    thread = threading.Thread(target=lambda: results.append(function()))
    thread.start()
    thread.join()
    return results[0]


def bytes_kept_by(size):
    before = allocated_bytes()
    solve(size)
    return allocated_bytes() - before


@needs_glibc
def test_a_small_workspace_is_kept_until_the_thread_ends():
    solve(200)  # FFTW fills its own tables
    before = allocated_bytes()
    first, second = in_a_new_thread(lambda: (bytes_kept_by(200), bytes_kept_by(200)))
    assert MIB / 2 < first < 4 * MIB
    assert abs(second) < MIB / 8
    assert allocated_bytes() - before < MIB / 8


@needs_glibc
def test_a_large_workspace_is_released():
    assert in_a_new_thread(lambda: bytes_kept_by(600)) < MIB


def test_earlier_calls_do_not_change_a_result():
    sizes = [*range(3, 45), 7, 44, 3]  # more FFT plans than a context keeps
    for size in sizes:
        assert_array_equal(solve(size), in_a_new_thread(lambda size=size: solve(size)))


def test_a_callback_may_call_the_library():
    inner = []
    result = solve(20, method="cg", progress=lambda *_: inner.append(solve(30, method="cg")))
    assert len(inner) > 1
    assert_array_equal(inner[-1], solve(30, method="cg"))
    assert_array_equal(result, solve(20, method="cg"))


def test_a_kept_context_follows_the_thread_count():
    try:
        for threads in (3, 1, 2):
            ff.set_num_threads(threads)
            solve(5)
            assert ff.get_num_threads() == threads
    finally:
        ff.set_num_threads(0)


@needs_glibc
def test_the_plans_of_long_transforms_are_released():
    line = ff.FieldRegulariser(1, absolute=1, membrane=1, channel_axis=None)
    line.solve(np.ones(100, "f4"))
    before = allocated_bytes()
    for size in range(50000, 50008):
        line.solve(np.ones(size, "f4"))
    assert allocated_bytes() - before < MIB
