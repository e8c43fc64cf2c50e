"""What an image holds (scalars, labels or vectors), and the types and fill that follow from it."""

from collections.abc import Sequence

import numpy as np

from .. import _core
from .._arrays.backend import Array
from .._arrays.dtypes import COMPACT_TYPES, KERNEL_TYPES, is_float, stored_type
from .._kernels.warp import LABELS, LPS_VECTORS, RAS_VECTORS, SCALARS
from .._options import choice, real
from ._chain import turns
from ._image import LABEL, MATRIX, NEURONAME, SYMMETRIC_MATRIX, VECTOR, WORLD_VECTOR, Image
from ._transforms import Transform

_FRAMES = {"ras": RAS_VECTORS, "lps": LPS_VECTORS, "none": SCALARS}
_LABEL_INTENTS, _TENSOR_INTENTS = (LABEL, NEURONAME), (MATRIX, SYMMETRIC_MATRIX)
_SIGNIFICANT_BITS = {"bfloat16": 8, "float16": 11, "float32": 24}


def _default_frame(image: Image, components: int, transforms: Sequence[Transform]) -> str:
    if components == 1 or not turns(transforms):
        return "none"
    if image.intent in _TENSOR_INTENTS:
        raise ValueError(
            "image holds tensors, which are not reoriented, and the transform turns them: give "
            'vectors="none" to resample their components as they are'
        )
    if image.intent == VECTOR and components == 3:
        raise ValueError(
            "image has 3 components, which may be vectors or channels, and the transform turns "
            'vectors: give vectors="ras" or "lps" for their frame, or "none" to leave them'
        )
    return image.frame if image.intent == WORLD_VECTOR else "none"


def choose_content(
    image: Image,
    transforms: Sequence[Transform],
    ndim: int,
    labels: bool | None,
    vectors: str | None,
) -> int:
    if vectors is not None:
        choice("vectors", vectors, tuple(_FRAMES))
    if image.compound:
        last_axis = image.extra[-2] if len(image.extra) > 1 else 1
        if labels or (vectors or _default_frame(image, last_axis, transforms)) != "none":
            use = "labels" if labels else "turned as vectors"
            raise ValueError(f"image holds {image.compound.kind} voxels, which cannot be {use}")
        return SCALARS
    if image.intent in _LABEL_INTENTS if labels is None else labels:
        if vectors in ("ras", "lps"):
            raise ValueError(f"vectors is {vectors!r}, but the image holds labels")
        return LABELS
    components = image.extra[-1] if image.extra else 1
    content = _FRAMES[vectors or _default_frame(image, components, transforms)]
    if content != SCALARS and image.intent in _TENSOR_INTENTS:
        raise ValueError('image holds tensors, which are not reoriented: give vectors="none"')
    if content != SCALARS and components not in (3, ndim):
        raise ValueError(
            f"image has {components} component{'s' * (components > 1)}, but vectors under a "
            f'{ndim}-D transform have {ndim}: give vectors="none" to leave them'
        )
    return content if content != SCALARS and turns(transforms) else SCALARS


def output_intent(image: Image, content: int) -> int:
    if image.intent in _LABEL_INTENTS:
        return image.intent if content == LABELS else 0
    return LABEL if content == LABELS else image.intent


def output_type(image: Image, content: int) -> str:
    return image.dtype if content == LABELS or image.compound else "float32"


def kernel_output_type(image: Image, content: int) -> str:
    if image.compound:
        return image.dtype
    if content != LABELS:
        return KERNEL_TYPES[image.dtype]
    return "int64" if is_float(image.dtype) else image.dtype


def is_read_directly(dtype: str) -> bool:
    """Whether the kernel takes scalars of this type, and writes float32."""
    return stored_type(dtype) in (*COMPACT_TYPES, "float32")


def to_kernel_type(image: Image, content: int, volume: Array) -> Array:
    backend = image.backend
    found, wanted = backend.type_of(volume), kernel_output_type(image, content)
    if content == SCALARS and is_read_directly(found) and wanted == "float32":
        return volume
    converted = backend.astype(volume, wanted)
    if content == LABELS and converted is not volume and not backend.are_equal(converted, volume):
        raise ValueError(
            f"image holds labels, but not every value is an integer that {wanted} holds"
        )
    return converted


def _label_range(dtype: str) -> tuple[int, int]:
    """The integers that a type holds."""
    if is_float(dtype):
        limit = 1 << _SIGNIFICANT_BITS.get(dtype, 53)
        return -limit, limit
    return (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def read_fill(fill: object, image: Image, content: int) -> float | None:
    """None stands for the image's background."""
    if fill is None:
        return 0.0 if content == LABELS or image.compound else None
    value = real("fill", fill)
    low, high = _label_range(image.dtype)
    if content == LABELS and not (value.is_integer() and low <= value <= high):
        raise ValueError(f"fill is {fill}, expected a label: an integer that {image.dtype} holds")
    kind = image.compound and image.compound.kind
    if kind == "RGB" and not (value.is_integer() and low <= value <= high):
        raise ValueError(f"fill is {fill}, expected an integer from 0 to 255 for RGB voxels")
    if kind == "complex" and value != 0 and not np.isnan(value):  # both parts would get it
        raise ValueError(f"fill is {fill}, expected 0 or NaN for complex voxels")
    if float(np.finfo(np.float32).max) < abs(value) < np.inf:
        raise ValueError(f"fill is {fill}, which float32 cannot store")
    return value


def background(image: Image, volume: Array) -> float:
    backend = image.backend
    return float(_core.background(backend.settings(volume), None, *backend.export((volume,))))
