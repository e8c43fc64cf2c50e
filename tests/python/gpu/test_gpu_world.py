"""`fastfields.world` on pairs of a device array and a matrix, against the same on NumPy arrays."""

import nibabel as nib
import numpy as np
import pytest
from fastfields import world

from command_support import SHAPE, noise, oblique, wave
from gpu_support import assert_as_on_the_cpu, assert_results

TO_WORLD, LIKE = oblique(), ((8, 10, 7), oblique((8, 10, 7), (1.3, 1.2, 1.9), (-0.1, 0.2, 0.1)))
ROTATION = oblique((1, 1, 1), (1, 1, 1), (0.1, 0, -0.2)) @ np.diag([1, 0.9, 1.1, 1])
FIELD = nib.Nifti1Image(wave((9, 9, 9), 1)[:, :, :, None], oblique((9, 9, 9), (4, 4, 4)))
FIELD.header["intent_code"] = 1006
LABELS = (noise() * 4).astype(np.int16)

WARPS = {
    "linear": (noise(), [FIELD, ROTATION], {}),
    "cubic": (noise(), [ROTATION], {"order": 3, "antialias": True, "fill": 2}),
    "int16": (LABELS, [ROTATION], {}),
    "float64": (noise(dtype=float), [FIELD], {}),
    "labels": (LABELS, [FIELD], {"labels": True}),
    "float labels": (LABELS.astype(np.float32), [ROTATION], {"labels": True}),
    "vectors": (noise((*SHAPE, 3)), [FIELD, ROTATION], {"vectors": "ras"}),
    "series": (noise((*SHAPE, 4)), [ROTATION, FIELD], {"order": 2}),
    "an affine a volume": (noise((*SHAPE, 2)), [[ROTATION, np.eye(4)]], {}),
}


@pytest.mark.parametrize("name", WARPS)
def test_a_warp_matches_the_cpu(gpu, name):
    voxels, chain, options = WARPS[name]

    def call(voxels):
        return world.warp((voxels, TO_WORLD), chain, like=LIKE, **options)[0]

    with gpu.new_stream():
        assert_as_on_the_cpu(gpu, call, voxels)


def test_matrices_and_points_may_be_on_the_gpu(gpu):
    def calls(voxels, to_world, rotation, points):
        warped = world.warp((voxels, to_world), [world.inverse(FIELD), rotation])[0]
        return warped, world.transform_points(points, [FIELD, rotation])

    assert_as_on_the_cpu(gpu, calls, noise(), TO_WORLD, ROTATION, noise((5, 3)))


def test_labels_on_a_gpu_that_is_not_the_current_one(gpu):
    if gpu.devices < 2:
        pytest.skip("one GPU")

    def call(voxels):
        return world.warp((voxels, TO_WORLD), [FIELD], labels=True)[0]

    labels = LABELS.astype(np.float32)
    assert_results(gpu, call(gpu.upload(labels, 1)), call(labels))
