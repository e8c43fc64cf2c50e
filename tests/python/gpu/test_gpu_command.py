"""Each subcommand with `--device cuda`, against `--device cpu`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from command_support import (
    COMPUTING,
    SHAPE,
    compound_noise,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    save,
    save_field,
    succeed,
    voxels,
    wave,
)

CHAIN = "--transform field.nii --transform ras:affine.txt"
LINES = [
    f"warp in.nii OUT {CHAIN} --like in.nii",
    f"warp in.nii OUT {CHAIN} --order 3 --antialias --fill 2",
    "warp in.nii OUT --inverse field.nii --like in.nii --order 0",
    f"warp labels.nii OUT {CHAIN} --labels",
    f"warp series.nii OUT {CHAIN} --order 2",
    f"warp series.nii OUT {CHAIN} --vectors ras",
    f"warp complex.nii OUT {CHAIN}",
    f"compose OUT {CHAIN} --like in.nii",
    "resize in.nii OUT --shape 17,6,9 --order 3",
    "resize series.nii OUT --voxel-size 2",
    "resize labels.nii OUT --shape 6,15,4 --labels",
    "smooth series.nii OUT --fwhm 4",
    "invert field.nii OUT",
    "jacobian field.nii OUT",
    "denoise in.nii OUT --weight 0.02 --iterations 30",
    "distance labels.nii OUT",
    "distance labels.nii OUT --signed",
]


@pytest.fixture(autouse=True, scope="module")
def _needs_cuda():
    if "not available" in succeed("info"):
        pytest.skip("no GPU, or not a CUDA build")


def on_each_device(line):
    for device in ("cuda", "cpu"):
        succeed(f"{line.replace('OUT', f'{device}.nii')} --device {device}")
    return voxels("cuda.nii"), voxels("cpu.nii")


def test_no_subcommand_is_left_out():
    assert {line.split()[0] for line in LINES} | {"register"} == set(COMPUTING)


@pytest.mark.parametrize("line", LINES)
def test_a_subcommand_matches_the_cpu(line):
    save("in.nii", noise())
    save("labels.nii", (noise() * 4).astype(np.uint8))
    save("series.nii", noise((*SHAPE, 3)))
    save("complex.nii", compound_noise("complex64"))
    save_field("field.nii", wave((9, 8, 10), 1), oblique((9, 8, 10), (3, 3, 3)))
    np.savetxt("affine.txt", oblique((1, 1, 1), (1, 0.9, 1.1), (0.1, 0, -0.2)))
    result, expected = on_each_device(line)
    assert result.dtype == expected.dtype
    assert np.count_nonzero(expected) > expected.size / 20
    if expected.dtype.kind in "fc":
        # The iterations of invert and denoise stop near their solution, and not at one point.
        tolerance = 1e-3 if line.startswith(("invert", "denoise")) else 5e-5
        assert_allclose(result, expected, rtol=0, atol=tolerance * np.abs(expected).max())
    else:
        assert_array_equal(result, expected)


def test_register_finds_the_same_field():
    fixed = ndimage.gaussian_filter(noise((24, 22)), 1.5)
    save("fixed.nii", fixed, np.eye(4))
    save("moving.nii", ndimage.shift(fixed, (1, -0.5), mode="nearest"), np.eye(4))
    result, expected = on_each_device("register fixed.nii moving.nii --field OUT")
    assert np.abs(expected).mean() > 0.5
    assert np.abs(result - expected).mean() < 0.05  # in voxels
