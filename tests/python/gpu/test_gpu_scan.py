"""The command on the head scan that FF_TEST_SCAN names. Unlike the other tests' images, a whole
scan fills a GPU."""

import os

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose

from command_support import in_empty_folder, save, save_field, succeed, voxels, wave  # noqa: F401
from gpu_support import IS_EMULATED

pytestmark = pytest.mark.skipif("FF_TEST_SCAN" not in os.environ, reason="FF_TEST_SCAN is not set")


@pytest.fixture
def scan():
    """Writes scan.nii, and field.nii with displacements of up to 8 mm on its grid."""
    image = nib.load(os.environ["FF_TEST_SCAN"])
    coarse = tuple(size // 8 + 2 for size in image.shape)
    save_field("coarse.nii", wave(coarse, 8, spacing=6), image.affine * [8, 8, 8, 1])
    image = image.slicer[::16, ::16, ::16] if IS_EMULATED else image
    save("scan.nii", image.get_fdata(dtype=np.float32), image.affine)
    succeed("compose field.nii --transform coarse.nii --like scan.nii --device cpu")


@pytest.mark.usefixtures("scan")
def test_subcommands_match_the_cpu():
    for line in [
        "warp scan.nii OUT --field field.nii --order 3",
        f"resize scan.nii OUT --voxel-size {24 if IS_EMULATED else 0.7} --order 3",
        "jacobian field.nii OUT",
        "distance scan.nii OUT --signed",
    ]:
        for device in ("cuda", "cpu"):
            succeed(f"{line.replace('OUT', f'{device}.nii')} --device {device}")
        expected = voxels("cpu.nii")
        tolerance = 1e-4 * np.abs(expected).max()
        assert_allclose(voxels("cuda.nii"), expected, rtol=0, atol=tolerance, err_msg=line)


@pytest.mark.skipif(IS_EMULATED, reason="too slow on the emulator")
@pytest.mark.usefixtures("scan")
def test_register_finds_the_deformation():
    succeed("warp scan.nii fixed.nii --field field.nii --device cpu")
    succeed("register fixed.nii scan.nii --field found.nii --device cuda")
    is_head = voxels("fixed.nii") > np.mean(voxels("fixed.nii"))
    found, expected = voxels("found.nii")[is_head], voxels("field.nii")[is_head]
    assert np.abs(found - expected).mean() < np.abs(expected).mean() / 2
