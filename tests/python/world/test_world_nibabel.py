"""nibabel's images: their headers, their files, and the fields among them."""

import gzip
import io
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from fastfields import world
from numpy.testing import assert_allclose, assert_array_equal

from command_support import SHAPE, assert_close, noise, positions
from world_support import (
    DISPLACEMENTS,
    FIELD_GRID,
    FIELD_SHAPE,
    GRID,
    LIKE,
    LIKE_GRID,
    LIKE_SHAPE,
    TURN,
    itk_displacements,
    nifti,
    nifti_field,
    shift,
    voxels_of,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SAMPLES = Path(nib.__file__).parent / "tests/data"
POSITIONS = positions(FIELD_SHAPE, FIELD_GRID) + DISPLACEMENTS
NIFTYREG = {"intent_code": 1007, "intent_name": b"NREG_TRANS"}


def expected(data, *transforms):
    return world.warp((data, GRID), transforms, like=LIKE)[0]


def from_afni(image):
    image.header.extensions.append(nib.nifti1.Nifti1Extension("afni", b"<?xml"))
    return image


def reloaded(image):
    return type(image).from_bytes(image.to_bytes())


@pytest.mark.parametrize(
    "kind", [nib.Nifti1Image, nib.Nifti2Image, nib.Nifti1Pair, nib.MGHImage, nib.Spm2AnalyzeImage]
)
def test_the_result_has_the_same_class(tmp_path, kind):
    data = (noise((*SHAPE, 2)) * 100).astype(">i2")
    image = kind(data, GRID)
    image.header.set_zooms((*image.header.get_zooms()[:3], 2.5))
    header = image.header.copy()
    got = world.warp(image, TURN, like=LIKE)
    assert type(got) is kind and image.header == header
    path = tmp_path / f"out{kind.files_types[0][1]}"
    got.to_filename(path)
    saved = kind.from_filename(path, mmap=False)
    assert_allclose(voxels_of(saved), expected(data, TURN), rtol=1e-6)
    assert_allclose(saved.affine, LIKE_GRID, atol=1e-5)
    assert_allclose(saved.header.get_zooms(), (1.3, 1.2, 1.9, 2.5), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("tiny.mnc", nib.Minc1Image),
        ("tinypet.v", nib.Nifti1Image),
        ("scaled+tlrc.HEAD", nib.Nifti1Image),
        ("example4d+orig.HEAD", nib.Nifti1Image),
        ("phantom_EPI_asc_CLEAR_2_1.PAR", nib.Nifti1Image),
    ],
)
def test_formats_that_nibabel_only_reads(name, kind):
    image = (nib.ecat.load if name.endswith(".v") else nib.load)(SAMPLES / name)
    got = world.warp(image)
    assert type(got) is kind
    assert_allclose(got.affine, image.affine)
    assert_allclose(voxels_of(got), voxels_of(image), rtol=1e-6)


@pytest.mark.parametrize(("unit", "size"), [("meter", 1e-3), ("micron", 1e3)])
def test_units_become_millimetres(unit, size):
    image = nifti(noise(), np.diag([size, size, size, 1]) @ GRID)
    image.header.set_xyzt_units(unit, "msec")
    assert_close(voxels_of(world.warp(image, TURN, like=LIKE)), expected(noise(), TURN))
    got = world.warp(nifti(noise()), like=image)
    assert_allclose(got.affine, GRID)
    assert world.warp(image).header.get_xyzt_units() == ("mm", "msec")


def test_scaling_is_applied_and_not_written():
    image = nifti(noise() * 100 - 20)
    image.set_data_dtype("i2")
    image = reloaded(image)
    assert image.dataobj.slope != 1
    got = reloaded(world.warp(image))
    assert (got.get_data_dtype(), got.dataobj.slope) == (np.float32, 1)
    assert_allclose(voxels_of(got), image.get_fdata(), rtol=1e-6)


