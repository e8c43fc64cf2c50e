"""PyTorch and CuPy behind one interface, on a GPU or, in a CUDA=host build, on the emulator."""

import contextlib
import gc
import sys

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

IS_EMULATED = "CUDA=host" in ff.build_options
needs_real_gpu = pytest.mark.skipif(IS_EMULATED, reason="PyTorch's part needs a GPU")


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        self.devices = self.module.cuda.device_count()

    def upload(self, array, device=0):
        return self.module.tensor(array, device=f"cuda:{device}")

    def download(self, array):
        assert array.is_cuda
        return array.detach().cpu().numpy()

    def using_cpu(self):
        """For calls on CPU tensors."""
        return contextlib.nullcontext()

    def new_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def capture(self, work):
        """The result of `work()`, and a function that replays it on the current stream."""
        graph = self.module.cuda.CUDAGraph()
        with self.module.cuda.graph(graph):
            result = work()
        return result, graph.replay

    def used_bytes(self):
        return self.module.cuda.memory_allocated()


class EmulatedTorch(Torch):
    def __init__(self):
        super().__init__()
        import emulated_cuda
        import emulated_torch

        self.devices, self.tensors_on = 1, emulated_torch.tensors_on
        self.new_stream, self.used_bytes = emulated_cuda.Stream, emulated_cuda.POOL.used_bytes

    def upload(self, array):
        return self.module.tensor(array)

    def download(self, array):
        return array.detach().numpy().copy()

    def using_cpu(self):
        return self.tensors_on("cpu")

    def capture(self, work):
        pytest.skip("PyTorch's graphs need a GPU")


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.devices = cupy.cuda.runtime.getDeviceCount() if cupy.is_available() else 0

    def upload(self, array, device=0):
        with self.module.cuda.Device(device):
            return self.module.asarray(array)

    def download(self, array):
        with array.device:
            return array.get()

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def capture(self, work):
        """The graph's temporary arrays return to its stream's pool, so that stream is kept idle.
        An earlier test's mesh must not be collected meanwhile, as freeing it ends a capture."""
        with self.new_stream() as stream:
            gc.disable()
            stream.begin_capture()
            try:
                result = work()
            finally:
                graph = stream.end_capture()
                gc.enable()
        return result, lambda _idle=stream: graph.launch()

    def used_bytes(self):
        return self.module.get_default_memory_pool().used_bytes()


def _require_gpu(kind):
    if "CUDA=0" in ff.build_options:
        pytest.skip("not a CUDA build")
    library = kind()
    if not library.devices:
        pytest.skip("no GPU")
    return library


@pytest.fixture
def torch_gpu():
    library = _require_gpu(EmulatedTorch if IS_EMULATED else Torch)
    with library.tensors_on("cuda") if IS_EMULATED else contextlib.nullcontext():
        yield library


@pytest.fixture
def cupy_gpu(monkeypatch):
    if IS_EMULATED:
        import emulated_cupy

        monkeypatch.setitem(sys.modules, "cupy", emulated_cupy)
    return _require_gpu(CuPy)


@pytest.fixture(params=["torch", "cupy"])
def gpu(request):
    yield request.getfixturevalue(f"{request.param}_gpu")
    ff.set_deterministic(False)


def flatten(results):
    if isinstance(results, (tuple, list)):
        return [array for result in results for array in flatten(result)]
    return [results]


def assert_results(gpu, results, expected, tolerance=None):
    """Integers must be equal. The tolerance on floats is relative to each array's largest value,
    and by default allows for sums in another order."""
    for result, reference in zip(flatten(results), flatten(expected), strict=True):
        result = gpu.download(result)
        assert (result.shape, result.dtype) == (reference.shape, reference.dtype)
        if reference.dtype.kind in "fc":
            default = {16: 2e-3, 32: 5e-5, 64: 1e-10}[np.finfo(reference.dtype).bits]
            largest = np.abs(reference[np.isfinite(reference)]).max(initial=0)
            assert largest or not reference.size, "the test has nothing to compare"
            assert_allclose(result, reference, rtol=0, atol=(tolerance or default) * largest)
        else:
            assert_array_equal(result, reference)


def assert_as_on_the_cpu(gpu, function, *arrays, tolerance=None):
    """The function must give the same on the GPU as on NumPy arrays. It may write to them."""
    results = function(*map(gpu.upload, arrays))
    assert_results(gpu, results, function(*map(np.copy, arrays)), tolerance)


def assert_graph_replays(gpu, function, arrays, expected):
    """It is captured on zeros. Waiting would fail the capture, and work on any other stream would
    be missing from the replay."""
    inputs = [gpu.upload(np.zeros_like(array)) for array in arrays]
    function(*inputs)
    results, replay = gpu.capture(lambda: function(*inputs))
    for target, array in zip(inputs, arrays, strict=True):
        target[...] = gpu.upload(array)
    replay()
    assert_results(gpu, results, expected)
