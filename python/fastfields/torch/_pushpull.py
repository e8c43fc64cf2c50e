"""pull, push, count, grad and hess as an operator, and their gradients."""

from typing import NamedTuple

import torch
from torch import Tensor

from .. import _core
from .._library import Layout, Step
from ._chain import through_coordinates
from ._operator import Operator
from ._plain import PLAIN, empty, in_huge_pages
from ._route import Operands


class Backward(NamedTuple):
    step: Step
    wanted: tuple[bool, ...]  # for the source, the points and the affine


def _fake(step: Step, source: Tensor, points: Tensor, affine: Tensor) -> Tensor:
    return empty(step.result, affine if points is None else points)


def _empty_gradients(options: Backward, d_out: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    """An operator cannot return None, so a gradient that is not wanted has no elements."""
    pairs = zip(inputs, options.wanted, strict=True)
    return tuple([torch.empty_like(x) if wanted else d_out.new_empty(0) for x, wanted in pairs])


def _backward_kernel(
    options: Backward, d_out: Tensor, source: Tensor, points: Tensor, affine: Tensor
) -> tuple[Tensor, ...]:
    step, export = options.step, PLAIN.export
    gradients = _empty_gradients(options, d_out, source, points, affine)
    pairs = zip(gradients, options.wanted, strict=True)
    arrays = [export(in_huge_pages(gradient)) if wanted else None for gradient, wanted in pairs]
    arrays = [*arrays, export(d_out), export(source)]
    getattr(_core, f"{step.name}_backward")(
        PLAIN.context(d_out),
        *(arrays[1:-1] if source is None else arrays),
        PLAIN.coords(step, points, affine),
        step.sampling,
    )
    return gradients


def _backward(step: Step, inputs: Operands, wanted: tuple[bool, ...], d_out: Tensor) -> Operands:
    if step.name == "hess":
        raise NotImplementedError("hess has no gradient: detach its arguments or its result")
    if step.sampling.abs and (wanted[1] or wanted[2]):
        raise NotImplementedError("grad with abs=True has no gradient with respect to the points")
    if torch.is_grad_enabled() and step.name != "grad":
        return _differentiable_backward(step, wanted, d_out, *inputs)
    gradients = _BACKWARD(Backward(step, wanted), d_out, *inputs)
    return tuple([g if is_wanted else None for g, is_wanted in zip(gradients, wanted, strict=True)])


def _differentiable_backward(
    step: Step, wanted: tuple[bool, ...], d_out: Tensor, *inputs: Tensor
) -> Operands:
    """The backward pass of pull, push or count, from operators that have their own."""
    source, points, affine = inputs
    ndim = affine.shape[-1] - 1 if points is None else points.shape[-1]
    field, values = (source, d_out) if step.name == "pull" else (d_out, source)
    is_grid = points is not None and not step.displaced
    batch = d_out.shape[: (field if is_grid else d_out).ndim - ndim - 1]
    if is_grid:
        sizes = points.shape[len(batch) : -1]
    elif values is None and points is None:
        sizes = step.points_shape[:ndim]
    else:
        sizes = (points if values is None else values).shape[-ndim - 1 : -1]
    linear = step._replace(sampling=step.sampling._replace(fill=0.0), points_shape=(-1, -1, -1))

    def run(name: str, array: Tensor, *shape: int) -> Tensor:
        result = Layout((*batch, *shape), step.result.dtype)
        return PUSHPULL(linear._replace(name=name, result=result), array, points, affine)

    d_source = None
    if wanted[0] and step.name == "pull":
        d_source = run("push", d_out, *field.shape[-ndim - 1 :]).sum_to_size(source.shape)
    elif wanted[0]:
        d_source = run("pull", d_out, *sizes, field.shape[-1]).sum_to_size(source.shape)
    if not (wanted[1] or wanted[2]):
        return d_source, None, None
    slopes = run("grad", field, *sizes, field.shape[-1], ndim)
    d_voxels = (slopes if values is None else slopes * values[..., None]).sum(-2)
    spatial = field.shape[-ndim - 1 : -1]
    return d_source, *through_coordinates(
        step, spatial, sizes, d_voxels, points, affine, wanted[1:]
    )


def _refuse_backward(options: Backward, *arguments: object) -> Operands:
    raise NotImplementedError(
        "fastfields differentiates pull, push and count twice in the points, and grad only once"
    )


_INPUTS = ("source", "points", "affine")
PUSHPULL: Operator = Operator("pushpull", _INPUTS, Step, PLAIN.pushpull, _fake, _backward)
_BACKWARD: Operator = Operator(
    "pushpull_backward",
    ("d_out", *_INPUTS),
    Backward,
    _backward_kernel,
    _empty_gradients,
    _refuse_backward,
    outputs=3,
)
