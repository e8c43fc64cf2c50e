"""Registers two images by gradient descent on an affine and a smooth displacement."""

import fastfields as ff
import torch
from torch import Tensor

SIZE, KNOTS, STEPS = 64, 5, 150


def smooth(coefficients: Tensor) -> Tensor:
    """Stretches a cubic spline of shape (n, n, channels) over the whole image."""
    step = (len(coefficients) - 1) / (SIZE - 1)
    stretch = [[step, 0, 0], [0, step, 0]]
    return ff.pull(
        coefficients, affine=stretch, shape=(SIZE, SIZE), order=3, prefilter=False, channel_axis=-1
    )


def warp(image: Tensor, change: Tensor, knots: Tensor) -> Tensor:
    """`change` is in voxels across the whole image, so that one learning rate suits everything."""
    affine = torch.eye(2, 3) + change * torch.tensor([1 / SIZE, 1 / SIZE, 1])
    return ff.pull(image, displacement=smooth(knots), affine=affine, order=3)


def main() -> None:
    torch.manual_seed(0)
    moving = smooth(torch.randn(12, 12, 1))[..., 0]
    fixed = warp(moving, 1.5 * torch.randn(2, 3), 1.5 * torch.randn(KNOTS, KNOTS, 2))

    change = torch.zeros(2, 3, requires_grad=True)
    knots = torch.zeros(KNOTS, KNOTS, 2, requires_grad=True)
    optimiser = torch.optim.Adam([change, knots], lr=0.1)
    errors = []
    for _ in range(STEPS):
        optimiser.zero_grad()
        error = (warp(moving, change, knots) - fixed).square().mean()
        error.backward()
        optimiser.step()
        errors.append(error.item())

    print(f"mean squared error: {errors[0]:.5f} before, {errors[-1]:.5f} after")
    assert errors[-1] < errors[0] / 100


if __name__ == "__main__":
    main()
