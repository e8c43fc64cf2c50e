"""Mutual information from its formula, with a dense window for every voxel and bin. `xp` is NumPy,
or PyTorch to differentiate it."""


def _windows(xp, x, bins, ends):
    low, high = ends or (x.min(), x.max())
    at = 1 + (bins - 3) * ((x.clip(low, high) if ends else x) - low) / (high - low)
    distance = abs(at.reshape(-1, 1) - xp.arange(bins))
    return ((2 - distance).clip(min=0) ** 3 - 4 * (1 - distance).clip(min=0) ** 3) / 6


def mutual_information(xp, a, b, bins=32, weight=None, ranges=(None, None), normalised=False):
    """Of one channel of one item."""
    if weight is not None:
        a, b, weight = a[weight != 0], b[weight != 0], weight[weight != 0]
    of_a, of_b = _windows(xp, a, bins, ranges[0]), _windows(xp, b, bins, ranges[1])
    joint = of_a.T @ (of_b if weight is None else of_b * weight[:, None])
    joint = joint / joint.sum()
    h_a, h_b, h_ab = (
        -(p[p > 0] * xp.log(p[p > 0])).sum() for p in (joint.sum(1), joint.sum(0), joint)
    )
    return (h_a + h_b) / h_ab if normalised else h_a + h_b - h_ab
