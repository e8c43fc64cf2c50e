"""CUDA tensors and CuPy arrays. Without a GPU, the library or a CUDA=1 build, these are skipped."""

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.skipif("CUDA=1" not in ff.build_options, reason="not a CUDA=1 build")

FIELD = np.random.default_rng(0).random((40, 50), np.float32)
GRID = np.random.default_rng(1).uniform(-3, 53, (60, 70, 2)).astype(np.float32)
FLOW = ff.FlowRegulariser(2, bending=1, div=0.5, bound="sliding")


class Torch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        self.devices = torch.cuda.device_count()

    def upload(self, array, device=0):
        return self.module.tensor(array, device=f"cuda:{device}")

    def download(self, array):
        return array.detach().cpu().numpy()

    def side_stream(self):
        return self.module.cuda.stream(self.module.cuda.Stream())

    def capture(self, work):
        graph = self.module.cuda.CUDAGraph()
        with self.module.cuda.graph(graph):
            result = work()
        return result, graph.replay


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.devices = cupy.cuda.runtime.getDeviceCount() if cupy.is_available() else 0

    def upload(self, array, device=0):
        with self.module.cuda.Device(device):
            return self.module.asarray(array)

    def download(self, array):
        return array.get()

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def capture(self, work):
        stream = self.module.cuda.get_current_stream()
        stream.begin_capture()
        result = work()
        return result, stream.end_capture().launch


def on_a_gpu(kind):
    library = kind()
    if not library.devices:
        pytest.skip("no GPU")
    return library


@pytest.fixture(params=[Torch, CuPy])
def gpu(request):
    yield on_a_gpu(request.param)
    ff.set_deterministic(False)


def everything(field, grid):
    pulled = ff.pull(field, grid, order=3)
    return (
        pulled,
        ff.push(pulled, grid, shape=(30, 20), order=2),
        ff.count(displacement=grid, shape=(30, 20)),
        ff.grad(field[None], grid, channel_axis=0),
        ff.hess(field, grid, order=3),
        ff.resize(field, (70, 21), order=3, antialias=True),
        ff.restrict(field, (17, 60), order=2, anchor="centers"),
        ff.pull(field, displacement=grid[:5, :6] / 16, coarse=True, displacement_order=3),
        FLOW.matvec(grid / 64, weight=pulled**2 + 1),
        FLOW.energy(grid / 64),
        FLOW.relax(grid / 64, grid, hessian=grid**2 + 1e3, sweeps=9),
        ff.jacobian_det(ff.compose(grid / 64, ff.exp(grid / 64, steps=1))),
        ff.sym_solve(grid**2 + 1, grid),
        ff.signed_distance(field > 0.1, spacing=(1, 2)),
        ff.curve_distance(grid / 64, field[:9, :2])[0],
    )


