"""Chains of transforms in `fastfields warp` and `compose`, against SimpleITK's composites."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal

from command_support import (
    SHAPE,
    assert_close,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    positions,
    refuse,
    save,
    save_field,
    save_shift,
    succeed,
    voxels,
    warp,
    wave,
)
from itk_support import itk_field, itk_points, itk_warp

LINEAR = (1.05, 0.1, -0.08, -0.12, 0.93, 0.05, 0.07, -0.04, 1.1)
AFFINE = sitk.AffineTransform(LINEAR, (0.7, -1.2, 0.9), (-2, 3, 1.5))
EULER = sitk.Euler3DTransform((1, 0, -2), 0.2, -0.1, 0.3, (-0.4, 0.6, 1.1))
REF_SHAPE, WIDE_SHAPE, NARROW_SHAPE = (10, 14, 8), (24, 22, 20), (6, 7, 5)
REF_GRID = oblique(REF_SHAPE, (-1.3, 1.2, 1.9), (-0.1, 0.2, 0.1))
WIDE_GRID = oblique(WIDE_SHAPE, (2, -2.2, 2.4), (0.1, 0, -0.2))
NARROW_GRID = oblique(NARROW_SHAPE, (1.7, 1.5, 2.2), (0.3, 0, 0.1))
CHAINS = [
    "a.mat e.tfm",
    "wide.nii a.mat",
    "a.mat wide.nii",
    "-a.mat narrow.nii.gz",
    "wide.nii narrow.nii.gz",
    "own.nii -e.tfm narrow.nii.gz a.mat wide.nii -a.mat",
]


@pytest.fixture(autouse=True)
def files(in_empty_folder):  # noqa: F811
    """The wide field covers every image, and the narrow one only their middles."""
    save("in.nii", noise())
    save("ref.nii", noise(REF_SHAPE), REF_GRID)
    sitk.WriteTransform(AFFINE, "a.mat")
    sitk.WriteTransform(EULER, "e.tfm")
    save_field("own.nii", wave(REF_SHAPE, 1.5, 1, 4), REF_GRID)
    save_field("wide.nii", wave(WIDE_SHAPE, 2, 2, 8), WIDE_GRID)
    save_field("narrow.nii.gz", wave(NARROW_SHAPE, 1, 3, 4).astype(float), NARROW_GRID, 1006)


def options(chain):
    """A minus sign marks an inverse."""
    return " ".join(
        f"--inverse {n[1:]}" if n[0] == "-" else f"--transform {n}" for n in chain.split()
    )


def composite(chain):
    """In ITK, the last transform acts first."""

    def read(name):
        if name[0] == "-":
            return read(name[1:]).GetInverse()
        return itk_field(name) if ".nii" in name else sitk.ReadTransform(name)

    return sitk.CompositeTransform([read(name) for name in reversed(chain.split())])


def write_list(path, transforms):
    """As fMRIPrep writes its motion: ITK's text, with no CompositeTransform."""
    lines = ["#Insight Transform File V1.0"]
    for number, transform in enumerate(transforms):
        sitk.WriteTransform(transform, "one.tfm")
        lines += [f"#Transform {number}", *Path("one.tfm").read_text().splitlines()[2:]]
    Path(path).write_text("\n".join(lines))


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("chain", CHAINS)
def test_a_chain_is_one_interpolation(chain, order):
    got = warp(f"--like ref.nii --order {order} {options(chain)}")
    assert_close(got, itk_warp(composite(chain), order, "ref.nii"))


@pytest.mark.parametrize("chain", CHAINS)
def test_compose_writes_the_chain_as_an_itk_field(chain):
    succeed(f"compose u.nii.gz --like ref.nii {options(chain)}")
    field = nib.load("u.nii.gz")
    assert (field.shape, field.header["intent_code"]) == ((*REF_SHAPE, 1, 3), 1007)
    assert field.get_data_dtype() == (np.float64 if "narrow" in chain else np.float32)
    points = positions(REF_SHAPE, REF_GRID).reshape(-1, 3)
    expected = itk_points(composite(chain), points)
    assert_allclose(itk_points(itk_field("u.nii.gz"), points), expected, atol=1e-5)
    assert_close(warp("--transform u.nii.gz"), warp(f"--like ref.nii {options(chain)}"))


def test_the_short_form_is_a_chain_of_two():
    short = warp("--affine itk:a.mat --field itk:own.nii")
    assert_array_equal(warp(options("own.nii a.mat")), short)


def test_the_inverse_chain_of_ants():
    """x = 4 goes to 8 by the inverted affine, and then to 12 by the field."""
    ramp = save("in.nii", np.indices((20, 4, 4), "f4")[0], np.eye(4))
    save_shift("a.txt", (-4, 0, 0))
    save_field("u.nii", ramp[..., None] * [0.5, 0, 0], np.eye(4), 1006)
    assert warp("--like in.nii --inverse a.txt --transform u.nii")[4, 2, 2] == 12


