"""Each tool's transform files, built by that tool's convention, move points as the tool would."""

import gzip
import os
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from nibabel.affines import apply_affine
from numpy.linalg import inv
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from command_support import (
    command_line,
    in_empty_folder,  # noqa: F401
    mat_record,
    noise,
    oblique,
    patch,
    refuse,
    run,
    save,
    save_field,
    succeed,
    voxels,
    warp,
    wave,
)
from itk_support import itk_points

# Every point of the reference falls inside the source, and inside the middle image.
SHAPES = {"in.nii": (24, 22, 20), "mid.nii": (16, 17, 15), "ref.nii": (7, 6, 5)}
WARP = "warp in.nii out.nii"


def affine(angles, scale, shift):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(angles).as_matrix() * scale
    matrix[:3, 3] = shift
    return matrix


FIRST = affine((0.1, 0.2, -0.1), (1.1, 0.9, 1), (1, -0.5, 0.7))
SECOND = affine((-0.2, 0, 0.1), 1.05, (-0.4, 1, 0.2))


def save_grid(path, size=(2, 2.2, 2.5), angles=(0.2, -0.3, 0.4)):
    """An image whose three volumes are its world coordinates, so a warp of it shows the map."""
    matrix = oblique(SHAPES[path], size, angles)
    indices = np.moveaxis(np.indices(SHAPES[path]), 0, -1)
    save(path, apply_affine(matrix, indices), matrix)


@pytest.fixture(autouse=True)
def three_grids(in_empty_folder):  # noqa: F811
    save_grid("in.nii")
    save_grid("mid.nii", (-1.8, 1.6, 2), (0, 0.2, 0.1))
    save_grid("ref.nii", (1.1, 1.5, 1.2), (-0.1, 0.1, 0.3))


def grid(path):
    return nib.load(path).affine


def assert_maps_to(options, expected):
    assert_allclose(warp(options), expected, atol=2e-4)


def to_fsl(path):
    """From the world to FSL's coordinates of an image."""
    image = nib.load(path)
    scaled = np.diag([*image.header.get_zooms()[:3], 1.0])
    if np.linalg.det(image.affine) > 0:
        scaled[0] = -scaled[0, 0], 0, 0, scaled[0, 0] * (image.shape[0] - 1)
    return scaled @ inv(image.affine)


def save_flirt(path, pull, source="in.nii", reference="ref.nii"):
    np.savetxt(path, to_fsl(reference) @ inv(pull) @ inv(to_fsl(source)))


def save_fnirt(path, targets, absolute=False, source="in.nii", reference="ref.nii", intent=2006):
    values = apply_affine(to_fsl(source), targets)
    if not absolute:
        values -= apply_affine(to_fsl(reference), voxels(reference))
    save(path, values.astype(np.float32), grid(reference), intent_code=intent)


def deformed():
    return apply_affine(FIRST, voxels("ref.nii")) + wave(SHAPES["ref.nii"], 0.5)


def shown_matrix(argument):
    return np.loadtxt([line[17:] for line in succeed(["info", argument]).splitlines()[-3:]])


# The numbers of parameters, by dimension.
ITK_TYPES = {
    "CenteredAffine": {2: 8, 3: 15},
    "FixedCenterOfRotationAffine": {3: 12},
    "ScalableAffine": {3: 12},
    "Rigid2D": {2: 3},
    "CenteredRigid2D": {2: 5},
    "CenteredSimilarity2D": {2: 6},
    "CenteredEuler3D": {3: 9},
    "QuaternionRigid": {3: 7},
    "Versor": {3: 3},
    "ScaleVersor3D": {3: 9},
    "ScaleSkewVersor3D": {3: 15},
    "ComposeScaleSkewVersor3D": {3: 12},
    "Scale": {2: 2, 3: 3},
    "ScaleLogarithmic": {3: 3},
}


