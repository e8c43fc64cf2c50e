"""Images and points in world coordinates, with the defaults and results of the command.

World coordinates are RAS millimetres. An image is a nibabel image, a SimpleITK image, or a pair
`(array, affine)`. A transform maps points of the output to points of the input, and is one of:

    a 4x4 matrix, or a 3x3 one in 2-D;
    a list or a stack of affines, one for each volume of a series;
    a field of ITK, SPM or NiftyReg, as a nibabel image;
    a SimpleITK or nitransforms transform;
    the result of `inverse`.

None of those libraries is imported until one of its objects is passed.
"""

from ._arguments import inverse
from ._points import transform_points
from ._warp import warp

__all__ = ["inverse", "transform_points", "warp"]
