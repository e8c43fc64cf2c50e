"""The sym_ functions as an operator, and their gradients."""

from typing import Any, cast

from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.posdef import SymStep
from .._checks import no_forward_mode
from .._eager import EAGER
from .operator import Operands, Operator, total
from .schema import RESULT, Schema, write_result


def _write(step: SymStep) -> tuple[Any, ...]:
    return step.name.removeprefix("sym_"), *write_result(step.result), step.mode


def _read(*arguments: Any) -> SymStep:
    name, shape, dtype, axes, mode = arguments
    return SymStep(f"sym_{name}", Layout(shape, dtype, axes, order_from=0), mode)


_SCHEMA = Schema(f"str name, {RESULT}, int mode", _write, _read)


def _swap(first: Tensor, second: Tensor | None, diagonal: Tensor | None) -> Operands:
    """From the operator's `(matrix, vector)` to the step's `(x, matrix)`, or back. For sym_invert,
    both have the matrix and then None."""
    return (first, None, None) if second is None else (second, first, diagonal)


def _run(name: str, matrix: Tensor, vector: Tensor, shape: tuple[int, ...]) -> Tensor:
    result = Layout(shape, EAGER.type_of(vector), order_from=0)
    return POSDEF(SymStep(name, result), matrix, vector, None)


def product(matrix: Tensor | None, vector: Tensor, shape: tuple[int, ...]) -> Tensor | None:
    return None if matrix is None else _run("sym_matvec", matrix, vector, shape)


def matrix_gradient(matrix: Tensor, d_product: Tensor, vector: Tensor) -> Tensor:
    """The gradient of `matrix` in its product with `vector`, in the matrix's own form and shape."""
    shape = (*d_product.shape[:-1], matrix.shape[-1])
    return _run("sym_matvec_backward", d_product, vector, shape).sum_to_size(matrix.shape)


def _backward(step: SymStep, inputs: Operands, wanted: tuple[bool, ...], d_out: Tensor) -> Operands:
    if step.name == "sym_invert":
        raise NotImplementedError("sym_invert has no gradient: use sym_solve")
    matrix, x, diagonal = cast(tuple[Tensor, ...], inputs)
    if step.name == "sym_matvec_backward":
        shape = (*d_out.shape[:-1], x.shape[-1])
        return (
            _run("sym_matvec", d_out, x, shape).sum_to_size(matrix.shape) if wanted[0] else None,
            _run("sym_matvec", d_out, matrix, shape).sum_to_size(x.shape) if wanted[1] else None,
            None,
        )
    solves = step.name == "sym_solve"
    d_x: Tensor = POSDEF(step, matrix, d_out, diagonal) if solves or wanted[1] else None
    d_product, factor = d_out, x
    if solves and (wanted[0] or wanted[2]):
        d_product, factor = -d_x, POSDEF(step, matrix, x, diagonal)
    return (
        matrix_gradient(matrix, d_product, factor) if wanted[0] else None,
        d_x.sum_to_size(x.shape) if wanted[1] else None,
        matrix_gradient(diagonal, d_product, factor) if wanted[2] else None,
    )


def _jvp(step: SymStep, inputs: tuple[Tensor, ...], tangents: Operands) -> Tensor:
    if step.name == "sym_invert":
        raise no_forward_mode(step.name)
    (matrix, x, diagonal), (t_matrix, t_x, t_diagonal) = inputs, tangents
    shape = step.result.shape
    tangent = None if t_x is None else POSDEF(step, matrix, t_x, diagonal)
    if t_matrix is None and t_diagonal is None:
        return tangent
    if step.name == "sym_matvec_backward":
        return total(tangent, POSDEF(step, t_matrix, x, None))
    solves = step.name == "sym_solve"
    factor = POSDEF(step, *inputs) if solves else x
    change = total(product(t_matrix, factor, shape), product(t_diagonal, factor, shape))
    return total(tangent, POSDEF(step, matrix, -change, diagonal) if solves else change)


POSDEF: Operator = Operator(
    "posdef",
    ("matrix", "vector", "diagonal"),
    _SCHEMA,
    _backward,
    kernel=lambda step, *tensors: EAGER.run(step, _swap(*tensors)),
    fake=lambda step, *tensors: EAGER.empty_result(step.result, _swap(*tensors)),
    jvp=_jvp,
)
FUNCTIONS = dict.fromkeys(
    ("sym_matvec", "sym_solve", "sym_invert"), lambda step, *inputs: POSDEF(step, *_swap(*inputs))
)
