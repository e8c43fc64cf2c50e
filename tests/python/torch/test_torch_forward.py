"""Forward-mode derivatives of the public functions on tensors."""

import fastfields as ff
import pytest
import torch
from fastfields.torch import grid_sample, interpolate
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.func import hessian, jacfwd, jacrev, jvp, linearize, vjp
from torch.testing import assert_close

import oracle

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

SHAPE, POINTS = (4, 5), (3, 2)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def rand(*shape, scale=1):
    return scale * torch.randn(shape, dtype=torch.float64)


def check(function, *inputs, twice=False):
    """Against finite differences, and then each tangent alone against the backward pass."""
    leaves = [x.clone().requires_grad_() for x in inputs]
    only = {"fast_mode": True, "check_undefined_grad": False}
    assert gradcheck(function, leaves, check_forward_ad=True, check_backward_ad=False, **only)
    if twice:
        assert gradgradcheck(
            function, leaves, check_fwd_over_rev=True, check_rev_over_rev=False, **only
        )
    result, backward = vjp(function, *inputs)
    weights = torch.randn_like(result)
    for i, gradient in enumerate(backward(weights)):
        tangent = torch.randn_like(gradient)
        with forward_ad.dual_level():
            dual = function(*inputs[:i], forward_ad.make_dual(inputs[i], tangent), *inputs[i + 1 :])
            change = forward_ad.unpack_dual(dual).tangent
        assert_close((change * weights).sum(), (gradient * tangent).sum())


@pytest.mark.parametrize(
    ("order", "bound"), list(zip(range(8), [*oracle.BOUNDS, "dct2"], strict=True))
)
def test_every_order_and_boundary(order, bound):
    field, values, grid = rand(*SHAPE), rand(*POINTS), rand(*POINTS, 2, scale=3)
    options = {"order": order, "bound": bound}
    check(lambda f, g: ff.pull(f, g, **options), field, grid, twice=True)
    check(lambda v, g: ff.push(v, g, shape=SHAPE, **options), values, grid, twice=True)
    check(lambda f, g: ff.grad(f, g, **options), field, grid)


@pytest.mark.parametrize("order", [0, 1, 3, (1, 2)])
def test_every_mode_treats_a_hole_as_the_backward_kernel_does(order):
    def pull(flow):
        return ff.pull(field, displacement=flow, order=order, prefilter=False)

    field, flow, tangent = rand(8, 9), rand(8, 9, 2, scale=0.5), rand(8, 9, 2)
    field[1, 4], field[6, 2], flow[:4] = torch.nan, torch.inf, 0  # the first rows are on knots
    result, backward = vjp(pull, flow)
    is_finite, leaf = result.isfinite(), flow.clone().requires_grad_()
    weights = rand(8, 9) * is_finite
    (expected,) = torch.autograd.grad(pull(leaf), leaf, weights)
    assert_close(backward(weights)[0], expected)
    change = jvp(pull, (flow,), (tangent,))[1]
    assert_close((change * weights)[is_finite], (expected * tangent).sum(-1)[is_finite])
    for derivative in (change, backward(torch.ones_like(result))[0].sum(-1)):
        assert torch.equal(derivative.isfinite(), is_finite | (order == 0))


@pytest.mark.parametrize(("ndim", "batches"), [(1, (2, 1, 2)), (2, (1, 1, 2)), (3, (1, 2, 1))])
@pytest.mark.parametrize(
    "kind", ["displacement", "affine", "grid affine", "displacement affine", "coarse"]
)
def test_every_kind_of_points_with_broadcasting(ndim, batches, kind):
    shape, points = (4, 5, 3)[:ndim], (3, 2, 2)[:ndim]
    names, options, given = kind.split(), {"order": 3, "bound": "dct1"}, points
    if kind == "coarse":
        names, given = ["displacement", "affine"], (2, 3, 1)[:ndim]
        options |= {"coarse": True, "displacement_order": 2}
    matrix = rand(batches[2], ndim + batches[2] - 1, ndim + 1)
    at = [matrix if name == "affine" else rand(batches[1], *given, ndim) for name in names]

    def on(function, **more):
        def call(*arrays):
            where = dict(zip(names, arrays[-len(names) :], strict=True))
            return function(*arrays[: -len(names)], **where, **options, **more)

        return call

    field, values = rand(batches[0], 2, *shape), rand(batches[0], 2, *points)
    check(on(ff.pull, shape=points, channel_axis=1), field, *at, twice=True)
    check(on(ff.push, shape=shape, channel_axis=1), values, *at, twice=True)
    check(on(ff.grad, shape=points, channel_axis=1), field, *at)
    points_shape = points if kind in ("affine", "coarse") else None
    check(on(ff.count, shape=shape, points_shape=points_shape), *at)


