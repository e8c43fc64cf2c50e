"""Drop-ins for PyTorch's functions. Those of `fastfields` itself take tensors as they are."""

from ._grid_sample import grid_sample

__all__ = ["grid_sample"]
