"""The regularisers and the sym_ functions, against dense matrices."""

import pickle
import tracemalloc

import fastfields as ff
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from oracle_regularisers import BOUNDS, field_matrix, flow_matrix

RANDOM = np.random.default_rng(0)


def close(result, expected):
    assert np.shape(result) == np.shape(expected)
    assert_allclose(result, expected, rtol=0, atol=1e-12 * max(np.abs(expected).max(), 1))


def draw(seed):
    """A regulariser, a channel-last field, a weight or None, and the oracle's matrix."""
    random, ndim, is_flow = np.random.default_rng(seed), 1 + seed % 3, seed // 3 % 2
    shape = tuple(random.integers(1, 8 - ndim, ndim))
    channels = ndim if is_flow else random.integers(1, 4)
    bounds, sizes = random.choice(BOUNDS, ndim).tolist(), random.uniform(0.5, 2, ndim)
    weights = (None, 1, 1 if is_flow else channels)[random.integers(3)]
    weight = weights and random.uniform(0.2, 3, (*shape, weights))
    values = random.random(5 if is_flow else (3, channels))
    values *= random.random(values.shape) < 0.7
    names = ("absolute", "membrane", "bending", "shears", "div")
    options = dict(zip(names, values, strict=False), voxel_size=sizes, bound=bounds)
    x = random.normal(size=(*shape, channels))
    if is_flow:
        matrix = flow_matrix(shape, bounds, sizes, *values, weight).toarray()
        return ff.FlowRegulariser(ndim, **options), x, weight, matrix
    matrix = np.zeros((x.size, x.size))
    for c in range(channels):
        own = None if weight is None else weight[..., c % weights]
        matrix[c::channels, c::channels] = field_matrix(
            shape, bounds, sizes, *values[:, c], own
        ).toarray()
    return ff.FieldRegulariser(ndim, **options), x, weight, matrix


def packed(dense):
    rows, columns = np.triu_indices(dense.shape[-1], 1)
    return np.concatenate([np.diagonal(dense, 0, -2, -1), dense[..., rows, columns]], -1)


def positive_matrices(*shape):
    root = RANDOM.normal(size=(*shape, shape[-1]))
    return root @ root.swapaxes(-1, -2) + np.eye(shape[-1])


def test_dense_matrices_equal_the_oracle():
    for seed in range(240):
        reg, x, weight, matrix = draw(seed)
        units = np.eye(x.size).reshape(-1, *x.shape)
        close(reg.matvec(units, weight=weight).reshape(matrix.shape), matrix)
        close(reg.diag(x, weight=weight).ravel(), np.diag(matrix))
        energy = x.ravel() @ matrix @ x.ravel() / 2
        close(reg.energy([x, 2 * x], weight=weight), [energy, 4 * energy])
        density = reg.density(x, per_channel=weight is not None and weight.shape[-1] > 1)
        close(np.sum(density if weight is None else density * weight), energy)


def test_a_hessian_is_added_and_solved_with():
    for seed in range(36):
        reg, x, weight, matrix = draw(seed)
        blocks = positive_matrices(*x.shape) + 30 * np.eye(x.shape[-1])
        given = {"weight": weight, "hessian": packed(blocks)}
        g = (matrix @ x.ravel()).reshape(x.shape) + (blocks @ x[..., None])[..., 0]
        close(reg.matvec(x, **given), g)
        blocks += np.diag(matrix).reshape(x.shape)[..., None] * np.eye(x.shape[-1])
        close(reg.precond(g, **given), np.linalg.solve(blocks, g[..., None])[..., 0])
        start = np.zeros(x.shape)
        close(reg.relax(start, g, **given, sweeps=3000), x)
        assert not start.any()
        assert reg.relax(start, g, **given, sweeps=3000, out=start) is start
        close(start, x)


