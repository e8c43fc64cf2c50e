"""`fastfields.ndimage` on CuPy arrays, against the same calls on NumPy arrays."""

import numpy as np
import pytest
from fastfields import ndimage

from gpu_operations import AFFINE, FIELD, GRID, MASK
from gpu_support import assert_as_on_the_cpu, assert_results

COORDINATES = np.moveaxis(GRID, -1, 0).copy()
MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "wrap", "grid-wrap"]

CALLS = {
    "affine_transform": (lambda f, m: ndimage.affine_transform(f, m, cval=2), FIELD, AFFINE),
    "diagonal": (lambda f: ndimage.affine_transform(f, [0.7, 1.1, 0.9], 0.23, order=1), FIELD),
    "shift": (lambda f: ndimage.shift(f, (0.3, -1.6, 2.2), mode="nearest"), FIELD),
    "rotate": (lambda f: ndimage.rotate(f, 25, order=2), FIELD),
    "complex": (lambda f: ndimage.shift(f, 0.3, cval=1j), FIELD + 1j * FIELD[::-1]),
    "spline_filter": (ndimage.spline_filter, FIELD),
    "spline_filter1d": (lambda f: ndimage.spline_filter1d(f, 4, 1, output=f), FIELD),
    "zoom": (lambda f: ndimage.zoom(f, (1.5, 1, 0.7), mode="grid-constant", cval=2), FIELD),
    "zoom-nearest": (lambda f: ndimage.zoom(f, (2.3, 0.5, 1.9), order=0), FIELD),
    "distance": (lambda m: ndimage.distance_transform_edt(m, sampling=(1, 2, 0.7)), MASK),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_function_matches_the_cpu(cupy_gpu, name):
    assert_as_on_the_cpu(cupy_gpu, *CALLS[name])


@pytest.mark.parametrize("mode", MODES)
def test_map_coordinates(cupy_gpu, mode):
    def call(field, coordinates):
        return ndimage.map_coordinates(field, coordinates, mode=mode, cval=0.5)

    assert_as_on_the_cpu(cupy_gpu, call, FIELD, COORDINATES)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
def test_integers_are_rounded_and_nan_is_zero(cupy_gpu, dtype):
    field = np.array([-1e30, -200.6, -0.4, 0.6, 100.4, 300, 1e30])
    points = np.array([[0, 1, 2, 3, 4, 5, 6, np.nan]])

    def call(field, points):
        return ndimage.map_coordinates(field, points, dtype, order=1)

    assert_as_on_the_cpu(cupy_gpu, call, field, points)


def test_distances_and_indices_fill_reversed_arrays(cupy_gpu):
    def call(mask, distances, indices):
        outputs = {"distances": distances[::-1], "indices": indices[:, ::-1]}
        ndimage.distance_transform_edt(mask, return_indices=True, **outputs)
        return distances, indices

    mask = np.ones((6, 7), bool)
    mask[1, 1] = mask[4, 5] = False  # no voxel is equally far from both
    assert_as_on_the_cpu(cupy_gpu, call, mask, np.zeros((6, 7)), np.zeros((2, 6, 7), np.int32))


def test_mixed_devices_are_refused(cupy_gpu):
    with pytest.raises(ValueError, match="coordinates and input are on different devices"):
        ndimage.map_coordinates(cupy_gpu.upload(FIELD), COORDINATES)
    with pytest.raises(ValueError, match="distances and input are on different devices"):
        ndimage.distance_transform_edt(cupy_gpu.upload(MASK), distances=np.zeros(MASK.shape))


def test_only_inputs_are_copied_to_the_current_gpu(cupy_gpu):
    if cupy_gpu.devices < 2:
        pytest.skip("one GPU")
    field = cupy_gpu.upload(FIELD, 1)
    assert_results(cupy_gpu, ndimage.shift(field, 0.5), ndimage.shift(FIELD, 0.5))
    with pytest.raises(ValueError, match="output is on cuda:1, but the current device is cuda:0"):
        ndimage.shift(field, 0.5, output=field)
