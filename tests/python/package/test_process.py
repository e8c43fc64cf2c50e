"""Threads, forks and imports."""

import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def run(program):
    return subprocess.check_output([sys.executable, "-B", "-c", program], text=True, timeout=60)


@pytest.fixture
def three_threads():
    ff.set_num_threads(3)
    yield
    ff.set_num_threads(0)


def test_python_threads_get_their_own_results(three_threads):
    assert ff.get_num_threads() == 3
    random = np.random.default_rng(0)
    values, grid = random.random((24, 150, 150)), random.uniform(0, 150, (150, 150, 2))

    def work(item):
        return ff.push(item, grid, shape=(150, 150), order=3)

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(work, values)), [work(item) for item in values])


def test_another_thread_runs_during_a_call():
    """With so long a switch interval, only a call that releases the GIL lets the other one in."""
    field, identity, woken, seen = np.ones((99, 99)), np.eye(3), threading.Event(), []
    out = np.empty_like(field)
    other = threading.Thread(target=lambda: (woken.wait(), seen.append(True)))
    interval = sys.getswitchinterval()
    other.start()
    sys.setswitchinterval(1000)
    try:
        woken.set()
        for _ in range(20000):
            if not seen:
                ff.pull(field, affine=identity, out=out)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("before_fork", ["print(work())", "pass"])
def test_a_forked_worker_keeps_off_openmp(before_fork):
    program = f"""
import os
def work():
    import fastfields as ff, numpy as np
    ff.set_num_threads(3)
    assert ff.pull(np.ones((500, 500)), affine=np.eye(3)).all()
    return ff.get_num_threads()
{before_fork}
if os.fork() == 0:
    os._exit(work())
print(os.waitstatus_to_exitcode(os.wait()[1]), work())
"""
    assert run(program).split()[-2:] == ["1", "3"]


def test_importing_and_calling_load_no_other_library():
    program = """
import sys, fastfields as ff
ff.pull([1, 2], [[0.5]])
print(*sorted({"torch", "cupy", "scipy", "numpy"} & set(sys.modules)))
"""
    assert run(program).split() == ["numpy"]


def test_a_child_forked_during_a_spectral_solve_can_solve():
    program = """
import os, signal, threading, time, fastfields as ff, numpy as np
L, g = ff.FieldRegulariser(2, membrane=1, channel_axis=None), np.ones((37, 41), "f4")
L.solve(g, hessian=1)
stop = threading.Event()
def spin():
    while not stop.is_set():
        L.solve(g, hessian=1)
threading.Thread(target=spin).start()
status = 0
for _ in range(40):
    time.sleep(0.002)
    if (child := os.fork()) == 0:
        signal.alarm(20)
        os._exit(not L.solve(g, hessian=1)[1].converged)
    if status := os.waitpid(child, 0)[1]:
        break
stop.set()
print(status)
"""
    assert run(program).split() == ["0"]


def test_the_binding_returns_no_singleton_by_a_macro():
    """Built on 3.12 or later, they take no reference, and 3.11 ends up freeing the object."""
    sources = list((Path(__file__).parents[3] / "python/binding").glob("*.[ch]"))
    borrowed = re.compile(r"Py_RETURN_|return\s+Py_(None|True|False|NotImplemented|Ellipsis)\b")
    assert sources
    assert [path.name for path in sources if borrowed.search(path.read_text())] == []
