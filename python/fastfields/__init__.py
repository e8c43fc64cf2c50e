"""Kernels for dense image fields, on CPU and CUDA."""

from ._core import version as __version__

__all__ = ["__version__"]
