"""Lazy sources stay lazy: building a graph reads nothing, and a task reads only its box."""

import tracemalloc

import dask.array as da
import fastfields as ff
import h5py
import nibabel
import numpy as np
import pytest
import tensorstore as ts
import xarray
import zarr
from fastfields import dask as lazy
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(0)
FIELD, FLOW = RANDOM.random((60, 64)), RANDOM.uniform(-1, 1, (60, 64, 2))
MEMBRANE = ff.FieldRegulariser(2, membrane=1, channel_axis=None)


class Sliced:
    """The least that a source has. It notes the size of each read."""

    def __init__(self, array, reads):
        self.shape, self.dtype, self.values, self.reads = array.shape, array.dtype, array, reads

    def __getitem__(self, box):
        self.reads.append(self.values[box].size)
        return self.values[box]


class Backend(Sliced, xarray.backends.BackendArray):
    def __getitem__(self, key):
        return super().__getitem__(key.tuple)


def over_dask(array, reads):
    def note(block):
        reads.append(block.size)
        return block

    return xarray.DataArray(da.from_array(array, 8).map_blocks(note, meta=array[:0]))


def over_a_backend(array, reads):
    data = xarray.core.indexing.LazilyIndexedArray(Backend(array, reads))
    return xarray.DataArray(xarray.Variable(tuple("abc"[: array.ndim]), data))


def in_tensorstore(array, reads):
    def read(domain, block, _):
        reads.append(block.size)
        block[...] = array[domain.index_exp]

    layout = ts.ChunkLayout(read_chunk_shape=[8] * array.ndim)
    options = {"dtype": array.dtype, "shape": array.shape, "chunk_layout": layout}
    return ts.virtual_chunked(read, **options).translate_by[-3]


CALLS = {
    "pull": lambda m, f, **k: m.pull(f(FIELD), displacement=f(FLOW), **k),
    "coarse": lambda m, f, **k: m.pull(f(FIELD), displacement=f(FLOW[:30]), coarse=True, **k),
    "labels": lambda m, f, **k: m.pull_labels(f(FIELD > 0.5), displacement=f(FLOW), **k),
    "resize": lambda m, f, **k: m.resize(f(FIELD), (70, 50), **k),
    "spline_coeff": lambda m, f, **k: m.spline_coeff(f(FIELD.astype("f4")), 2, **k),
    "matvec": lambda m, f, **k: (lazy.matvec if k else type(MEMBRANE).matvec)(
        MEMBRANE, f(FIELD), weight=f(FIELD + 1), hessian=f(FIELD + 2), **k
    ),
}


@pytest.mark.parametrize("wrap", [Sliced, over_dask, over_a_backend, in_tensorstore])
@pytest.mark.parametrize("name", CALLS)
def test_every_operand_is_read_by_the_box(name, wrap):
    reads, limit = [], {"max_displacement": 1} if name in ("pull", "coarse", "labels") else {}
    result = CALLS[name](lazy, lambda array: wrap(array, reads), chunks=8, **limit)
    assert not reads
    result[:8, :8].compute()
    assert 0 < sum(reads) < FIELD.size / 4
    assert_allclose(result, CALLS[name](ff, np.asarray), atol=1e-5, strict=True)


@pytest.mark.parametrize("kind", ["h5py", "nibabel", "xarray", "tensorstore", "memory map"])
def test_files_are_not_loaded(kind, tmp_path):
    flow = np.tile(FLOW.astype("f4"), (16, 8, 1))
    if kind == "h5py":
        source = h5py.File(tmp_path / "a.h5", "w").create_dataset("a", data=flow, chunks=True)
    elif kind == "nibabel":
        nibabel.Nifti1Image(flow, np.eye(4)).to_filename(tmp_path / "a.nii")
        source = nibabel.load(tmp_path / "a.nii", mmap=False).dataobj
    elif kind == "memory map":
        np.save(tmp_path / "a.npy", flow)
        source = np.load(tmp_path / "a.npy", mmap_mode="r")
    else:
        zarr.create_group(tmp_path).create_array(
            "a", data=flow, chunks=(120, 128, 2), dimension_names=tuple("yxc")
        )
        source = xarray.open_zarr(tmp_path, chunks=None, consolidated=False)["a"]
        if kind == "tensorstore":
            source = ts.open({"driver": "zarr3", "kvstore": f"file://{tmp_path}/a"}).result()
    tracemalloc.start()
    result = lazy.pull(source, displacement=source, channel_axis=-1, chunks=100)
    corner = result[:9, :9].compute()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < flow.nbytes / 2
    assert_allclose(corner, ff.pull(flow, displacement=flow, channel_axis=-1)[:9, :9], atol=1e-6)


def test_a_scaled_image_has_the_type_of_its_values(tmp_path):
    nibabel.Nifti1Image(FIELD, np.eye(4), dtype="i2").to_filename(tmp_path / "a.nii.gz")
    proxy = nibabel.load(tmp_path / "a.nii.gz").dataobj
    expected = ff.resize(proxy, (30, 40), order=0)
    assert proxy.dtype == "i2" and expected.dtype.kind == "f"
    result = lazy.resize(proxy, (30, 40), order=0, chunks=16)
    assert_allclose(result, expected, rtol=0, strict=True)


def test_a_source_whose_slices_have_a_wider_type_raises():
    source = Sliced(FIELD, [])
    source.dtype = np.dtype("i2")
    with pytest.raises(TypeError, match="field: type is int16, but a slice has float64"):
        lazy.resize(source, (9, 9), order=0).compute()


def test_xarray_counts_as_the_array_that_it_holds():
    field = over_dask(FIELD, [])
    with pytest.raises(ValueError, match="needs max_displacement"):
        lazy.pull(field, displacement=over_dask(FLOW, []))
    result = lazy.pull(field, displacement=xarray.DataArray(FLOW))
    assert_allclose(result, ff.pull(FIELD, displacement=FLOW), atol=1e-12)
