"""`fastfields denoise`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from command_support import in_empty_folder, noise, oblique, refuse, save, succeed, voxels  # noqa: F401

BALL = 100.0 * (np.linalg.norm(np.indices((30, 28, 26)) - 13, axis=0) < 9)


def denoise(data, options="", **fields):
    save("in.nii", data.astype(np.float32), **fields)
    said = succeed(f"denoise in.nii out.nii {options}")
    return voxels("out.nii"), said


def noisy(clean):
    return clean + np.random.default_rng(0).normal(0, 10, clean.shape)


def test_the_default_follows_the_noise_and_keeps_the_mean():
    out, said = denoise(noisy(BALL), "--verbose")
    assert float(said.split()[-1]) == pytest.approx(6, rel=0.1)
    assert np.std(out - BALL) < 4.5
    assert out.mean() == pytest.approx(noisy(BALL).mean(), abs=0.05)


def test_a_step_shrinks_as_total_variation_predicts():
    """Two voxels share the jump, which makes its variation sqrt(2) times its height."""
    step = np.repeat([0.0, 100], 4)[:, None, None]
    out, _ = denoise(step, "--weight 8 --iterations 20000")
    assert_allclose([out[:4].mean(), 100 - out[4:].mean()], 8 * 2**0.5 / 4, rtol=0.02)


def test_channels_share_their_edges():
    faint = noisy(BALL / 10)
    alone, _ = denoise(faint, "--weight 15")
    joint, _ = denoise(np.stack([faint, 3 * BALL], -1), "--weight 15")
    assert joint.shape == (*BALL.shape, 2)
    contrast = [
        image[BALL > 0].mean() - image[BALL == 0].mean() for image in (alone, joint[..., 0])
    ]
    assert contrast[0] + 1 < contrast[1] < 11


def test_thick_slices_are_smoothed_less():
    stripes = np.indices((6, 6, 6))[2] % 2 * 100.0
    spreads = [
        denoise(stripes, "--weight 10", matrix=oblique(size=(2, 2, z)))[0].std() for z in (2, 10)
    ]
    assert spreads[0] < 0.8 * spreads[1]


def test_the_noise_is_found_within_a_mask():
    ball = np.linalg.norm(np.indices((40, 316, 316)).T - [20, 150, 150], axis=-1).T < 20
    for outside in (0, np.nan):
        _, said = denoise(np.where(ball, noisy(100.0 * ball), outside), "--verbose --iterations 1")
        assert float(said.split()[-1]) == pytest.approx(6, rel=0.25)


def test_structure_is_preserved():
    assert_array_equal(denoise(BALL)[0], BALL)
    assert_array_equal(
        denoise(0 * BALL + 3, "--dtype uint8")[0], np.full(BALL.shape, 3, np.uint8), strict=True
    )
    holed = noisy(BALL)
    holed[1, 2, 3], holed[13, 13, 13] = np.nan, -np.inf
    out, _ = denoise(holed)
    assert_array_equal(out[~np.isfinite(out)], [np.nan, -np.inf])


def test_refusals():
    save("in.nii", noise(), intent_code=1002)
    refuse("denoise in.nii out.nii", "holds labels")
    refuse("denoise in.nii out.nii --weight -1", "expected a positive number", code=2)
    save("in.nii", noise() * 1e30)
    refuse("denoise in.nii out.nii --weight 1e-30", "too large for a weight")
