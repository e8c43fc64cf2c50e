"""Distance transforms, meshes and curves, against SciPy and exhaustive searches."""

import itertools
import pickle

import fastfields as ff
import numpy as np
import pytest
import torch
from fastfields.ndimage import distance_transform_edt
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, spatial

RANDOM = np.random.default_rng(0)
MASK = RANDOM.random((19, 23, 21)) > 0.01
SPACING = (0.7, 1.3, 2.0)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int64, np.float16, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_masks_of_any_type_match_scipy(dtype, order):
    got = ff.distance_transform(MASK.astype(dtype, order), spacing=SPACING)
    assert got.dtype == {np.int64: "f8", np.float64: "f8", np.float16: "f2"}.get(dtype, "f4")
    assert got.flags[order]
    expected = ndimage.distance_transform_edt(MASK, SPACING)
    assert_allclose(got, expected, rtol=3 * np.finfo(got.dtype).eps)


def test_the_other_metrics_and_the_sign():
    taxicab = ndimage.distance_transform_cdt(MASK, "taxicab")
    assert_array_equal(ff.distance_transform(MASK, metric="l1", dtype="i4"), taxicab, strict=True)
    inside, outside = (ndimage.distance_transform_edt(m) for m in (MASK, ~MASK))
    assert_array_equal(ff.distance_transform(MASK, squared=True), np.rint(inside**2))
    assert_array_equal(ff.signed_distance(MASK, dtype=float), outside - inside)


def test_the_other_axes_are_a_batch():
    out = np.empty(MASK.shape)[::-1]
    got, at = ff.distance_transform(MASK, axes=(2, 0), spacing=(3, 1), return_indices=True, out=out)
    assert got is out and at.shape == (*MASK.shape, 2) and at.dtype == np.int64
    i, j, k = np.indices(MASK.shape)
    found = np.isfinite(got)
    assert_array_equal(found.any((0, 2)), ~MASK.all((0, 2)))
    assert not MASK[at[..., 1], j, at[..., 0]][found].any() and (at[~found] == -1).all()
    assert_allclose(got[found], np.hypot(3 * (at[..., 0] - k), at[..., 1] - i)[found], rtol=1e-15)
    plane = MASK[:, found.any((0, 2)).argmax()]
    assert_allclose(
        ff.distance_transform(plane, dtype=float), ndimage.distance_transform_edt(plane)
    )


@pytest.mark.parametrize("metric", ["euclidean", "l1"])
def test_costs_match_a_search_of_all_pairs(metric):
    costs = RANDOM.normal(0, 30, (7, 8, 9))
    points = np.indices(costs.shape).reshape(3, -1).T * SPACING
    pairs = spatial.distance.cdist(points, points, "cityblock" if metric == "l1" else "sqeuclidean")
    expected = (pairs + costs.ravel()).min(1).reshape(costs.shape)
    ff.distance_from_costs(costs, spacing=SPACING, metric=metric, squared=True, out=costs)
    assert_allclose(costs, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"spacing": 0}, "spacing is 0, expected finite, positive"),
        ({"spacing": (1, 2)}, "spacing has 2 values"),
        ({"axes": (0, -3)}, "names an axis twice"),
        ({"axes": 3}, "axes is 3"),
        ({"axes": ()}, "the number of axes is 0"),
        ({"metric": "taxicab"}, "expected one of: euclidean, l1"),
        ({"out": np.empty(3)}, r"out: shape is \(3,\)"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        ff.distance_transform(MASK, **options)


@pytest.mark.parametrize("shape", [(), (40,), (0, 3), (30, 31), (5, 6, 7, 8)])
def test_the_drop_in_matches_scipy(shape):
    values = np.where(RANDOM.random(shape) < 0.1 + (not shape), 0, RANDOM.normal(size=shape))
    sampling = RANDOM.uniform(0.5, 2, max(len(shape), 1))  # so only mirror images tie
    ours, theirs = (
        f(values, sampling) for f in (distance_transform_edt, ndimage.distance_transform_edt)
    )
    assert_allclose(ours, theirs, rtol=1e-15, strict=True)
    at = distance_transform_edt(values, sampling, False, True)
    assert at.dtype == np.int32 and not np.atleast_1d(values)[tuple(at)].any()
    assert_allclose(np.linalg.norm((at - np.indices(ours.shape)).T * sampling, axis=-1).T, theirs)


def test_the_drop_in_fills_given_arrays():
    distances, indices = np.empty(MASK.shape), np.empty((3, *MASK.shape), np.int32)
    both = distance_transform_edt(MASK.tolist(), return_indices=True)
    assert distance_transform_edt(MASK, None, True, True, distances, indices) is None
    assert_array_equal(distances, both[0])
    assert_array_equal(indices, both[1])
    for options in (
        {"return_distances": False},
        {"indices": indices},
        {"distances": distances[1:]},
        {"distances": distances.astype("f4")},
    ):
        with pytest.raises(RuntimeError):
            distance_transform_edt(MASK, **options)
    assert np.isposinf(distance_transform_edt([1, 1])).all()


def torus(n):
    u, v = np.indices((2 * n, n)) * 2 * np.pi / np.reshape([2 * n, n], (2, 1, 1))
    ring = 2 + np.cos(v)
    vertices = np.stack([ring * np.cos(u), ring * np.sin(u), np.sin(v)], -1).reshape(-1, 3)
    a = np.arange(2 * n * n).reshape(2 * n, n)
    b, c, d = np.roll(a, -1, 0), np.roll(a, (-1, -1), (0, 1)), np.roll(a, -1, 1)
    return vertices, np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)