@pytest.mark.parametrize(
    ("options", "points"),
    [({"units": "centers"}, ()), ({"units": "edges"}, (2, 3, 2)), ({"extrapolate": "edges"}, (9,))],
    ids=str,
)
def test_options_and_point_lists(options, points):
    grid, options = rand(*points, 2, scale=2), {"order": (2, 3), **options}
    check(lambda f, g: ff.pull(f, g, fill=7, **options), rand(*SHAPE), grid, twice=True)
    check(lambda v, g: ff.push(v, g, shape=SHAPE, batch_ndim=0, **options), rand(*points), grid)
    check(lambda f, g: ff.grad(f, g, **options), rand(*SHAPE), grid)


def test_linear_functions_and_drop_ins():
    image, grid = rand(2, 3, *SHAPE), rand(2, *POINTS, 2, scale=0.6)
    check(lambda f: ff.resize(f, (7, 3), order=3, channel_axis=1), image, twice=True)
    check(lambda f: ff.restrict(f, (2, 3), channel_axis=1), image)
    check(lambda f: ff.spline_coeff(f, ndim=2), image)
    check(lambda f: interpolate(f, (7, 3), mode="bilinear"), image)
    check(lambda f: interpolate(f, (7, 3)), image)
    check(lambda f, g: grid_sample(f, g, order=2), image, grid, twice=True)
    check(lambda f: ff.grad(f, grid[0], abs=True), image[0, 0])
    field, tangent = image[0, :2]
    assert_close(jvp(lambda f: ff.hess(f, grid), (field,), (tangent,))[1], ff.hess(tangent, grid))


def test_regularisers_and_matrices():
    reg = ff.FieldRegulariser(2, absolute=0.1, membrane=0.7)
    x, y, weight = rand(*SHAPE, 2), rand(2, *SHAPE, 2), rand(2, *SHAPE, 1).abs()
    matrix = rand(*SHAPE, 3, scale=0.1) + torch.tensor([1, 1, 0])
    check(lambda x, h, w: reg.matvec(x, hessian=h, weight=w), x, matrix, weight, twice=True)
    check(lambda x, w: reg.energy(x, weight=w), x, weight, twice=True)
    check(reg.density, x)
    check(reg.density, x, y)
    check(ff.sym_matvec, matrix, y, twice=True)
    check(lambda m, x, d: ff.sym_solve(m, x, diagonal=d), matrix, y, x.abs(), twice=True)


def test_function_transforms():
    field, grid = rand(3, 2), rand(2, 2)

    def loss(f, g):
        return ff.pull(f, g, order=3).sin().sum()

    both = (0, 1)
    expected = torch.autograd.functional.hessian(loss, (field, grid))
    assert_close(hessian(loss, both)(field, grid), expected)
    assert_close(jacfwd(jacfwd(loss, both), both)(field, grid), expected)
    assert_close(jacrev(jacfwd(loss, both), both)(field, grid), expected)


PLACED = {"coarse": True, "displacement_affine": [[0.4, 0.1, 0], [0, 0.5, 0.2]], "order": 3}
OF_ONE_IMAGE = {
    "resize": lambda x: ff.resize(x, (2, 4), order=3, antialias=True),
    "restrict": lambda x: ff.restrict(x, (2, 2), order=2),
    "spline_coeff": lambda x: ff.spline_coeff(x, ndim=2),
    "coarse": lambda x: ff.pull(x[0, 0], displacement=x[0], component_axis=0, **PLACED),
    "affine": lambda x: ff.pull(x[0, 0], affine=x[0, 1], order=3),
    "grid_sample": lambda x: grid_sample(x, x.mT / 3, padding_mode="reflection"),
    "interpolate": lambda x: interpolate(x, scale_factor=1.7),
}


