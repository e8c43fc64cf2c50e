"""`store` loses nothing, whatever the target, its chunks and the scheduler."""

import itertools

import dask
import dask.array as da
import h5py
import numpy as np
import pytest
import tensorstore as ts
import xarray
import zarr
from distributed import Client
from fastfields import dask as lazy
from fastfields.dask import _store
from fastfields.dask._external import External
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

DATA = np.random.default_rng(0).integers(1, 60000, (20, 30), np.uint16)
LIKE = {"shape": DATA.shape, "dtype": "uint16"}


def copy_of(source, chunks=(7, 8)):
    return lazy.pull(source, affine=np.eye(3), dtype="u2", chunks=chunks)


def in_tensorstore(kvstore, shape=DATA.shape, **options):
    layout = ts.ChunkLayout(write_chunk_shape=(6, 10), read_chunk_shape=(3, 5))
    spec = {"driver": "zarr3", "kvstore": kvstore}
    options |= {"shape": shape, "dtype": ts.uint16, "chunk_layout": layout}
    return ts.open(spec, create=True, **options).result()


def in_hdf5(path, **options):
    return h5py.File(path / "a.h5", "w").create_dataset("a", **LIKE, **options)


TARGETS = {
    "zarr 2": lambda p: zarr.create_array(p, **LIKE, chunks=(6, 10), zarr_format=2),
    "zarr 3": lambda p: zarr.create_array(p, **LIKE, chunks=(6, 10)),
    "shards": lambda p: zarr.create_array(p, **LIKE, chunks=(1, 2), shards=(6, 10)),
    "zarr in memory": lambda p: zarr.create_array({}, **LIKE, chunks=(6, 10)),
    "zarr by fsspec": lambda p: zarr.create_array(
        f"local://{p}", **LIKE, chunks=(6, 10), storage_options={"auto_mkdir": True}
    ),
    "zarr in fsspec's memory": lambda p: zarr.create_array(f"memory://{p}", **LIKE, chunks=(6, 10)),
    "tensorstore": lambda p: in_tensorstore(f"file://{p}"),
    "tensorstore view": lambda p: in_tensorstore(f"file://{p}", (30, 40))[2:22, 3:33],
    "tensorstore in memory": lambda p: in_tensorstore("memory://").translate_by[-5, 7],
    "transaction": lambda p: in_tensorstore(f"file://{p}", transaction=ts.Transaction()),
    "h5py": lambda p: in_hdf5(p, chunks=(6, 10), compression="gzip"),
    "numpy": lambda p: np.zeros(DATA.shape, ">f4"),
    "memory map": lambda p: np.memmap(p / "a", mode="w+", **LIKE),
}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "set_as_default": False}
    with Client(n_workers=2, threads_per_worker=1, **options) as client:
        yield client


@pytest.fixture
def writes(monkeypatch):
    """The boxes that this process writes."""
    boxes, write = [], External.__setitem__
    monkeypatch.setattr(External, "__setitem__", lambda *a: (boxes.append(a[1]), write(*a)))
    return boxes


@pytest.mark.parametrize("kind", TARGETS)
def test_threads_write_whole_stored_chunks(kind, tmp_path, writes):
    target = TARGETS[kind](tmp_path)
    lazy.store(copy_of(DATA), target)
    assert_array_equal(np.asarray(target), DATA)
    assert isinstance(target, np.ndarray) or len(writes) > 4
    origin = (2, 3) if kind == "tensorstore view" else (0, 0)
    for box in writes:
        for span, start, side in zip(box, origin, (6, 10), strict=True):
            assert span.start == 0 or (span.start + start) % side == 0


