"""Bad input: each case names the file and the cause, fails, and changes no file."""

import gzip
import os
import resource
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk

from command_support import (
    SHAPE,
    command_line,
    in_empty_folder,  # noqa: F401
    mat_record,
    noise,
    patch,
    refuse,
    save,
    save_field,
    succeed,
)

WARP, RESIZE = "warp in.nii out.nii", "resize in.nii out.nii"


@pytest.fixture(autouse=True)
def an_input_and_an_earlier_output(in_empty_folder):  # noqa: F811
    save("in.nii", noise())
    Path("out.nii").write_text("an earlier result")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "usage:"),
        ("wrap", "wrap: not a command"),
        ("warp in.nii", "expected IN OUT, got 1"),
        ("info in.nii in.nii", "expected [FILE], got 2"),
        ("warp in.nii out.foo", "out.foo: the name of an output image must end in .nii"),
        (f"{WARP} --nonsense", "--nonsense"),
        (f"{WARP} --order", "--order"),
        (f"{WARP} --ord 3", "--ord: write it in full, as --order"),
        ("warp --ord=3 in.nii out.nii", "--ord=3: write it in full"),
        ("warp in.nii --verb out.nii", "--verb: write it in full"),
        (f"{WARP} --order 8", "--order: got '8', expected a whole number from 0 to 7"),
        (f"{WARP} --order 1.5", "--order: got '1.5'"),
        (f"{WARP} --threads -1", "--threads: got '-1'"),
        (f"{WARP} --bound mirror", "dct1"),
        (f"{WARP} --bound sliding", "'sliding' is not zero"),
        (f"{WARP} --dtype %n", "--dtype: got '%n', expected uint8"),
        (f"{WARP} --device gpu", "expected cpu or cuda"),
        (f"{WARP} --xform both", "expected sform or qform"),
        (f"{WARP} --field in.nii --field-kind fsl", "expected itk or spm"),
        (f"{WARP} --field-kind itk", "needs --field"),
        (f"{WARP} --affine a --affine b", "--affine: may be given only once"),
        (f"{WARP} --like=", "--like: its value is empty"),
        (f"{WARP} --png in.nii", "in.nii: the name must end in .png"),
        (f"{WARP} --labels --bound dst2", "dst2 would negate labels"),
        (RESIZE, "exactly one of --voxel-size and --shape"),
        (f"{RESIZE} --shape 4,4,4 --voxel-size 2", "exactly one of"),
        (f"{RESIZE} --shape 4", "--shape: got 1 value, but in.nii also has an axis 2"),
        (f"{RESIZE} --voxel-size 1,2", "--voxel-size: got 2 values"),
        (f"{RESIZE} --shape 4,4.5,4", "--shape: got '4,4.5,4', expected whole numbers"),
    ],
)
def test_wrong_command_line(words, cause):
    refuse(words, cause, code=2)


@pytest.mark.parametrize("option", ["--shape", "--voxel-size"])
@pytest.mark.parametrize(
    "text", ["0", "4,-4,4", "nan", "4,4,inf", "1e999", "4,,4", "4,4,4,", "4,4,4,4", "4x4x4", "2mm"]
)
def test_malformed_size(option, text):
    refuse(f"{RESIZE} {option} {text}", f"{option}: got '{text}', expected", code=2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--shape 30000,30000,30000", "30000 x 30000 x 30000 voxels need 1.08e+05 GB"),
        ("--shape 1e14,1e14,1e14", "GB of memory"),
        ("--shape 1,1,99999999999999999999", "past the limit"),
        ("--voxel-size 0.0001", "GB of memory"),
        ("--voxel-size 1e-320", "past the limit"),
        ("--voxel-size 150", "150 mm is too large: in.nii is only 18 mm long"),
    ],
)
def test_absurd_size(options, cause):
    refuse(f"{RESIZE} {options}", cause)


def test_cuda_where_there_is_none():
    refuse(
        f"{WARP} --device cuda", "--device cuda: ", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"sizeof_hdr": 123, "magic": b""}, "not a NIfTI file"),
        ({"dim": (8, 1, 1, 1, 1, 1, 1, 1)}, "dim[0] is 8"),
        ({"dim": (3, 13, 0, 9, 1, 1, 1, 1)}, "dim[2] is 0"),
        ({"dim": (3, 13, 11, -9, 1, 1, 1, 1)}, "dim[3] is -9"),
        ({"dim": (7, *[32767] * 7)}, "more than 2^48 voxels"),
        ({"dim": (3, 30000, 30000, 30000, 1, 1, 1, 1)}, "promises 108000000000352 bytes"),
        ({"datatype": 1536, "bitpix": 128}, "FLOAT128"),
        ({"datatype": 2048, "bitpix": 256}, "COMPLEX256"),
        ({"vox_offset": -16}, "vox_offset"),
        ({"vox_offset": np.nan}, "vox_offset"),
        ({"vox_offset": 368}, "truncated"),
        ({"scl_slope": 2, "scl_inter": np.inf}, "scl_inter"),
        ({"srow_x": (np.nan, 0, 0, 0), "qform_code": 0}, "sform is singular or not finite"),
        ({"srow_y": 0, "qform_code": 0}, "sform is singular"),
        ({"sform_code": 0, "qoffset_x": np.inf}, "qform is singular or not finite"),
    ],
)
def test_contradictory_header(fields, cause):
    patch("in.nii", **fields)
    refuse(WARP, "in.nii: ", cause)


