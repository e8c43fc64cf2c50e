"""Runs tools/bench with stand-ins for `torch.cuda` and CuPy, on the CUDA emulator.

Our calls on tensors that were moved to "cuda" run there, and are captured in the emulator's graphs.
PyTorch's own operations stay on the CPU, and SciPy stands in for CuPy. The times mean nothing.
"""

import contextlib
import importlib.machinery
import runpy
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from bench import timing
from fastfields.torch._eager import EagerBackend
from scipy import ndimage

sys.path.append(str(Path(__file__).parents[1] / "python/support"))
from emulated_cuda import Stream, current
from emulated_torch import tensors_on

real_to, real_run, real_grad = torch.Tensor.to, EagerBackend.run, torch.autograd.grad


def to(tensor, target):
    if not isinstance(target, str) or target != "cuda":
        return real_to(tensor, target)
    copy = tensor.clone()
    copy.untyped_storage().is_on_emulator = True
    return copy


def device_of(tensors):
    storages = [tensor.untyped_storage() for tensor in tensors if tensor is not None]
    return tensors_on("cuda" if any(hasattr(s, "is_on_emulator") for s in storages) else "cpu")


def run(backend, step, inputs, out=None):
    with device_of(inputs):
        return real_run(backend, step, inputs, out)


def grad(outputs, inputs, d_out, **options):
    with device_of([d_out]):
        return real_grad(outputs, inputs, d_out, **options)


class TorchStream(Stream):
    cuda_stream = property(lambda self: self.ptr)


class Event:
    def __init__(self, *, enable_timing):
        assert enable_timing

    def record(self):
        current.stream.synchronize()
        self.seconds = time.perf_counter()

    def synchronize(self):
        pass

    def elapsed_time(self, later):
        return 1e3 * (later.seconds - self.seconds)


@contextlib.contextmanager
def capture(graph, *, stream):
    with stream:
        stream.begin_capture()
        yield
        graph.replay = stream.end_capture().launch


def distance_transform_edt(mask, *, float64_distances):
    return ndimage.distance_transform_edt(mask).astype("f8" if float64_distances else "f4")


def add_module(name, like, **more):
    spec = importlib.machinery.ModuleSpec(name, None)
    sys.modules[name] = SimpleNamespace(**vars(like) | more | {"__name__": name, "__spec__": spec})


torch.Tensor.to, EagerBackend.run, torch.autograd.grad = to, run, grad
torch.Tensor.cpu = torch.Tensor.clone
torch.compile = lambda function: function
vars(torch.cuda).update(
    is_available=lambda: True,
    get_device_name=lambda: "The emulator",
    Stream=TorchStream,
    set_stream=lambda stream: setattr(current, "stream", stream),
    current_stream=lambda: current.stream,
    CUDAGraph=SimpleNamespace,
    graph=capture,
    Event=Event,
)
cuda = SimpleNamespace(ExternalStream=lambda pointer: SimpleNamespace(use=lambda: None))
add_module("cupy", np, asnumpy=np.asarray, cuda=cuda)
add_module("cupyx.scipy.ndimage", ndimage, distance_transform_edt=distance_transform_edt)
timing.BATCH_CALLS = timing.MIN_RUNS = timing.MAX_RUNS = 1
runpy.run_module("bench", run_name="__main__")
