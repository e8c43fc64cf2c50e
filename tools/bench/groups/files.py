"""The rows for the command from file to file, with reading and writing."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import fastfields as ff
import numpy as np
from numpy.typing import NDArray

from .. import timing
from ..workload import rotation, warp_grid
from . import MRI, Rows, ndimage, nib, timed

sitk: Any = importlib.import_module("SimpleITK")

SHAPE = (256, 300, 256)  # 20 million voxels, 80 MB in float32
TINY_SHAPE, TINY_VOLUMES = (4, 4, 4), 30000
SECONDS = 3
LPS = np.diag([-1.0, -1, 1, 1])  # with this voxel-to-world matrix, ITK's vectors are in voxels


def _scan() -> NDArray[Any]:
    """The MRI, in the order of a file."""
    image = np.asarray(nib.load(MRI).dataobj, np.float32)
    return np.asfortranarray(ff.resize(image, SHAPE))


def _displacement() -> NDArray[Any]:
    identity = np.moveaxis(np.indices(SHAPE, np.float32), 0, -1)
    return np.asfortranarray(warp_grid(SHAPE, 3, "float32") - identity)


def _save(path: str, voxels: NDArray[Any], intent: int = 0) -> str:
    image = nib.Nifti1Image(voxels, LPS)
    image.header["intent_code"] = intent
    image.to_filename(path)
    return path


def _save_field(path: str, displacement: NDArray[Any]) -> str:
    return _save(path, displacement[:, :, :, None], 1007)


def _save_rotation(path: str, shape: tuple[int, ...]) -> str:
    matrix = rotation(shape)
    sitk.WriteTransform(sitk.AffineTransform(matrix[:, :3].ravel(), matrix[:, 3]), path)
    return path


def _load(path: str) -> NDArray[Any]:
    return np.asarray(nib.load(path, mmap=False).dataobj)


def _words(device: str, *words: str) -> list[str]:
    options = [f"--device={device}", f"--threads={ff.get_num_threads()}"]
    return [os.environ["FF_COMMAND"], *words, *options]


def _run(device: str, subcommand: str, source: str, output: str, *options: str) -> None:
    """The output is a new file, since replacing one waits for the disk."""
    Path(output).unlink(missing_ok=True)
    subprocess.run(_words(device, subcommand, source, output, *options), check=True)


def _check(name: str, ours: NDArray[Any], theirs: NDArray[Any]) -> None:
    """Rounding may put a few points on the other side of the edge of the field of view."""
    fraction = np.mean(~(np.abs(ours - theirs) <= 1e-3 * np.abs(theirs).max()))
    if fraction > 1e-5 or not theirs.any():
        raise SystemExit(f"{name}: {fraction:.3%} of the output differs")


def _pull(image: NDArray[Any], **options: Any) -> NDArray[Any]:
    return np.asarray(ff.pull(image, bound="replicate", extrapolate="voxels", **options))


def compressed(device: str) -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        source = _save(f"{folder}/in.nii.gz", _scan())
        outputs = {"ours": f"{folder}/ours.nii.gz", "theirs": f"{folder}/theirs.nii.gz"}
        transforms = {
            "an affine": _save_rotation(f"{folder}/affine.mat", SHAPE),
            "a field": _save_field(f"{folder}/field.nii.gz", _displacement()),
        }
        for kind, path in transforms.items():

            def ours(path: str = path) -> None:
                _run(device, "warp", source, outputs["ours"], "--transform", path)

            def theirs(path: str = path) -> None:
                transform = (
                    sitk.ReadTransform(path)
                    if path.endswith(".mat")
                    else sitk.DisplacementFieldTransform(
                        sitk.ReadImage(path, sitk.sitkVectorFloat64)
                    )
                )
                sitk.WriteImage(sitk.Resample(sitk.ReadImage(source), transform), outputs["theirs"])

            name = f"warp by {kind}, .nii.gz to .nii.gz"
            times = timing.median_times({"ours": ours, "theirs": theirs}, "cpu", SECONDS)
            _check(name, *map(_load, outputs.values()))
            size, their_size = (Path(output).stat().st_size for output in outputs.values())
            yield [
                name,
                f"{times['ours'] / 1e3:.3g}",
                f"{times['theirs'] / times['ours']:.1f}x SimpleITK; at least 4x. "
                f"{size / their_size:.2f}x its file size",
            ]


def uncompressed(device: str) -> Rows:
    image, displacement = _scan(), _displacement()
    pulled = np.empty_like(image)
    with tempfile.TemporaryDirectory() as folder:
        files = _save(f"{folder}/in.nii", image), f"{folder}/out.nii"
        field = _save_field(f"{folder}/field.nii", displacement)
        calls = {
            "command": lambda: _run(device, "warp", *files, "--field", field),
            "kernel": lambda: _pull(image, displacement=displacement, out=pulled),
        }
        times = timing.median_times(calls, "cpu", SECONDS)
        name = "warp by a field, .nii to .nii"
        _check(name, _load(files[1]), pulled)
    ratio = times["command"] / times["kernel"]
    yield [name, f"{times['command'] / 1e3:.3g}", f"{ratio:.2f}x the time of pull; at most 2.5x"]


def tiny_volumes(device: str) -> Rows:
    series = np.random.default_rng(0).random((*TINY_SHAPE, TINY_VOLUMES), np.float32)
    volume = series.reshape(120, 160, 100)
    with tempfile.TemporaryDirectory() as folder:

        def job(name: str, voxels: NDArray[Any]) -> Any:
            files = _save(f"{folder}/{name}.nii", voxels), f"{folder}/{name}-out.nii"
            affine = _save_rotation(f"{folder}/{name}.mat", voxels.shape[:3])
            return lambda: _run(device, "warp", *files, "--affine", affine)

        calls = {"series": job("series", series), "volume": job("volume", volume)}
        times = timing.median_times(calls, "cpu", SECONDS)
        name = f"warp {TINY_VOLUMES} volumes of 4x4x4"
        expected = _pull(series, affine=rotation(TINY_SHAPE), shape=TINY_SHAPE, channel_axis=-1)
        _check(name, _load(f"{folder}/series-out.nii"), expected)
    ratio = times["series"] / times["volume"]
    remark = f"{ratio:.2f}x the time of one volume with as many voxels"
    yield [name, f"{times['series'] / 1e3:.3g}", remark]


def smoothing(device: str) -> Rows:
    """nibabel and SciPy are what nilearn's `smooth_img` calls."""
    with tempfile.TemporaryDirectory() as folder:
        source = _save(f"{folder}/in.nii.gz", _scan())
        ours, theirs = f"{folder}/ours.nii.gz", f"{folder}/theirs.nii.gz"
        calls = {
            "ours": lambda: _run(device, "smooth", source, ours, "--sigma=2.5"),
            "theirs": lambda: _save(theirs, ndimage.gaussian_filter(_load(source), 2.5)),
        }
        times = timing.median_times(calls, "cpu", SECONDS)
        name = "smooth, .nii.gz to .nii.gz"
        _check(name, _load(ours), _load(theirs))
    ratio = times["theirs"] / times["ours"]
    yield [name, f"{times['ours'] / 1e3:.3g}", f"{ratio:.1f}x nibabel and SciPy"]


def _peak_bytes(words: list[str]) -> int:
    """A child's peak starts at that of the process that forks it, so a small one does."""
    launcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return 1024 * int(subprocess.check_output([sys.executable, "-c", launcher, *words]))


def inversion(device: str) -> Rows:
    displacement = _displacement()
    with tempfile.TemporaryDirectory() as folder:
        files = _save_field(f"{folder}/field.nii", displacement), f"{folder}/inverse.nii"
        peak, seconds = timed(lambda: _peak_bytes(_words(device, "invert", *files)), "cpu")
        inverse = _load(files[1])[:, :, :, 0]
    middle = tuple(slice(size // 4, -size // 4) for size in SHAPE)
    residual = np.abs(ff.compose(displacement, inverse)[middle]).max()
    if not residual < 1e-3:
        raise SystemExit(f"invert: the residual is {residual} voxels")
    copies = peak / displacement.nbytes
    yield ["invert", f"{seconds:.3g}", f"holds {copies:.2f} copies of its field; at most 3"]


GROUPS = {
    "files gzip": compressed,
    "files plain": uncompressed,
    "files series": tiny_volumes,
    "files smooth": smoothing,
    "files invert": inversion,
}