def assert_as_on_the_cpu(gpu, results, expected):
    for result, reference in zip(results, expected, strict=True):
        assert_allclose(gpu.download(result), reference, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_an_out_with_a_zero_stride_is_refused(gpu, dtype):
    out = gpu.module.broadcast_to(gpu.upload(np.zeros(50, dtype)), FIELD.shape)
    with pytest.raises(ValueError, match="out overlaps itself"):
        ff.spline_coeff(gpu.upload(FIELD), out=out)


def test_values_match_numpy(gpu):
    field = gpu.upload(FIELD)
    assert_as_on_the_cpu(gpu, everything(field, gpu.upload(GRID)), everything(FIELD, GRID))
    options = {"affine": [[0, 1, 0], [1, 0, 2]], "order": 0, "dtype": "uint8"}
    assert_as_on_the_cpu(gpu, [ff.pull(field * 512, **options)], [ff.pull(FIELD * 512, **options)])


def test_calls_that_wait_match_numpy(gpu):
    def calls(g):
        methods = ("cg", "multigrid", "spectral")
        solutions = [FLOW.solve(g, hessian=1, method=name, tol=1e-10)[0] for name in methods]
        outline = ff.mesh_distance(g, g[0, :3], [[0, 1], [1, 2], [2, 0]])
        return *solutions, ff.invert(solutions[0] / 4, tol=1e-8), *outline

    g = GRID.astype(float) / 64
    assert_as_on_the_cpu(gpu, calls(gpu.upload(g)), calls(g))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16"])
def test_compact_types_match_numpy(gpu, dtype):
    def calls(field, grid):
        return ff.pull(field, grid, dtype="float32"), ff.resize(field, (70, 21), dtype="float32")

    field = (FIELD * 9).astype(dtype)
    assert_as_on_the_cpu(gpu, calls(gpu.upload(field), gpu.upload(GRID)), calls(field, GRID))


@pytest.mark.parametrize(("dtype", "first"), [("uint8", 0), ("int64", 2**60)])
def test_labels_match_numpy(gpu, dtype, first):
    def calls(labels, grid):
        resized = [ff.resize_labels(labels, shape) for shape in ((70, 21), (5, 4), (1, 1))]
        return ff.pull_labels(labels, grid), ff.resize(labels, (70, 21), order=0), *resized

    labels = (FIELD * 5).astype(dtype) + first
    results = calls(gpu.upload(labels), gpu.upload(GRID))
    for result, expected in zip(results, calls(labels, GRID), strict=True):
        assert_array_equal(gpu.download(result), expected, strict=True)


@pytest.mark.parametrize("deterministic", [False, True])
def test_work_goes_on_the_current_stream_and_never_waits(gpu, deterministic):
    """Waiting would fail the capture, and work on any other stream would be missing from it."""
    ff.set_deterministic(deterministic)
    with gpu.side_stream():
        field, grid = gpu.upload(FIELD), gpu.upload(GRID)
        assert_as_on_the_cpu(gpu, everything(field, grid), everything(FIELD, GRID))
        results, replay = gpu.capture(lambda: everything(field, grid))
        field *= 2
        grid += 1
        replay()
        assert_as_on_the_cpu(gpu, results, everything(2 * FIELD, GRID + 1))


def assert_push_is_exact(gpu):
    values = gpu.upload(np.tile(np.float32([1e8, 1, -1e8]), 1000))
    result = ff.push(values, gpu.upload(np.zeros((3000, 1), np.float32)), shape=2, order=0)
    assert_array_equal(gpu.download(result), [1000, 0])


def test_deterministic_push(gpu):
    ff.set_deterministic(True)
    assert_push_is_exact(gpu)


def test_mixed_devices_are_refused(gpu):
    with pytest.raises(ValueError, match="grid is a NumPy array, on cpu, but the call is on cuda"):
        ff.pull(gpu.upload(FIELD), GRID)


def test_a_gpu_that_is_not_the_current_one(gpu):
    if gpu.devices < 2:
        pytest.skip("one GPU")
    field = gpu.upload(FIELD, 1)
    assert_as_on_the_cpu(gpu, everything(field, gpu.upload(GRID, 1)), everything(FIELD, GRID))
    with pytest.raises(ValueError, match="grid is on cuda:0, but the call is on cuda:1"):
        ff.pull(field, gpu.upload(GRID))


def test_mixed_libraries_are_refused():
    torch, cupy = on_a_gpu(Torch), on_a_gpu(CuPy)
    for first, second in [(torch, cupy), (cupy, torch)]:
        with pytest.raises(TypeError, match="expected one library"):
            ff.pull(first.upload(FIELD), second.upload(GRID))


def test_cupy_negative_strides():
    gpu = on_a_gpu(CuPy)
    out = gpu.upload(np.zeros(GRID.shape[:-1], np.float32))
    ff.pull(gpu.upload(FIELD)[::-1], gpu.upload(GRID), out=out[::-1])
    assert_as_on_the_cpu(gpu, [out], [ff.pull(FIELD[::-1], GRID)[::-1]])


def test_torch_switches_determinism_on():
    gpu = on_a_gpu(Torch)
    gpu.module.use_deterministic_algorithms(True)
    try:
        assert_push_is_exact(gpu)
    finally:
        gpu.module.use_deterministic_algorithms(False)


def test_torch_gradients_match_the_cpus():
    torch = on_a_gpu(Torch).module

    def gradients(device):
        arrays = FIELD, GRID, np.eye(3)
        inputs = [torch.tensor(a.astype(float), device=device, requires_grad=True) for a in arrays]
        loss = ff.pull(*inputs[:2], affine=inputs[2], order=3).square().sum()
        return torch.autograd.grad(loss, inputs)

    torch.testing.assert_close(gradients("cuda"), gradients("cpu"), check_device=False)


@pytest.mark.parametrize("grid_type", ["float16", "float32"])
def test_grid_sample_under_autocast(grid_type):
    gpu = on_a_gpu(Torch)
    from fastfields.torch import grid_sample

    image = gpu.upload(FIELD[None, None]).half()
    grid = gpu.upload((GRID[None] / 25 - 1).astype(grid_type))
    with gpu.module.autocast("cuda"):
        expected = gpu.module.nn.functional.grid_sample(image, grid, align_corners=False)
        gpu.module.testing.assert_close(grid_sample(image, grid), expected, rtol=0, atol=0.05)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear"])
def test_interpolate_matches_pytorch(mode):
    gpu = on_a_gpu(Torch)
    from fastfields.torch import interpolate

    image = gpu.upload(FIELD[None, None, :26, :2]).requires_grad_()
    functions = interpolate, gpu.module.nn.functional.interpolate
    results = [function(image, (22, 41), mode=mode) for function in functions]
    gpu.module.testing.assert_close(*results)
    if mode == "bilinear":
        gradients = [gpu.module.autograd.grad(result.sum(), image) for result in results]
        gpu.module.testing.assert_close(*gradients, rtol=1e-5, atol=0)


@pytest.mark.parametrize("order", [0, 3])
def test_zoom_matches_numpy(order):
    gpu = on_a_gpu(CuPy)
    from fastfields.ndimage import zoom

    options = {"zoom": (1.5, 0.7), "order": order, "mode": "grid-constant", "cval": 2}
    assert_as_on_the_cpu(gpu, [zoom(gpu.upload(FIELD), **options)], [zoom(FIELD, **options)])
