"""Warps Zarr volumes on two small workers, beside dask-image. It needs about 10 GB of disk."""

import importlib
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import zarr
from distributed import Client
from fastfields import dask as lazy
from numpy.typing import NDArray

WORKER_BYTES, STORED_SIDE, CHUNK_SIDE = 450e6, 64, 192
SIDES = (576, 1241)  # ten times the voxels, and over four times the workers' memory


def rotation(shape: tuple[int, ...]) -> NDArray[Any]:
    """By 10 degrees about (1, 1, 1), through the centre."""
    cross, angle = np.cross(np.eye(3), np.ones(3) / np.sqrt(3)), np.radians(10)
    matrix = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    return np.column_stack([matrix, (np.eye(3) - matrix) @ (np.array(shape) - 1) / 2])


def new_volume(store: Any, side: int, stored_side: int = STORED_SIDE) -> Any:
    """Noise does not compress, and has no empty chunk to look for."""
    options = {"compressors": None, "config": {"write_empty_chunks": True}, "overwrite": True}
    return zarr.create_array(
        store, shape=(side,) * 3, chunks=(stored_side,) * 3, dtype="u2", **options
    )


def start_clocks(dask_worker: Any) -> None:
    """Adds up the time that a worker spends reading and writing Zarr arrays."""
    importlib.import_module("fastfields.dask")
    clocks = dask_worker.clocks = {"__getitem__": 0.0, "__setitem__": 0.0}

    def timed(method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            start, result = time.perf_counter(), method(*arguments)
            clocks[method.__name__] += time.perf_counter() - start
            return result

        return call

    for name in clocks:
        setattr(zarr.Array, name, timed(getattr(zarr.Array, name)))


def usage(dask_worker: Any) -> list[float]:
    """Its seconds of reading and of writing, and its peak and spilled megabytes."""
    peak = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    spilled = dask_worker.data.cumulative_metrics.get(("disk-write", "bytes"), 0)
    return [*dask_worker.clocks.values(), int(peak) * 1024 / 1e6, spilled / 1e6]


def run(name: str, array: Any, target: Any, worker_bytes: float = WORKER_BYTES) -> float:
    """Stores an array on new workers, and returns the seconds."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": int(worker_bytes)}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        client.run(start_clocks)
        start = time.perf_counter()
        lazy.store(array, target)
        seconds, used = time.perf_counter() - start, np.array(list(client.run(usage).values()))
    (reading, writing), (peak, spilled) = used[:, :2].mean(0), used[:, 2:].max(0)
    print(
        f"| {name} | {array.nbytes / 1e9:.2f} | {seconds:.1f} | {reading:.1f} | {writing:.1f} | "
        f"{peak:.0f} | {spilled:.0f} |",
        flush=True,
    )
    return seconds


def warp(source: Any, side: int = CHUNK_SIDE) -> Any:
    return lazy.pull(source, affine=rotation(source.shape), bound="zero", dtype="u2", chunks=side)


def time_peer(source: Any, ours: Any, folder: Path) -> float:
    """dask-image holds source chunks between tasks, so it is given all the memory that it likes."""
    transform = importlib.import_module("dask_image.ndinterp").affine_transform
    affine, theirs = rotation(source.shape), new_volume(folder / "theirs", source.shape[0])
    blocks = da.from_zarr(source, chunks=CHUNK_SIDE)
    array = transform(blocks, affine[:, :3], affine[:, 3], order=1)
    slow = run("dask-image", array, theirs, 8e9)
    middle = (slice(100, 400),) * 3
    if np.abs(ours[middle].astype(int) - theirs[middle]).max() > 1:
        raise SystemExit("the results differ")
    return slow


def time_graphs() -> None:
    terabyte = new_volume({}, 8192, 128)
    for name, source in {"Zarr": terabyte, "Dask": da.from_zarr(terabyte, chunks=256)}.items():
        start = time.perf_counter()
        count, seconds = warp(source, 256).npartitions, time.perf_counter() - start
        print(f"1.1 TB from {name}: a graph of {count} chunks takes {seconds:.1f} s to build")


def main() -> None:
    print(f"Two workers of one thread and {WORKER_BYTES / 1e6:.0f} MB; a linear warp of uint16.")
    print("| Warp | GB | Seconds | Reading | Writing | A worker's peak MB | Spilled MB |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as name:
        folder = Path(name).resolve()
        for side in SIDES:
            source, out = new_volume(folder / "source", side), new_volume(folder / "out", side)
            noise = da.random.default_rng(0).integers(
                1, 65535, source.shape, np.uint16, chunks=CHUNK_SIDE
            )
            lazy.store(noise, source)
            seconds = run(f"fastfields, {side}^3", warp(source), out)
            if side == SIDES[0]:
                speedup = time_peer(source, out, folder) / seconds
    print(f"{speedup:.1f}x dask-image; the target is 5x")
    time_graphs()


if __name__ == "__main__":
    main()
