"""The sym_ functions as an operator, and their gradients."""

from typing import cast

from torch import Tensor

from ..._arrays.backend import Layout, SymStep
from .._eager import PLAIN, empty
from .._modes import Operands
from .operator import Operator


def _fake(step: SymStep, matrix: Tensor, vector: Tensor, diagonal: Tensor) -> Tensor:
    return empty(PLAIN.laid_out_like(step.result, matrix if vector is None else vector), matrix)


def matrix_gradient(matrix: Tensor, d_product: Tensor, vector: Tensor) -> Tensor:
    """Of `matrix` times `vector`, in the matrix's own form and shape."""
    result = Layout((*d_product.shape[:-1], matrix.shape[-1]), PLAIN.type_of(vector))
    return POSDEF(SymStep("matvec_backward", result), d_product, vector, None).sum_to_size(
        matrix.shape
    )


def _backward(step: SymStep, inputs: Operands, wanted: tuple[bool, ...], d_out: Tensor) -> Operands:
    if step.name == "invert":
        raise NotImplementedError("sym_invert has no gradient: use sym_solve")
    matrix, vector, diagonal = cast(tuple[Tensor, ...], inputs)
    if step.name == "matvec_backward":
        product = SymStep(
            "matvec", Layout((*d_out.shape[:-1], vector.shape[-1]), step.result.dtype)
        )
        return (
            POSDEF(product, d_out, vector, None).sum_to_size(matrix.shape) if wanted[0] else None,
            POSDEF(product, d_out, matrix, None).sum_to_size(vector.shape) if wanted[1] else None,
            None,
        )
    solves = step.name == "solve"
    d_vector: Tensor = POSDEF(step, matrix, d_out, diagonal) if solves or wanted[1] else None
    d_product, factor = d_out, vector
    if solves and (wanted[0] or wanted[2]):
        d_product, factor = -d_vector, POSDEF(step, matrix, vector, diagonal)
    return (
        matrix_gradient(matrix, d_product, factor) if wanted[0] else None,
        d_vector.sum_to_size(vector.shape) if wanted[1] else None,
        matrix_gradient(diagonal, d_product, factor) if wanted[2] else None,
    )


POSDEF: Operator = Operator(
    "posdef", ("matrix", "vector", "diagonal"), SymStep, PLAIN.posdef, _fake, _backward
)
