"""Small calls that between them use every public operation, for the tests on a GPU."""

from functools import partial

import fastfields as ff
import numpy as np

_random = np.random.default_rng(0)


def _uniform(low, high, *shape):
    return _random.uniform(low, high, shape).astype(np.float32)


SHAPE = (7, 6, 9)
FIELD, WEIGHT = _uniform(0, 1, *SHAPE), _uniform(1, 2, *SHAPE, 1)
IMAGES, PLANE_GRIDS = _uniform(0, 1, 2, 3, 11, 10), _uniform(-2, 12, 2, 9, 13, 2)
GRID, VALUES = _uniform(-2, 10, 5, 8, 7, 3), _uniform(-1, 1, 5, 8, 7)
FLOW, OTHER_FLOW = _uniform(-0.15, 0.15, *SHAPE, 3), _uniform(-0.5, 0.5, *SHAPE, 3)
CONTROLS = _uniform(-1, 1, 3, 2, 4, 3)
AFFINE = np.eye(3, 4, dtype=np.float32) + _uniform(-0.2, 0.2, 4, 4)[:3]
MATRICES = np.concatenate([_uniform(2, 3, *SHAPE, 3), _uniform(-0.5, 0.5, *SHAPE, 3)], -1)
LABELS, MASK = (FIELD * 5).astype(np.int64) + 2**60, FIELD > 0.1
CURVE = np.cumsum(_uniform(0.5, 2, 6, 3), 0).astype(float)
TETRAHEDRON = np.float32([[0, 0, 0], [9, 1, 0], [1, 8, 0], [2, 1, 7]])
FACES = np.array([[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]])
FORCES = _uniform(-1, 1, 10, 9, 2).astype(float)
PLANAR_FLOWS = _uniform(-2, 2, 2, 2, 11, 10)

ELASTIC = ff.FlowRegulariser(3, absolute=0.1, bending=1, shears=0.3, div=0.5, bound="sliding")
SMOOTH = ff.FieldRegulariser(3, absolute=(1, 2, 3), membrane=1)
MEMBRANE = ff.FlowRegulariser(2, membrane=1)
COARSE = {"coarse": True, "displacement_order": 3}


def solve(g, method="spectral"):
    x, info = MEMBRANE.solve(g, hessian=10, method=method, tol=1e-11)
    assert info.converged
    return x


def _relax(x, g, hessian):
    """Devices sweep in different orders, so this needs a Hessian for which it converges at once."""
    return SMOOTH.relax(x, g, hessian=hessian, sweeps=5)


def _pull_by_planes(images, flows, **options):
    return ff.pull(images, displacement=flows, channel_axis=1, component_axis=1, **options)


def _push_by_planes(images, flows):
    return ff.push(images, displacement=flows, shape=(8, 9), channel_axis=1, component_axis=1)


def _correlate(field):
    return ff.correlate(
        field, [[1, -2, 0.5], None, [0.25, 0, 1, 2]], bound=("dct1", "zero", "dst2")
    )


def _gaussian_derivative(images):
    return ff.gaussian(images, (0.8, 2), derivative=(1, 0), bound="dft", channel_axis=1)


def _masked_lncc(a, b, mask):
    options = {"bound": ("replicate", "dst2"), "eps": 1e-4, "channel_axis": 1}
    return ff.lncc(a, b, (3, 7), ndim=2, weight=mask, **options)


def _masked_information(a, b, mask):
    options = {"range": ((0.1, 0.9), None), "normalised": True, "channel_axis": 1}
    return ff.mutual_information(a, b, 80, ndim=2, weight=mask, **options)


def _accumulated_push(values, grid, out):
    return ff.push(values, grid, shape=SHAPE, out=out, accumulate=True)


