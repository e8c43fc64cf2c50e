"""The examples, and the code in the manual."""

import re
import runpy
from pathlib import Path

import fastfields as ff
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import ndimage
from torch.nn import functional

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


@pytest.mark.parametrize("name", BLOCKS)
def test_code_in_the_manual_runs(name):
    exec(compile(BLOCKS[name], name, "exec"), {})


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/python/*.py")), ids=lambda p: p.name)
def test_examples_run(path):
    runpy.run_path(str(path), run_name="__main__")


def translation(theirs):
    """Our code for a row of the table in python.md."""
    page = (ROOT / "docs/python.md").read_text("utf-8")
    return re.search(rf"\| `{re.escape(theirs)}` \| `(.*?)`", page)[1]


def test_the_translation_of_constant_mode_holds_just_outside():
    line, x = np.arange(5.0), np.array([[-0.01, 0, 1.5, 4, 4.01]])
    options = eval("dict(" + translation('mode="constant", cval=c') + ")", {"c": 9})
    expected = ndimage.map_coordinates(line, x, cval=9)
    assert_allclose(ff.pull(line, x.T, order=3, **options), expected, atol=1e-12)


def test_the_translations_of_resizing_hold():
    f = torch.rand(1, 2, 6, 8, dtype=torch.float64)
    names = {"resize": ff.resize, "zoom": ndimage.zoom, "interpolate": functional.interpolate}
    names |= {"z": 1.5, "shape": (9, 12), "size": (4, 3)}
    for theirs, image in [
        ('zoom(f, z, mode="mirror")', f[0, 0].numpy()),
        ('interpolate(f, size, mode="bilinear", antialias=True)', f),
    ]:
        results = [eval(code, {**names, "f": image}) for code in (translation(theirs), theirs)]
        assert_allclose(*results, rtol=0, atol=1e-12)


@pytest.mark.parametrize("grid", ["g", "affine_grid(theta, size)", "identity + flow"])
def test_the_translations_of_grid_sample_hold(grid):
    size, flow = (1, 1, 4, 4), torch.tensor([1.0, 0.5]).expand(1, 4, 4, 2)
    # The shift by `flow` voxels, in each notation.
    theta, matrix = torch.tensor([[[1, 0, 0.5], [0, 1, 0.25]]]), [[1, 0, 0.5], [0, 1, 1]]
    f, g = torch.arange(16.0).view(size), functional.affine_grid(theta, size, False)
    names = {"pull": ff.pull, "f": f, "g": g, "A": matrix, "size": size, "flow": flow}
    ours = eval(translation(f"grid_sample(f, {grid})"), names)
    assert_allclose(ours, functional.grid_sample(f, g, align_corners=False), atol=1e-5)
