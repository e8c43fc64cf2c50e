"""fastfields.torch.grid_sample against PyTorch's own."""

import itertools
from functools import partial

import fastfields as ff
import pytest
import torch
from fastfields.torch import grid_sample
from torch.nn import functional
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:Default grid_sample")

MODES = list(
    itertools.product(["bilinear", "nearest"], ["zeros", "border", "reflection"], [False, True])
)
every_mode = pytest.mark.parametrize("options", MODES, ids=str)
every_ndim = pytest.mark.parametrize("ndim", [2, 3])


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def random_case(ndim, dtype=torch.float64, reach=1.5):
    batch, channels = torch.randint(1, 4, (2,)).tolist()
    sizes, points = torch.randint(1, 9, (2, ndim)).tolist()
    grid = reach * (2 * torch.rand(batch, *points, ndim, dtype=dtype) - 1)
    return torch.randn(batch, channels, *sizes, dtype=dtype), grid


def with_gradients(function, image, grid, options):
    image, grid = image.detach().requires_grad_(), grid.detach().requires_grad_()
    result = function(image, grid, *options)
    weights = torch.arange(result.numel(), dtype=result.dtype).cos().view(result.shape)
    return result, *torch.autograd.grad(result, (image, grid), weights)


def compare(image, grid, options, tolerance=1e-11, count=3):
    """The result, the input's gradient and the grid's, or the first `count` of them."""
    ours = with_gradients(grid_sample, image, grid, options)
    theirs = with_gradients(functional.grid_sample, image, grid, options)
    assert_close(ours[:count], theirs[:count], rtol=tolerance, atol=tolerance)
    assert ours[0].is_contiguous() and theirs[0].is_contiguous()
    assert torch.equal(grid_sample(image, grid, *options), ours[0])


@every_ndim
@every_mode
def test_random_cases(ndim, options):
    for reach in (1, 1.5, 1.5, 9, 9):
        compare(*random_case(ndim, reach=reach), options)
        compare(*random_case(ndim, torch.float32, reach), options, 2e-4)
    compare(*random_case(ndim, reach=1e5), options, 1e-8)


@every_ndim
@every_mode
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_knots_and_ties(ndim, options, dtype):
    """Every coordinate is exactly a multiple of half a voxel."""
    mode, padding, aligned = options
    image = torch.randn(1, 2, *[4 + aligned] * ndim, dtype=dtype)
    grid = torch.randint(-20, 21, (1, *[9] * ndim, ndim)).to(dtype) / 4
    slopes_agree = mode == "nearest" or padding == "zeros"
    compare(image, grid, options, 1e-5, 3 if slopes_agree else 2)
    compare(image, grid.clamp(-0.5, 1), options, 1e-5, 3 if padding != "reflection" else 2)
    compare(image, grid.clamp(-0.5, 0.5), options, 1e-5)


@every_ndim
@every_mode
def test_identity_grids(ndim, options):
    image = torch.randn(1, 2, *(7, 10, 13)[:ndim])
    grid = functional.affine_grid(torch.eye(ndim + 1)[None, :-1], image.shape, options[2])
    compare(image, grid, options, 1e-5, 2)


@every_ndim
def test_layouts_and_empty_axes(ndim):
    image, grid = (
        torch.randn(3, 4, *[5] * ndim).double(),
        torch.randn(3, *[6] * ndim, ndim).double(),
    )
    for case in [
        (image.movedim(1, -1).contiguous().movedim(-1, 1), grid),
        (image[..., ::2], grid.movedim(-1, 1).contiguous().movedim(1, -1)),
        (image[:1].expand_as(image), grid[:1].expand_as(grid)),
        (image[:0], grid[:0]),
        (image[:, :0], grid),
        (image, grid[:, :0]),
    ]:
        compare(*case, ())