@pytest.mark.parametrize(("name", "ndim"), [(n, d) for n in ITK_TYPES for d in ITK_TYPES[n]])
def test_rarer_itk_types(name, ndim):
    parameters = 0.1 + 0.4 * noise(ITK_TYPES[name][ndim])
    # SimpleITK reads some of these only within a composite.
    Path("a.tfm").write_text(
        f"#Insight Transform File V1.0\nTransform: CompositeTransform_double_{ndim}_{ndim}\n"
        f"Transform: {name}Transform_double_{ndim}_{ndim}\n"
        f"Parameters: {' '.join(map(str, parameters))}\n"
        f"FixedParameters: {' '.join('479'[:ndim])}\n"
    )
    points, matrix = noise((5, ndim), seed=1), shown_matrix("a.tfm")
    got = points @ matrix[:ndim, :ndim].T + matrix[:ndim, 3]
    assert_allclose(got, itk_points(sitk.ReadTransform("a.tfm"), points), atol=3e-6)


@pytest.mark.parametrize("short_by", [0, 1e-4, 5e-4])
def test_a_versor_near_a_half_turn(short_by):
    turn = sitk.VersorRigid3DTransform((1, 2, 3), np.pi - short_by, (1, 2, 3), (100, -200, 50))
    sitk.WriteTransform(turn, "a.tfm")
    # ITK itself moves a half turn by 3e-5 radians when it reads one.
    assert_allclose(shown_matrix("a.tfm")[:, 3], itk_points(turn, np.zeros((1, 3)))[0], atol=1e-4)


def itk_parameters(matrix):
    lps = matrix * np.outer([-1, -1, 1, 1], [-1, -1, 1, 1])
    return [*lps[:3, :3].flat, *lps[:3, 3]]


def save_list(form, matrices):
    name = "MatrixOffsetTransformBase_double_3_3"
    if form == "itk text":
        entries = (
            f"#Transform {i}\nTransform: {name}\n"
            f"Parameters: {' '.join(map(str, itk_parameters(matrix)))}\nFixedParameters: 0 0 0\n"
            for i, matrix in enumerate(matrices)
        )
        Path("list").write_text("#Insight Transform File V1.0\n" + "".join(entries))
    elif form == "itk binary":
        centre = mat_record("fixed", [0, 0, 0])
        records = (mat_record(name, itk_parameters(matrix)) + centre for matrix in matrices)
        Path("list").write_bytes(b"".join(records))
    elif form == "flirt":
        np.savetxt("list", np.vstack(to_fsl("ref.nii") @ inv(matrices) @ inv(to_fsl("in.nii"))))
    else:
        np.savetxt("list", np.vstack(matrices))
    return "fsl:list" if form == "flirt" else "list"


@pytest.mark.parametrize("form", ["itk text", "itk binary", "plain", "flirt"])
def test_a_list_has_one_transform_a_volume(form):
    matrices = [FIRST, SECOND, FIRST @ SECOND]
    expected = [apply_affine(m, voxels("ref.nii"))[..., d] for d, m in enumerate(matrices)]
    name = save_list(form, matrices)
    assert_maps_to(f"--like ref.nii --transform {name}", np.stack(expected, -1))
    assert "3 transforms" in succeed(f"info {name}")


def test_a_list_as_long_as_a_long_scan():
    save_list("itk text", [FIRST] * 5000)
    assert "5000 transforms" in succeed("info list")


def test_lists_that_do_not_fit():
    np.savetxt("two.txt", np.vstack([FIRST] * 2))
    np.savetxt("three.txt", np.vstack([FIRST, FIRST, np.diag([1, 0, 1, 1])]))
    refuse(f"{WARP} --transform three.txt", "transform 3 of 3 is singular")
    np.savetxt("three.txt", np.vstack([FIRST] * 3))
    refuse(f"{WARP} --transform three.txt --inverse two.txt", "lists 2", "three.txt lists 3")