def flip_checksum(packed):
    return packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:]


DAMAGE = {
    "empty": (lambda plain: b"", "ends within the header"),
    "header cut": (lambda plain: plain[:200], "ends within the header"),
    "last byte cut": (lambda plain: plain[:-1], "truncated: the header promises"),
    "cut, then gzipped": (lambda plain: gzip.compress(plain[:-1]), "truncated"),
    "gzip cut": (lambda plain: gzip.compress(plain)[:-3000], "gzip stream ends early"),
    "no gzip trailer": (lambda plain: gzip.compress(plain)[:-8], "gzip stream ends early"),
    "late checksum": (lambda plain: flip_checksum(gzip.compress(plain + bytes(10**6))), "corrupt"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "words",
    ["warp bad.nii out.nii", f"{WARP} --like bad.nii", f"{WARP} --field bad.nii", "info bad.nii"],
)
def test_damaged_file(damage, words):
    spoil, cause = DAMAGE[damage]
    save_field("bad.nii", noise((40, 40, 20, 3)))
    Path("bad.nii").write_bytes(spoil(Path("bad.nii").read_bytes()))
    refuse(words, "bad.nii: ", cause)


def test_small_gzip_file_whose_header_claims_terabytes():
    patch("in.nii", dim=(3, 30000, 30000, 30000, 1, 1, 1, 1))
    Path("in.nii").write_bytes(gzip.compress(Path("in.nii").read_bytes()))
    refuse(WARP, "in.nii: truncated: the header promises", "compressed")


def test_nifti_2_with_a_wrong_magic_string():
    save("in.nii", noise(), kind=nib.Nifti2Image)
    Path("in.nii").write_bytes(Path("in.nii").read_bytes().replace(b"n+2", b"xyz", 1))
    refuse(WARP, "in.nii: not a NIfTI file")


def test_missing_input():
    save("a.nii.gz", noise())
    refuse("warp a.nii out.nii", "a.nii: cannot read: No such file")
    refuse(f"{WARP} --affine %s%n", "%s%n: cannot read: No such file")
    refuse("warp . out.nii", ".: cannot read: Is a directory")
    save("b.hdr", noise(), kind=nib.Nifti1Pair)
    Path("b.img").unlink()
    refuse("warp b.hdr out.nii", "b.img: cannot read: No such file")


def test_output_that_cannot_be_created():
    refuse("warp in.nii absent/out.nii", "absent/out.nii: cannot write: No such file")
    refuse(f"{WARP} --png absent/p.png", "absent/p.png: cannot write: No such file")
    Path("folder.img").mkdir()
    refuse("warp in.nii folder.hdr", "folder.img: cannot write: it is not a regular file")


@pytest.mark.parametrize("shape", [SHAPE, (64, 64, 64)], ids=["on closing", "on writing"])
@pytest.mark.parametrize("name", ["out.nii", "out.nii.gz", "out.img", "in.nii"])
def test_full_disk(name, shape):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    save("in.nii", noise(shape))
    cause = f"{name}: cannot write: File too large"
    refuse(f"warp in.nii {name}", cause, preexec_fn=limit_file_size)


def test_full_disk_for_the_picture_alone():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    refuse(f"{WARP} --png p.png", "p.png: cannot write", preexec_fn=limit_file_size)


def test_standard_output_that_cannot_be_written():
    with open("in.nii") as read_only:
        result = subprocess.run(
            command_line("info"), stdout=read_only, stderr=subprocess.PIPE, check=False
        )
    assert result.returncode == 1
    assert b"standard output: cannot write" in result.stderr


ROWS = "1 0 0 0\n0 1 0 0\n0 0 1 0\n"
ITK = "#Insight Transform File V1.0\n"
SHIFT = "Transform: TranslationTransform_double_3_3\nParameters: 1 2 3\nFixedParameters:\n"
EULER = "Transform: Euler3DTransform_double_3_3\nParameters: 0 0 0 1 2 3\n"
COMPOSITE = "Transform: CompositeTransform_double_3_3\n"
RECORD = mat_record("AffineTransform_double_3_3", [1, 0, 0, 0] * 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "has 0 rows"),
        (ROWS, "has 3 rows"),
        (ROWS + "0 0 0 1\n" * 2, "has 5 rows"),
        (ROWS + "5 6 7 1\n", "transposed"),
        (ROWS + "0 0 1\n", "line 4 has 3 numbers"),
        ("1,0 0,0 0,0 2,5\n", "decimal points"),
        ("\r\n1 0 0 2mm\r\n", "line 2: '2mm' is not a finite number"),
        ("1 0 0 nan\n", "'nan' is not a finite number"),
        ("1 0 0 0\n" * 3 + "0 0 0 1\n", "singular"),
        (ROWS + "0 0 0 1" + "\n" * 2**24, "too large"),
        ("#\n" * 2**23 + ROWS + "0 0 0 1", "too large"),
        (ITK, "holds no transform"),
        (ITK + COMPOSITE, "holds no transform"),
        (ITK + "Parameters: 1 2 3\n", "line 2: 'Parameters' is unexpected"),
        (ITK + SHIFT + "Parameters: 1 2 3\n", "line 5: 'Parameters' is unexpected"),
        (ITK + SHIFT.replace(" 3\n", " 3" * 20 + "\n"), "has 22 parameters, expected 3"),
        (ITK + EULER, "has 0 fixed parameters, expected 3"),
        (ITK + SHIFT + COMPOSITE + SHIFT, "CompositeTransform after its first entry"),
        (ITK + COMPOSITE + SHIFT + "Transform: IdentityTransform_double_2_2", "mixes 2-D and 3-D"),
        (ITK + COMPOSITE + "Transform: BSplineTransform_double_3_3\n", "'BSplineTransform_double"),
        (RECORD, "truncated"),
        (RECORD[:-5], "truncated"),
        (mat_record("M", [1, 2]), "type 'M' is not supported"),
        (ROWS.encode("utf-16"), "neither UTF-8 text nor a .mat"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_bad_affine(content, cause):
    Path("a.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    refuse(f"{WARP} --affine a.txt", "a.txt: ", cause)


def test_file_of_the_wrong_kind_for_a_transform():
    refuse(f"{WARP} --affine in.nii", "in.nii: is an image", "--field")
    refuse(f"{WARP} --field in.nii", "in.nii: not a field: it has 1 value a voxel")
    save_field("u.nii", noise((*SHAPE, 2)))
    refuse(f"{WARP} --field u.nii", "u.nii: not a field: it has 2 values a voxel")


def test_field_whose_convention_is_unknown():
    save_field("u.nii", noise((*SHAPE, 3)), intent=0)
    refuse(f"{WARP} --field u.nii", "u.nii: intent 0", "--field-kind")
    save("u.nii", noise((*SHAPE, 3)), intent_code=1007)
    refuse(f"{WARP} --field u.nii", "u.nii: is not 5-D", "--field-kind")


def test_2d_transform_that_does_not_fit():
    sitk.WriteTransform(sitk.AffineTransform(2), "a.txt")
    refuse(f"{WARP} --affine a.txt", "in.nii: is a 3-D volume, but the transform is 2-D")
    save_field("u.nii", noise((*SHAPE, 3)))
    refuse(f"{WARP} --affine a.txt --field u.nii", "a.txt: is 2-D, but u.nii is 3-D")
    save("in.nii", noise((5, 6)), np.eye(4)[[0, 2, 1, 3]])
    refuse(f"{WARP} --affine a.txt", "in.nii: is a slice that stands upright")


@pytest.mark.parametrize("words", [WARP, f"{RESIZE} --voxel-size 2"])
def test_labels_are_never_blended_or_rounded(words):
    save("in.nii", np.full(SHAPE, 614454277, np.int32), intent_code=1002)
    refuse(f"{words} --order 2", "in.nii: holds labels", "blend")
    refuse(f"{words} --dtype float32", "in.nii: holds the value 614454277, which float32")
    refuse(f"{words} --dtype int16", "int16 cannot store")
    succeed(f"{words} --dtype uint32")
    for large, dtype in [
        (np.int64(2**53 + 1), "float64"),
        (np.int64(-(2**60)), "uint64"),
        (np.uint64(2**63), "int64"),
    ]:
        save("in.nii", np.full(SHAPE, large), intent_code=1002)
        refuse(f"{words} --dtype {dtype}", f"2^53 or more, which {dtype} cannot store")


@pytest.mark.parametrize("words", [WARP, f"{RESIZE} --voxel-size 2"])
@pytest.mark.parametrize("value", [2.5, np.nan, np.inf, 1e30])
def test_labels_that_are_not_whole(words, value):
    data = np.ones((*SHAPE, 2), np.float32)
    data[-1, -1, -1, -1] = value
    save("in.nii", data)
    cause = "2^53 or more" if value == 1e30 else f"{value}, but labels must be whole numbers"
    refuse(f"{words} --labels", "in.nii: holds", cause)