@pytest.mark.parametrize("kind", TARGETS)
def test_workers_write_only_to_what_they_share(kind, tmp_path, client, writes, monkeypatch):
    monkeypatch.setattr(_store, "BATCH_BYTES", 600)
    target = TARGETS[kind](tmp_path)
    with dask.config.set(scheduler=client):
        lazy.store(copy_of(DATA), target)
    assert_array_equal(np.asarray(target), DATA)
    is_private = "in" in kind.split() or kind in ("transaction", "h5py")
    assert bool(writes) == is_private


def test_a_pool_of_processes_fills_an_array_in_memory():
    target = np.zeros_like(DATA)
    with dask.config.set(scheduler="processes", num_workers=1):
        lazy.store(copy_of(DATA), target)
    assert_array_equal(target, DATA)


def test_a_deferred_store_raises_where_workers_get_a_copy(client):
    target = np.zeros_like(DATA)
    later = lazy.store(copy_of(DATA), target, compute=False)
    with pytest.raises(ValueError, match="open in the calling process only"):
        later.compute(scheduler=client)
    assert not target.any()
    later.compute()
    assert_array_equal(target, DATA)


def test_equal_targets_are_both_written():
    array, targets = copy_of(DATA), np.zeros((2, *DATA.shape), "u2")
    dask.compute([lazy.store(array, target, compute=False) for target in targets])
    assert (targets == DATA).all()


def test_a_path_that_workers_do_not_see_raises(tmp_path, client, monkeypatch):
    monkeypatch.chdir(tmp_path)
    relative = zarr.create_array("only-here.zarr", data=DATA)
    with dask.config.set(scheduler=client):
        with pytest.raises(FileNotFoundError, match="target: a worker finds no array"):
            lazy.store(copy_of(DATA), relative)
        with pytest.raises(FileNotFoundError, match="field: a worker finds no array"):
            copy_of(relative).compute()


