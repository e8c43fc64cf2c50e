"""Strides, outputs and devices of CUDA tensors and CuPy arrays."""

import fastfields as ff
import numpy as np
import pytest

from gpu_operations import FIELD, GRID, OPERATIONS, SHAPE, VALUES
from gpu_support import assert_as_on_the_cpu, assert_results, needs_real_gpu


def test_views_are_read_and_written(gpu):
    def call(field, grid, out):
        ff.pull(field[1:, ::2].swapaxes(0, 2), grid[:, 1::2], out=out[:, ::2], order=2)
        return out

    assert_as_on_the_cpu(gpu, call, FIELD, GRID, VALUES)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_cupys_negative_strides(cupy_gpu, dtype):
    def call(field, out):
        ff.resize(field[::-1, :, ::-2], out.shape, order=0, out=out[:, ::-1])
        return out

    assert_as_on_the_cpu(cupy_gpu, call, (FIELD * 99).astype(dtype), np.zeros((4, 7, 3), dtype))


def test_in_place(gpu):
    assert_as_on_the_cpu(gpu, lambda field: ff.spline_coeff(field, out=field), FIELD)


@pytest.mark.parametrize("accumulate", [False, True])
def test_an_out_that_the_kernel_cannot_write(gpu, accumulate):
    def call(values, grid, out):
        return ff.push(values, grid, shape=SHAPE, out=out, accumulate=accumulate)

    assert_as_on_the_cpu(gpu, call, VALUES, GRID, FIELD.astype(np.float16))


def test_no_points(gpu):
    def calls(field, grid, values):
        return ff.pull(field, grid), ff.push(values, grid, shape=SHAPE, out=field, accumulate=True)

    assert_as_on_the_cpu(gpu, calls, FIELD, np.zeros((0, 3), "f4"), np.zeros(0, "f4"))


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_an_out_with_a_zero_stride_is_refused(gpu, dtype):
    out = gpu.module.broadcast_to(gpu.upload(np.zeros(SHAPE[-1], dtype)), SHAPE)
    with pytest.raises(ValueError, match="out overlaps itself"):
        ff.spline_coeff(gpu.upload(FIELD), out=out)


def test_an_out_that_overlaps_an_input_is_refused(gpu):
    field = gpu.upload(FIELD)
    with pytest.raises(ValueError, match="overlap"):
        ff.resize(field, (6, 6, 9), out=field[1:])
    assert_results(gpu, field, FIELD)


@pytest.mark.parametrize("library", [pytest.param("torch", marks=needs_real_gpu), "cupy"])
def test_a_numpy_array_is_refused(request, library):
    gpu = request.getfixturevalue(f"{library}_gpu")
    with pytest.raises(ValueError, match="grid is a NumPy array, on cpu, but the call is on cuda"):
        ff.pull(gpu.upload(FIELD), GRID)


def test_mixed_libraries_are_refused(torch_gpu, cupy_gpu):
    for first, second in [(torch_gpu, cupy_gpu), (cupy_gpu, torch_gpu)]:
        with pytest.raises(TypeError, match="expected one library"):
            ff.pull(first.upload(FIELD), second.upload(GRID))


def test_a_gpu_that_is_not_the_current_one(gpu):
    if gpu.devices < 2:
        pytest.skip("one GPU")
    for name in ("relax", "curve_distance-start", "solve-spectral", "mesh_distance"):
        function, *arrays = OPERATIONS[name]
        assert_results(gpu, function(*[gpu.upload(a, 1) for a in arrays]), function(*arrays))
    field, out = gpu.upload(FIELD, 1), gpu.upload(np.zeros(SHAPE, np.float16), 1)
    ff.spline_coeff(field, out=out)
    assert_results(gpu, out, ff.spline_coeff(FIELD).astype(np.float16))
    with pytest.raises(ValueError, match="grid is on cuda:0, but the call is on cuda:1"):
        ff.pull(field, gpu.upload(GRID))


def test_dask_refuses_a_cupy_array(cupy_gpu):
    pytest.importorskip("zarr")
    dask = pytest.importorskip("fastfields.dask")
    with pytest.raises(TypeError, match="conversion to a NumPy array"):
        dask.resize(cupy_gpu.upload(FIELD), (3, 3, 3))
