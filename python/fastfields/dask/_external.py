"""Arrays that are neither NumPy's nor Dask's, and are read and written a box at a time.

Any object with a `shape`, a `dtype` and slicing qualifies. Zarr and TensorStore have subclasses,
which also know where the array is stored, and in which chunks.
"""

import contextlib
import json
import os
import threading
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.storage import FsspecStore, LocalStore, MemoryStore, ObjectStore

from .._arrays.backend import Array
from .._masks import as_unmasked

Slices: TypeAlias = tuple[slice, ...]

# One for all arrays, since netCDF and HDF5 are not thread-safe even between files.
_LOCK = threading.RLock()
# Attributes of nibabel's and netCDF's arrays that are scaled as they are read.
_SCALED = ("is_proxy", "scale_factor", "add_offset")


def is_external(value: object) -> bool:
    """False for an array whose memory can be used without a copy."""
    kind = type(value)
    return (
        not any(hasattr(kind, name) for name in ("__array_interface__", "__dlpack__"))
        and not getattr(value, "_in_memory", False)  # xarray's
        and hasattr(kind, "__getitem__")
        and hasattr(value, "shape")
        and (hasattr(value, "dtype") or hasattr(value, "is_proxy"))
    )


def is_xarray(value: object) -> bool:
    return type(value).__module__.startswith("xarray.")


def file_of(array: object) -> Path | None:
    """The file behind a memory map, a view of one, or a nibabel proxy."""
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    name = array.filename if isinstance(array, np.memmap) else getattr(array, "file_like", None)
    return Path(name).resolve() if isinstance(name, (str, os.PathLike)) else None


class External:
    """A wrapper for such an array, with indices that start at 0.

    Attributes:
        grid: The sides of its shards or else its chunks, with None on an axis that has none.
        origin: The index of a corner of one of those.
    """

    def __init__(self, name: str, array: Array) -> None:
        self.name, self.given, self.array = name, array, array
        self.shape = tuple(map(int, array.shape))
        self.ndim = len(self.shape)
        self.origin = (0,) * self.ndim
        self.grid: tuple[int | None, ...] = (None,) * self.ndim
        self.describe()

    def describe(self) -> None:
        array = self.array
        if any(hasattr(array, name) for name in _SCALED):  # then `dtype` is that of the file
            array = np.asarray(array[(slice(0, 0),) * self.ndim])
        self.dtype = np.dtype(array.dtype)
        chunks = getattr(self.array, "shards", None) or getattr(self.array, "chunks", None)
        if isinstance(chunks, (tuple, list)) and np.shape(chunks[:1]) == (1,):
            self.grid = tuple(map(int, chunks))

    def is_shared(self) -> bool:
        """Whether a copy in another process writes to the same storage."""
        return False

    def is_writable(self) -> bool:
        """xarray would write to a copy in memory, and not to its file."""
        return hasattr(self.array, "__setitem__") and not is_xarray(self.array)

    @staticmethod
    def storage_id(array: Array) -> object:
        """Equal for arrays with the same storage, however they were opened. h5py has an `id`."""
        return file_of(array) or getattr(array, "id", None) or id(array)

    def access(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext() if is_xarray(self.array) else _LOCK

    def __getitem__(self, box: Slices) -> NDArray[Any]:
        with self.access():
            values = as_unmasked(self.name, self.array[box])
        if not np.can_cast(values.dtype, self.dtype):
            raise TypeError(f"{self.name}: type is {self.dtype}, but a slice has {values.dtype}")
        return values.astype(self.dtype, copy=False)

    def __setitem__(self, box: Slices, values: NDArray[Any]) -> None:
        with self.access():
            self.array[box] = values


class _Zarr(External):
    is_found = True

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"is_found": False}

    def is_shared(self) -> bool:
        store = self.array.store
        if isinstance(store, FsspecStore):
            files = store.fs
            while (inner := getattr(files, "sync_fs", getattr(files, "fs", None))) is not None:
                files = inner
            return bool(files.async_impl) or "file" in files.protocol
        if isinstance(store, ObjectStore):
            return type(store.store).__name__ != "MemoryStore"
        return isinstance(store, LocalStore)

    def is_writable(self) -> bool:
        return not self.array.read_only

    @staticmethod
    def storage_id(array: Array) -> object:
        store, path = array.store, array.path
        if isinstance(store, MemoryStore):
            return id(store._store_dict), path
        if isinstance(store, FsspecStore) and "file" in store.fs.protocol:
            return Path(store.path, path).resolve()
        is_local = isinstance(store, LocalStore)
        return (store.root / path).resolve() if is_local else str(array.store_path)

    def access(self) -> contextlib.AbstractContextManager[Any]:
        """A worker that lacks the array would read its fill value, and write to a new folder."""
        if not self.is_found:
            with contextlib.suppress(FileNotFoundError):  # Zarr's subclass cannot be unpickled
                zarr.open_array(self.array.store_path, zarr_format=self.array.metadata.zarr_format)
                self.is_found = True
        if not self.is_found:
            raise FileNotFoundError(
                f"{self.name}: a worker finds no array at {self.array.store_path}, expected an "
                "absolute path or a URL that all workers see"
            )
        return contextlib.nullcontext()


def _is_memory(kvstore: Any) -> bool:
    """Whether it is TensorStore's store in memory, or is layered on that."""
    return '"driver": "memory"' in json.dumps(kvstore.spec().to_json())


class _TensorStore(External):
    def describe(self) -> None:
        self.dtype = self.array.dtype.numpy_dtype
        if self.ndim:
            self.array = self.array.translate_to[0]
        layout = self.array.chunk_layout
        if layout.grid_origin is not None:
            self.origin = tuple(start or 0 for start in layout.grid_origin)
            self.grid = layout.write_chunk.shape or self.grid

    def is_shared(self) -> bool:
        store = self.array.kvstore
        return store is not None and self.array.transaction is None and not _is_memory(store)

    def is_writable(self) -> bool:
        return bool(self.array.writable)

    @staticmethod
    def storage_id(array: Array) -> object:
        store = array.kvstore
        if store is None:
            return id(array)
        spec = store.spec().to_json()
        if spec["driver"] == "file":
            return Path(store.path).resolve()
        return store.spec(retain_context=True) if _is_memory(store) else spec

    def access(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()


def wrapper_for(array: Array) -> type[External]:
    if isinstance(array, zarr.Array):
        return _Zarr
    return _TensorStore if hasattr(type(array), "chunk_layout") else External