@pytest.mark.parametrize("seed", range(8))
def test_any_chunks_are_aligned(seed, writes):
    random = np.random.default_rng(seed)
    cuts = [np.sort([0, *random.integers(0, n + 1, 4), n]) for n in DATA.shape]
    array = da.from_array(DATA, tuple(tuple(np.diff(c).tolist()) for c in cuts))
    sides = random.integers(2, 36, 2).tolist()
    target = zarr.create_array({}, **LIKE, chunks=sides)
    lazy.store(array, target)
    assert_array_equal(target[...], DATA)
    touched = [
        chunk
        for box in writes
        for chunk in itertools.product(
            *[range(s.start // n, -(-s.stop // n)) for s, n in zip(box, sides, strict=True)]
        )
    ]
    assert len(touched) == target.nchunks


def test_our_results_are_planned_again_and_stay_small():
    volume = zarr.create_array({}, shape=(1024,) * 3, chunks=(64,) * 3, dtype="u2")
    array = lazy.pull(volume, affine=np.eye(4), dtype="u2", chunks=256)
    for sides in [(100, 100, 100), (1, 1024, 1024), (3, 700, 50)]:
        target = zarr.create_array({}, shape=volume.shape, chunks=sides, dtype="u2")
        later = lazy.store(array, target, compute=False)
        assert not any("rechunk" in name for name in later.dask.layers)
        sizes = [np.prod(box) for box in itertools.product(*later.chunks)]
        assert 256**3 / 2 <= max(sizes) <= 2 * 256**3


def test_a_result_that_was_assigned_to_is_stored_as_it_is():
    array, expected, target = copy_of(DATA), DATA.copy(), TARGETS["zarr in memory"](None)
    array[3] = expected[3] = 9
    lazy.store(array, target)
    assert_array_equal(target[...], expected)


def test_other_sources_paths_and_odd_shapes(tmp_path):
    target = TARGETS["shards"](tmp_path)
    lazy.store(zarr.array(DATA), tmp_path)
    assert_array_equal(target[...], DATA)
    for data in (np.array(3.0), np.ones((0, 4)), np.arange(5.0)):
        target = zarr.create_array({}, shape=data.shape, dtype="f8")
        lazy.store(data, target)
        assert_array_equal(target[...], data)


@pytest.mark.parametrize("kind", TARGETS)
def test_a_source_is_refused_as_the_target(kind, tmp_path):
    target, other = TARGETS[kind](tmp_path), TARGETS[kind]
    with pytest.raises(ValueError, match="also a source"):
        lazy.store(copy_of(target)[::-1] + np.uint16(1), target)
    (tmp_path / "other").mkdir()
    lazy.store(copy_of(other(tmp_path / "other")), target)


def test_a_source_is_known_however_it_was_opened(tmp_path):
    group = tmp_path / "group"
    xarray.DataArray(DATA, name="a").to_zarr(group, consolidated=False)
    path, mapped = group / "a", np.memmap(tmp_path / "raw", mode="w+", **LIKE)
    for source, target in [
        (path, path),
        (da.from_zarr(path), path),
        (da.from_zarr(path, inline_array=True), path),
        (dask.optimize(da.from_zarr(path) + 1)[0], path),
        (xarray.open_zarr(group, consolidated=False)["a"], path),
        (xarray.open_zarr(group, consolidated=False, chunks=None)["a"], path),
        (ts.open({"driver": "zarr3", "kvstore": f"file://{path}"}).result(), path),
        (np.memmap(tmp_path / "raw", mode="r", **LIKE), mapped),
    ]:
        with pytest.raises(ValueError, match="also a source"):
            lazy.store(copy_of(source), target)
    with pytest.raises(ValueError, match="also a source"):
        lazy.store(mapped[::-1], mapped)
    mapped[10:] = DATA[10:]
    lazy.store(copy_of(mapped[10:]), mapped[:10])
    assert_array_equal(mapped[:10], DATA[10:])


@pytest.mark.parametrize(
    ("dtype", "target", "error", "words"),
    [
        ("u2", np.zeros((30, 20), "u2"), ValueError, r"shape is \(30, 20\), expected .*\(20, 30\)"),
        ("u2", zarr.zeros((21, 30)), ValueError, "shape is"),
        ("f4", zarr.zeros(**LIKE), TypeError, "does not hold every float32: give dtype='uint16'"),
        ("u2", np.zeros(DATA.shape, "i2"), TypeError, "does not hold"),
        ("f8", np.zeros(DATA.shape, "f4"), TypeError, "does not hold"),
        ("i8", np.zeros(DATA.shape, "f8"), TypeError, "does not hold"),
        ("u2", zarr.open_array(zarr.zeros(**LIKE).store, mode="r"), ValueError, "read-only"),
        ("u2", as_strided(DATA[0].copy(), DATA.shape, (0, 2)), ValueError, "overlaps itself"),
        ("u2", np.ma.masked_all(**LIKE), TypeError, "masked entries"),
        ("u2", da.zeros(**LIKE), TypeError, "target is a Dask array"),
        ("u2", zarr.group(), TypeError, "Zarr group"),
        ("u2", DATA.tolist(), TypeError, "target is a list"),
    ],
)
def test_bad_targets_are_refused_before_any_work(dtype, target, error, words):
    never = da.from_delayed(dask.delayed(pytest.fail)("computed"), DATA.shape, dtype)
    with pytest.raises(error, match=words):
        lazy.store(never, target)


@pytest.mark.parametrize(
    ("spoil", "error", "words"),
    [
        (lambda block: block[:1], ValueError, "a chunk's shape is"),
        (lambda block: block / 2, TypeError, "does not hold every float64"),
        (lambda block: np.ma.masked_equal(block, DATA[3, 3]), TypeError, "masked entries"),
    ],
)
def test_chunks_that_are_not_what_they_claim_raise(spoil, error, words):
    array = da.from_array(DATA, (10, 15)).map_blocks(spoil, meta=DATA[:0, :0])
    with pytest.raises(error, match=words):
        lazy.store(array, zarr.zeros(**LIKE, chunks=5))
