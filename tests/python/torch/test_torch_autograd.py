"""Gradients of the public functions on tensors."""

import fastfields as ff
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close

import oracle

SHAPE, POINTS = (4, 5), (3, 2)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def leaf(*shape, scale=1):
    return (scale * torch.randn(shape, dtype=torch.float64)).requires_grad_()


def check(function, *inputs, twice=True):
    assert gradcheck(function, inputs, fast_mode=True)
    if not twice:
        return
    assert gradgradcheck(function, inputs, fast_mode=True)
    # gradgradcheck compares the differentiable backward pass only with itself.
    result = function(*inputs)
    weights = torch.randn_like(result)
    composed = torch.autograd.grad(result, inputs, weights, create_graph=True)
    assert_close(composed, torch.autograd.grad(result, inputs, weights))


@pytest.mark.parametrize("bound", oracle.BOUNDS)
@pytest.mark.parametrize("order", range(8))
def test_every_order_and_boundary(order, bound):
    field, values, grid = leaf(*SHAPE), leaf(*POINTS), leaf(*POINTS, 2, scale=3)
    options = {"order": order, "bound": bound}
    check(lambda f, g: ff.pull(f, g, **options), field, grid)
    check(lambda v, g: ff.push(v, g, shape=SHAPE, **options), values, grid)
    check(lambda g: ff.count(g, shape=SHAPE, **options), grid, twice=False)
    check(lambda f, g: ff.grad(f, g, **options), field, grid, twice=False)
    check(lambda f: ff.spline_coeff(f, **options), field, twice=False)


@pytest.mark.parametrize("ndim", [1, 2, 3])
@pytest.mark.parametrize("kind", ["displacement", "affine", "grid affine", "displacement affine"])
@pytest.mark.parametrize("batches", [(2, 1, 2), (1, 2, 1)], ids=str)
def test_every_kind_of_points_with_broadcasting(ndim, kind, batches):
    shape, points, names = (4, 5, 3)[:ndim], (3, 2, 2)[:ndim], kind.split()
    matrix = leaf(batches[2], ndim + batches[2] - 1, ndim + 1)
    at = [matrix if name == "affine" else leaf(batches[1], *points, ndim) for name in names]

    def on(function, **options):
        def call(*arrays):
            where = dict(zip(names, arrays[-len(names) :], strict=True))
            return function(*arrays[: -len(names)], **where, order=3, bound="dct1", **options)

        return call

    field, values = leaf(batches[0], 2, *shape), leaf(batches[0], 2, *points)
    check(on(ff.pull, shape=points, channel_axis=1), field, *at)
    check(on(ff.push, shape=shape, channel_axis=1), values, *at)
    check(on(ff.grad, shape=points, channel_axis=1), field, *at, twice=False)
    check(on(ff.count, shape=shape, points_shape=points if kind == "affine" else None), *at)


@pytest.mark.parametrize(
    "options", [{"units": "centers"}, {"units": "edges"}, {"extrapolate": "centers"}], ids=str
)
@pytest.mark.parametrize("points", [(), (9,), (2, 3, 2)])
def test_options_and_point_lists(options, points):
    grid, options = leaf(*points, 2, scale=2), {"order": (2, 3), **options}
    check(lambda f, g: ff.pull(f, g, fill=7, **options), leaf(*SHAPE), grid)
    check(lambda v, g: ff.push(v, g, shape=SHAPE, batch_ndim=0, **options), leaf(*points), grid)


def test_arguments_without_batch_axes_are_summed_over_them():
    def pull(field, moved, affine):
        return ff.pull(field, displacement=moved, affine=affine, order=2)

    check(pull, leaf(*SHAPE), leaf(2, *POINTS, 2), leaf(3, 3))
    check(pull, leaf(2, *SHAPE), leaf(*POINTS, 2), leaf(3, 1, 2, 3))


@pytest.mark.parametrize("create_graph", [False, True])
def test_each_gradient_alone_has_its_inputs_type(create_graph):
    inputs = [leaf(*SHAPE).half(), leaf(*POINTS, 2), leaf(2, 3).float()]

    def gradients(field, grid, affine):
        wanted = [x for x in (field, grid, affine) if x.requires_grad]
        loss = ff.pull(field, grid, affine=affine, order=3).sum()
        return torch.autograd.grad(loss, wanted, create_graph=create_graph)

    for wanted, expected in zip(inputs, gradients(*inputs), strict=True):
        assert expected.dtype == wanted.dtype
        assert_close(gradients(*[x if x is wanted else x.detach() for x in inputs]), (expected,))


