"""Dense float64 reference for spline sampling; docs/conventions.md has the definitions.

Fields are unbatched and channel-last, (n_0, ..., n_{D-1}, C), with finite values.
A grid is (..., D) in voxel units; component d addresses axis d.
`orders` (0..7) and `bounds` (names) are lists with one entry per axis.
"""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np

BOUNDS = ("zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft")
SLACK = 0.05  # tolerance of the field-of-view test, in voxels


def taps(x, order, deriv=0):
    """First tap index (P,) and the weights (P, order+1), or their x-derivatives."""
    cell = np.floor(x)
    u = x - cell
    if order % 2 == 0:  # even orders have their knots at half-integers
        upper = u >= 0.5
        cell, u = cell + upper, np.where(upper, u - 0.5, u + 0.5)
    u = u[:, None]
    w = np.full_like(u, deriv <= order)
    for q in range(1, order + 1):
        j = np.arange(q + 1)
        prev, same = np.pad(w, ((0, 0), (1, 0))), np.pad(w, ((0, 0), (0, 1)))
        w = prev - same if q > order - deriv else ((u + q - j) * prev + (j + 1 - u) * same) / q
    return cell.astype(np.int64) - order // 2, w


def one_period(n, bound):
    """Rows 0..period-1 of the matrix that extends n samples to all integers."""
    eye, gap = np.eye(n), np.zeros((1, n))
    return np.vstack(
        {
            "dft": [eye],
            "dct1": [eye, eye[-2:0:-1]],
            "dct2": [eye, eye[::-1]],
            "dst1": [eye, gap, -eye[::-1], gap],
            "dst2": [eye, -eye[::-1]],
        }[bound]
    )


def extension(k, n, bound):
    """E of shape (*k.shape, n): the extended signal at integers k is E @ samples."""
    if bound in ("zero", "replicate"):
        k = k if bound == "zero" else np.clip(k, 0, n - 1)
        return (k[..., None] == np.arange(n)).astype(float)
    rows = one_period(n, bound)
    return rows[k % len(rows)]


def axis_matrix(x, n, order, bound, deriv=0, absolute=False):
    """(P, n) matrix that samples one axis at the finite coordinates x."""
    if bound in ("zero", "replicate"):  # both reductions are exact for any magnitude
        cell = np.floor(x)
        near = np.clip(cell, -order - 2, n + order)
        x = np.where(near == cell, x, near + (x - cell))
    else:
        x = np.fmod(x, len(one_period(n, bound)))
    first, w = taps(x, order, deriv)
    terms = w[..., None] * extension(first[:, None] + np.arange(order + 1), n, bound)
    return (np.abs(terms) if absolute else terms).sum(1)


def _operator(grid, shape, orders, bounds, extrapolate, wrt=(), absolute=False):
    """(P, voxels) matrix, differentiated along the axes in wrt, and the finite-point mask."""
    x = np.asarray(grid, float).reshape(-1, len(shape))
    finite = np.isfinite(x).all(1)
    margin = {"always": np.inf, "centers": SLACK, "edges": 0.5 + SLACK}[extrapolate]
    keep = finite & ((x >= -margin) & (x <= np.array(shape) - 1 + margin)).all(1)
    x = np.where(keep[:, None], x, 0.0)
    op = keep[:, None].astype(float)
    for d, (n, order, bound) in enumerate(zip(shape, orders, bounds, strict=True)):
        w = axis_matrix(x[:, d], n, order, bound, wrt.count(d), absolute)
        op = (op[:, :, None] * w[:, None, :]).reshape(len(x), op.shape[1] * n)
    return op, finite


def pull(field, grid, orders, bounds, extrapolate="always", wrt=(), absolute=False):
    """Values (..., C); with wrt, the partial derivative along those axes."""
    op, finite = _operator(grid, field.shape[:-1], orders, bounds, extrapolate, wrt, absolute)
    out = op @ field.reshape(op.shape[1], field.shape[-1])
    out[~finite] = np.nan
    return out.reshape(grid.shape[:-1] + field.shape[-1:])


def push(values, grid, shape, orders, bounds, extrapolate="always", wrt=(), absolute=False):
    """Transpose of pull: (..., C) to (*shape, C). Non-finite and outside points are skipped."""
    op, _ = _operator(grid, shape, orders, bounds, extrapolate, wrt, absolute)
    values = np.where(op.any(1)[:, None], values.reshape(len(op), values.shape[-1]), 0.0)
    return (op.T @ values).reshape(*shape, values.shape[-1])


