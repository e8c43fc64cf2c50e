"""Masked, quantised and lazily negated arrays, and outputs that overlap themselves."""

from functools import partial

import dask.array as da
import fastfields as ff
import numpy as np
import pytest
import scipy.ndimage
import torch
from fastfields import dask as lazy
from fastfields import ndimage
from fastfields.torch import grid_sample, interpolate
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")

RANDOM = np.random.default_rng(0)
X, U = RANDOM.random((4, 5)), RANDOM.random((4, 5, 2)) / 9
W, H, EYE = U[..., :1] + 1, U + 1, np.eye(3)
L = ff.FieldRegulariser(2, absolute=1, membrane=1)
OUTLINE = {"vertices": np.array([[0.0, 0], [1, 0], [0, 1]]), "faces": np.array([[0, 1], [1, 2]])}
TERMS = {"weight": W, "hessian": H}
COARSE = {"displacement": U, "affine": EYE, "displacement_affine": EYE}

# Each function, with every array that it takes. Those of the first list take `out`.
WRITERS = [
    (ff.pull, {"field": X, "grid": U, "affine": EYE}),
    (partial(ff.pull, coarse=True), {"field": X, **COARSE}),
    (ff.pull_labels, {"labels": (X * 4).astype(int), "grid": U}),
    (ff.grad, {"field": X, "grid": U}),
    (ff.hess, {"field": X, "grid": U}),
    (partial(ff.push, shape=(3, 3)), {"values": X, "grid": U}),
    (partial(ff.count, shape=(3, 3)), {"grid": U}),
    (partial(ff.resize, shape=(3, 3)), {"field": X}),
    (partial(ff.restrict, shape=(3, 3)), {"field": X}),
    (ff.spline_coeff, {"field": X}),
    (ff.compose, {"u": U, "v": U}),
    (ff.exp, {"velocity": U}),
    (ff.invert, {"u": U}),
    (ff.jacobian_det, {"u": U}),
    (ff.distance_transform, {"mask": X > 0.5}),
    (ff.signed_distance, {"mask": X > 0.5}),
    (ff.distance_from_costs, {"costs": X}),
    (ff.sym_matvec, {"h": H, "x": U}),
    (ff.sym_solve, {"h": H, "g": U, "diagonal": W}),
    (ff.sym_invert, {"h": W}),
    (L.matvec, {"x": U, **TERMS}),
    (L.diag, {"like": U, "weight": W}),
    (L.density, {"x": U, "y": U}),
    (L.precond, {"g": U, **TERMS}),
    (L.relax, {"x": U, "g": U, **TERMS}),
    (L.kernel, {}),
]
OTHERS = [
    (L.energy, {"x": U, "weight": W}),
    (lambda **a: L.solve(**a)[0], {"g": U, "x0": U, **TERMS}),
    (lambda **a: ff.mesh_distance(**a)[0], {"points": U, **OUTLINE}),
    (lambda **a: ff.curve_distance(**a)[0], {"points": U, "coefficients": U[0], "times": X[0]}),
    (lambda **a: ff.curve_distance(U, U[0], **a)[0], {"start": X}),
]
LAZY = [
    (partial(lazy.pull, coarse=True, max_displacement=1), {"field": X, **COARSE}),
    (lazy.pull_labels, {"labels": (X * 4).astype(int), "affine": EYE}),
    (partial(lazy.resize, shape=(3, 3)), {"field": X}),
    (lazy.spline_coeff, {"field": X}),
    (partial(lazy.matvec, L), {"x": U, **TERMS}),
]


def masked(array, is_masked):
    mask = np.zeros(array.shape, bool)
    mask.flat[1] = is_masked
    return np.ma.array(array, mask=mask, copy=True)


def in_lists(array, is_masked):
    return tuple(list(row) if row.ndim else row for row in masked(array, is_masked))


def in_blocks(array, is_masked):
    return da.from_array(masked(array, is_masked), 3)


def masked_tensor(array, is_masked):
    return torch.masked.masked_tensor(
        torch.tensor(array), torch.tensor(~masked(array, is_masked).mask)
    )


def check_masks(function, arrays, wrap):
    expected = function(**arrays)
    for name, array in arrays.items():
        got = function(**arrays | {name: wrap(np.asarray(array), False)})
        assert_allclose(np.asarray(got), np.asarray(expected), rtol=0, atol=1e-13, strict=True)
        words = "has masked entries, .* give them a value first"
        with pytest.raises(TypeError, match=f"{name.replace('labels', '(labels|field)')} {words}"):
            np.asarray(function(**arrays | {name: wrap(np.asarray(array), True)}))


@pytest.mark.parametrize("wrap", [masked, in_lists, in_blocks])
def test_masked_entries_are_refused_in_every_argument(wrap):
    for function, arrays in WRITERS + OTHERS:
        check_masks(function, arrays, wrap)


@pytest.mark.parametrize("wrap", [masked, masked_tensor])
def test_masked_entries_are_refused_beside_tensors(wrap):
    for function, arrays in WRITERS + OTHERS:
        check_masks(function, {name: torch.tensor(a) for name, a in arrays.items()}, wrap)


@pytest.mark.parametrize("wrap", [masked, in_lists, in_blocks])
def test_masked_entries_are_refused_in_lazy_calls(wrap):
    for function, arrays in LAZY:
        check_masks(function, arrays, wrap)


