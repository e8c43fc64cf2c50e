"""The sym_ functions as an operator, and their gradients."""

from typing import cast

from torch import Tensor

from ..._arrays.layout import Layout
from ..._kernels.posdef import SymStep
from .._eager import EAGER
from .operator import Operands, Operator


def _run(name: str, x: Tensor, matrix: Tensor, shape: tuple[int, ...]) -> Tensor:
    return POSDEF(SymStep(name, Layout(shape, EAGER.type_of(x), order_from=0)), x, matrix, None)


def matrix_gradient(matrix: Tensor, d_product: Tensor, vector: Tensor) -> Tensor:
    """The gradient of `matrix` in its product with `vector`, in the matrix's own form and shape."""
    shape = (*d_product.shape[:-1], matrix.shape[-1])
    return _run("sym_matvec_backward", vector, d_product, shape).sum_to_size(matrix.shape)


def _backward(step: SymStep, inputs: Operands, wanted: tuple[bool, ...], d_out: Tensor) -> Operands:
    if step.name == "sym_invert":
        raise NotImplementedError("sym_invert has no gradient: use sym_solve")
    x, matrix, diagonal = cast(tuple[Tensor, ...], inputs)
    if step.name == "sym_matvec_backward":
        shape = (*d_out.shape[:-1], x.shape[-1])
        return (
            _run("sym_matvec", matrix, d_out, shape).sum_to_size(x.shape) if wanted[0] else None,
            _run("sym_matvec", x, d_out, shape).sum_to_size(matrix.shape) if wanted[1] else None,
            None,
        )
    solves = step.name == "sym_solve"
    d_x: Tensor = POSDEF(step, d_out, matrix, diagonal) if solves or wanted[0] else None
    d_product, factor = d_out, x
    if solves and (wanted[1] or wanted[2]):
        d_product, factor = -d_x, POSDEF(step, x, matrix, diagonal)
    return (
        d_x.sum_to_size(x.shape) if wanted[0] else None,
        matrix_gradient(matrix, d_product, factor) if wanted[1] else None,
        matrix_gradient(diagonal, d_product, factor) if wanted[2] else None,
    )


POSDEF: Operator = Operator("posdef", ("x", "matrix", "diagonal"), SymStep, _backward)
FUNCTIONS = dict.fromkeys(("sym_matvec", "sym_solve", "sym_invert"), POSDEF)
