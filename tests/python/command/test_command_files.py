"""How the command reads, describes and writes files."""

import gzip
import os
import pty
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal

from command_support import (
    SHAPE,
    assert_close,
    command_line,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    patch,
    save,
    save_field,
    save_shift,
    succeed,
    voxels,
    warp,
)
from itk_support import itk_warp


def out_header():
    return nib.load("out.nii").header


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.nii.gz", nib.Nifti1Image),
        ("a.nii", nib.Nifti2Image),
        ("a.hdr", nib.Nifti1Pair),
        ("a.img.gz", nib.Nifti2Pair),
    ],
)
def test_containers_and_byte_orders(name, kind, order):
    data = save(name, noise(), kind=kind, order=order)
    assert_array_equal(warp(source=name), data)
    assert out_header()["sizeof_hdr"] == 348
    assert_array_equal(out_header().get_sform(), oblique())


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_every_type_is_read_swapped_and_scaled(dtype):
    data = save("in.nii", (100 * noise() - (0 if "u" in dtype else 50)).astype(dtype), order=">")
    assert_array_equal(warp(f"--dtype {data.dtype.name}"), data)
    save("in.nii", data)
    patch("in.nii", scl_slope=0.5, scl_inter=-3)
    assert_array_equal(warp(), (0.5 * data.astype(float) - 3).astype(np.float32))


@pytest.mark.parametrize(
    "fields",
    [
        {"scl_slope": 0, "scl_inter": 5},
        {"scl_slope": np.nan, "scl_inter": np.nan},
        {"vox_offset": 0},
        {"dim": (3, *SHAPE, 0, 0, 0, 0)},
    ],
)
def test_harmless_oddities_in_a_header(fields):
    data = save("in.nii", noise())
    patch("in.nii", **fields)
    assert_array_equal(warp(), data)
    assert_allclose(out_header().get_sform(), oblique(), atol=1e-6)


def test_analyze_has_the_axes_that_itk_gives_a_header_with_no_form():
    nib.AnalyzeImage(noise(), np.diag([2, 3, 4, 1])).to_filename("a.img")
    assert_array_equal(warp(source="a.img", warning="no sform or qform"), noise())
    assert_array_equal(out_header().get_sform(), np.diag([-2, -3, 4, 1]))


@pytest.mark.parametrize("name", ["b.Nii", "b.nii.GZ", "B.HDR", "b.img.gz", "%s%n $(x) é.nii"])
def test_names_round_trip(name):
    data = save("in.nii", noise())
    succeed(["warp", "in.nii", name])
    assert Path(name).read_bytes().startswith(b"\x1f\x8b") == name.lower().endswith(".gz")
    succeed(["warp", name, "out.nii"])
    assert_array_equal(voxels("out.nii"), data)


@pytest.mark.parametrize("name", ["b.nii.gz", "b.hdr"])
def test_simpleitk_reads_the_output(name):
    data = save("in.nii", noise())
    succeed(f"warp in.nii {name}")
    image, original = sitk.ReadImage(name), sitk.ReadImage("in.nii")
    assert_array_equal(sitk.GetArrayFromImage(image).T, data)
    assert image.IsSameImageGeometryAs(original)


def test_exactly_the_named_file_is_read_whatever_its_compression():
    save("a.nii", noise(seed=1))
    data = save("a.nii.gz", noise(seed=2))
    assert_array_equal(warp(source="a.nii.gz"), data)
    Path("a.nii.gz").rename("b.nii")
    assert_array_equal(warp(source="b.nii"), data)


def test_an_axis_of_40000_is_written_as_nifti_2():
    data = save("in.nii", noise((40000, 2, 2)), np.eye(4), nib.Nifti2Image)
    save_shift("a.txt", (1, 0, 0))
    assert_array_equal(warp("--affine a.txt")[:-1], data[1:])
    assert out_header()["sizeof_hdr"] == 540