@pytest.mark.parametrize(
    ("fields", "warning", "matrix"),
    [
        ({"qoffset_x": 50}, "sform and qform differ by", GRID),
        ({"srow_x": 0}, "singular or not finite; using the qform", GRID),
        ({"sform_code": 0, "qform_code": 0}, "assuming LPS", np.diag([-1.1, -1.5, 2, 1])),
    ],
)
def test_the_choice_of_form(fields, warning, matrix):
    content = bytearray(nifti(noise(), qform_code=1).to_bytes())
    for name, value in fields.items():
        np.frombuffer(content, nib.Nifti1Header.template_dtype, 1)[name] = value
    with pytest.warns(RuntimeWarning, match=warning) as caught:
        got = world.warp(nib.Nifti1Image.from_bytes(content))
    assert caught[0].filename == __file__
    assert_allclose(got.header.get_sform(), matrix, atol=1e-5)
    assert_allclose(got.header.get_qform(), matrix, atol=1e-5)


def test_the_header_keeps_what_still_holds():
    image = nifti(noise(), descrip=b"kept", slice_code=1, dim_info=3 << 4, toffset=2)
    for code in "comment", "afni":
        image.header.extensions.append(nib.nifti1.Nifti1Extension(code, b"text"))
    for like, codes, has_timing in [
        (None, [6, 4], True),
        (((5, 5, 9), GRID @ np.diag([2, 2, 1, 1])), [6], True),
        (nifti(noise(LIKE_SHAPE), LIKE_GRID, sform_code=4), [6], False),
    ]:
        header = reloaded(world.warp(image, like=like)).header
        assert (header["descrip"], header["toffset"]) == (b"kept", 2)
        assert header.extensions.get_codes() == codes
        assert bool(header["slice_code"]) == bool(header["dim_info"]) == has_timing
    assert header["sform_code"] == header["qform_code"] == 4
    assert len(image.header.extensions) == 2


def test_a_long_axis_needs_nifti2():
    got = reloaded(world.warp(nifti(noise(), descrip=b"kept"), like=((40000, 2, 1), GRID)))
    assert (type(got), got.shape) == (nib.Nifti2Image, (40000, 2, 1))
    assert got.header["descrip"] == b"kept"


def test_a_sheared_grid_has_no_qform():
    sheared = GRID @ nib.affines.from_matvec(np.triu(np.ones((3, 3))))
    header = world.warp(nifti(noise()), like=(SHAPE, sheared)).header
    assert (header["sform_code"], header["qform_code"]) == (1, 0)


def test_labels_follow_the_intent():
    ids = (noise() * 4).astype("i8") + 2**60
    got = reloaded(world.warp(nifti(ids, intent_code=1003), shift(0.3)))
    assert (got.get_data_dtype(), got.header["intent_code"]) == (np.int64, 1003)
    assert set(np.unique(voxels_of(got))) <= {0, *np.unique(ids)}
    assert world.warp(nifti(ids), labels=True).header["intent_code"] == 1002
    got = world.warp(nifti(ids, intent_code=1002), labels=False)
    assert (got.get_data_dtype(), got.header["intent_code"]) == (np.float32, 0)


def test_a_2d_image_ignores_its_position_along_the_normal():
    image = nifti(noise((15, 12)))
    got = world.warp(image, like=((15, 12), GRID @ shift(1, 0, 9)))
    assert_array_equal(voxels_of(got)[:-1], noise((15, 12))[1:])
    assert not voxels_of(world.warp(image, np.eye(4), like=got)).any()
    assert world.warp(image, like=LIKE).shape == LIKE_SHAPE


class Recorded(io.BytesIO):
    """A file that lists the start and length of each read."""

    def __init__(self, content):
        super().__init__(content)
        self.reads = []

    def read(self, size=-1):
        start, data = self.tell(), super().read(size)
        self.reads.append((start, len(data)))
        return data