def test_the_inverse_of_a_field_is_solved_for():
    succeed("compose v.nii --like ref.nii --inverse wide.nii --transform a.mat")
    points = positions(REF_SHAPE, REF_GRID).reshape(-1, 3)
    back = itk_points(composite("v.nii -a.mat wide.nii"), points)
    assert_allclose(back, points, atol=1e-3)
    there_and_back = warp(f"--like in.nii {options('wide.nii -wide.nii')}")
    assert_allclose(there_and_back, voxels("in.nii"), atol=1e-3)


def test_an_inverse_that_does_not_converge_is_warned_of():
    save_field("u.nii", 8 * noise((*SHAPE, 3), 1) - 4)
    warp("--inverse u.nii", warning="did not converge")


def test_a_2d_chain():
    grid = oblique((15, 12), (1.1, -1.4, 1), (0, 0, 0.3))
    save("in.nii", noise((15, 12)), grid)
    save_field("u.nii", wave((15, 12), 1, spacing=4), grid)
    sitk.WriteTransform(sitk.Euler2DTransform((1, 2), 0.3, (0.5, -1)), "e.tfm")
    expected = itk_warp(composite("-e.tfm u.nii"))
    assert_close(warp(f"--like in.nii {options('-e.tfm u.nii')}"), expected)
    succeed(f"compose v.nii --like in.nii {options('-e.tfm u.nii')}")
    assert voxels("v.nii").shape == (15, 12, 1, 1, 2)
    assert_close(itk_warp(itk_field("v.nii")), expected)


@pytest.mark.parametrize("chain", ["{}", "-{}", "wide.nii a.mat {}", "{} wide.nii"])
@pytest.mark.parametrize("extra", [(3,), (3, 2)])
def test_a_list_has_an_affine_for_each_volume(chain, extra):
    data = save("series.nii", noise((*SHAPE, *extra)))
    motion = [sitk.Euler3DTransform((0, 0, 0), 0.1 * t, 0, -0.05, (t, 0, 1)) for t in range(3)]
    write_list("motion.txt", motion)
    got = warp(f"--like ref.nii --order 3 {options(chain.format('motion.txt'))}", "series.nii")
    for index in np.ndindex(extra):
        save("in.nii", data[(..., *index)])
        sitk.WriteTransform(motion[index[0]], "one.tfm")
        assert_close(got[(..., *index)], itk_warp(composite(chain.format("one.tfm")), 3, "ref.nii"))


def test_a_list_must_match_the_series():
    write_list("motion.txt", [AFFINE, EULER])
    save("series.nii", noise((*SHAPE, 4)))
    refuse("warp series.nii o.nii --transform motion.txt", "motion.txt: lists 2", "4 volumes")
    refuse("warp in.nii o.nii --affine motion.txt", "motion.txt: lists 2", "1 volume")
    refuse("compose u.nii --like in.nii --transform motion.txt", "motion.txt: lists 2")


@pytest.mark.parametrize(
    "chain", ["", "a.mat", "-wide.nii narrow.nii.gz e.tfm", "wide.nii spm:y.nii"]
)
def test_a_series_of_several_batches(chain):
    save_field("y.nii", positions(NARROW_SHAPE, NARROW_GRID) + 1, NARROW_GRID, intent=0)
    data = save("series.nii", noise((*SHAPE, 5))[..., np.arange(1001) % 5])
    got = warp(f"--like ref.nii {options(chain)}", "series.nii")
    assert_array_equal(got[..., 5:], got[..., :-5])
    save("in.nii", data[..., -1])
    assert_close(got[..., -1], warp(f"--like ref.nii {options(chain)}"))


def test_a_list_over_several_batches():
    data = save("in.nii", noise((64, 64, 64, 6)), np.eye(4))
    save_field("u.nii", np.ones((64, 64, 64, 3), np.float32) * [0, 1, 0], np.eye(4), 1006)
    write_list("motion.txt", [sitk.TranslationTransform(3, (-t, 0, 0)) for t in range(6)])
    got = warp(options("u.nii motion.txt"))
    for t in range(6):
        assert_array_equal(got[: 64 - t, :-1, :, t], data[t:, 1:, :, t])


@pytest.mark.parametrize("shape", [(130, 120, 141), (1500, 1501)])
def test_slabs_join_up(shape):
    """With --png, the output is computed whole."""
    grid = oblique(shape, [15 / shape[0]] * 3, (0, 0, 0.2))
    save("in.nii", noise((13, 11, 9)[: len(shape)]), oblique(SHAPE[: len(shape)], angles=(0, 0, 0)))
    save("ref.nii", np.zeros(shape, np.uint8), grid)
    chain = "--like ref.nii --order 2 " + options("wide.nii a.mat") * (len(shape) == 3)
    assert_close(warp(chain), warp(f"{chain} --png p.png"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("warp in.nii o.nii --affine a.mat --transform e.tfm", "--affine: does not mix"),
        ("warp in.nii o.nii --inverse e.tfm --field own.nii", "--field: does not mix"),
        ("warp in.nii o.nii --transform own.nii --field-kind itk", "needs --field"),
        ("warp in.nii o.nii --transform=", "--transform: its value is empty"),
        ("compose u.nii --transform a.mat", "needs --like"),
        ("compose u.nii --like in.nii", "needs --transform or --inverse"),
    ],
)
def test_wrong_command_line(words, cause):
    refuse(words, cause, code=2)
