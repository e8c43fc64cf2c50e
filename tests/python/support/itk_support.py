"""SimpleITK as the reference for transforms and resampling."""

import numpy as np
import SimpleITK as sitk


def itk_points(transform, points):
    """Where a transform takes points in RAS."""
    flip = np.array([-1, -1, 1])[: points.shape[-1]]
    return np.array([transform.TransformPoint(point) for point in (points * flip).tolist()]) * flip


def itk_field(path):
    return sitk.DisplacementFieldTransform(sitk.ReadImage(path, sitk.sitkVectorFloat64))


def itk_warp(transform, order=1, like="in.nii"):
    interpolator = {
        0: sitk.sitkNearestNeighbor,
        1: sitk.sitkLinear,
        2: sitk.sitkBSpline2,
        3: sitk.sitkBSpline3,
        5: sitk.sitkBSpline5,
    }[order]
    source = sitk.ReadImage("in.nii", sitk.sitkFloat64)
    result = sitk.Resample(source, sitk.ReadImage(like), transform, interpolator, 0.0)
    return sitk.GetArrayFromImage(result).T
