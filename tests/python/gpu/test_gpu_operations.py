"""Every public operation on CUDA tensors and CuPy arrays, against the CPU."""

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gpu_operations import FIELD, GRID, LABELS, OPERATIONS
from gpu_support import assert_as_on_the_cpu, assert_results


def test_no_operation_is_left_out():
    names = {*ff.__all__, *dir(ff.FlowRegulariser)}
    settings = {"build_options", "get_num_threads", "set_deterministic", "set_num_threads"}
    operations = {name for name in names - settings if name.islower() and name[0] != "_"}
    assert operations <= {name.partition("-")[0] for name in OPERATIONS}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_matches_the_cpu(gpu, name):
    assert_as_on_the_cpu(gpu, *OPERATIONS[name])


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "float16", "float64"])
def test_a_field_of_any_type(gpu, dtype):
    def calls(field, grid):
        sampled = ff.pull(field, grid), ff.resize(field, (9, 4, 5))
        return *sampled, ff.spline_coeff(field), ff.gaussian(field, (1, 0.5, 3))

    assert_as_on_the_cpu(gpu, calls, (FIELD * 9).astype(int).astype(dtype), GRID)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int32", "int64"])
def test_integer_results_are_rounded_and_saturated(gpu, dtype):
    field = np.array([-1e30, -200.6, -0.4, 0.6, 100.4, 300, 1e30, np.nan, np.inf])
    assert_as_on_the_cpu(gpu, lambda f: ff.resize(f, (18,), order=0, dtype=dtype), field)


def test_nearest_voxels_are_copied_exactly(gpu):
    def calls(labels, grid):
        swapped = ff.pull(labels, affine=[[0, 1, 0, 0], [1, 0, 0, 2], [0, 0, 1, 0]], order=0)
        return swapped, ff.pull(labels, grid, order=0), ff.resize(labels, (9, 4, 5), order=0)

    assert_as_on_the_cpu(gpu, calls, LABELS, GRID)


def assert_push_repeats_its_bits(gpu):
    """Many points share each voxel, so atomic sums in float64 would differ from run to run."""
    random = np.random.default_rng(0)
    arrays = random.normal(size=3000), random.uniform(0, 7, (3000, 1))
    values, grid = map(gpu.upload, arrays)
    first, *others = (ff.push(values, grid, shape=8) for _ in range(3))
    assert_results(gpu, first, ff.push(*arrays, shape=8))
    for other in others:
        assert_array_equal(gpu.download(other), gpu.download(first))


def test_a_deterministic_push_repeats_its_bits(gpu):
    ff.set_deterministic(True)
    assert_push_repeats_its_bits(gpu)


def test_a_deterministic_backward_pass_of_exp_repeats_its_bits(torch_gpu):
    torch, velocity = torch_gpu.module, np.random.default_rng(0).normal(0, 3, (9, 11, 2))

    def gradient(v):
        return torch.autograd.grad(ff.exp(v.requires_grad_(), steps=2).square().sum(), v)[0]

    with torch_gpu.using_cpu():
        expected = gradient(torch.tensor(velocity)).numpy()
    ff.set_deterministic(True)
    first, second = (gradient(torch_gpu.upload(velocity)) for _ in range(2))
    assert_results(torch_gpu, first, expected)
    assert_array_equal(torch_gpu.download(second), torch_gpu.download(first))


def test_pytorchs_switch_makes_a_push_deterministic(torch_gpu):
    torch_gpu.module.use_deterministic_algorithms(True)
    try:
        assert_push_repeats_its_bits(torch_gpu)
    finally:
        torch_gpu.module.use_deterministic_algorithms(False)
