"""Ties between labels, and resize_labels."""

import itertools

import fastfields as ff
import fastfields.dask as lazy
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import oracle

LABELS = np.random.default_rng(0).integers(0, 5, (8, 6, 10))
HALVES = np.c_[np.eye(3), [0.5, -0.5, 2.5]]
CALLS = {
    "shift": lambda labels: ff.pull_labels(labels, affine=HALVES),
    "halve": lambda labels: ff.resize_labels(labels, (4, 3, 5)),
    "shrink": lambda labels: ff.resize_labels(labels, (2, 2, 3)),
    "grow": lambda labels: ff.resize_labels(labels, (15, 11, 19), anchor="centers"),
}


def test_a_thin_plane_survives_a_half_shift_as_any_label():
    sheet = np.zeros((12, 12, 12), "u1")
    sheet[5] = 1
    half = np.full((12, 12, 12, 3), [0.5, 0, 0], "f4")
    assert ff.pull_labels(sheet, displacement=half).sum() == 144
    assert ff.pull_labels(1 - sheet, displacement=half).sum() == 12**3 - 144


@pytest.mark.parametrize("name", CALLS)
def test_renumbering_only_renumbers_in_any_layout(name):
    expected, ids = CALLS[name](LABELS), np.array([2**62, -3, 0, 7, -(2**40)])
    for axes in itertools.permutations(range(3)):
        laid_out = ids[LABELS].transpose(axes).copy().transpose(np.argsort(axes))
        assert_array_equal(CALLS[name](laid_out), ids[expected], strict=True)
        ids = np.roll(ids, 1)


@pytest.mark.parametrize("bound", ["zero", "replicate", "dct1", "dct2", "dft"])
def test_a_tie_of_two_is_broken_as_at_order_0(bound):
    line, grid = np.arange(1, 6), np.arange(-12.5, 13)[:, None]
    expected = ff.pull(line, grid, order=0, bound=bound)
    for noise in (0, -1e-7, 1e-7):
        assert_array_equal(ff.pull_labels(line, grid + noise, bound=bound), expected)


@pytest.mark.parametrize("bound", ["zero", "dct1", "dct2", "dft"])
def test_ties_do_not_depend_on_chunks(bound):
    options = {"affine": HALVES - [0, 0, 0, 4], "bound": bound, "shape": (17, 9, 9)}
    got = lazy.pull_labels(LABELS, chunks=(3, 4, 5), **options)
    assert_array_equal(got.compute(), ff.pull_labels(LABELS, **options))


@pytest.mark.parametrize("shape", [(4, 3, 5), (3, 4, 1), (16, 6, 4), (8, 6, 10), (11, 13, 15)])
def test_resize_labels_gives_the_label_that_fills_most(shape):
    assert_array_equal(ff.resize_labels(LABELS, shape), oracle.resize_labels(LABELS, shape))


def test_upsampling_and_halving_equal_pull_labels():
    assert_array_equal(
        CALLS["grow"](LABELS), ff.pull_labels(LABELS, affine=np.eye(3, 4) / 2, shape=(15, 11, 19))
    )
    halving = np.c_[2 * np.eye(3), [0.5] * 3]
    expected = ff.pull_labels(LABELS, affine=halving, shape=(4, 3, 5))
    assert_array_equal(CALLS["halve"](LABELS), expected)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", ">u2", "i4", "u4", "i8", "u8"])
def test_resize_labels_keeps_its_type(dtype):
    ids = np.array([0, 1] if dtype == "?" else [np.iinfo(dtype).max - n for n in (0, 1)], dtype)
    expected = ids[oracle.resize_labels(LABELS % 2, (3, 9, 4))].astype(ids.dtype.name)
    assert_array_equal(ff.resize_labels(ids[LABELS % 2], (3, 9, 4)), expected, strict=True)


def test_batches_and_channels_are_resized_independently():
    planes = np.stack([oracle.resize_labels(plane, (4, 15)) for plane in LABELS])
    assert_array_equal(ff.resize_labels(LABELS, (4, 15)), planes)
    assert_array_equal(ff.resize_labels(LABELS, (4, 15), channel_axis=0), planes)
    last = ff.resize_labels(np.moveaxis(LABELS, 0, -1), (4, 15), channel_axis=-1)
    assert_array_equal(last, np.moveaxis(planes, 0, -1))
    assert ff.resize_labels(LABELS[:0], (4, 15)).shape == (0, 4, 15)


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("dtype", [torch.int64, torch.bool])
def test_resize_labels_on_tensors(dtype):
    def shrink(labels):
        return ff.resize_labels(labels, (4, 3), anchor=("first", "edges"))

    labels = torch.from_numpy(LABELS).to(dtype)
    expected = shrink(labels.numpy())
    compiled = torch.compile(shrink, fullgraph=True, backend="aot_eager")
    for call in (shrink, torch.vmap(shrink), compiled):
        assert_array_equal(call(labels).numpy(), expected, strict=True)


def test_resize_labels_refusals():
    with pytest.raises(TypeError, match="labels: type is float64, expected integers or bool"):
        ff.resize_labels(LABELS / 2, (4, 4))
    with pytest.raises(ValueError, match=r"labels: shape is .* needs 2 spatial axes"):
        ff.resize_labels([1, 2], (4, 4))
    with pytest.raises(ValueError, match="anchor"):
        ff.resize_labels(LABELS, (4, 4), anchor="middle")
