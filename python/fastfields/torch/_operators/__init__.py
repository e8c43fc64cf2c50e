"""The kernels as PyTorch operators, with their gradients."""
