"""Lazy versions of the kernels, for volumes larger than memory. Each returns a Dask array,
which `store` writes.

An array may be a Dask or NumPy array, a Zarr store or path, or anything that has a `shape`, a
`dtype` and slices, as in Zarr, xarray, TensorStore, h5py and nibabel. The arguments are those of
the function in memory, except for `out` and `accumulate`, and there are two more:

    chunks: Those of the result, in any form that Dask takes. By default each reads about one
        block of a Dask source, or several whole chunks or shards of a stored one.
    memory_budget: The bytes that a task may read and work in, beside its result, such as "1 GiB".
        A chunk that needs more is made in pieces. The default is 256 MiB.
"""

try:
    import dask.task_spec  # noqa: F401
    import zarr  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"fastfields.dask needs Dask and Zarr ({error}): pip install 'fastfields[dask]'"
    ) from error

from .. import _pickles
from ._filters import box, correlate, gaussian, matvec, spline_coeff
from ._pull import pull, pull_labels
from ._resize import resize
from ._store import store

__all__ = [
    "box",
    "correlate",
    "gaussian",
    "matvec",
    "pull",
    "pull_labels",
    "resize",
    "spline_coeff",
    "store",
]
_pickles.set_public_module(__name__)
