"""These tests run on a GPU in a CUDA=1 build, and on the emulator in a CUDA=host build."""

from gpu_support import cupy_gpu, gpu, torch_gpu

__all__ = ["cupy_gpu", "gpu", "torch_gpu"]