def test_2d_files_of_greedy_and_niftyreg():
    data = save("in.nii", noise((9, 8)), np.eye(4))
    expected = np.pad(data[2:, 1:], ((0, 2), (0, 1)))
    np.savetxt("greedy.mat", [[1, 0, 2], [0, 1, 1], [0, 0, 1]])
    assert_allclose(warp("--affine greedy.mat"), expected)
    np.savetxt("a.txt", affine((0, 0, 0), 1, (2, 0, 0)))
    shift = np.full((9, 8, 2), (0.0, 1.0))
    save_field("u.nii", shift, np.eye(4), intent_name="NREG_TRANS", intent_p1=1)
    assert_allclose(warp("--field u.nii --affine a.txt").squeeze(), expected)
    refuse(f"{WARP} --affine fsl:greedy.mat", "is a 3x3 matrix, so its kind cannot be fsl")


NIFTYREG = {"intent_name": "NREG_TRANS"}


@pytest.mark.parametrize(
    ("kind", "holds_positions", "header"),
    [
        ("", True, NIFTYREG | {"intent_p1": 0}),
        ("", False, NIFTYREG | {"intent_p1": 1}),
        ("niftyreg:", False, NIFTYREG | {"intent_p1": 1}),
        ("", True, {"intent": 0, "descrip": "Deformation"}),
        ("", True, {"intent": 0, "descrip": "Inverse Deformation"}),
        ("", True, {"intent": 0, "descrip": "Deformation (templ. to. ind.)"}),
        ("spm:", True, {"intent": 0}),
        ("spm:", True, {"intent": 1007}),
        ("ras:", False, {"intent": 1006}),
        ("ras:", False, {"intent": 0}),
        ("ras:", True, {"intent": 0}),
        ("niftyreg:", True, {"intent": 0}),
    ],
)
def test_fields_in_ras(kind, holds_positions, header):
    values = deformed() - (0 if holds_positions else voxels("ref.nii"))
    save_field("u.nii", values, grid("ref.nii"), **header)
    assert_maps_to(f"--field {kind}u.nii", deformed())


def test_an_itk_field_may_be_described_as_a_deformation():
    lps = (deformed() - voxels("ref.nii")) * (-1, -1, 1)
    save_field("u.nii", lps, grid("ref.nii"), descrip="Deformation")
    assert_maps_to("--transform u.nii", deformed())


@pytest.mark.parametrize("source_sign", [1, -1])
@pytest.mark.parametrize("reference_sign", [1, -1])
def test_fsl_in_either_handedness(source_sign, reference_sign):
    save_grid("in.nii", (2 * source_sign, 2.2, 2.5))
    save_grid("ref.nii", (1.1, 1.5 * reference_sign, 1.2), (-0.1, 0.1, 0.3))
    expected = apply_affine(FIRST, voxels("ref.nii"))
    save_flirt("a.mat", FIRST)
    assert_maps_to("--like ref.nii --affine fsl:a.mat", expected)
    assert_maps_to("--transform fsl:a.mat,in.nii,ref.nii", expected)
    assert_allclose(shown_matrix("fsl:a.mat,in.nii,ref.nii"), FIRST[:3], atol=1e-5)
    save_flirt("b.mat", inv(FIRST), "ref.nii", "in.nii")
    assert_maps_to("--like ref.nii --inverse fsl:b.mat", expected)
    assert_maps_to("--inverse fsl:b.mat,ref.nii,in.nii", expected)
    for absolute in (False, True):
        save_fnirt("u.nii", deformed(), absolute)
        assert_maps_to("--field u.nii", deformed())
        assert ("absolute" if absolute else "relative") in succeed("info u.nii")


def test_fsl_scales_by_pixdim_and_not_by_the_sform():
    patch("in.nii", pixdim=(1, 2.1, 2, 3, 1, 1, 1, 1), qform_code=0)
    save_flirt("a.mat", FIRST)
    assert_maps_to("--like ref.nii --affine fsl:a.mat", apply_affine(FIRST, voxels("ref.nii")))


