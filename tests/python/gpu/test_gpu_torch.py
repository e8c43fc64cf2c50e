"""Autograd, `torch.func`, `torch.compile` and the drop-ins on CUDA tensors."""

import fastfields as ff
import pytest

import gpu_operations as data
from gpu_support import IS_EMULATED, assert_graph_replays, assert_results, flatten, needs_real_gpu

torch = pytest.importorskip("torch")
drop_ins = pytest.importorskip("fastfields.torch")
functional = torch.nn.functional

IMAGES, GRIDS = data.IMAGES, data.PLANE_GRIDS / 5 - 1


def pull(field, grid, affine):
    return ff.pull(field, grid, affine=affine, order=3)


def solve(g, hessian, weight):
    return data.MEMBRANE.solve(g, hessian=hessian, weight=weight, method="cg", tol=1e-12)[0]


# Each has first and second derivatives with respect to all its arrays.
DIFFERENTIABLE = {
    **{
        name: data.ASYNCHRONOUS[name]
        for name in (
            *("pull-batch", "pull-affine", "pull-coarse", "push", "count", "spline_coeff"),
            *("pull-planar", "pull-planar-coarse", "push-planar"),
            *("resize", "restrict", "matvec", "energy", "density", "sym_matvec", "sym_solve"),
            *("correlate", "gaussian-derivative", "box"),
            *("compose", "exp", "jacobian_det"),
        )
    },
    "pull": (pull, data.FIELD, data.GRID, data.AFFINE),
    "grid_sample": (drop_ins.grid_sample, IMAGES, GRIDS),
    "affine_grid": (lambda theta: drop_ins.affine_grid(theta, (1, 1, 5, 9, 6)), data.AFFINE[None]),
    "interpolate": (lambda x: drop_ins.interpolate(x, (7, 15), mode="bilinear"), IMAGES),
    "interpolate-nearest": (lambda x: drop_ins.interpolate(x, (22, 5)), IMAGES),
}


def in_float64(case):
    function, *arrays = case
    return function, *[array.astype(float) for array in arrays]


def with_derivatives(function, orders):
    """The result, and then for each order the gradients of the sum of the last squares."""

    def run(*tensors):
        inputs = [tensor.detach().requires_grad_() for tensor in tensors]
        results = [flatten(function(*inputs))]
        for order in range(1, orders + 1):
            loss = sum(result.square().sum() for result in results[-1])
            results.append(torch.autograd.grad(loss, inputs, create_graph=order < orders))
        return [result.detach() for result in flatten(results)]

    return run


def on_the_cpu(gpu, function, arrays):
    with gpu.using_cpu():
        return [result.numpy() for result in flatten(function(*map(torch.tensor, arrays)))]


def assert_as_on_cpu_tensors(gpu, function, *arrays, tolerance=None):
    results = function(*map(gpu.upload, arrays))
    assert_results(gpu, results, on_the_cpu(gpu, function, arrays), tolerance)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_backward_in_float32(torch_gpu, name):
    function, *arrays = DIFFERENTIABLE[name]
    with torch_gpu.new_stream():
        assert_as_on_cpu_tensors(torch_gpu, with_derivatives(function, 1), *arrays)


@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_double_backward(torch_gpu, name):
    function, *arrays = in_float64(DIFFERENTIABLE[name])
    assert_as_on_cpu_tensors(torch_gpu, with_derivatives(function, 2), *arrays)


@pytest.mark.parametrize("name", ["lncc", "mutual_information"])
def test_the_gradients_of_a_similarity_measure(torch_gpu, name):
    function, *arrays = in_float64(data.ASYNCHRONOUS[name])
    assert_as_on_cpu_tensors(torch_gpu, with_derivatives(function, 1), *arrays)


def test_the_gradients_of_grad_and_solve(torch_gpu):
    grad = with_derivatives(lambda field, grid: ff.grad(field, grid, order=3), 1)
    assert_as_on_cpu_tensors(torch_gpu, grad, data.FIELD, data.GRID)
    arrays = data.FORCES, 30 + data.FORCES, 2 + data.FORCES[..., :1]
    assert_as_on_cpu_tensors(torch_gpu, with_derivatives(solve, 1), *arrays)


@needs_real_gpu
@pytest.mark.parametrize(
    ("name", "orders"), [("pull", 1), ("pull", 2), ("pull-coarse", 2), ("affine_grid", 1)]
)
def test_a_backward_pass_is_captured_in_a_graph(torch_gpu, name, orders):
    function, *arrays = in_float64(DIFFERENTIABLE[name])
    step = with_derivatives(function, orders)
    assert_graph_replays(torch_gpu, step, arrays, on_the_cpu(torch_gpu, step, arrays))


