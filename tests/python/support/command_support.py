"""Runs the fastfields command, and makes small files for it."""

import os
import struct
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from numpy.lib.recfunctions import structured_to_unstructured
from scipy import ndimage
from scipy.spatial.transform import Rotation

ROOT = Path(__file__).resolve().parents[3]
COMMAND = ROOT / os.environ.get("FF_BUILDDIR", "build") / "bin" / "fastfields"
COMPUTING = (
    "warp",
    "compose",
    "resize",
    "smooth",
    "register",
    "invert",
    "jacobian",
    "denoise",
    "distance",
)
SHAPE = (13, 11, 9)
COMPOUND_TYPES = {
    "rgb24": np.dtype([(colour, "u1") for colour in "RGB"]),
    "rgba32": np.dtype([(colour, "u1") for colour in "RGBA"]),
    "complex64": np.dtype("c8"),
    "complex128": np.dtype("c16"),
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command_line(words):
    """From a string, split at spaces, or a list. Runs on FF_TEST_DEVICE, if that is set."""
    words = words.split() if isinstance(words, str) else list(words)
    device = os.environ.get("FF_TEST_DEVICE")
    if device and words[:1] and words[0] in COMPUTING and "--device" not in words:
        words.insert(1, f"--device={device}")
    return [str(COMMAND), *words]


def run(words, **options):
    return subprocess.run(
        command_line(words), capture_output=True, text=True, timeout=60, check=False, **options
    )


def succeed(words, warning=None):
    result = run(words)
    assert result.returncode == 0, result.stderr
    assert (warning in result.stderr) if warning else result.stderr == "", result.stderr
    return result.stdout


def folder_contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refuse(words, *phrases, code=1, **options):
    """The command must fail, say each phrase, and leave every file as it was."""
    before = folder_contents()
    result = run(words, **options)
    assert result.returncode == code, result.stderr
    assert "Sanitizer" not in result.stderr, result.stderr
    for phrase in phrases:
        assert phrase in result.stderr
    assert folder_contents() == before


def warp(options="", source="in.nii", warning=None):
    succeed(f"warp {source} out.nii {options}", warning)
    return voxels("out.nii")


def resize(options, source="in.nii"):
    succeed(f"resize {source} out.nii {options}")
    return voxels("out.nii")


def voxels(path):
    return np.asarray(nib.load(path, mmap=False).dataobj)


def noise(shape=SHAPE, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).random(shape).astype(dtype)


def compound_noise(name, shape=SHAPE):
    dtype = COMPOUND_TYPES[name]
    if dtype.names:
        return (256 * noise((*shape, dtype.itemsize), dtype=float)).astype("u1").view(dtype)[..., 0]
    return (noise(shape) + 1j * noise(shape, seed=1)).astype(dtype)


def components(data):
    if data.dtype.names:
        return structured_to_unstructured(data)
    return np.stack([data.real, data.imag], -1)


def oblique(shape=SHAPE, size=(1.1, 1.5, 2.0), angles=(0.2, -0.3, 0.4)):
    """A voxel-to-world matrix whose middle lies near (3, -2, 1), exact in float32."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(angles).as_matrix() * size
    middle = (np.array((*shape, 1)[:3]) - 1) / 2
    matrix[:3, 3] = (3, -2, 1) - matrix[:3, :3] @ middle
    return matrix.astype(np.float32).astype(float)


def positions(shape, matrix):
    return nib.affines.apply_affine(matrix, np.moveaxis(np.indices(shape), 0, -1))


def save(path, data, matrix=None, kind=nib.Nifti1Image, order="<", **fields):
    matrix = oblique(data.shape[:3]) if matrix is None else matrix
    image = kind(data, matrix, kind.header_class(endianness=order), dtype=data.dtype)
    image.set_sform(matrix, 1)
    image.set_qform(matrix, 1)
    for name, value in fields.items():
        image.header[name] = value
    image.to_filename(path)
    return data


def patch(path, **fields):
    """Overwrites fields of a plain NIfTI-1 header, with no checks."""
    content = bytearray(Path(path).read_bytes())
    header = np.frombuffer(content, nib.Nifti1Header.template_dtype, count=1)
    for name, value in fields.items():
        header[name] = value
    Path(path).write_bytes(content)


def save_field(path, vectors, matrix=None, intent=1007, **fields):
    """From vectors of shape (x, y, z, 3), or (x, y, 2)."""
    shape = (*vectors.shape[:-1], 1)[:3]
    save(path, vectors.reshape(*shape, 1, -1), matrix, intent_code=intent, **fields)


def save_shift(path, shift):
    matrix = np.eye(4)
    matrix[:3, 3] = shift
    np.savetxt(path, matrix)


def mat_record(name, values, dtype="<f8"):
    """A MATLAB version 4 record."""
    header = struct.pack("<5i", 0 if dtype == "<f8" else 10, len(values), 1, 0, len(name) + 1)
    return header + name.encode() + b"\0" + np.asarray(values, dtype).tobytes()


def wave(shape, amplitude, seed=0, spacing=16):
    """Smooth random vectors, for a grid of two or three axes."""
    coarse = np.random.default_rng(seed).normal(
        size=(*[n // spacing + 2 for n in shape], len(shape))
    )
    dense = ndimage.zoom(coarse, (*np.divide(shape, coarse.shape[:-1]), 1), mode="mirror")
    return (dense * (amplitude / np.abs(dense).max())).astype(np.float32)


def assert_close(got, expected):
    """For values of 0 to 1. Headers hold positions in float32, which limits the agreement."""
    assert np.count_nonzero(expected) > expected.size / 10
    np.testing.assert_allclose(got, expected, rtol=0, atol=2e-5, strict=False)
    assert got.shape == expected.shape