def test_masked_entries_are_refused_in_pytorchs_drop_ins():
    image, grid = torch.tensor(X)[None, None], torch.tensor(U)[None]
    check_masks(grid_sample, {"input": image, "grid": grid}, masked_tensor)
    check_masks(partial(interpolate, size=3), {"input": image}, masked_tensor)


def test_masked_entries_are_refused_in_a_compiled_call():
    warp = torch.compile(lambda field, grid: ff.pull(field, grid), backend="eager")
    check_masks(partial(warp, torch.tensor(X)), {"grid": U}, masked)


def test_masks_in_options_and_behind_a_conversion_are_refused():
    class Variable:
        def __array__(self, dtype=None, copy=None):
            return masked(X, True)

    with pytest.raises(TypeError, match="field has masked entries"):
        ff.spline_coeff(Variable())
    with pytest.raises(TypeError, match="scale has masked entries"):
        ff.resize(X, (3, 3), scale=masked(np.ones(2), True))


def test_scipys_drop_ins_ignore_a_mask_as_scipy_does():
    image = masked(X, True)
    assert_array_equal(ndimage.zoom(image, 2, order=0), scipy.ndimage.zoom(image, 2, order=0))
    distances = masked(X, True)
    ndimage.distance_transform_edt(X > 0.5, distances=distances)
    assert_array_equal(distances.data, scipy.ndimage.distance_transform_edt(X > 0.5))


def test_a_masked_out_is_refused():
    for function, arrays in WRITERS:
        expected = function(**arrays)
        out = masked(np.zeros_like(expected), True)
        with pytest.raises(TypeError, match="out has masked entries"):
            function(**arrays, out=out)
        assert not out.data.any()
        out.mask = False
        assert function(**arrays, out=out) is out
        assert_array_equal(out.data, expected)
    with pytest.raises(TypeError, match="out is a MaskedTensor"):
        ff.spline_coeff(X, out=masked_tensor(X, False))


@pytest.mark.parametrize("step", [0, 1])
@pytest.mark.parametrize("dtype", ["float64", "float16", "int32"])
@pytest.mark.parametrize("is_tensor", [False, True])
def test_an_out_that_overlaps_itself_is_refused(is_tensor, dtype, step):
    """The kernels write to float64, and the other types are mostly filled by a copy."""
    memory = np.zeros(99, dtype)
    for function, arrays in WRITERS:
        shape = function(**arrays).shape
        strides = [step] + [1] * (len(shape) - 1)
        out = as_strided(memory, shape, [s * memory.itemsize for s in strides])
        with pytest.raises(ValueError, match="out overlaps itself: axis 0 has stride"):
            function(**arrays, out=torch.from_numpy(out) if is_tensor else out)
    for function in (partial(ndimage.shift, shift=1), partial(ndimage.zoom, zoom=1)):
        with pytest.raises(ValueError, match="output overlaps itself"):
            function(X, output=as_strided(memory, X.shape, (step * memory.itemsize,) * 2))
    assert not memory.any()


def test_a_zero_stride_is_harmless_on_an_axis_of_one_or_in_an_empty_out():
    out = np.zeros((4, 10), "f2")[None, ::-1, ::2]
    assert out.strides[0] == 0
    assert_array_equal(ff.spline_coeff(X[None], 1, out=out), X[None].astype("f2"))
    assert ff.spline_coeff(np.ones((0, 5)), out=torch.ones(0, 1).expand(0, 5)).shape == (0, 5)


@pytest.mark.filterwarnings("ignore:.*quantize")
def test_a_quantised_tensor_is_not_taken_for_its_integers():
    image = torch.quantize_per_tensor(torch.ones(1, 1, 4, 5), 0.1, 3, torch.quint8)
    for function in (ff.spline_coeff, ff.distance_transform, partial(interpolate, size=3)):
        with pytest.raises(TypeError, match="quint8"):
            function(image)


def test_lazily_negated_tensors_count_as_their_values():
    def negated(array):
        return torch.complex(torch.tensor(array), torch.tensor(-array)).conj().imag

    assert negated(X).is_neg()
    for function, arrays in WRITERS + OTHERS:
        expected = function(**arrays)
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        for name in [name for name, array in arrays.items() if array.dtype == float]:
            got = function(**tensors | {name: negated(arrays[name])})
            assert_array_equal(torch.as_tensor(got).resolve_neg(), expected)
    for function, arrays in WRITERS:
        if (expected := function(**arrays)).dtype == float:
            out = function(**arrays, out=negated(np.zeros_like(expected)))
            assert_array_equal(out.numpy(force=True), expected)


def test_a_numpy_array_may_change_before_the_backward_pass():
    fixed = torch.tensor(EYE)
    ff.pull(torch.tensor(X), U.copy(), affine=fixed)  # a call whose plan is cached
    gradients = []
    for change in (0, 1, 2):
        field, grid = torch.tensor(X, requires_grad=True), U.copy()
        result = ff.pull(affine=fixed, field=field, grid=grid)
        grid += change
        gradients += torch.autograd.grad(result.sum(), field)
    assert gradients[0].equal(gradients[1]) and gradients[0].equal(gradients[2])