def test_fsl_does_not_reverse_an_image_with_no_orientation():
    data = save("in.nii", noise((6, 5, 4)), np.eye(4))
    patch("in.nii", sform_code=0, qform_code=0)
    np.savetxt("a.mat", affine((0, 0, 0), 1, (2, 0, 0)))
    moved = warp("--like in.nii --affine fsl:a.mat", warning="no sform")
    assert_allclose(moved[2:], data[:-2])


@pytest.mark.parametrize("field", ["u.nii", "fsl:u.nii,mid.nii,ref.nii"])
@pytest.mark.parametrize("matrix", ["fsl:a.mat", "fsl:a.mat,in.nii,mid.nii"])
def test_a_fnirt_field_and_its_premat(field, matrix):
    save_fnirt("u.nii", deformed(), source="mid.nii")
    save_flirt("a.mat", SECOND, "in.nii", "mid.nii")
    assert_maps_to(f"--transform {field} --transform {matrix}", apply_affine(SECOND, deformed()))


@pytest.mark.parametrize("absolute", [False, True])
def test_a_fnirt_field_after_a_postmat_or_inverted(absolute):
    expected = apply_affine(SECOND @ FIRST, voxels("ref.nii"))
    save_flirt("a.mat", FIRST, "mid.nii", "ref.nii")
    save_fnirt("u.nii", apply_affine(SECOND, voxels("mid.nii")), absolute, "in.nii", "mid.nii")
    assert_maps_to("--like ref.nii --transform fsl:a.mat --transform u.nii", expected)
    save_fnirt("v.nii", apply_affine(inv(SECOND), voxels("in.nii")), absolute, "mid.nii", "in.nii")
    got = warp("--like ref.nii --transform fsl:a.mat --inverse v.nii")
    assert_allclose(got, expected, atol=1e-3)


def test_a_fnirt_field_onto_another_grid_than_its_reference():
    save_fnirt("u.nii", apply_affine(FIRST, voxels("mid.nii")), reference="mid.nii")
    assert_maps_to("--like ref.nii --field u.nii", apply_affine(FIRST, voxels("ref.nii")))
    save_fnirt("u.nii", deformed())
    assert not warp("--like mid.nii --field u.nii")[:3].any()


def test_fsl_needs_its_images():
    save_flirt("a.mat", FIRST, "mid.nii", "ref.nii")
    save_fnirt("u.nii", deformed())
    np.savetxt("b.txt", SECOND)
    refuse(f"{WARP} --affine fsl:a.mat", "--like", "fsl:a.mat,SOURCE,REFERENCE")
    refuse(f"{WARP} --field u.nii --affine b.txt", "other kinds", "fsl:u.nii,SOURCE,REFERENCE")
    refuse("compose out.nii --like ref.nii --transform u.nii", "fsl:u.nii,SOURCE,REFERENCE")
    assert_maps_to(
        "--transform fsl:a.mat,mid.nii,ref.nii --transform b.txt",
        apply_affine(SECOND @ FIRST, voxels("ref.nii")),
    )


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("angles", [(0, 0, 0), (np.pi / 2, 0, 0), (1.2, 1.2, 1.2), (0, 0, np.pi)])
@pytest.mark.parametrize("scale", [0.6, 0.85, 1.2, 1.4])
@pytest.mark.parametrize("background", [0, np.nan])
def test_relative_or_absolute_for_a_masked_and_rotated_source(absolute, angles, scale, background):
    here = apply_affine(to_fsl("mid.nii"), voxels("mid.nii"))
    values = apply_affine(affine(angles, scale, (80, -30, 9)), here) - (0 if absolute else here)
    values[6:] = background
    save("u.nii", values, grid("mid.nii"), intent_code=2006)
    shown = succeed("info u.nii")
    right = "absolute (" if absolute else "relative ("
    # Where the sizes differ this much, both readings can be plausible.
    assert right in shown or (scale in (0.6, 1.4) and "unclear" in shown)


