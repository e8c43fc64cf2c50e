"""The Euclidean distance transform."""

from typing import Any

from .._arrays.backend import Array, ArrayLike
from .._arrays.layout import Layout
from .._kernels.distance import ZEROS, transform_step
from .._ops.call import Call
from ._arrays import namespace, overlap, read_array, read_per_axis, read_target


def _check_output(
    name: str, given: Array, wanted: bool, shape: tuple[int, ...], dtype: str
) -> None:
    """SciPy's errors here are RuntimeErrors."""
    if not wanted:
        raise RuntimeError(f"{name} is given, but return_{name} is False")
    if not isinstance(given, namespace(given).ndarray):
        raise TypeError(f"{name} is a {type(given).__name__}, expected an array")
    if given.shape != shape or given.dtype != dtype:
        raise RuntimeError(
            f"{name} has shape {given.shape} and type {given.dtype}, expected {shape} and {dtype}"
        )


def distance_transform_edt(
    input: ArrayLike,
    sampling: Any = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Any:
    """The distance to the nearest zero, in float64, and its indices `(ndim, *shape)`, in int32."""
    xp = namespace(input)
    mask = xp.atleast_1d(read_array("input", input))
    spacing = read_per_axis("sampling", 1 if sampling is None else sampling, mask.ndim).tolist()
    result = Layout(mask.shape, "float64")
    step = transform_step(result, ZEROS, None, spacing, "euclidean", False, "sampling")
    if not (return_distances or return_indices):
        raise RuntimeError("return_distances and return_indices are both False")
    outputs = [distances, indices]
    kinds = [
        ("distances", return_distances, mask.shape, "float64"),
        ("indices", return_indices, (mask.ndim, *mask.shape), "int32"),
    ]
    returned = []
    for i, (name, wanted, shape, dtype) in enumerate(kinds):
        if outputs[i] is not None:
            _check_output(name, outputs[i], wanted, shape, dtype)
            outputs[i] = read_target(name, outputs[i], mask)
        elif wanted or name == "distances":
            outputs[i] = xp.empty(shape, dtype)
            returned += [outputs[i]] if wanted else []
    distances, indices = outputs
    if mask.dtype.kind in "fc" or any(a is not None and overlap(a, mask) for a in outputs):
        mask = mask != 0
    call = Call({"input": mask}, distances)
    nearest = None if indices is None else xp.moveaxis(indices, 0, -1)
    call.backend.run(step, (nearest, *call.arrays), distances)
    return tuple(returned) if len(returned) == 2 else returned[0] if returned else None
