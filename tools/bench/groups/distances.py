"""The rows for distance transforms, meshes and curves."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fastfields as ff
import numpy as np
import torch
from numpy.typing import NDArray

from .. import timing
from . import MRI, Rows, nib

OURS, POINTS, SIGNS = "fastfields", 1_000_000, 5000


def _brain() -> NDArray[Any]:
    return np.asarray(nib.load(MRI.with_name("ch2bet.nii.gz")).dataobj) > 0


def _masks(size: int) -> Iterator[tuple[str, NDArray[Any]]]:
    random = np.random.default_rng(0).random
    yield f"{size}^3, 1 in 1000", random((size,) * 3) > 1e-3
    yield "inside a brain", _brain()
    yield "outside a brain", ~_brain()
    yield "one feature", np.arange(size**3).reshape((size,) * 3) > 0
    yield "2048^2, 1 in 1000", random((2048, 2048)) > 1e-3
    yield "2048^2, 1 in 100000", random((2048, 2048)) > 1e-5
    yield "ten times the size", random((round(size * 10 ** (1 / 3)),) * 3) > 1e-3


def _on_host(array: Any) -> NDArray[Any]:
    return np.asarray(torch.as_tensor(array).cpu())


def _compare(
    name: str, calls: dict[str, Callable[[], Any]], device: str, tolerance: float
) -> list[str]:
    ours, peers = _on_host(calls[OURS]()), [peer for peer in calls if peer != OURS]
    for peer in peers:
        if not np.allclose(ours, _on_host(calls[peer]()), rtol=tolerance, atol=tolerance):
            raise SystemExit(f"{name}: the distances differ from {peer}'s")
    times = timing.median_times(calls, device, 1)
    ratios = ", ".join(f"{times[peer] / times[OURS]:.3g}x {peer}" for peer in peers)
    return [name, f"{times[OURS] / 1e3:.3g}", ratios]


def transforms(device: str) -> Rows:
    module = "cupyx.scipy.ndimage" if device == "cuda" else "scipy.ndimage"
    theirs = importlib.import_module(module).distance_transform_edt
    for name, mask in _masks(256 if device == "cuda" else 192):
        if device == "cuda":
            mask = importlib.import_module("cupy").asarray(mask)
            peers = {"CuPy": partial(theirs, mask, float64_distances=False)}
        else:
            edt = importlib.import_module("edt").edt
            peers = {"edt": partial(edt, mask, parallel=ff.get_num_threads())}
            if mask.size < 5e7:
                peers["SciPy"] = partial(theirs, mask)
        ours = partial(ff.distance_transform, mask)
        yield _compare(f"distance, {name}", {OURS: ours, **peers}, device, 1e-6)


def _subdivided(vertices: NDArray[Any], faces: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    finer: tuple[NDArray[Any], NDArray[Any]] = importlib.import_module("igl").upsample(
        vertices, faces
    )
    return finer


def _around(vertices: NDArray[Any]) -> NDArray[Any]:
    """In its box, and a tenth beyond on each side."""
    low, high = vertices.min(0), vertices.max(0)
    return np.asarray(low + (high - low) * np.random.default_rng(0).uniform(-0.1, 1.1, (POINTS, 3)))


def _self_intersecting_torus() -> tuple[NDArray[Any], NDArray[Any]]:
    """A torus of 40,000 faces, moved by waves that are steep enough to make it cross itself."""
    u, v = np.indices((200, 100)) * 2 * np.pi / np.reshape([200, 100], (2, 1, 1))
    ring = 2 + np.cos(v)
    vertices = np.stack([ring * np.cos(u), ring * np.sin(u), np.sin(v)], -1).reshape(-1, 3)
    waves = np.random.default_rng(0).normal(size=(2, 3, 12))
    vertices += 0.15 * np.sin(3 * vertices @ waves[0]) @ waves[1].T
    a = np.arange(u.size).reshape(u.shape)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    return vertices, np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def _against_libigl(
    name: str, vertices: NDArray[Any], faces: NDArray[Any], device: str, method: str
) -> list[str]:
    """Each time includes building the tree. libigl uses every core.

    Its pseudonormals fail near crossings, and it scales a distance by its approximate winding
    number. So the check uses its unsigned distances and its exact winding number.
    """
    igl = importlib.import_module("igl")
    points = _around(vertices)
    there = torch.from_numpy(points).to(device)
    kind = getattr(igl, "SIGNED_DISTANCE_TYPE_" + method.upper().replace(" ", "_"))
    calls = {
        OURS: lambda: ff.mesh_distance(there, vertices, faces)[0],
        "libigl": lambda: igl.signed_distance(points, vertices, faces, kind)[0],
    }
    ours = _on_host(calls[OURS]())
    squared = igl.point_mesh_squared_distance(points, vertices, faces)[0]
    if not np.allclose(np.abs(ours), np.sqrt(squared), rtol=1e-9, atol=1e-9):
        raise SystemExit(f"{name}: the distances differ from libigl's")
    winding = igl.winding_number(vertices, faces, points[:SIGNS])
    if not np.array_equal(ours[:SIGNS] < 0, np.abs(winding) > 0.5):
        raise SystemExit(f"{name}: the signs differ from the winding number's")
    times = timing.median_times(calls, "cpu", 1)
    ratio = times["libigl"] / times[OURS]
    return [name, f"{times[OURS] / 1e3:.3g}", f"{ratio:.3g}x libigl's {method}"]


def meshes(device: str, path: str | None) -> Rows:
    if path:
        vertices, faces = (np.load(path)[name] for name in ("vertices", "faces"))
    else:
        marching_cubes = importlib.import_module("skimage.measure").marching_cubes
        smooth = ff.resize(_brain().astype(float), (90, 108, 90), order=3, antialias=True)
        vertices, faces = marching_cubes(np.pad(smooth, 1), 0.5, gradient_direction="ascent")[:2]
    vertices, faces = vertices.astype(float), faces.astype(np.int64)
    name, winding = f"mesh of {len(faces)} faces", "fast winding number"
    yield _against_libigl(name, vertices, faces, device, "pseudonormal")
    yield _against_libigl(f"{name}, by winding number", vertices, faces, device, winding)
    corners, crossing = _self_intersecting_torus()
    yield _against_libigl("mesh that crosses itself", corners, crossing, device, winding)
    kept = crossing[np.random.default_rng(0).random(len(crossing)) > 0.01]
    yield _against_libigl("mesh that crosses itself, with holes", corners, kept, device, winding)
    there = torch.from_numpy(_around(vertices)).to(device)
    for _ in range(3):
        build = partial(ff.Mesh, vertices, faces)
        times = timing.median_times({"query": partial(build().distance, there)}, device, 1)
        times |= timing.median_times({"build": build}, "cpu", 0)
        remark = f"and {times['build'] / 1e3:.2g} s to build"
        yield [f"mesh of {len(faces)} faces, query alone", f"{times['query'] / 1e3:.3g}", remark]
        vertices, faces = _subdivided(vertices, faces)


def curves(device: str) -> Rows:
    for count in (20, 200, 2000):
        coefficients = np.random.default_rng(0).normal(size=(count, 3)).cumsum(0)
        arrays = [torch.from_numpy(a).to(device) for a in (_around(coefficients), coefficients)]
        times = timing.median_times({OURS: partial(ff.curve_distance, *arrays)}, device, 1)
        yield [f"cubic curve of {count} coefficients", f"{times[OURS] / 1e3:.3g}", ""]


GROUPS = {"distance": transforms, "mesh": meshes, "curve": curves}