def test_a_fnirt_field_of_zeros_is_relative_and_a_doubtful_one_is_refused():
    here = apply_affine(to_fsl("ref.nii"), voxels("ref.nii"))
    save("u.nii", 0 * here, grid("ref.nii"), intent_code=2006)
    assert "relative (" in succeed("info u.nii")
    save("u.nii", here / 2, grid("ref.nii"), intent_code=2006)
    refuse(f"{WARP} --field u.nii", "u.nii: ", "relative", "absolute")


def test_a_fnirt_field_with_no_intent_needs_its_kind():
    save_fnirt("u.nii", deformed(), intent=0)
    refuse(f"{WARP} --field u.nii", "KIND:FILE", "fsl")
    assert_maps_to("--field fsl:u.nii", deformed())


@pytest.mark.parametrize("name", ["a.mat", "a.MAT", "a.fsl", "a.xfm", "MAT_0007"])
def test_names_of_flirt_are_ambiguous(name):
    np.savetxt(name, FIRST)
    refuse(f"{WARP} --affine {name}", "ambiguous", f"fsl:{name}", f"ras:{name}")
    assert "ambiguous" in succeed(f"info {name}")
    for kind in ("ras", "niftyreg"):
        assert_maps_to(
            f"--like ref.nii --affine {kind}:{name}", apply_affine(FIRST, voxels("ref.nii"))
        )


def test_rniftyreg_marks_its_matrices():
    np.savetxt("a.mat", FIRST, header="affineType: niftyreg")
    np.savetxt("b.txt", FIRST, header="affineType: fsl")
    assert "in RAS" in succeed("info a.mat")
    assert "FLIRT's, in" in succeed("info b.txt")
    refuse("info fsl:a.mat", "its kind cannot be fsl")
    refuse("info ras:b.txt", "its kind cannot be ras")


def test_names_with_colons_and_commas():
    expected = apply_affine(FIRST, voxels("ref.nii"))
    for name in ("12:30.txt", "fsl:b.txt", "a,b,c.txt"):
        np.savetxt(name, FIRST)
        assert_maps_to(f"--like ref.nii --transform {name}", expected)
        assert_maps_to(f"--like ref.nii --transform ras:{name}", expected)
    save_flirt("x,y:z.mat", FIRST)
    os.link("in.nii", "i,n.nii")
    assert_maps_to("--like ref.nii --transform fsl:x,y:z.mat", expected)
    assert_maps_to("--transform fsl:x,y:z.mat,i,n.nii,ref.nii", expected)


def test_malformed_names():
    save_flirt("a.mat", FIRST)
    refuse(f"{WARP} --transform ants:a.mat", "kind is not itk, spm", code=2)
    refuse(f"{WARP} --transform [a.mat,1]", "--inverse FILE", code=2)
    refuse(f"{WARP} --transform fsl:", "expected a file name", code=2)
    for images in ("in.nii", "in.nii,", ",ref.nii", "in.nii,ref.nii,mid.nii"):
        refuse(f"{WARP} --transform fsl:a.mat,{images}", "fsl:FILE,SOURCE,REFERENCE", code=2)
    refuse(f"{WARP} --transform fsl:a.mat,absent.nii,ref.nii", "absent.nii: cannot read")
    refuse(f"{WARP} --field itk:in.nii --field-kind spm", "contradicts", code=2)
    refuse(f"{WARP} --field ras:a.mat", "is an affine, not a field")


@pytest.mark.parametrize("intent", [1006, 1007])
def test_positions_saved_with_a_vector_intent(intent):
    save_field("y.nii", deformed(), grid("ref.nii"), intent=intent)
    assert_maps_to("--field y.nii --field-kind spm", deformed())