def test_function_transforms():
    field, grid = leaf(*SHAPE).detach(), leaf(*POINTS, 2).detach()

    def pull(f, g):
        return ff.pull(f, g, order=3)

    def spatial_gradient(f, g):
        return ff.grad(f, g, order=3)

    for function in (pull, spatial_gradient):
        expected = torch.autograd.functional.jacobian(function, (field, grid))
        assert_close(torch.func.jacrev(function, (0, 1))(field, grid), expected)
        assert_close(
            torch.autograd.functional.jacobian(function, (field, grid), vectorize=True), expected
        )
    grids = leaf(*POINTS, 3, 2).detach()
    assert_close(torch.vmap(pull, (None, 2), 2)(field, grids), pull(field, grids))
    each = torch.vmap(torch.func.grad(lambda g: pull(field, g).sum()))(grids)
    assert_close(each, spatial_gradient(field, grids))


def test_a_missing_derivative_is_an_error():
    field, grid = leaf(*SHAPE), leaf(*POINTS, 2)
    with pytest.raises(NotImplementedError, match="hess has no gradient"):
        ff.hess(field, grid).sum().backward()
    with pytest.raises(NotImplementedError, match="abs=True has no gradient"):
        ff.grad(field, grid, abs=True).sum().backward()
    check(lambda f: ff.grad(f, grid.detach(), abs=True), field, twice=False)
    (first,) = torch.autograd.grad(ff.grad(field, grid).sum(), grid, create_graph=True)
    with pytest.raises(NotImplementedError, match="grad only once"):
        first.sum().backward()


def test_out_is_refused_under_autograd_and_counts_as_a_write():
    field, grid, out = leaf(*SHAPE), leaf(*POINTS, 2), torch.zeros(POINTS, dtype=torch.float64)
    with pytest.raises(ValueError, match="out is refused under autograd"):
        ff.pull(field, grid, out=out)
    loss = (leaf(*POINTS) * out).sum()
    with torch.no_grad():
        assert ff.pull(field, grid, out=out) is out
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_result_may_be_changed_in_place():
    field, grid = leaf(2, *SHAPE), leaf(*POINTS, 2)
    check(lambda f, g: ff.pull(f, g, order=2, channel_axis=0).mul_(2), field, grid)
    check(lambda f: ff.spline_coeff(f, channel_axis=0).mul_(2), field)


@pytest.mark.parametrize("order", [1, 3])
@pytest.mark.parametrize("matrix", [None, [[0.5, 0.1, 0], [0, 0.3, 0.2]]], ids=["edges", "turned"])
def test_gradients_reach_control_points(order, matrix):
    options = {
        "coarse": True,
        "displacement_order": order,
        "displacement_affine": matrix,
        "order": 3,
    }
    at = leaf(2, 2, 3, 2), leaf(2, 3)

    def on(function, **more):
        return lambda *x: function(*x[:-2], displacement=x[-2], affine=x[-1], **options, **more)

    check(on(ff.pull, shape=(5, 6)), leaf(*SHAPE), *at)
    check(on(ff.push, shape=SHAPE), leaf(5, 6), *at)
    check(on(ff.count, shape=SHAPE, points_shape=(5, 6)), *at)


def test_the_displacements_own_affine_has_no_gradient():
    pulled = ff.pull(
        leaf(*SHAPE), displacement=leaf(2, 2, 2), coarse=True, displacement_affine=leaf(2, 3)
    )
    with pytest.raises(NotImplementedError, match="displacement_affine"):
        pulled.sum().backward()


@pytest.mark.parametrize("name", ["bool", "uint8", "int16", "float16", "bfloat16"])
def test_compact_fields_have_the_gradients_of_float32(name):
    field = (100 * torch.rand(SHAPE)).to(getattr(torch, name))
    grid = (3 * torch.rand(*POINTS, 2)).requires_grad_()
    ours, expected = (
        torch.autograd.grad(ff.pull(f, grid).sum(), grid) for f in (field, field.float())
    )
    assert_close(ours, expected, rtol=0, atol=0)


def test_labels_have_no_gradient():
    labels, grid = torch.tensor([[2, 7], [7, 40]]), torch.tensor([0.4, 0.4], requires_grad=True)
    assert_close(ff.pull_labels(labels, grid), torch.tensor(7))
    assert_close(ff.pull_labels(labels == 7, grid), torch.tensor(False))
    assert_close(
        torch.compile(ff.pull_labels, fullgraph=True, backend="aot_eager")(labels, grid),
        torch.tensor(7),
    )
