"""Registers one Zarr volume to another at low resolution, and writes it as an OME-Zarr pyramid.

    python warp_pyramid.py OUT.ome.zarr [--volumes FIXED MOVING] [--scheduler tcp://HOST:8786]

With no volumes it makes two small ones, and with no scheduler it starts two workers here.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import dask.array as da
import fastfields as ff
import numpy as np
import zarr
from distributed import Client, progress
from fastfields import dask as lazy
from numpy.typing import NDArray

AXES = ("z", "y", "x")
COARSE_SIDE = 32


def store(client: Client, array: Any, target: Any, label: str) -> None:
    print(label)
    stored = client.compute(lazy.store(array, target, compute=False))
    progress(stored)
    print()
    client.gather(stored)


def make_volumes(client: Client, folder: Path, shape: tuple[int, ...]) -> list[Any]:
    """Smooth noise, as it is and bent by a few voxels."""
    random = np.random.default_rng(0)
    noise = random.uniform(1000, 60000, (10, 10, 10)).astype(np.float32)
    moving = lazy.resize(noise, shape, order=3, prefilter=False, dtype="uint16", chunks=64)
    bend = random.normal(0, 3, (4, 4, 4, 3))
    fixed = lazy.pull(moving, displacement=bend, coarse=True, displacement_order=3, dtype="uint16")
    volumes = []
    for name, array in (("fixed", fixed), ("moving", moving)):
        volumes.append(zarr.create_array(folder / name, shape=shape, chunks=(32,) * 3, dtype="u2"))
        store(client, array, volumes[-1], f"making the {name} volume")
    return volumes


def estimate_field(fixed: Any, moving: Any) -> NDArray[Any]:
    """By Gauss-Newton steps on small copies. It is coarse, and in voxels of the full volumes."""
    shape = [max(round(n * COARSE_SIDE / max(fixed.shape)), 1) for n in fixed.shape]
    small = da.compute(*[lazy.resize(v, shape, order=0, antialias=True) for v in (fixed, moving)])
    target, source = ((image - image.mean()) / image.std() for image in small)
    smooth = ff.FlowRegulariser(3, absolute=1e-5, bending=0.1)
    u = np.zeros((*shape, 3), np.float32)
    for _ in range(6):
        slope = ff.grad(source, displacement=u, order=2)
        error = target - ff.pull(source, displacement=u, order=2)
        hessian = slope[..., [0, 1, 2, 0, 0, 1]] * slope[..., [0, 1, 2, 1, 2, 2]]
        u += smooth.solve(slope * error[..., None] - smooth.matvec(u), hessian=hessian)[0]
    return np.asarray(u * np.divide(fixed.shape, shape), np.float32)


def write_pyramid(
    client: Client, moving: Any, field: NDArray[Any], path: Path, side: int, microns: float
) -> None:
    """Each level is read back from the store, so no worker holds more than a few chunks."""
    group = zarr.create_group(path)
    datasets: list[object] = []
    level = lazy.pull(moving, displacement=field, coarse=True, dtype=moving.dtype, chunks=2 * side)
    while True:
        name = str(len(datasets))
        stored = group.create_array(
            name, shape=level.shape, chunks=(side,) * 3, dtype=level.dtype, dimension_names=AXES
        )
        store(client, level, stored, f"writing level {name}, of {level.shape}")
        scale = microns * np.divide(moving.shape, level.shape)
        placement = [
            {"type": "scale", "scale": scale.tolist()},
            {"type": "translation", "translation": ((scale - microns) / 2).tolist()},
        ]
        datasets.append({"path": name, "coordinateTransformations": placement})
        if max(level.shape) <= side:
            break
        half = [(n + 1) // 2 for n in level.shape]
        level = lazy.resize(stored, half, order=0, antialias=True, dtype=level.dtype, chunks=side)
    # This comes last, so a run that was stopped leaves nothing that a viewer takes for an image.
    axes = [{"name": axis, "type": "space", "unit": "micrometer"} for axis in AXES]
    pyramid = {"axes": axes, "datasets": datasets, "type": "local mean"}
    group.attrs["ome"] = {"version": "0.5", "multiscales": [pyramid]}


def local_client() -> Client:
    """Its LocalCluster is two processes, on loopback."""
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="the pyramid, which must not exist yet")
    parser.add_argument("--volumes", nargs=2, metavar=("FIXED", "MOVING"), help="3-D Zarr arrays")
    parser.add_argument("--scheduler", help="the address of a running cluster")
    parser.add_argument("--chunk", type=int, default=128, help="the side of a stored chunk")
    parser.add_argument("--microns", type=float, default=1, help="the side of a voxel")
    args = parser.parse_args()
    if args.out.exists():
        parser.error(f"{args.out} exists already")
    volumes = [zarr.open_array(path, mode="r") for path in args.volumes or ()]
    if volumes and (volumes[0].ndim != 3 or volumes[0].shape != volumes[1].shape):
        parser.error(f"expected 3-D volumes of one shape, not {[v.shape for v in volumes]}")

    with (
        Client(args.scheduler) if args.scheduler else local_client() as client,
        tempfile.TemporaryDirectory(dir=args.out.parent) as folder,
    ):
        fixed, moving = volumes or make_volumes(client, Path(folder), (130, 150, 170))
        field = estimate_field(fixed, moving)
        write_pyramid(client, moving, field, args.out.resolve(), args.chunk, args.microns)


if __name__ == "__main__":
    main()