def test_compose_warns_beyond_a_field_of_positions():
    save_field("y.nii", deformed(), grid("ref.nii"), intent_name="Mapping")
    succeed("compose out.nii --like ref.nii --transform y.nii")
    result = run("compose out.nii --like mid.nii --transform y.nii")
    undefined = np.isnan(voxels("out.nii")[..., 0])
    assert result.returncode == 0
    assert f"is NaN at {undefined.sum()} of {undefined.size} voxels" in result.stderr


def test_a_fnirt_field_with_its_images_swapped():
    save_fnirt("u.nii", deformed())
    succeed("compose out.nii --like ref.nii --transform fsl:u.nii,in.nii,ref.nii")
    succeed(
        "compose out.nii --like ref.nii --transform fsl:u.nii,ref.nii,in.nii",
        warning="not on the grid of its reference, in.nii",
    )


def test_files_are_recognised_by_content_and_read_from_pipes():
    save_fnirt("u.nii.gz", deformed())
    os.rename("u.nii.gz", "field")
    assert_maps_to("--transform field", deformed())
    text = "\n".join(" ".join(map(str, row)) for row in FIRST)
    refuse(f"{WARP} --transform /dev/stdin", "has 5 rows", input=text + "\n0 0 0 1")


@pytest.mark.parametrize("path", ["u.nii", "u.nii.gz"])
def test_a_field_from_a_pipe(path):
    save_fnirt(path, deformed())

    def piped(words):
        content = Path(path).read_bytes()
        return subprocess.check_output(command_line(words), input=content, timeout=60).decode()

    piped(f"{WARP} --transform /dev/stdin")
    assert_allclose(voxels("out.nii"), deformed(), atol=2e-4)
    assert piped("info /dev/stdin") == succeed(f"info {path}")
    assert "Unknown" not in succeed(f"info {path}")


@pytest.mark.parametrize(
    ("header", "name", "kinds"),
    [
        ({"intent": 1007}, "ITK field", "fsl niftyreg ras spm"),
        ({"intent": 1006}, "ITK field", "fsl niftyreg spm"),
        ({"intent_name": "Mapping"}, "SPM field", "itk fsl niftyreg"),
        ({"intent": 0, "descrip": "Deformation"}, "SPM field", "itk fsl niftyreg"),
        (NIFTYREG, "NiftyReg field", "itk spm fsl"),
        ({"intent": 2006}, "FNIRT field", "itk spm niftyreg ras"),
    ],
)
def test_no_kind_forces_a_misreading_of_a_field(header, name, kinds):
    save_field("u.nii", wave(SHAPES["ref.nii"], 0.5), grid("ref.nii"), **header)
    assert name in succeed("info u.nii")
    for kind in kinds.split():
        refuse(f"{WARP} --field {kind}:u.nii", name, f"its kind cannot be {kind}")
        refuse(f"info {kind}:u.nii", name, f"its kind cannot be {kind}")
        if kind in ("itk", "spm"):
            refuse(f"jacobian u.nii out.nii --field-kind {kind}", name)


def test_no_kind_forces_a_misreading_of_an_affine():
    np.savetxt("plain.txt", FIRST)
    for kind in ("itk", "spm"):
        refuse(f"{WARP} --affine {kind}:plain.txt", "is a plain matrix")
    for name in ("a.txt", "a.mat"):
        sitk.WriteTransform(sitk.AffineTransform(3), name)
        for kind in ("spm", "fsl", "niftyreg", "ras"):
            refuse(f"{WARP} --affine {kind}:{name}", "is an ITK transform")


