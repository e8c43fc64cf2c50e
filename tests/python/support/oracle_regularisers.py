"""The regularisers as sparse matrices, assembled from the energies of docs/regularisers.md.

Each squared difference contributes K^T diag(fraction * mean weight) K, where K is a
Kronecker product of 1-D difference matrices. Meant for tests on small grids.
"""

from functools import reduce
from itertools import combinations

import numpy as np
import scipy.sparse as sp

BOUNDS = ("zero", "replicate", "dct1", "dct2", "dst1", "dst2", "dft", "sliding")


def _resolve(bound, n, normal):
    """Remove aliases. `normal`: the flow component points along this axis."""
    if bound not in BOUNDS:
        raise ValueError(f"unknown boundary {bound!r}")
    if bound == "sliding":
        return "dst2" if normal else "dct2"
    if bound == "dct1" and n <= 2:
        return "dft"
    return "dct2" if bound == "replicate" else bound


def _extension(n, bound):
    """Matrices giving the field and the weight at positions -2 .. n+1."""
    eye, gap = np.eye(n), np.zeros((1, n))
    pos = np.arange(-2, n + 2)
    clamp = eye[pos.clip(0, n - 1)]
    period = np.vstack(
        {
            "zero": [eye, gap, gap],
            "dct1": [eye, eye[-2:0:-1]],
            "dct2": [eye, eye[::-1]],
            "dst1": [eye, gap, -eye[::-1], gap],
            "dst2": [eye, -eye[::-1]],
            "dft": [eye],
        }[bound]
    )
    field = period[pos % len(period)]
    return field, clamp if bound in ("zero", "dst1") else abs(field)


def _axis(n, bound):
    """{difference name: (difference matrix, weight-averaging matrix, fraction of each position)}"""
    u, w = _extension(n, bound)
    voxel, edge = np.ones(n), np.ones(n + 1)
    if bound == "dct1":
        voxel[[0, -1]] = 0.5
    edge[[0, -1]] = {"zero": 1, "dst1": 1, "dct1": 0}.get(bound, 0.5)
    padded = np.pad(voxel, 1, constant_values=float(bound == "zero"))
    return {
        "none": (u[2:-2], w[2:-2], voxel),
        "central": ((u[3:-1] - u[1:-3]) / 2, w[2:-2], voxel),
        "first": (u[2:-1] - u[1:-2], (w[2:-1] + w[1:-2]) / 2, edge),
        "second": (u[2:] - 2 * u[1:-1] + u[:-2], (w[2:] + 2 * w[1:-1] + w[:-2]) / 4, padded),
    }


def _kron(factors):
    return reduce(lambda a, b: sp.kron(a, b, "csr"), map(sp.csr_matrix, factors))


def _difference(axes, w, which):
    """K and diag(fraction * mean weight) for the differences which = {axis: name}."""
    diff, mean, fraction = zip(
        *(ax[which.get(d, "none")] for d, ax in enumerate(axes)), strict=True
    )
    return _kron(diff), sp.diags(reduce(np.kron, fraction) * (_kron(mean) @ w))


def _square(axes, w, which):
    K, W = _difference(axes, w, which)
    return K.T @ W @ K


def _scalar(axes, h, w, absolute, membrane, bending):
    L = absolute * sp.diags(w)
    for d in range(len(axes)):
        L = L + membrane / h[d] ** 2 * _square(axes, w, {d: "first"})
        L = L + bending / h[d] ** 4 * _square(axes, w, {d: "second"})
    for d, e in combinations(range(len(axes)), 2):
        L = L + 2 * bending / (h[d] * h[e]) ** 2 * _square(axes, w, {d: "first", e: "first"})
    return L


def _setup(shape, bounds, voxel_size, weight, component=None):
    if len(bounds) != len(shape):
        raise ValueError("one boundary per axis")
    axes = [
        _axis(n, _resolve(b, n, d == component))
        for d, (n, b) in enumerate(zip(shape, bounds, strict=True))
    ]
    h = np.broadcast_to(np.asarray(1 if voxel_size is None else voxel_size, float), len(shape))
    w = np.ones(shape) if weight is None else np.asarray(weight, float).reshape(shape)
    return axes, h, w.ravel()


def field_matrix(shape, bounds, voxel_size, absolute, membrane, bending, weight=None):
    """L for one channel, on the C-order flattening of `shape`. `weight` has shape `shape`."""
    axes, h, w = _setup(shape, bounds, voxel_size, weight)
    return sp.csr_matrix(_scalar(axes, h, w, absolute, membrane, bending))


def flow_matrix(shape, bounds, voxel_size, absolute, membrane, bending, shears, div, weight=None):
    """L for a displacement in voxels, on the C-order flattening of (*shape, ndim)."""
    ndim = len(shape)
    unit = np.eye(ndim)
    own, central = [], []
    for c in range(ndim):
        axes, h, w = _setup(shape, bounds, voxel_size, weight, c)
        own.append(
            h[c] ** 2 * _scalar(axes, h, w, absolute, membrane + shears, bending)
            + (shears + div) * _square(axes, w, {c: "first"})
        )
        K, W = _difference(axes, w, {c: "central"})  # W is the same for every c
        central.append(K)
    return sp.csr_matrix(
        sum(
            sp.kron(
                own[c] if c == e else (shears + div) * central[c].T @ W @ central[e],
                np.outer(unit[c], unit[e]),
                "csr",
            )
            for c in range(ndim)
            for e in range(ndim)
        )
    )
