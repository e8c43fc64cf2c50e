"""fastfields distance."""

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from command_support import (  # noqa: F401
    SHAPE,
    in_empty_folder,
    noise,
    oblique,
    patch,
    refuse,
    save,
    succeed,
    voxels,
)

MASK = ndimage.gaussian_filter(noise(), 2) > 0.5
INSIDE, OUTSIDE = (ndimage.distance_transform_edt(m, (1.1, 1.5, 2.0)) for m in (MASK, ~MASK))


def distance(options="", warning=None):
    succeed(f"distance in.nii out.nii {options}", warning)
    return voxels("out.nii")


@pytest.mark.parametrize(
    "data", [MASK.astype("u1"), MASK * np.int16(-256), MASK * 1e-300, np.where(MASK, 0.3, np.nan)]
)
def test_distances_are_in_millimetres(data):
    save("in.nii", data, intent_code=1002, cal_max=1)
    assert_allclose(distance(), INSIDE.astype("f4"), rtol=1e-6, strict=True)
    assert_allclose(distance("--outside"), OUTSIDE, rtol=1e-6)
    assert_allclose(distance("--signed"), OUTSIDE - INSIDE, rtol=1e-6)
    out = nib.load("out.nii")
    assert out.header["intent_code"] == out.header["cal_max"] == 0
    assert_allclose(out.affine, oblique(), atol=1e-6)


def test_microns_and_scaling_are_honoured():
    save("in.nii", MASK.astype("u1") + 3, xyzt_units=3)
    patch("in.nii", scl_slope=1, scl_inter=-3)
    assert_allclose(distance(), INSIDE / 1000, rtol=1e-6)


def test_volumes_are_independent():
    save("in.nii", np.stack([MASK, np.ones(SHAPE), ~MASK], -1))
    got = distance(warning="no surface in 1 of 3 volumes")
    assert_allclose(got, np.stack([INSIDE, np.full(SHAPE, np.inf), OUTSIDE], -1), rtol=1e-6)


def test_a_slice():
    save("in.nii", MASK[..., 4].astype("u1"))
    assert_allclose(distance(), ndimage.distance_transform_edt(MASK[..., 4], (1.1, 1.5)), rtol=1e-6)


def test_a_shear_and_opposed_options_are_refused():
    save("in.nii", MASK.astype("u1"), np.eye(4))
    patch("in.nii", srow_x=[1, 0, 1, 0], qform_code=0)
    refuse("distance in.nii new.nii", "in.nii: has axes at 45.0 degrees", "warp")
    refuse("distance in.nii new.nii --signed --outside", "cannot go with --signed", code=2)
