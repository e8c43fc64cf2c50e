"""Odd headers are read as ITK reads them, and outputs keep what still holds of a header."""

import gzip
import struct
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from numpy.testing import assert_allclose, assert_array_equal

from command_support import (
    SHAPE,
    in_empty_folder,  # noqa: F401
    noise,
    oblique,
    patch,
    refuse,
    save,
    succeed,
    voxels,
    warp,
)

NO_FORMS = {"sform_code": 0, "qform_code": 0}


def pixdim(*sizes):
    return {"pixdim": (1, *sizes, 0, 0, 0, 0)}


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"bitpix": 16}, None),
        ({"sizeof_hdr": 0}, None),
        ({"sizeof_hdr": 540}, None),
        ({"magic": b"ni1"}, None),
        ({"magic": b"n+2"}, None),
        ({"magic": b""}, "no sform or qform"),
        ({"dim": (4, *SHAPE, 0, 0, 0, 0)}, None),
        ({"dim": (5, *SHAPE, -1, 0, 0, 0)}, None),
        ({"dim": (3, 13, 11, 0, 0, 0, 0, 0)}, "dim[3] is 0"),
        ({"scl_slope": 2, "scl_inter": np.nan}, None),
        ({"srow_x": 0, "srow_y": 0, "srow_z": 0}, "using the qform"),
        ({"srow_x": (np.nan, 0, 0, 0)}, "using the qform"),
        ({"sform_code": 0, "qoffset_x": np.nan}, None),
        ({"sform_code": 0, **pixdim(np.nan, 1.5, 2)}, "pixdim[1] is nan; assuming 1"),
        ({**NO_FORMS, **pixdim(1.1, 1.5, 0)}, "pixdim[3] is 0; assuming 1"),
        ({**NO_FORMS, **pixdim(1.1, 1.5, -2)}, "pixdim[3] is negative"),
        ({"sform_code": 0, **pixdim(-1.1, 1.5, 2)}, "pixdim[1] is negative"),
        (pixdim(1.1, -1.5, 2), "pixdim[2] is negative"),
    ],
    ids=str,
)
def test_odd_headers_are_read_as_in_itk(fields, warning):
    save("in.nii", noise())
    patch("in.nii", **fields)
    warp(warning=warning)
    theirs, ours = sitk.ReadImage("in.nii"), sitk.ReadImage("out.nii")
    assert_array_equal(sitk.GetArrayFromImage(ours), sitk.GetArrayFromImage(theirs))
    for part in (sitk.Image.GetOrigin, sitk.Image.GetSpacing, sitk.Image.GetDirection):
        assert_allclose(part(ours), part(theirs), atol=1e-5)


def test_a_header_with_no_extension_flag():
    data = save("in.nii", noise())
    patch("in.nii", vox_offset=348)
    plain = Path("in.nii").read_bytes()
    Path("in.nii").write_bytes(plain[:348] + plain[352:])
    assert_array_equal(warp(), data)


def test_an_sform_that_is_asked_for_is_taken_as_it_is():
    save("in.nii", noise())
    patch("in.nii", **pixdim(-1.1, 1.5, 2))
    warp("--xform sform")
    assert_array_equal(nib.load("out.nii").affine, oblique())
    patch("in.nii", srow_y=0)
    refuse("warp in.nii out.nii --xform sform", "sform is singular")


@pytest.mark.parametrize(("shear", "qform_code"), [(9e-5, 0), (2e-4, 1), (0.3, 1)])
def test_itk_opens_the_output_of_a_sheared_file_that_it_opens(shear, qform_code):
    matrix = np.diag([2.0, 2, 2, 1])
    matrix[1, 2] = 2 * shear
    save("in.nii", noise(), matrix)
    patch("in.nii", qform_code=qform_code)
    sitk.ReadImage("in.nii")
    succeed("resize in.nii out.nii --shape 26,22,18 --xform sform")
    assert sitk.ReadImage("out.nii").GetSize() == (26, 22, 18)
    assert_allclose(nib.load("out.nii").affine[:3, :3], matrix[:3, :3] / 2, rtol=1e-6)


@pytest.mark.parametrize(("gzipped", "name"), [("a.img", "a.hdr"), ("a.hdr", "a.img")])
def test_only_one_half_of_a_pair_is_gzipped(gzipped, name):
    data = save("a.hdr", noise(), kind=nib.Nifti1Pair)
    Path(f"{gzipped}.gz").write_bytes(gzip.compress(Path(gzipped).read_bytes()))
    Path(gzipped).unlink()
    assert_array_equal(warp(source=name), data)
    assert_array_equal(warp(source=f"{gzipped}.gz"), data)