def count(grid, shape, orders, bounds, extrapolate="always"):
    return push(np.ones((*grid.shape[:-1], 1)), grid, shape, orders, bounds, extrapolate)


def grad(field, grid, orders, bounds, extrapolate="always", absolute=False):
    """First derivatives, (..., C, D)."""
    return np.stack(
        [
            pull(field, grid, orders, bounds, extrapolate, (d,), absolute)
            for d in range(grid.shape[-1])
        ],
        -1,
    )


def hess(field, grid, orders, bounds, extrapolate="always"):
    """Second derivatives, (..., C, D(D+1)/2): the diagonal, then the upper triangle by rows."""
    dims = range(grid.shape[-1])
    pairs = [(d, d) for d in dims] + [(d, e) for d in dims for e in dims if d < e]
    return np.stack([pull(field, grid, orders, bounds, extrapolate, p) for p in pairs], -1)


def _separable(matrices, field):
    for d, matrix in enumerate(matrices):
        field = np.moveaxis(np.tensordot(matrix, field, (1, d)), 0, d)
    return field


def prefilter(field, orders, bounds):
    """Coefficients whose pull at the integer coordinates is `field`."""
    return _separable(
        [
            np.linalg.inv(axis_matrix(np.arange(float(n)), n, order, bound))
            for n, order, bound in zip(field.shape[:-1], orders, bounds, strict=True)
        ],
        field,
    )


def resize_matrix(n, m, order, bound, anchor, antialias=False):
    """(m, n) matrix; output j lies at (step*j + start)/den, in integers so that ties are exact."""
    step, start, den = {
        "centers": (n - 1, 0, m - 1) if m > 1 else (0, 0, 1),
        "edges": (2 * n, n - m, 2 * m),
        "first": (n, 0, m),
        "last": (n, n - m, m),
    }[anchor]
    num = step * np.arange(m) + start
    if not (antialias and step > den):
        return axis_matrix(num / den, n, order, bound)
    reach = (order + 1) * step // den + 1
    k = np.arange(n) if bound == "replicate" else np.arange(-reach, n + reach)
    first, w = taps(((num[:, None] - k * den) / step).ravel(), order)
    # The spline at t is the weight of tap 0.
    w = (w * (first[:, None] + np.arange(order + 1) == 0)).sum(1).reshape(m, len(k))
    return w / w.sum(1, keepdims=True) @ extension(k, n, bound)


def resize(field, shape, orders, bounds, anchors, antialias):
    """Resamples to (*shape, C), with every option given for each axis. It does not prefilter."""
    axes = zip(field.shape[:-1], shape, orders, bounds, anchors, antialias, strict=True)
    return _separable([resize_matrix(*axis) for axis in axes], field)


def vote(labels, centres, widths):
    """The label that fills most of a box at each point of a separable grid, in exact fractions.

    Ties go to the first voxel, with those of each axis listed nearest first, and then upper first.
    """

    def voters(n, x, width):
        half, radius = Fraction(1, 2), Fraction(max(width, 1)) / 2
        pairs = [(k, min(k + half, x + radius) - max(k - half, x - radius)) for k in range(n)]
        pairs = sorted((p for p in pairs if p[1] > 0), key=lambda p: (abs(p[0] - x), -p[0]))
        unit = math.lcm(*(weight.denominator for _, weight in pairs))
        return [(k, int(weight * unit)) for k, weight in pairs]

    axes = [
        [voters(n, Fraction(x), width) for x in xs]
        for n, xs, width in zip(labels.shape, centres, widths, strict=True)
    ]
    winners = []
    for window in itertools.product(*axes):
        scores = Counter()
        for voxel in itertools.product(*window):
            index, weights = zip(*voxel, strict=True)
            scores[labels[index]] += math.prod(weights)
        winners.append(max(scores, key=scores.get))
    return np.array(winners, labels.dtype).reshape([len(axis) for axis in axes])


def resize_labels(labels, shape):
    scales = [Fraction(n, m) for n, m in zip(labels.shape, shape, strict=True)]
    centres = [[a * j + (a - 1) / 2 for j in range(m)] for a, m in zip(scales, shape, strict=True)]
    return vote(labels, centres, scales)
