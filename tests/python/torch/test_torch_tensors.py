"""Tensors as users have them, PyTorch's global modes, and bad arguments."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import fastfields as ff
import numpy as np
import pytest
import torch
from fastfields.torch import grid_sample
from numpy.testing import assert_array_equal
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close

RANDOM = torch.Generator().manual_seed(0)
FIELD = torch.randint(100, (6, 7), generator=RANDOM).float()
GRID = 8 * torch.rand(4, 5, 2, generator=RANDOM) - 1


def everything(field, grid):
    pulled = ff.pull(field, grid, order=3)
    return (
        pulled,
        ff.push(pulled, displacement=grid, shape=(3, 4), order=2),
        ff.count(grid, shape=(3, 4)),
        ff.grad(field[None], grid, channel_axis=0),
        ff.hess(field[..., None], grid, channel_axis=-1),
        ff.spline_coeff(field),
    )


EXPECTED = tuple(map(torch.from_numpy, everything(FIELD.numpy(), GRID.numpy())))


class Subclass(torch.Tensor):
    pass


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: x,
        lambda x: x.mT.contiguous().mT,
        lambda x: x.repeat_interleave(2, 1)[:, 1::2],
        lambda x: torch.complex(x, -x).conj().imag,  # only a flag says that it is negated
        lambda x: x.as_subclass(Subclass),
        torch.nn.Parameter,
    ],
)
def test_any_tensor_gives_what_numpy_does(wrap):
    assert_close(everything(wrap(FIELD), wrap(GRID)), EXPECTED)


@contextlib.contextmanager
def switched(setter, value, before):
    setter(value)
    try:
        yield
    finally:
        setter(before)


@pytest.mark.parametrize(
    "mode",
    [
        torch.inference_mode,
        lambda: torch.autocast("cpu"),
        lambda: torch.device("meta"),
        lambda: switched(torch.set_default_dtype, torch.float64, torch.float32),
        lambda: switched(torch.use_deterministic_algorithms, True, False),
    ],
)
def test_global_modes_change_nothing(mode):
    with mode():
        results = everything(FIELD, GRID)
    assert_close(results, EXPECTED, rtol=0, atol=0)


def test_tensors_without_data_give_shapes():
    with FakeTensorMode() as mode:
        fake = everything(mode.from_tensor(FIELD), mode.from_tensor(GRID))
    for results in (fake, everything(FIELD.to("meta"), GRID.to("meta"))):
        assert [(x.shape, x.dtype) for x in results] == [(x.shape, x.dtype) for x in EXPECTED]


def test_nothing_is_copied():
    """No memory could hold these inputs."""
    field = torch.ones(()).expand(1, 1, 2**15, 2**15, 2**15)
    assert grid_sample(field, torch.zeros(1, 1, 1, 1, 3)) == 1
    assert ff.pull(field[0, 0], [9.5, 9, 9]) == 1


def test_lists_and_numpy_arrays_join_a_tensor():
    flipped = FIELD.flip(0).numpy()[::-1]
    for field, grid in [(FIELD, GRID.tolist()), (FIELD, GRID.numpy()), (flipped, GRID)]:
        assert_close(ff.pull(field, grid, order=3), EXPECTED[0], rtol=0, atol=1e-4)


@pytest.mark.parametrize("name", ["bool", "uint8", "uint16", "int32", "uint64", "int64", "float16"])
def test_types_are_as_in_numpy(name):
    field = FIELD.to(getattr(torch, name))
    for order in (0, 3):
        expected = ff.pull(field.numpy(), GRID.numpy(), order=order)
        assert_array_equal(ff.pull(field, GRID, order=order).numpy(), expected, strict=True)
    values = torch.tensor([0.4, 0.6, 2.5, -1e30, 1e30, torch.inf, torch.nan])
    for dtype in (name, field.dtype, np.dtype(name)) if name != "float16" else ():
        expected = ff.spline_coeff(values.numpy(), 0, dtype=name)
        assert_array_equal(ff.spline_coeff(values, 0, dtype=dtype).numpy(), expected, strict=True)


def test_bfloat16_is_computed_in_float32():
    assert_close(ff.pull(FIELD.bfloat16(), GRID, order=3), EXPECTED[0].bfloat16(), rtol=0, atol=0)


@pytest.mark.parametrize(
    "make", [torch.zeros, lambda s: torch.zeros(s).double(), lambda s: torch.zeros(s)._neg_view()]
)
def test_out_is_overwritten_or_added_to(make):
    out = make((3, 4))
    for accumulate in (False, True):
        options = {"shape": (3, 4), "order": 2, "out": out, "accumulate": accumulate}
        assert ff.push(EXPECTED[0], displacement=GRID, **options) is out
    assert_close(out.float(), 2 * EXPECTED[1], rtol=0, atol=1e-3)


def test_an_inference_tensor_is_written_only_in_inference_mode():
    with torch.inference_mode():
        out = ff.pull(FIELD, GRID, order=3, out=torch.empty(4, 5))
    with pytest.raises(ValueError, match="inference tensor"):
        ff.pull(FIELD, GRID, out=out)
    assert_close(out, EXPECTED[0])


def warp(scale):
    return ff.pull(torch.full((500, 500), float(scale)), affine=torch.eye(3))


def test_threads_and_forked_workers():
    expected = [torch.full((500, 500), float(scale)) for scale in range(8)]
    assert_close(warp(0), expected[0])  # OpenMP's threads exist before the fork
    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(warp, range(8))), expected)
    loader = torch.utils.data.DataLoader(
        range(8), None, num_workers=1, collate_fn=warp, multiprocessing_context="fork", timeout=60
    )
    assert_close(list(loader), expected)


class ForeignArray:
    def __dlpack__(self):
        raise AssertionError


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda: {"grid": GRID.to("meta")}, ValueError, "grid is on meta, but the call is on cpu"),
        (lambda: {"field": FIELD.to("meta"), "grid": GRID.numpy()}, ValueError, "NumPy array"),
        (lambda: {"grid": ForeignArray()}, TypeError, "beside a tensor"),
        (lambda: {"grid": "text"}, TypeError, "grid: type is <U4"),
        (lambda: {"field": FIELD.to_sparse()}, TypeError, "sparse_coo tensor, expected a dense"),
        (lambda: {"field": torch.nested.nested_tensor([FIELD])}, TypeError, "nested tensor"),
        (lambda: {"field": FIELD * 1j}, TypeError, "type is torch.complex64"),
        (lambda: {"field": FIELD.to(torch.float8_e5m2)}, TypeError, "type is torch.float8"),
        (lambda: {"field": FIELD[:0]}, ValueError, "length 0"),
        (lambda: {"dtype": torch.complex64}, TypeError, "dtype: type is torch.complex64"),
        (lambda: {"dtype": np.longdouble}, TypeError, "dtype: type is float128"),
        (lambda: {"out": np.zeros((4, 5))}, TypeError, "expected a tensor"),
        (lambda: {"out": torch.zeros(5).expand(4, 5)}, ValueError, "out"),
        (lambda: {"out": FIELD[:4, :5]}, ValueError, "out overlaps field"),
    ],
)
def test_bad_arguments_name_the_cause(change, error, message):
    with pytest.raises(error, match=message):
        ff.pull(**{"field": FIELD, "grid": GRID, **change()})


def test_a_tensor_whose_storage_was_freed_is_refused():
    grid = GRID.clone()
    grid.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="grid"):
        ff.pull(FIELD, grid)


def test_meta_tensors_give_the_shapes_of_distances_but_no_report():
    flow = torch.empty(4, 5, 2, device="meta")
    assert ff.distance_transform(flow).shape == flow.shape
    assert ff.curve_distance(flow, flow[0])[1].shape == (4, 5)
    for function in (ff.invert, ff.FlowRegulariser(2, absolute=1).solve):
        with pytest.raises(ValueError, match="meta tensor"):
            function(flow)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_a_result_of_one_channel_keeps_the_strides_of_nchw(requires_grad):
    """A convolution takes other strides for channels-last, and then `view` fails on its result."""
    x = torch.rand(2, 1, 8, 9, requires_grad=requires_grad)
    penalty = ff.FieldRegulariser(2, absolute=1, membrane=1, channel_axis=1)
    for y in (
        ff.spline_coeff(x, channel_axis=1),
        ff.restrict(x, (8, 9), order=3, channel_axis=1),
        ff.sym_matvec(x, x, channel_axis=1),
        penalty.matvec(x),
        penalty.solve(x)[0],
    ):
        assert y.stride() == x.stride()
    assert penalty.matvec(x.detach().numpy()).strides == x.detach().numpy().strides
