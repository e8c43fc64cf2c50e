"""The command and fastfields.world give the same voxels and the same header, or both refuse."""

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from fastfields import world
from numpy.testing import assert_allclose

from command_support import (
    SHAPE,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    positions,
    refuse,
    save,
    save_field,
    succeed,
    voxels,
    wave,
)
from world_support import DISPLACEMENTS, FIELD_GRID, GRID, LIKE_GRID, LIKE_SHAPE, TURN, shift

BALL = np.linalg.norm(positions(SHAPE, shift(-6, -5, -4)), axis=-1) < 3.5
IDS = (noise() * 5).astype("i2")
FLAT_GRID = oblique((15, 12), (1.1, -1.4, 1), (0.2, 0, 0.3))
IMAGES = {
    "float32": (noise(), {}),
    "float64": (noise(dtype=float), {"descrip": b"kept", "dim_info": 3 << 4, "slice_code": 1}),
    "scaled": (IDS, {"scl_slope": 0.25, "scl_inter": -1}),
    "microns": (noise(), {"matrix": np.diag([1e3, 1e3, 1e3, 1]) @ GRID, "xyzt_units": 3 | 16}),
    "big-endian NIfTI-2": (IDS, {"kind": nib.Nifti2Image, "order": ">"}),
    "ct": (np.where(BALL, 40, -1000).astype("i2"), {}),
    "masked": (np.where(BALL, noise(), np.nan), {}),
    "labels": (IDS, {"intent_code": 1002}),
    "float labels": (IDS.astype("f4"), {"intent_code": 1003}),
    "series": (noise((*SHAPE, 3, 2)), {"toffset": 3}),
    "vectors": (noise((*SHAPE, 2, 3)), {"intent_code": 1006}),
    "4-D vectors": (noise((*SHAPE, 3)), {"intent_code": 1006}),
    "6-D vectors": (noise((*SHAPE, 1, 3, 1)), {"intent_code": 1006}),
    "ambiguous": (
        np.where(BALL[..., None, None], [1, np.nan, 2], noise((*SHAPE, 1, 3))),
        {"intent_code": 1007},
    ),
    "channels": (noise((*SHAPE, 1, 4)), {"intent_code": 1007}),
    "tensors": (noise((*SHAPE, 1, 6)), {"intent_code": 1005}),
    "2-D": (noise((15, 12)), {"matrix": FLAT_GRID}),
    "2-D vectors": (noise((15, 12, 1, 1, 2)), {"matrix": FLAT_GRID, "intent_code": 1006}),
}
CHOICE_NEEDED = ("ambiguous", "tensors")
VOLUMES = [name for name in IMAGES if name not in CHOICE_NEEDED and "2-D" not in name]
CHAINS = ("", "turn.txt u.nii", "-u.nii -turn.txt", "y.nii zoom.txt", "turn.txt y.nii")
HEADER_FIELDS = (
    *("dim", "datatype", "xyzt_units", "toffset", "intent_code", "dim_info", "slice_code"),
    *("sform_code", "qform_code", "srow_x", "srow_y", "srow_z"),
)


@pytest.fixture(autouse=True)
def files(in_empty_folder):  # noqa: F811
    save("ref.nii", noise(LIKE_SHAPE), LIKE_GRID, sform_code=4)
    save("coarse.nii", noise((5, 5, 4)), oblique((5, 5, 4), (3, 3, 4)))
    save("slice.nii", noise((9, 9)), FLAT_GRID @ shift(0.5, 1, 7))
    save_field("u.nii", DISPLACEMENTS.astype("f4"), FIELD_GRID)
    save_field("y.nii", positions(SHAPE, GRID @ shift(0.3)), GRID, intent_name=b"Mapping")
    save_field("flat.nii", wave((15, 12), 1, spacing=4), FLAT_GRID)
    np.savetxt("turn.txt", TURN @ shift(0.3, 0.2))
    np.savetxt("zoom.txt", np.diag([1.1, 0.9, 1, 1]))
    sitk.WriteTransform(sitk.Euler2DTransform((-3, 2), 0.3, (0.5, -1)), "flat.tfm")


def load(name):
    """A minus sign marks an inverse."""
    if name[0] == "-":
        return world.inverse(load(name[1:]))
    return {"nii": nib.load, "txt": np.loadtxt, "tfm": sitk.ReadTransform}[name[-3:]](name)


def both(image, chain, **options):
    """The command line, and the call."""
    data, fields = IMAGES[image]
    save("in.nii", data, **fields)
    words = ["warp", "in.nii", "out.nii"]
    words += [f"--inverse={n[1:]}" if n[0] == "-" else f"--transform={n}" for n in chain.split()]
    words += [f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()]
    options |= {"like": load(options["like"])} if "like" in options else {}
    return words, lambda: world.warp(load("in.nii"), list(map(load, chain.split())), **options)


def assert_same(image, chain="", **options):
    words, call = both(image, chain, **options)
    succeed(words)
    nib.save(call(), "ours.nii")
    got, expected = nib.load("ours.nii").header, nib.load("out.nii").header
    for field in HEADER_FIELDS:
        assert_allclose(got[field], expected[field], atol=1e-6, err_msg=field)
    assert got["descrip"] == expected["descrip"]
    assert_allclose(got.get_qform(), expected.get_qform(), atol=1e-5)
    assert_allclose(voxels("ours.nii"), voxels("out.nii"), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("chain", CHAINS)
@pytest.mark.parametrize("image", VOLUMES)
def test_defaults(image, chain):
    assert_same(image, chain)


@pytest.mark.parametrize(
    ("image", "chain", "options"),
    [
        ("float64", "u.nii turn.txt", {"like": "ref.nii", "order": 3}),
        ("masked", "u.nii", {"like": "ref.nii", "order": 5, "fill": 2}),
        ("scaled", "turn.txt", {"order": 0}),
        ("ct", "turn.txt", {"labels": True}),
        ("labels", "turn.txt", {"fill": 9, "order": 0}),
        ("series", "-u.nii", {"like": "coarse.nii", "antialias": True}),
        ("series", "-y.nii", {"like": "ref.nii", "fill": 2}),
        ("series", "u.nii", {"like": "ref.nii"}),
        ("ambiguous", "zoom.txt", {"like": "ref.nii"}),
        ("ambiguous", "zoom.txt", {"vectors": "ras"}),
        ("ambiguous", "u.nii", {"vectors": "lps"}),
        ("ambiguous", "turn.txt", {"vectors": "ras"}),
        ("tensors", "turn.txt", {"vectors": "none"}),
        ("2-D", "", {"like": "slice.nii"}),
        ("2-D", "turn.txt", {"like": "ref.nii"}),
        ("2-D", "flat.nii -flat.tfm zoom.txt", {"order": 3}),
        ("2-D vectors", "flat.tfm", {}),
    ],
)
def test_options(image, chain, options):
    assert_same(image, chain, **options)


@pytest.mark.parametrize("chain", ["turn.txt", "u.nii"])
@pytest.mark.parametrize("image", [*CHOICE_NEEDED, "2-D vectors"])
def test_both_ask_how_to_treat_vectors(image, chain):
    words, call = both(image, chain)
    refuse(words, "--vectors")
    with pytest.raises(ValueError, match="vectors="):
        call()