@pytest.mark.parametrize(("shape", "batches"), [((32, 32, 32), [1] * 8), (SHAPE, [1, 3, 1, 3])])
def test_a_series_is_read_in_order_a_volume_or_a_batch_at_a_time(shape, batches):
    data = noise((*shape, 4, 2))
    file = Recorded(nifti(data).to_bytes())
    image = nib.Nifti1Image.from_stream(file)
    file.reads.clear()
    assert_array_equal(voxels_of(world.warp(image)), data)
    sizes = np.multiply(batches, data.nbytes // 8)
    assert_array_equal(file.reads[:-1], np.transpose([352 + sizes.cumsum() - sizes, sizes]))


def test_a_compressed_series_is_opened_once_and_checked(tmp_path, monkeypatch):
    data, path = noise((*SHAPE, 5)), tmp_path / "a.nii.gz"
    content = gzip.compress(nifti(data).to_bytes())
    path.write_bytes(content)
    image, opened, start = nib.load(path), [], gzip.GzipFile.__init__
    monkeypatch.setattr(gzip.GzipFile, "__init__", lambda *a, **k: opened.append(start(*a, **k)))
    assert_array_equal(voxels_of(world.warp(image)), data)
    assert len(opened) == 1
    path.write_bytes(content[:-8] + bytes(4) + content[-4:])
    with pytest.raises(OSError, match="CRC"):
        world.warp(image)


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        (DISPLACEMENTS, {}),
        (DISPLACEMENTS * [-1, -1, 1], {"intent_code": 1007}),
        (POSITIONS, {"intent_code": 1007, "intent_name": b"Mapping"}),
        (POSITIONS, {"intent_code": 0, "descrip": b"Deformation (templ. to. ind.)"}),
        (POSITIONS, NIFTYREG),
        (DISPLACEMENTS, {**NIFTYREG, "intent_p1": 1}),
    ],
)
def test_each_convention_of_fields(values, fields):
    field = reloaded(nifti_field(values.astype("f4"), **fields))
    assert_close(expected(noise(), field), expected(noise(), itk_displacements()))
    beyond = world.transform_points([500, 0, 0], field)
    assert_allclose(beyond, [np.nan] * 3 if values is POSITIONS else [500, 0, 0], atol=1e-9)
    got = world.warp(nifti(noise()), [TURN, field])
    assert got.shape == FIELD_SHAPE
    assert_allclose(got.affine, FIELD_GRID)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (nifti(DISPLACEMENTS, intent_code=2006), "a FNIRT field.*fastfields compose"),
        (nifti(DISPLACEMENTS, intent_code=2007), "FNIRT's coefficients"),
        (nifti(noise(), intent_code=2018), "TOPUP"),
        (nifti_field(**NIFTYREG, intent_p1=2), "NiftyReg control point grid"),
        (nifti_field(**NIFTYREG, intent_p1=5), "NiftyReg velocity grid"),
        (nifti_field(**NIFTYREG, intent_p1=9), "NiftyReg transform of an unknown type"),
        (nifti_field(intent_code=1007, descrip=b"Flow Field"), "SPM flow field"),
        (from_afni(nifti_field(intent_code=0)), "AFNI; use nitransforms"),
        (nifti_field(intent_code=0), "does not say what the field holds"),
        (nifti(DISPLACEMENTS, intent_code=1007), "does not say what the field holds"),
        (nifti(noise()), "is not a field"),
        (nib.MGHImage(noise((*SHAPE, 3)), GRID), "MGHImage, whose header cannot say"),
    ],
)
def test_fields_that_are_refused_by_name(field, cause):
    with pytest.raises((TypeError, ValueError), match=f"transforms.* {cause}"):
        world.warp(nifti(noise()), field)


@pytest.mark.parametrize(
    ("load", "cause"),
    [
        (nib.GiftiImage, "GiftiImage.*transform_points"),
        (lambda: nib.load(SAMPLES / "row_major.dconn.nii"), "CIFTI"),
        (lambda: nifti(noise(), kind=nib.Nifti2Image, intent_code=3001), "CIFTI"),
        (lambda: nib.load(SAMPLES / "minc1_4d.mnc"), "MINC series"),
        (lambda: nib.spatialimages.SpatialImage(noise(), None), "no affine"),
    ],
)
def test_images_that_are_refused_by_name(load, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        world.warp(load())