def test_channels_may_come_first_or_be_absent():
    x, weight, hessian = (
        RANDOM.random((3, 2, 2, 4, 5)),
        RANDOM.random((2, 1, 4, 5)),
        RANDOM.random((3, 4, 5)),
    )
    first, last = (ff.FlowRegulariser(2, div=1, bending=2, channel_axis=a) for a in (2, -1))
    moved = [np.moveaxis(array, -3, -1) for array in (x, weight, hessian)]
    result = first.matvec(x, weight=weight, hessian=hessian)
    assert result.flags.c_contiguous
    close(np.moveaxis(result, 2, -1), last.matvec(moved[0], weight=moved[1], hessian=moved[2]))
    close(first.energy(x, weight=weight[0, 0]), last.energy(moved[0], weight=moved[1][0]))
    assert first.density(x).shape == (3, 2, 1, 4, 5)
    plain, field = (ff.FieldRegulariser(2, membrane=1, channel_axis=a) for a in (None, -1))
    close(
        plain.matvec(x, weight=weight, hessian=2),
        field.matvec(x[..., None], weight=weight[..., None])[..., 0] + 2 * x,
    )


def test_a_result_keeps_fortran_order():
    x, reg = np.asfortranarray(RANDOM.random((4, 5, 6, 3))), ff.FlowRegulariser(3, shears=1)
    for given in (x, x.copy("C"), x):
        assert reg.matvec(given).strides == given.strides


def test_types_and_out():
    reg, x = ff.FieldRegulariser(1, membrane=1, channel_axis=None), np.array([1, 3, 700], np.int16)
    assert reg.matvec(x).dtype == np.float32
    assert reg.matvec(x.astype(np.float16), weight=[1.0, 1, 1]).dtype == np.float16
    assert reg.energy(x.astype(np.float16)) == np.float32((2**2 + 697**2) / 2)
    for dtype in (np.float16, np.float32, np.float64):
        out = np.ones(3, dtype)
        assert reg.matvec(x, out=out, accumulate=True) is out
        assert_array_equal(out, [-1, -694, 698])
        assert_array_equal(reg.diag(x, out=out), [1, 2, 1])
        assert_array_equal(reg.kernel(out=out, accumulate=True), [0, 4, 0])


def test_kernels():
    assert_array_equal(ff.FieldRegulariser(1, absolute=2).kernel(), [[2]])
    both = ff.FieldRegulariser(1, membrane=[1, 0], bending=[0, 1], channel_axis=0)
    assert_array_equal(both.kernel(6).T, [[0, 0, -1, 2, -1, 0], [0, 1, -4, 6, -4, 1]])
    elastic = ff.FlowRegulariser(2, div=4).kernel()
    assert_array_equal(elastic[..., 0, 1], [[-1, 0, 1], [0, 0, 0], [1, 0, -1]])
    assert_array_equal(elastic[..., 0, 0], [[0, -4, 0], [0, 8, 0], [0, -4, 0]])
    with pytest.raises(ValueError, match="too small for a stencil that is 5 wide"):
        both.kernel(4)


def test_regularisers_do_not_share_cached_plans():
    x = np.array([[1.0], [3.0]])
    assert [ff.FieldRegulariser(1, membrane=m).energy(x) for m in (1, 2, 1)] == [2, 4, 2]


def test_a_regulariser_prints_and_pickles():
    reg, x = ff.FlowRegulariser(2, div=3, bound="sliding"), RANDOM.random((3, 4, 2))
    for copy in (pickle.loads(pickle.dumps(reg)), eval(repr(reg), vars(ff))):
        assert_array_equal(copy.matvec(x), reg.matvec(x))


