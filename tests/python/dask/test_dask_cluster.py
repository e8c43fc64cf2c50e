"""The worked example, on two worker processes."""

import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import fastfields as ff
import numpy as np
import zarr
from distributed import WorkerPlugin
from numpy.testing import assert_allclose

EXAMPLE = Path(__file__).parents[3] / "examples/dask/warp_pyramid.py"


def test_the_example_runs_and_shows_its_progress(tmp_path):
    words = [sys.executable, EXAMPLE, tmp_path / "out.zarr"]
    result = subprocess.run(words, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0 and "100% Completed" in result.stdout, result.stderr
    group = zarr.open_group(tmp_path / "out.zarr", mode="r")
    (pyramid,) = group.attrs["ome"]["multiscales"]
    assert [group[d["path"]].shape for d in pyramid["datasets"]] == [(130, 150, 170), (65, 75, 85)]
    assert pyramid["datasets"][1]["coordinateTransformations"] == [
        {"type": "scale", "scale": [2, 2, 2]},
        {"type": "translation", "translation": [0.5, 0.5, 0.5]},
    ]
    assert list(tmp_path.iterdir()) == [tmp_path / "out.zarr"]
    again = subprocess.run(words, capture_output=True, text=True, timeout=300, check=False)
    assert again.returncode == 2 and "exists already" in again.stderr


def test_the_pyramid_is_right_after_a_worker_is_killed(tmp_path):
    example, out, marker = runpy.run_path(str(EXAMPLE)), tmp_path / "out", tmp_path / "killed"

    class Killer(WorkerPlugin):
        """The first worker to finish a task while a part of level 0 is written dies, once."""

        def transition(self, key, start, finish, **details):
            if finish == "memory" and not marker.exists() and any(out.glob("0/c/1/*/*")):
                marker.open("x").close()
                marker.write_text(str(len(list(out.glob("0/c/*/*/*")))))
                os.kill(os.getpid(), signal.SIGKILL)

    with example["local_client"]() as client:
        fixed, moving = example["make_volumes"](client, tmp_path, (70, 90, 81))
        field = example["estimate_field"](fixed, moving)
        client.register_plugin(Killer())
        example["write_pyramid"](client, moving, field, out, 8, 1)

    levels = zarr.open_group(out, mode="r")
    assert 0 < int(marker.read_text()) < levels["0"].nchunks
    expected = ff.pull(moving[:], displacement=field, coarse=True)
    assert np.std(expected - fixed[:]) < np.std(1.0 * moving[:] - fixed[:]) / 4
    for name in "01234":
        level = levels[name][:]
        assert level.dtype == np.uint16
        assert_allclose(level, expected, rtol=0, atol=0.5 + 8 * 2**-23 * 65535)
        expected = ff.resize(level, [(n + 1) // 2 for n in level.shape], order=0, antialias=True)
