"""LNCC from its definition, with every box written out."""

import numpy as np

from oracle import extension


def boxes(image, windows, bounds):
    """(*spatial, members), of the extended image."""
    for axis, (window, bound) in enumerate(zip(windows, bounds, strict=True)):
        n = image.shape[axis]
        matrix = extension(np.arange(-(window // 2), n + window // 2), n, bound)
        index, sign = (
            abs(matrix).argmax(1),
            matrix.sum(1).reshape(-1, *[1] * (image.ndim - 1 - axis)),
        )
        image = np.where(sign == 0, 0, sign * image.take(index, axis))
    members = np.lib.stride_tricks.sliding_window_view(image, windows)
    return members.reshape(*members.shape[: image.ndim], -1)


def lncc(a, b, windows, bounds, weight=1.0, eps=None):
    """For one channel of one item. A voxel that is NaN in either image is left out."""
    a, b = np.asarray(a, float), np.asarray(b, float)
    weight = np.broadcast_to(weight, a.shape)
    used = weight > 0
    deviations, variances = [], []
    for image in (a + 0 * b, b + 0 * a):
        members = boxes(image, windows, bounds)[used]
        deviations.append(members - np.nanmean(members, -1, keepdims=True))
        floor = 1e-7 * np.cov(image[used], aweights=weight[used], bias=True) if eps is None else 0
        variances.append(np.nanmean(deviations[-1] ** 2, -1) + floor)
    covariance = np.nanmean(deviations[0] * deviations[1], -1)
    values = covariance**2 / (variances[0] * variances[1] + (eps or 0))
    return np.average(values, weights=weight[used])