# Each has a function and its arrays. A name starts with that of the operation.
ASYNCHRONOUS = {
    "pull": (lambda f, g: ff.pull(f, g, order=3), FIELD, GRID),
    "pull-batch": (lambda f, g: ff.pull(f, g, bound="zero", channel_axis=1), IMAGES, PLANE_GRIDS),
    "pull-affine": (lambda f, a: ff.pull(f, affine=a, order=2, shape=(4, 9, 5)), FIELD, AFFINE),
    "pull-coarse": (lambda f, c: ff.pull(f, displacement=c, **COARSE), FIELD, CONTROLS),
    "pull-planar": (_pull_by_planes, IMAGES, PLANAR_FLOWS),
    "pull-planar-coarse": (partial(_pull_by_planes, **COARSE), IMAGES, PLANAR_FLOWS[..., :6, :5]),
    "pull_labels": (ff.pull_labels, LABELS, GRID),
    "push": (lambda v, g: ff.push(v, g, shape=SHAPE, order=2), VALUES, GRID),
    "push-planar": (_push_by_planes, IMAGES, PLANAR_FLOWS),
    "push-accumulate": (_accumulated_push, VALUES, GRID, FIELD),
    "count": (lambda u: ff.count(displacement=u, shape=SHAPE), OTHER_FLOW),
    "grad": (ff.grad, FIELD, GRID),
    "hess": (lambda f, g: ff.hess(f, g, order=3), FIELD, GRID),
    "spline_coeff": (lambda f: ff.spline_coeff(f, 5, "dft"), FIELD),
    "resize": (lambda f: ff.resize(f, (12, 4, 5), order=3, antialias=True), FIELD),
    "restrict": (lambda f: ff.restrict(f, (5, 4), order=2, channel_axis=1), IMAGES),
    "resize_labels": (lambda labels: ff.resize_labels(labels, (3, 8, 4)), LABELS),
    "correlate": (_correlate, FIELD),
    "correlate-long": (lambda f: ff.correlate(f, [np.hanning(700) / 350]), FIELD.ravel()),
    "gaussian": (lambda f: ff.gaussian(f, 1), FIELD),
    "gaussian-derivative": (_gaussian_derivative, IMAGES),
    "box": (lambda f: ff.box(f, (40, 4), bound="replicate", channel_axis=1), IMAGES),
    "lncc": (partial(ff.lncc, window=5, ndim=3), FIELD, FIELD + WEIGHT[..., 0]),
    "lncc-masked": (_masked_lncc, IMAGES, IMAGES[0] ** 2, IMAGES > 0.2),
    "mutual_information": (partial(ff.mutual_information, ndim=3), FIELD, WEIGHT[..., 0]),
    "mutual_information-masked": (_masked_information, IMAGES, IMAGES[0] ** 2, IMAGES > 0.2),
    "matvec": (lambda x, w, h: ELASTIC.matvec(x, weight=w, hessian=h), FLOW, WEIGHT, MATRICES),
    "diag": (lambda x, w: SMOOTH.diag(x, weight=w), FLOW, WEIGHT),
    "energy": (ELASTIC.energy, FLOW),
    "density": (SMOOTH.density, FLOW, OTHER_FLOW),
    "precond": (lambda g: ELASTIC.precond(g, hessian=2), FLOW),
    "relax": (_relax, FLOW, 100 * OTHER_FLOW, 100 * MATRICES),
    "kernel": (lambda out: SMOOTH.kernel(out=out), FLOW),
    "sym_matvec": (ff.sym_matvec, MATRICES, FLOW),
    "sym_solve": (lambda h, g: ff.sym_solve(h, g, diagonal=0.5), MATRICES, FLOW),
    "sym_invert": (ff.sym_invert, MATRICES),
    "compose": (ff.compose, FLOW, OTHER_FLOW),
    "exp": (lambda v: ff.exp(v, steps=3), OTHER_FLOW),
    "jacobian_det": (ff.jacobian_det, OTHER_FLOW),
    "distance_transform": (ff.distance_transform, MASK),
    "signed_distance": (lambda mask: ff.signed_distance(mask, spacing=(1, 2, 0.7)), MASK),
    "distance_from_costs": (
        lambda costs: ff.distance_from_costs(costs, return_indices=True),
        20 * FIELD.astype(float),
    ),
    "curve_distance": (lambda p, c: ff.curve_distance(p, c)[0], GRID[0].astype(float), CURVE),
    "curve_distance-start": (
        lambda p, c: ff.curve_distance(p, c, start=2.5, max_iter=0),
        GRID[0],
        CURVE,
    ),
}

SYNCHRONISING = {
    **{
        f"solve-{method}": (lambda g, method=method: solve(g, method), FORCES)
        for method in ("spectral", "multigrid", "cg", "relax")
    },
    "invert": (lambda u: ff.invert(u, tol=1e-12), FLOW.astype(float)),
    "Mesh": (lambda p: ff.Mesh(TETRAHEDRON, FACES).distance(p, signed=False), GRID),
    "mesh_distance": (ff.mesh_distance, GRID, TETRAHEDRON, FACES),
}

OPERATIONS = ASYNCHRONOUS | SYNCHRONISING