def test_voxels_that_start_like_gzip():
    data = np.ones(SHAPE, np.uint8)
    data[:4, 0, 0] = 31, 139, 8, 0
    save("a.hdr", data, kind=nib.Nifti1Pair)
    assert_array_equal(warp(source="a.hdr"), data)


def test_cifti_is_refused():
    axis = nib.cifti2.BrainModelAxis.from_mask(np.ones((2, 2, 2)), affine=np.eye(4))
    image = nib.Cifti2Image(noise((3, 8)), (nib.cifti2.SeriesAxis(0, 1, 3), axis))
    image.to_filename("a.dtseries.nii")
    refuse("denoise a.dtseries.nii a.dtseries.nii", "a.dtseries.nii: is a CIFTI file")


@pytest.mark.parametrize(
    ("name", "kind"), [("a.mgz", "MGZ"), ("a.nrrd", "NRRD"), ("a.mha", "MHA"), ("a.mhd", "MHD")]
)
def test_other_image_formats_are_refused_by_name(name, kind):
    if name == "a.mgz":
        nib.MGHImage(noise(), oblique()).to_filename(name)
    else:
        sitk.WriteImage(sitk.GetImageFromArray(noise()), name)
    save("in.nii", noise())
    for words in (f"distance {name} out.nii", f"warp in.nii out.nii --like {name}"):
        refuse(words, f"{name}: is ", kind, "fastfields.world")


EXTENSIONS = [(6, b"kept" * 30000), (4, b"<AFNI_attributes/>"), (6, b"too")]
TIMING = {"dim_info": 57, "slice_code": 3, "slice_start": 1, "slice_end": 8, "slice_duration": 0.25}


def save_with_extensions(name, kind=nib.Nifti1Image, order="<"):
    save(name, noise(), kind=kind, order=order, **TIMING)
    image = nib.load(name, mmap=False)
    image.header.extensions.extend(nib.nifti1.Nifti1Extension(*entry) for entry in EXTENSIONS)
    kind(noise(), None, image.header).to_filename(name)


def extensions(name):
    return [(entry.get_code(), entry.get_content()) for entry in nib.load(name).header.extensions]


def timing(name):
    return {field: nib.load(name).header[field] for field in TIMING}


@pytest.mark.parametrize(
    ("source", "kind", "order", "out"),
    [
        ("a.nii.gz", nib.Nifti1Image, "<", "b.hdr"),
        ("a.nii", nib.Nifti2Image, ">", "b.nii.gz"),
        ("a.hdr", nib.Nifti1Pair, ">", "b.nii"),
    ],
)
@pytest.mark.parametrize(
    "words", ["warp", "denoise", "distance --signed", "resize --shape 13,11,9", "smooth --fwhm 3"]
)
def test_an_unchanged_grid_keeps_its_header(words, source, kind, order, out):
    save_with_extensions(source, kind, order)
    succeed(f"{words} {source} {out}", "no surface" if "distance" in words else None)
    assert extensions(out) == EXTENSIONS
    assert timing(out) == TIMING
    assert sitk.ReadImage(out).GetSize() == SHAPE


@pytest.mark.parametrize(("shape", "keeps_slices"), [("6,5,9", True), ("13,11,5", False)])
def test_a_changed_grid_keeps_comments_and_the_timing_of_unchanged_slices(shape, keeps_slices):
    save_with_extensions("a.nii")
    succeed(f"resize a.nii b.nii --shape {shape}")
    assert extensions("b.nii") == [EXTENSIONS[0], EXTENSIONS[2]]
    assert timing("b.nii") == (TIMING if keeps_slices else dict.fromkeys(TIMING, 0))


@pytest.mark.parametrize("size", [0, 7, -16, 48, 2**31 - 1])
def test_unpadded_extensions_are_padded_and_malformed_ones_dropped(size):
    data = save("in.nii", noise())
    plain = Path("in.nii").read_bytes()
    records = struct.pack("<ii5s", 13, 6, b"short") + struct.pack("<ii10x", size, 6)
    Path("in.nii").write_bytes(plain[:348] + b"\1\0\0\0" + records + plain[352:])
    patch("in.nii", vox_offset=352 + len(records))
    succeed("warp in.nii out.nii")
    assert_array_equal(voxels("out.nii"), data)
    assert extensions("out.nii") == [(6, b"short")]
