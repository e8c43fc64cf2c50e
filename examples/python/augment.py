"""Augments a 3-D uint16 image and its labels with a random affine and elastic deformation.

Each array is read once and written once, in its own type. The deformation is evaluated on the fly
from a few control points, so there is no full-size field and no float copy.
"""

from typing import Any

import fastfields as ff
import numpy as np
from numpy.typing import NDArray

SHAPE, KNOTS = (40, 48, 32), (6, 7, 5)
BRIGHTNESS = {0: 0, 3: 20000, 41: 40000, 1035: 60000}  # of each label


def phantom() -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """Nested ellipsoids."""
    x, y, z = np.ix_(*(np.linspace(-1, 1, n) for n in SHAPE))
    shell = np.digitize(x**2 + y**2 + z**2, [0.6, 0.3, 0.1])
    ids, brightness = np.array([*BRIGHTNESS.items()], np.uint16).T
    return brightness[shell], ids[shell]


def random_transform(rng: np.random.Generator) -> dict[str, Any]:
    """Output voxel p reads the input at A (p + u(p)), where u is a cubic spline, in voxels."""
    linear = np.eye(3) + rng.uniform(-0.1, 0.1, (3, 3))
    centre = (np.array(SHAPE) - 1) / 2
    shift = centre - linear @ centre + rng.uniform(-2, 2, 3)
    return {
        "affine": np.column_stack([linear, shift]),
        "displacement": rng.normal(0, 3, (*KNOTS, 3)).astype("float32"),
        "coarse": True,
        "displacement_order": 3,
    }


def main() -> None:
    image, labels = phantom()
    transform = random_transform(np.random.default_rng(0))
    new_image = ff.pull(image, dtype="uint16", **transform)
    new_labels = ff.pull_labels(labels, **transform)

    assert new_image.dtype == new_labels.dtype == np.uint16
    assert set(np.unique(new_labels)) == set(BRIGHTNESS), "ids were blended or lost"
    for label, brightness in BRIGHTNESS.items():
        # A label wins where it has half the weight, which is half a step of brightness.
        error = np.abs(new_image[new_labels == label].astype(int) - brightness)
        assert error.max() <= 10000, "the image and its labels have come apart"

    moved = np.mean(new_labels != labels)
    bent = np.mean(new_labels != ff.pull_labels(labels, affine=transform["affine"]))
    print(f"{moved:.1%} of the labels changed, and {bent:.1%} differ from the affine alone")
    assert min(moved, bent) > 0.02


if __name__ == "__main__":
    main()