def test_python_copies_nothing():
    x, reg = np.ones((60, 60, 60, 3), np.float32), ff.FlowRegulariser(3, bending=1, div=1)
    tracemalloc.start()
    reg.matvec(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert x.nbytes <= peak < 1.1 * x.nbytes


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"ndim": 4}, ValueError, "ndim is 4"),
        ({"membrane": -1}, ValueError, "membrane is -1.0"),
        ({"bending": [1, np.nan]}, ValueError, "bending is nan"),
        ({"absolute": "1"}, TypeError, "absolute is '1'"),
        ({"absolute": [1, 2], "bending": [1]}, ValueError, "absolute has 2 values, bending has 1"),
        ({"absolute": []}, ValueError, "absolute has 0 values"),
        ({"voxel_size": (1, 0)}, ValueError, "voxel_size is 0.0"),
        ({"voxel_size": (1, 1, 1)}, ValueError, "voxel_size has 3 values"),
        ({"bound": "mirror"}, ValueError, "dft, sliding"),
    ],
)
def test_bad_options(options, error, words):
    with pytest.raises(error, match=words):
        ff.FieldRegulariser(**{"ndim": 2, **options})


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        ({"x": (4, 2)}, "expected 2 spatial axes and a channel axis"),
        ({"x": (4, 5, 3)}, "expected a flow, whose last axis is 2"),
        ({"weight": (4, 5, 2)}, "expected 1 channel for a flow"),
        ({"weight": (5, 4)}, "weight: .* spatial axes are not those of x"),
        ({"hessian": (4, 5, 4)}, r"3 \(packed\)"),
        ({"g": (2, 4, 5, 2)}, "out: shape is"),
        ({"x": (2, 4, 5, 2), "weight": (3, 4, 5, 1)}, "batch axes do not broadcast"),
        ({"g": (4, 4, 2)}, "g: shape is"),
    ],
)
def test_bad_shapes_write_nothing(shapes, words):
    arrays = {k: np.ones(shape) for k, shape in ({"x": (4, 5, 2), "g": (4, 5, 2)} | shapes).items()}
    with pytest.raises(ValueError, match=words):
        ff.FlowRegulariser(2, div=1).relax(**arrays, out=arrays["x"])
    assert (arrays["x"] == 1).all()


def test_other_mistakes():
    reg, x = ff.FlowRegulariser(1, div=1), np.ones((3, 1))
    with pytest.raises(TypeError, match="g is None"):
        reg.relax(x, None)
    with pytest.raises(TypeError, match="h is None"):
        ff.sym_solve(None, x)
    with pytest.raises(ValueError, match="weight has too few axes"):
        reg.energy(x, weight=2)
    with pytest.raises(ValueError, match="a flow has one density"):
        reg.density(x, per_channel=True)
    with pytest.raises(AttributeError):
        reg.div = 2


def test_a_product_cannot_overwrite_its_input():
    x = np.ones((4, 1))
    with pytest.raises(ValueError, match="overlap"):
        ff.FieldRegulariser(1, absolute=2).matvec(x, out=x)
    assert (x == 1).all()


@pytest.mark.parametrize("channels", range(1, 8))
def test_packed_matrices_match_dense_ones(channels):
    dense, x = positive_matrices(5, channels), RANDOM.normal(size=(3, 5, channels))
    h, g = packed(dense), (dense @ x[..., None])[..., 0]
    close(ff.sym_matvec(h, x), g)
    close(ff.sym_solve(h, g), x)
    close(ff.sym_solve(h, g + 2 * x, diagonal=2), x)
    close(ff.sym_invert(h), packed(np.linalg.inv(dense)))
    close(ff.sym_solve(h.T, g.swapaxes(1, 2), channel_axis=1), x.swapaxes(1, 2))
    close(ff.sym_matvec(h[:, :channels], x), h[:, :channels] * x)
    close(ff.sym_solve(h[:, :1], x), x / h[:, :1])
    total = x.copy()
    assert ff.sym_matvec(h, total, out=total, accumulate=True) is total
    close(total, x + g)
    close(ff.sym_invert(ff.sym_invert(h, out=h), out=h), packed(dense))


def test_a_singular_matrix_gives_nan():
    assert_array_equal(ff.sym_solve([[1, 1, 1], [2, 2, 0]], [2.0, 4.0]), [[np.nan] * 2, [1, 2]])


def test_bad_matrices():
    with pytest.raises(ValueError, match=r"6 \(packed\), 3 \(diagonal\) or 1"):
        ff.sym_matvec(np.ones((2, 9)), np.ones((2, 3)))
    with pytest.raises(ValueError, match="leading axes do not broadcast"):
        ff.sym_solve(np.ones((3, 6)), np.ones((2, 3)))
    with pytest.raises(ValueError, match="expected 2 axes after its channels"):
        ff.sym_solve(np.ones(6), np.ones((3, 2, 2)), channel_axis=0)
    with pytest.raises(ValueError, match=r"C \(C \+ 1\) / 2"):
        ff.sym_invert(np.ones((2, 4)))