@pytest.mark.parametrize(
    ("header", "name", "advice"),
    [
        (NIFTYREG | {"intent_p1": 2}, "NiftyReg control point grid", "reg_transform"),
        (NIFTYREG | {"intent_p1": 3}, "NiftyReg velocity field", "reg_transform"),
        (NIFTYREG | {"intent_p1": 5}, "NiftyReg velocity grid", "reg_transform"),
        (NIFTYREG | {"intent_p1": 9}, "NiftyReg transform of an unknown type", "reg_transform"),
        ({"intent": 2007}, "FNIRT's coefficients", "fnirtfileutils"),
        ({"intent": 2009}, "FNIRT's coefficients", "fnirtfileutils"),
        ({"intent": 2016}, "TOPUP", "applytopup"),
        ({"intent": 0, "descrip": "Flow Field"}, "SPM flow field", "y_"),
        ({"intent": 0, "descrip": "Velocity (0 0 0)"}, "velocity field", "y_"),
    ],
)
def test_parameters_of_a_deformation_are_refused_by_name(header, name, advice):
    save_field("u.nii", noise((5, 5, 5, 3)), **header)
    assert name in succeed("info u.nii")
    for kind in ("", "itk:", "spm:", "fsl:", "niftyreg:", "ras:"):
        refuse(f"{WARP} --transform {kind}u.nii", name, advice)


IDENTITY = b"1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"
FOREIGN = {
    "a.h5": (b"\x89HDF\r\n\x1a\n\0\0", "HDF5", "fastfields.world"),
    "a.lta": (b"type = 1 # LINEAR_RAS_TO_RAS\nnxforms = 1\n1 4 4\n" + IDENTITY, "LTA", "--outitk"),
    "a.aff12.1D": (b"1 0 0 0 0 1 0 0 0 0 1 0\n", "AFNI", "fastfields.world"),
    "b.1D": (IDENTITY, "AFNI", "fastfields.world"),
    "afni.txt": (b"1 0 0 0 0 1 0 0 0 0 1 0\n", "AFNI", "nitransforms"),
    "rp_a.txt": (b"0 0 0 0 0 0\n", "motion parameters", "SPM"),
    "a.xfm": (b"MNI Transform File\n", "MNI", "lta_convert"),
    "TransformParameters.0.txt": (b'(Transform "EulerTransform")\n', "elastix", "transformix"),
    "a_sn.mat": (b"MATLAB 5.0 MAT-file\0", "MATLAB", "y_"),
    "a.mgz": (gzip.compress(b"\0\0\0\1" + bytes(600)), "MGZ", "mri_convert"),
    "a.nrrd": (b"NRRD0004\ntype: float\n", "NRRD", "SimpleITK"),
    "a.mha": (b"ObjectType = Image\nNDims = 3\n", "MHA", "SimpleITK"),
    "a+tlrc.HEAD": (b"\ntype = string-attribute\n", "AFNI", "3dAFNItoNIFTI"),
    "IM0001": (bytes(128) + b"DICM", "DICOM", "dcm2niix"),
}


@pytest.mark.parametrize("path", FOREIGN)
def test_other_formats_are_refused_by_name(path):
    content, *phrases = FOREIGN[path]
    Path(path).write_bytes(content)
    for words in ("info ", f"{WARP} --transform ras:", f"{WARP} --field "):
        refuse(words + path, f"{path}: ", *phrases)


def test_a_field_from_afni():
    image = nib.Nifti1Image(noise((4, 4, 4, 1, 3)), np.eye(4))
    image.header.extensions.append(nib.nifti1.Nifti1Extension("afni", b"<AFNI_attributes/>"))
    image.to_filename("a_WARP.nii")
    refuse(f"{WARP} --transform a_WARP.nii", "AFNI", "itk:FILE", "fastfields.world")


def test_a_folder_of_mcflirt():
    os.mkdir("mc.mat")
    np.savetxt("mc.mat/MAT_0000", FIRST)
    refuse(f"{WARP} --transform fsl:mc.mat", "MCFLIRT", "cat mc.mat/MAT_*")


def test_a_typographic_minus_is_named():
    Path("a.txt").write_text("1 0 0 \N{MINUS SIGN}2\n", encoding="utf-8")
    refuse("info a.txt", "line 1", "minus sign")