@pytest.mark.parametrize("autocast", [False, True])
def test_types_follow_torch(autocast):
    image, grid = random_case(2)
    types = (torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int32)
    for image_type, grid_type in itertools.product(types, types):
        case = image.to(image_type), grid.to(grid_type)
        with torch.autocast("cpu", enabled=autocast):
            try:
                dtype = functional.grid_sample(*case).dtype
            except RuntimeError:
                with pytest.raises(RuntimeError, match="expected both to be the same"):
                    grid_sample(*case)
                continue
            result = grid_sample(*case)
        assert_close(result, functional.grid_sample(*[x.double() for x in case]).to(dtype))


@pytest.mark.parametrize(
    ("padding", "aligned", "bound"),
    [("zeros", True, "zero"), ("border", False, "replicate"), ("reflection", True, "dct1")],
)
@pytest.mark.parametrize("prefilter", [False, True])
def test_higher_orders_are_pull(padding, aligned, bound, prefilter):
    image, grid = torch.randn(2, 3, 5, 6, 7).double(), torch.randn(2, 3, 4, 5, 3).double()
    options = {"order": (2, 3, 5), "prefilter": prefilter}
    units = "centers" if aligned else "edges"
    assert_close(
        grid_sample(image, grid, padding_mode=padding, align_corners=aligned, **options),
        ff.pull(image, grid.flip(-1), bound=bound, units=units, channel_axis=1, **options),
    )


def test_second_derivatives():
    inputs = [x.requires_grad_() for x in random_case(3)]
    assert torch.autograd.gradgradcheck(partial(grid_sample, order=3), inputs, fast_mode=True)


def test_the_documented_differences():
    line = torch.tensor([1.0, 2, 4]).view(1, 1, 1, 3)
    for padding, x, expected in [("border", -1.0, (1, 0)), ("reflection", 2.0, (-1, -2))]:
        case = line, torch.tensor([[[[x, 0]]]]), ("bilinear", padding, True)
        d_grids = [with_gradients(f, *case)[2] for f in (grid_sample, functional.grid_sample)]
        assert tuple(d_grid[0, 0, 0, 0] for d_grid in d_grids) == expected
    grid = torch.tensor([[[[torch.nan, 0], [torch.inf, 0], [0, -torch.inf]]]])
    for options in MODES:
        result, d_line, _ = with_gradients(grid_sample, line, grid, options)
        assert result.isnan().all() and not d_line.any()


IMAGE, GRID = torch.ones(2, 1, 3, 3), torch.zeros(2, 4, 4, 2)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((IMAGE[0], GRID[0]), ValueError, "4-D, or both 5-D"),
        ((IMAGE[None], GRID), ValueError, "4-D, or both 5-D"),
        ((IMAGE, GRID[..., :1]), ValueError, "last axis to be 2"),
        ((IMAGE, GRID[:1]), ValueError, "same batch size"),
        ((IMAGE[:, :, :0], GRID), ValueError, "length 0"),
        ((IMAGE, GRID.double()), TypeError, "float32 and grid is torch.float64"),
        ((IMAGE, GRID.numpy()), TypeError, "expected tensors"),
        ((IMAGE, GRID, "cubic"), ValueError, "nearest, bilinear"),
        ((IMAGE, GRID, "nearest", "wrap"), ValueError, "zeros, border, reflection"),
        ((IMAGE, GRID, "nearest", "zeros", "yes"), TypeError, "align_corners"),
    ],
)
def test_errors_are_caught_as_torchs_are(arguments, error, message):
    with pytest.raises(error, match=message) as ours:
        grid_sample(*arguments)
    with pytest.raises(Exception) as theirs:
        functional.grid_sample(*arguments)
    assert isinstance(ours.value, theirs.type)


def test_what_is_not_supported_is_named():
    with pytest.raises(ValueError, match="'bicubic' is not supported"):
        grid_sample(IMAGE, GRID, "bicubic")
    with pytest.raises(ValueError, match="both mode='nearest' and an order"):
        grid_sample(IMAGE, GRID, "nearest", order=3)
