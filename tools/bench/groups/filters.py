"""The separable filters, beside SciPy and OpenCV, or on a GPU beside CuPy."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import fastfields as ff
import numpy as np

from .. import implementations, timing
from . import Rows

SOBEL = [[1, 2, 1], [1, 2, 1], [-1, 0, 1]]


class Case(NamedTuple):
    filter: str
    width: Any  # a sigma or a size: one, or one for each axis of the array
    shape: tuple[int, ...]
    dtype: str = "float32"
    target: str = ""

    def __str__(self) -> str:
        name = self.filter if self.width is None else f"{self.filter} {self.width}"
        return f"{name}, {'x'.join(map(str, self.shape))}, {self.dtype}"


def _volumes(device: str) -> Iterator[Case]:
    cube = (256 if device == "cuda" else 192,) * 3
    gaussian, box = ("", "") if device == "cuda" else ("; at least 15x", "; at least 12x")
    yield from (Case("gaussian", sigma, cube, target=gaussian) for sigma in (1, 2, 3))
    yield Case("box", 9, cube, target=box)
    yield from (Case("box", size, cube) for size in (31, 101, 1001))
    yield Case("gaussian", 10, cube)
    yield Case("sobel", None, cube)
    yield from (Case("gaussian", sigma, cube) for sigma in [(2, 0, 0), (0, 0, 2)])
    yield Case("gaussian", 2, cube, "float64")
    yield Case("gaussian", 2, (300, 300, 20))


def _beside_ndimage(ndimage: Any, field: Any, case: Case) -> dict[str, Callable[[], Any]]:
    if case.filter == "sobel":
        return {"ours": partial(ff.correlate, field, SOBEL), "peer": partial(ndimage.sobel, field)}
    theirs = ndimage.uniform_filter if case.filter == "box" else ndimage.gaussian_filter
    return {
        "ours": partial(getattr(ff, case.filter), field, case.width),
        "peer": partial(theirs, field, case.width),
    }


def _row(case: Case, calls: dict[str, Callable[[], Any]], peer: str, device: str) -> list[str]:
    """OpenCV's uint8 has fixed-point weights, and rounds after each axis."""
    ours, theirs = (calls[name]().astype("float64") for name in ("ours", "peer"))
    if not abs(ours - theirs).max() <= (2 if case.dtype == "uint8" else 1e-5 * abs(theirs).max()):
        raise SystemExit(f"{case}: the result differs from {peer}'s")
    times = timing.median_times(calls, device, 0.3)
    ratio = f"{times['peer'] / times['ours']:.3g}x {peer}{case.target}"
    return [str(case), f"{times['ours'] / 1e3:.3g}", ratio]


def _random(case: Case) -> Any:
    return (255 * np.random.default_rng(0).random(case.shape, np.float32)).astype(case.dtype)


def volumes(device: str) -> Rows:
    on_gpu = device == "cuda"
    ndimage = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")
    asarray = importlib.import_module("cupy" if on_gpu else "numpy").asarray
    for case in _volumes(device):
        calls = _beside_ndimage(ndimage, asarray(_random(case)), case)
        yield _row(case, calls, "CuPy" if on_gpu else "SciPy", device)

    for axis, shape in [(0, (3, 112, 128, 80)), (-1, (112, 128, 80, 3))]:
        case = Case("gaussian", 2, shape)
        flow, sigmas = asarray(_random(case)), np.where(np.array(shape) == 3, 0, 2).tolist()
        calls = {
            "ours": partial(ff.gaussian, flow, 2, channel_axis=axis),
            "peer": partial(ndimage.gaussian_filter, flow, sigmas),
        }
        yield _row(case, calls, "CuPy" if on_gpu else "SciPy", device)


def images(device: str) -> Rows:
    """Both have the kernel's length that OpenCV chooses: 4 sigmas a side, or 3 for uint8."""
    if "OpenCV" not in implementations.installed_peers(device):
        return
    cv2: Any = importlib.import_module("cv2")
    shapes = [(128, 128), (512, 512), (2048, 2048), (224, 224, 3), (1080, 1920, 3)]
    for dtype, truncate in [("float32", 4), ("uint8", 3)]:
        for case in [Case("gaussian", sigma, s, dtype) for s in shapes for sigma in (1, 3)]:
            image = _random(case)
            axis = -1 if image.ndim == 3 else None
            options: dict[str, Any] = {"truncate": truncate, "channel_axis": axis}
            blur = partial(cv2.GaussianBlur, borderType=cv2.BORDER_REFLECT)
            calls: dict[str, Callable[[], Any]] = {
                "ours": partial(ff.gaussian, image, case.width, dtype=dtype, **options),
                "peer": partial(blur, image, (0, 0), case.width),
            }
            yield _row(case, calls, "OpenCV", device)


GROUPS = {"filters 3-D": volumes, "filters 2-D": images}