def test_sform_is_preferred_with_a_warning_and_xform_overrides():
    save("in.nii", noise(), np.eye(4))
    patch("in.nii", qoffset_x=30, sform_code=4)
    warp(warning="sform and qform differ by 30.0 voxels")
    assert (out_header()["qoffset_x"], out_header()["qform_code"]) == (0, 4)
    warp("--xform sform")
    assert out_header().get_sform()[0, 3] == 0
    warp("--xform qform")
    assert (out_header().get_sform()[0, 3], out_header()["sform_code"]) == (30, 1)


def test_sheared_grid_gets_no_qform():
    save("in.nii", noise(), np.eye(4))
    patch("in.nii", srow_x=(1, 0.3, 0, 0), qform_code=0)
    warp()
    assert out_header()["qform_code"] == 0
    assert out_header()["srow_x"][1] == np.float32(0.3)


def test_2d_sform_may_leave_out_its_third_column():
    data = save("in.nii", noise((6, 5)), np.eye(4))
    patch("in.nii", srow_z=0, qform_code=0)
    assert_array_equal(warp(), data)
    assert_array_equal(out_header().get_sform(), np.eye(4))


@pytest.mark.parametrize(("code", "per_mm"), [(1, 1e-3), (3, 1e3)])
def test_metres_and_microns_become_millimetres(code, per_mm):
    save("in.nii", noise(), np.diag([per_mm] * 3 + [1]) @ oblique(), xyzt_units=code)
    save("ref.nii", noise(), oblique(angles=(0, 0, 0)))
    assert_close(warp("--like ref.nii"), itk_warp(sitk.Transform(), like="ref.nii"))


def test_progress_shows_on_a_terminal():
    save("in.nii", noise((*SHAPE, 3)))
    ours, theirs = pty.openpty()
    subprocess.run(command_line("warp in.nii out.nii"), stderr=theirs, check=True)
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
    assert shown.endswith(b"volume 3 of 3\r\033[Kend")


def info(path=""):
    lines = succeed(f"info {path}").splitlines()
    return {line[:17].strip(): line[17:] for line in lines}


def test_info_describes_the_build():
    shown = info("--threads 3")
    assert succeed("--version") == succeed("warp --version") == f"fastfields {shown['version']}\n"
    assert "CUDA=" in shown["build options"]
    assert shown["instruction set"] in ("scalar", "baseline", "avx2", "avx512")
    assert shown["threads"] == "3"
    assert shown["cuda"].startswith(("available", "not available ("))


def test_info_describes_an_image():
    data = np.arange(48, dtype=np.float32).reshape(2, 3, 4, 2)
    data[0, 0, 0, 0] = np.nan
    save("in.nii", data, np.diag([-2, 3, 4, 1]), xyzt_units=2 | 8)
    patch("in.nii", scl_slope=2, scl_inter=1)
    Path("in.nii.gz").write_bytes(gzip.compress(Path("in.nii").read_bytes()))
    expected = {
        "format": "NIfTI-1",
        "shape": "2 x 3 x 4 x 2",
        "type": "float32",
        "scaling": "slope 2, intercept 1",
        "values": "3 to 95",
        "NaN or infinite": "1",
        "time step": "1 s",
        "voxel size": "2 x 3 x 4 mm",
    }
    shown = info("in.nii.gz")
    assert {label: shown[label] for label in expected} == expected
    assert shown["orientation"].startswith("LAS, from the sform")


def test_info_describes_transforms():
    save_field("u.nii", noise((*SHAPE, 3)))
    assert info("u.nii")["as a transform"] == "an ITK field of displacements in LPS mm"
    linear = (0, -1, 0, 1, 0, 0, 0, 0, 2)
    sitk.WriteTransform(sitk.AffineTransform(linear, (1, 2, 3), (10, 20, 30)), "a.mat")
    rows = np.loadtxt([line[17:] for line in succeed("info a.mat").splitlines()[1:]])
    assert_array_equal(rows @ (-11, -22, 33, 1), (-9, -23, 39))


def test_help():
    assert "warp" in succeed("--help")
    assert "--labels" in succeed("resize --help")
    for words, option in [("warp --help", "--field-kind itk|spm"), ("info -h", "--threads N")]:
        assert option in succeed(words)