def test_a_torus_matches_its_formula():
    vertices, faces = torus(100)
    points = RANDOM.uniform(-4, 4, (50, 100, 3))
    distance, vertex = ff.mesh_distance(points, vertices, faces.astype(np.uint16))
    exact = np.hypot(np.hypot(points[..., 0], points[..., 1]) - 2, points[..., 2]) - 1
    sag = (1 - np.cos(np.pi / 100)) + 3 * (1 - np.cos(np.pi / 200))
    assert_allclose(distance, exact, rtol=0, atol=sag)
    assert (np.linalg.norm(vertices[vertex] - points, axis=-1) < np.abs(distance) + 0.06).all()
    assert_array_equal(ff.mesh_distance(points, vertices, faces, signed=False)[0], np.abs(distance))
    distance, vertex = ff.mesh_distance(vertices, vertices, faces)
    assert not distance.any() and (vertex == np.arange(len(vertices))).all()


def test_a_mesh_owns_its_data_and_pickles():
    vertices, faces = torus(5)
    mesh = ff.Mesh(vertices, faces)
    before = mesh.distance([[0, 1, 2], [np.nan, 0, 0]])
    vertices[:] = faces[:] = 0
    for other in (mesh, pickle.loads(pickle.dumps(mesh))):
        assert_array_equal(other.distance([[0, 1, 2], [np.nan, 0, 0]]), before)
    assert np.isfinite(before[0]).tolist() == [True, False]


TETRAHEDRON_WITH_SLIVER = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 4, 3], [4, 2, 3], [1, 2, 4]]


@pytest.mark.parametrize(
    "store", [np.float32, lambda v: v.astype("f4").tolist(), lambda v: v.round(6)]
)
def test_slivers_and_duplicate_faces_do_not_change_the_signs(store):
    random = np.random.default_rng(1)
    for _ in range(20):
        edges = np.eye(3) + random.normal(0, 0.2, (3, 3))
        corners = np.array([[0, 0, 0], *np.eye(3), [0.3, 0.7, 0]]) @ edges
        weights = random.uniform(-0.5, 1, (500, 3))
        faces = TETRAHEDRON_WITH_SLIVER + 3 * TETRAHEDRON_WITH_SLIVER[2:3]
        distance = ff.mesh_distance(weights @ edges, store(corners), faces)[0]
        assert_array_equal(distance < 0, (weights.min(1) > 0) & (weights.sum(1) < 1))


def test_a_point_on_an_edge_or_a_corner_takes_a_vertex_of_that():
    for corners in np.random.default_rng(2).integers(-99, 99, (200, 3, 3)):
        assert ff.mesh_distance(corners[:2].mean(0), corners, [[0, 1, 2]])[1] == 0
    for face in itertools.permutations(range(3)):
        assert ff.mesh_distance([5, 1, 0], [[0, 0, 0], [10, 0, 0], [5, 0, 0]], [face])[1] == 2


@pytest.mark.parametrize("height", [1, 0.01])
def test_points_on_hairpin_curves_are_found(height):
    random = np.random.default_rng(3)
    times = np.linspace(0, 3, 301)[:, None]
    for coefficients in random.integers(-9, 10, (200, 4, 2)) * np.array([1.0, height]):
        points = ff.pull(coefficients, times, order=3, prefilter=False, channel_axis=-1)
        assert ff.curve_distance(points, coefficients)[0].max() < 1e-6