def test_vmap_and_gradients_of_each_item(torch_gpu):
    def calls(images, grids):
        def sample(image, grid):
            return ff.pull(image, grid, order=2, channel_axis=0)

        gradient = torch.func.grad(lambda *item: sample(*item).square().sum(), argnums=(0, 1))
        return torch.vmap(sample)(images, grids), torch.vmap(gradient)(images, grids)

    assert_as_on_cpu_tensors(torch_gpu, calls, IMAGES, data.PLANE_GRIDS)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize(
    "name",
    [
        *("pull", "pull-planar", "pull-coarse", "push", "count", "spline_coeff", "resize"),
        *("restrict", "grid_sample", "affine_grid", "interpolate"),
    ],
)
def test_forward_mode(torch_gpu, name):
    function, *arrays = in_float64(DIFFERENTIABLE[name])

    def with_tangent(*tensors):
        return torch.func.jvp(function, tensors, tuple(tensor.sin() for tensor in tensors))

    assert_as_on_cpu_tensors(torch_gpu, with_tangent, *arrays)


def model(images, grids):
    sampled = drop_ins.grid_sample(images * 2, grids, order=3)
    pushed = ff.push(sampled + 1, grids * 5 + 5, shape=(6, 7), channel_axis=1)
    return ff.resize(pushed, (9, 4), channel_axis=1).sin(), data.MEMBRANE.energy(grids)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"backend": "aot_eager"}, id="aot_eager"),
        pytest.param({}, id="inductor", marks=needs_real_gpu),
        pytest.param({"mode": "reduce-overhead"}, id="graphs", marks=needs_real_gpu),
    ],
)
def test_compile(torch_gpu, options):
    """With graphs, the first call warms up, the second is captured, and the third is a replay."""
    torch.compiler.reset()
    compiled = with_derivatives(torch.compile(model, fullgraph=True, **options), 1)
    for scale in (1, 0.5, 0.75)[: 1 if IS_EMULATED else 3]:
        arrays = scale * IMAGES.astype(float), scale * GRIDS.astype(float)
        expected = on_the_cpu(torch_gpu, with_derivatives(model, 1), arrays)
        torch.compiler.cudagraph_mark_step_begin()
        assert_results(torch_gpu, compiled(*map(torch_gpu.upload, arrays)), expected)


def test_bfloat16(torch_gpu):
    def call(field, grid):
        return ff.pull(field.bfloat16(), grid).float()

    assert_as_on_cpu_tensors(torch_gpu, call, data.FIELD, data.GRID, tolerance=2**-7)


def assert_as_in_pytorch(gpu, name, arrays, **options):
    tensors = [gpu.upload(array) for array in arrays]
    results, expected = (
        with_derivatives(lambda *inputs, f=function: f(*inputs, **options), 1)(*tensors)
        for function in (getattr(drop_ins, name), getattr(functional, name))
    )
    assert_results(gpu, results, [gpu.download(tensor) for tensor in expected])


@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
def test_grid_sample_matches_pytorch(torch_gpu, padding_mode):
    options = {"padding_mode": padding_mode, "align_corners": padding_mode == "border"}
    assert_as_in_pytorch(torch_gpu, "grid_sample", (IMAGES, GRIDS), **options)


@pytest.mark.parametrize(("shape", "aligned"), [((70, 90), True), ((9, 1, 33), False)], ids=str)
def test_affine_grid_matches_pytorch(torch_gpu, shape, aligned):
    theta = data.AFFINE[None, : len(shape), : len(shape) + 1].astype(float)
    options = {"size": (1, 1, *shape), "align_corners": aligned}
    assert_as_in_pytorch(torch_gpu, "affine_grid", (theta,), **options)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear"])
def test_interpolate_matches_pytorch(torch_gpu, mode):
    assert_as_in_pytorch(torch_gpu, "interpolate", (IMAGES,), size=(7, 40), mode=mode)


@needs_real_gpu
@pytest.mark.parametrize("grid_type", ["float16", "float32"])
def test_autocast_gives_pytorchs_types(torch_gpu, grid_type):
    images, grids = torch_gpu.upload(IMAGES).half(), torch_gpu.upload(GRIDS.astype(grid_type))

    def calls(module):
        sampled = module.grid_sample(images, grids, align_corners=False)
        return sampled, module.interpolate(images, (7, 15), mode="bilinear")

    with torch.autocast("cuda"):
        torch.testing.assert_close(calls(drop_ins), calls(functional), rtol=0, atol=0.05)


@needs_real_gpu
def test_a_cpu_tensor_is_refused(torch_gpu):
    with pytest.raises(ValueError, match="grid is on cpu, but the call is on cuda:0"):
        ff.pull(torch_gpu.upload(data.FIELD), torch.tensor(data.GRID))