@pytest.mark.parametrize("name", OF_ONE_IMAGE)
def test_jacobians_and_hessians_match_reverse_mode(name):
    function, x = OF_ONE_IMAGE[name], rand(1, 2, 2, 3)

    def loss(x):
        return function(x).sin().sum()

    assert_close(jacfwd(function)(x), torch.autograd.functional.jacobian(function, x))
    assert_close(hessian(loss)(x), torch.autograd.functional.hessian(loss, x))


@pytest.mark.filterwarnings("ignore:Attempted to insert a get_attr")
def test_linearize():
    def function(f, g):
        return ff.resize(ff.push(ff.pull(f, g, order=2), g, shape=SHAPE), (3, 3))

    inputs, tangents = [(rand(*SHAPE), rand(*POINTS, 2)) for _ in range(2)]
    assert_close(linearize(function, *inputs)[1](*tangents), jvp(function, inputs, tangents)[1])


@pytest.mark.parametrize("name", ["uint8", "float16", "bfloat16"])
def test_compact_fields_have_the_tangents_of_float32(name):
    field, grid = (100 * torch.rand(SHAPE)).to(getattr(torch, name)), 3 * torch.rand(*POINTS, 2)
    result, tangent = jvp(lambda g: ff.pull(field, g), (grid,), (grid,))
    _, expected = jvp(lambda g: ff.pull(field.float(), g), (grid,), (grid,))
    assert_close(tangent, expected.to(result.dtype), rtol=0, atol=0)


def test_a_dual_tensor_in_a_list_is_refused():
    with forward_ad.dual_level():
        shift = forward_ad.make_dual(rand(), rand())
        with pytest.raises(NotImplementedError, match=r"affine is read as .* stack a list"):
            ff.pull(rand(*SHAPE), affine=[[1, 0, shift], [0, 1, 0]])
        ff.pull(rand(*SHAPE), affine=[[1, 0, shift.detach()], [0, 1, 0]])


def test_out_gets_the_tangent_and_integers_have_none():
    field, tangent, grid = rand(*SHAPE), rand(*SHAPE), rand(*POINTS, 2)
    with forward_ad.dual_level():
        out = ff.pull(forward_ad.make_dual(field, tangent), grid, out=rand(*POINTS))
        assert_close(forward_ad.unpack_dual(out).tangent, ff.pull(tangent, grid))
        labels = ff.pull_labels(field.long(), forward_ad.make_dual(grid, grid))
        assert_close(labels, ff.pull_labels(field.long(), grid))


REG = ff.FlowRegulariser(2, absolute=1, membrane=1)
WITHOUT_A_RULE = {
    "hess": lambda u: ff.hess(torch.ones(SHAPE), u),
    "grad with abs": lambda u: ff.grad(torch.ones(SHAPE), u, abs=True),
    "displacement_affine": lambda u: ff.pull(
        torch.ones(SHAPE), displacement=u, coarse=True, displacement_affine=u[0, :3].T
    ),
    "sym_invert": ff.sym_invert,
    "invert": ff.invert,
    "solve": REG.solve,
    "distance": ff.distance_from_costs,
    "curve_distance": lambda u: ff.curve_distance(u, torch.eye(2)),
    "Mesh": lambda u: ff.Mesh(u[0], [[0, 1]]),
}


@pytest.mark.parametrize("name", WITHOUT_A_RULE)
def test_a_tangent_is_never_dropped(name):
    function, u = WITHOUT_A_RULE[name], rand(*SHAPE, 3 if name == "sym_invert" else 2, scale=0.1)
    with pytest.raises(NotImplementedError, match=f"{name}.* no forward-mode"):
        jvp(function, (u,), (u,))
    with forward_ad.dual_level():
        function(u)
        with pytest.raises(NotImplementedError, match=f"{name}.* no forward-mode"):
            function(forward_ad.make_dual(u, u))