def test_bad_meshes_are_named():
    vertices, faces = torus(3)
    for given, error, words in [
        (faces[:0], ValueError, "at least one face"),
        ([], ValueError, "at least one face"),
        (faces + 1, ValueError, "has the index 18, but there are 18 vertices"),
        (1.0 * faces, TypeError, "faces: type is float64, expected integers"),
    ]:
        with pytest.raises(error, match=words):
            ff.Mesh(vertices, given)
    with pytest.raises(ValueError, match="wide, expected at least 1e-50"):
        ff.Mesh(vertices * 1e-85, faces)
    with pytest.raises(ValueError, match="expected a last axis of 3"):
        ff.mesh_distance([1, 2], vertices, faces)


@pytest.mark.parametrize(("ndim", "bound"), list(itertools.product((2, 3), ("dct2", "dft"))))
def test_curves_match_a_dense_search(ndim, bound):
    coefficients, points = RANDOM.normal(size=(30, ndim)), RANDOM.normal(size=(2000, ndim))

    def curve(times):
        return ff.pull(
            coefficients, times[:, None], order=3, bound=bound, prefilter=False, channel_axis=-1
        )

    dense = spatial.KDTree(curve(np.linspace(0, 29 + (bound == "dft"), 200000))).query(points)[0]
    distance, time = ff.curve_distance(points, coefficients, bound=bound)
    assert (distance <= dense + 1e-7).all()
    assert_allclose(np.linalg.norm(curve(time) - points, axis=-1), distance, atol=1e-14)
    for options in ({"start": time}, {"times": time, "refine": "gauss-newton"}):
        again = ff.curve_distance(points, coefficients, bound=bound, squared=True, **options)[0]
        assert_allclose(again, distance**2, atol=1e-12)
    with pytest.raises(ValueError, match="start: shape is"):
        ff.curve_distance(points, coefficients, start=[1, 2])


@pytest.mark.filterwarnings("ignore:Dynamo does not know how to trace")
def test_tensors_give_tensors_even_when_compiled():
    vertices, faces = torus(4)

    def everything(mask, points, vertices, faces):
        return (
            *ff.distance_transform(mask, return_indices=True),
            ff.signed_distance(mask),
            *ff.mesh_distance(points, vertices, faces),
            *ff.curve_distance(points, vertices, start=3),
        )

    arrays = MASK, RANDOM.normal(size=(9, 3)).astype(np.float32), vertices, faces
    tensors = [torch.from_numpy(array) for array in arrays]
    for function in (everything, torch.compile(everything, backend="eager")):
        for ours, expected in zip(function(*tensors), everything(*arrays), strict=True):
            assert_array_equal(ours.numpy(), expected, strict=True)
    for i in (1, 2):
        with pytest.raises(NotImplementedError, match="has no gradient"):
            everything(*[t.clone().requires_grad_(k == i) for k, t in enumerate(tensors)])


def test_a_mesh_past_the_limits_is_refused_before_it_is_copied():
    with pytest.raises(ValueError, match="faces, past the limit"):
        ff.Mesh(np.eye(3), np.broadcast_to([0, 1, 2], (2**40, 3)))
    with pytest.raises(ValueError, match="vertices, past the limit"):
        ff.Mesh(np.broadcast_to([0, 1, 2], (2**40, 3)), [[0, 1, 2]])


def test_interior_faces_keep_their_sign_past_the_budget_of_a_mesh():
    sizes = np.arange(1.0, 7001)
    corners = sizes[:, None, None] * [[-1, -1], [1, -1], [1, 1], [-1, 1]]
    faces = 4 * np.arange(len(sizes))[:, None, None] + [[0, 1], [1, 2], [2, 3], [3, 0]]
    x = sizes[::-50] + 0.25
    points = np.c_[x, np.zeros_like(x)]
    distance, _ = ff.mesh_distance(points, corners.reshape(-1, 2), faces.reshape(-1, 2))
    assert_allclose(distance, np.where(x > sizes[-1], 0.25, -0.25))


def test_walls_keep_their_sign_past_the_budget_of_a_mesh():
    levels = np.arange(7000)
    corners = np.stack(np.broadcast_arrays([0.0, 1e3], levels[:, None]), -1).reshape(-1, 2)
    left, right = 2 * levels, 2 * levels + 1
    faces = np.r_[np.c_[left, right], np.c_[left[1:], left[:-1]], np.c_[right[:-1], right[1:]]]
    y = levels[::-50] + 0.25
    distance, _ = ff.mesh_distance(np.c_[np.full_like(y, 500), y], corners, faces)
    assert_allclose(distance, np.where(y > levels[-1], 0.25, -0.25))
