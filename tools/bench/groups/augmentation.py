"""An elastic augmentation: white noise, smoothed into a displacement, warps a scan."""

import fastfields as ff
import numpy as np
import torch

from .. import timing
from . import MRI, Rows, ndimage, nib

SHAPE, SIGMA, GAIN = (128, 128, 128), 8, 500


def elastic(device: str) -> Rows:
    scan = ff.resize(np.asarray(nib.load(MRI).dataobj, np.float32, order="C"), SHAPE)
    noise = np.random.default_rng(0).uniform(-GAIN, GAIN, (3, *SHAPE)).astype(np.float32)
    identity = np.indices(SHAPE, np.float32)
    our_scan, our_noise = (torch.from_numpy(array).to(device) for array in (scan, noise))

    def ours() -> torch.Tensor:
        flow = ff.gaussian(our_noise, SIGMA, ndim=3)
        warped: torch.Tensor = ff.pull(our_scan, displacement=flow, component_axis=0)
        return warped

    def theirs() -> torch.Tensor:
        flow = ndimage.gaussian_filter(noise, SIGMA, axes=(1, 2, 3))
        return torch.from_numpy(
            ndimage.map_coordinates(scan, identity + flow, order=1, mode="reflect")
        )

    if not (ours().cpu() - theirs()).abs().max() < 1e-4 * scan.max():
        raise SystemExit("elastic augmentation: the output differs from SciPy's")
    times = timing.median_times({"ours": ours, "theirs": theirs}, device, 1)
    ratio = times["theirs"] / times["ours"]
    yield ["elastic augmentation of 128^3", f"{times['ours'] / 1e3:.3g}", f"{ratio:.0f}x SciPy"]


JOBS = {"augmentation": elastic}
