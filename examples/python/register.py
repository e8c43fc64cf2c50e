"""Registers two 3-D images with Adam: an affine by mutual information, and then a diffeomorphism
by local correlation. Tensors are (batch, channel, X, Y, Z), as in VoxelMorph and MONAI."""

from collections.abc import Callable

import fastfields as ff
import torch
from torch import Tensor

SHAPE, HALF = (40, 48, 32), (20, 24, 16)
CENTRE = (torch.tensor(SHAPE) - 1) / 2


def matrix_of(change: Tensor) -> Tensor:
    """`change` (3, 4) is in voxels at the image's faces, so one learning rate suits all of it."""
    linear = torch.eye(3) + change[:, :3] / CENTRE
    return torch.column_stack([linear, CENTRE - linear @ CENTRE + change[:, 3]])


def flow_of(parameters: Tensor) -> Tensor:
    """Smooths the parameters into a velocity, integrates that, and upsamples the result."""
    velocity = ff.gaussian(parameters, 2, channel_axis=1)
    return ff.resize(2 * ff.exp(velocity, steps=6, channel_axis=1), SHAPE, channel_axis=1)


def warp(image: Tensor, change: Tensor, flow: Tensor) -> Tensor:
    matrix = matrix_of(change)
    return ff.pull(image, displacement=flow, affine=matrix, channel_axis=1, component_axis=1)


def minimise(loss: Callable[[], Tensor], parameters: Tensor, rate: float, steps: int) -> None:
    optimiser = torch.optim.Adam([parameters.requires_grad_()], lr=rate)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
    parameters.requires_grad_(False)


def register(fixed: Tensor, moving: Tensor) -> tuple[Tensor, Tensor]:
    change, parameters = torch.zeros(3, 4), torch.zeros(1, 3, *HALF)
    no_flow = torch.zeros(1, 3, *SHAPE)
    ranges = [(float(image.min()), float(image.max())) for image in (fixed, moving)]

    def affine_loss() -> Tensor:
        warped = warp(moving, change, no_flow)
        return -ff.mutual_information(fixed, warped, ndim=3, range=ranges, channel_axis=1).mean()

    def deformable_loss() -> Tensor:
        flow = flow_of(parameters)
        folding = torch.relu(-ff.jacobian_det(flow, channel_axis=1)).mean()
        lncc = ff.lncc(fixed, warp(moving, change, flow), 7, ndim=3, channel_axis=1)
        return 10 * folding - lncc.mean()

    minimise(affine_loss, change, 0.2, 40)
    minimise(deformable_loss, parameters, 0.3, 80)
    return change, flow_of(parameters)


def main() -> None:
    torch.manual_seed(0)
    moving = ff.gaussian(torch.randn(1, 1, *SHAPE), 2, ndim=3)
    truth = torch.randn(3, 4), flow_of(8 * torch.randn(1, 3, *HALF))
    fixed = 1000 - 300 * warp(moving, *truth).mul(10).tanh()  # another contrast
    found = register(fixed, moving)

    # Warping an image of coordinates shows where each voxel comes from.
    grid = torch.stack(torch.meshgrid(*map(torch.arange, SHAPE), indexing="ij"))[None].float()
    before, after = (
        (x - warp(grid, *truth)).norm(dim=1).median() for x in (grid, warp(grid, *found))
    )
    print(f"median error: {before:.2f} voxels before, {after:.2f} after")
    assert after < 0.2 < 1 < before
    assert ff.jacobian_det(found[1], channel_axis=1).min() > 0


if __name__ == "__main__":
    main()
