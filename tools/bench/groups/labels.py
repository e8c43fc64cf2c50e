"""The rows for resize_labels, on a real atlas."""

import importlib
from functools import partial
from typing import Any

import fastfields as ff
import numpy as np
import torch
from numpy.typing import NDArray

from .. import timing
from . import MRI, Rows, nib, timed

ndimage: Any = importlib.import_module("scipy.ndimage")

LABELS = 38


def _zoom_each_label(labels: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """nnU-Net's way: a label takes the voxels where its linear zoom reaches a half."""
    result = np.zeros(shape, labels.dtype)
    factors = np.divide(shape, labels.shape)
    for label in np.unique(labels):
        mask = (labels == label).astype(float)
        result[ndimage.zoom(mask, factors, order=1, mode="nearest", grid_mode=True) >= 0.5] = label
    return result


def resizing(device: str) -> Rows:
    """SciPy does not antialias, so where an axis shrinks a few voxels on the borders differ."""
    atlas = np.asarray(nib.load(MRI.with_name("aal.nii.gz")).dataobj)
    labels = np.ascontiguousarray(np.where(atlas, atlas % (LABELS - 1) + 1, 0), np.uint8)
    on_device = torch.from_numpy(labels).to(device)
    for factors in ((0.5, 0.5, 0.5), (0.4, 1.25, 1.25), (1.25, 1.25, 1.25)):
        shape = tuple(round(n * f) for n, f in zip(labels.shape, factors, strict=True))
        ours = partial(ff.resize_labels, on_device, shape)
        theirs, slow = timed(partial(_zoom_each_label, labels, shape), "cpu")
        if np.mean(ours().cpu().numpy() != theirs) > 0.01:
            raise SystemExit(f"labels to {shape}: over 1% of the voxels differ from SciPy's")
        seconds = timing.median_times({"ours": ours}, device, 1)["ours"] / 1e3
        name = f"{LABELS} labels to {'x'.join(map(str, shape))}"
        yield [name, f"{seconds:.3g}", f"{slow / seconds:.0f}x SciPy; at least 100x"]


GROUPS = {"resize_labels": resizing}
