"""Streams, graphs, memory and DLPack capsules on the CUDA emulator of a CUDA=host build.

`emulated_cupy` and `emulated_torch` are built on this. The host reaches device memory only by
copies. Streams have CuPy's interface.
"""

import contextlib
import ctypes
import threading
from collections import defaultdict
from ctypes import POINTER, byref, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p

import numpy as np
from fastfields import _core

RUNTIME = ctypes.CDLL(_core.__file__)
HOST_TO_DEVICE, DEVICE_TO_HOST, NON_BLOCKING, GLOBAL_CAPTURE, DL_CUDA = 1, 2, 1, 0, 2


def call(name, *arguments):
    if error := getattr(RUNTIME, name)(*arguments):
        raise RuntimeError(f"{name} failed with error {error}")


class Graph:
    """The library's launches, as the emulator's graphs, and the stand-ins' work between them."""

    def __init__(self):
        self.steps = []

    def launch(self):
        for step in self.steps:
            if callable(step):
                current.stream.enqueue(step)
            else:
                call("cudaGraphLaunch", step, current.stream.handle)


class Stream:
    def __init__(self, *, null=False, non_blocking=True):
        assert non_blocking, "the emulator has no other kind"
        self.handle, self.graph = c_void_p(), None
        if not null:
            call("cudaStreamCreateWithFlags", byref(self.handle), NON_BLOCKING)
        self.ptr = self.handle.value or 0

    def __enter__(self):
        self._previous, current.stream = current.stream, self
        return self

    def __exit__(self, *_):
        current.stream = self._previous

    def synchronize(self):
        call("cudaStreamSynchronize", self.handle)

    def enqueue(self, work):
        """Calls the function after the stream's earlier work, or else adds it to the graph."""
        with self.outside_capture():
            if self.graph:
                self.graph.steps.append(work)
            else:
                self.synchronize()
                work()

    def begin_capture(self):
        self.graph = self.graph or Graph()
        call("cudaStreamBeginCapture", self.handle, GLOBAL_CAPTURE)

    def end_capture(self):
        graph, self.graph = self.graph, None
        graph.steps.append(self._take_launches())
        return graph

    @contextlib.contextmanager
    def outside_capture(self):
        """The array libraries may allocate during a capture, and fastfields itself may not."""
        if self.graph:
            self.graph.steps.append(self._take_launches())
        yield
        if self.graph:
            self.begin_capture()

    def _take_launches(self):
        graph, launches = c_void_p(), c_void_p()
        call("cudaStreamEndCapture", self.handle, byref(graph))
        call("cudaGraphInstantiate", byref(launches), graph, c_uint64(0))
        call("cudaGraphDestroy", graph)
        return launches


class _Current(threading.local):
    stream = Stream(null=True)


current = _Current()


class Pool:
    """As in CuPy and PyTorch, a freed block is reused without waiting, on its own stream."""

    def __init__(self):
        self.free, self.used = defaultdict(list), {}

    def used_bytes(self):
        return sum(size for _, size in self.used.values())

    def allocate(self, size):
        key, address = (current.stream, size), c_void_p()
        if not size:
            return 0
        if self.free[key]:
            address.value = self.free[key].pop()
            current.stream.enqueue(lambda: call("cudaMemset", address, 0xFF, c_size_t(size)))  # NaN
        else:
            with current.stream.outside_capture():
                call("cudaMalloc", byref(address), c_size_t(size))
        self.used[address.value] = key
        return address.value

    def release(self, address):
        if address:
            self.free[self.used.pop(address)].append(address)


POOL = Pool()


class Mirror:
    """A block of device memory for a range of host memory, which `owner` keeps alive."""

    def __init__(self, host, size, owner):
        self.host, self.size, self.owner = host, size, owner
        self.address = POOL.allocate(size)

    def __del__(self, release=POOL.release):
        release(self.address)

    def upload(self):
        self._copy(self.address, self.host, HOST_TO_DEVICE)

    def download(self):
        self._copy(self.host, self.address, DEVICE_TO_HOST)

    def _copy(self, target, source, kind):
        call("cudaMemcpy", c_void_p(target), c_void_p(source), c_size_t(self.size), kind)


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(POINTER(DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def tensor_in(capsule):
    return _capsule_pointer(capsule, b"dltensor").contents


class _Owner(np.ndarray):
    """It takes attributes, and NumPy's capsule keeps it alive."""


def on_device(capsule, mirror):
    """From the capsule of an array in the mirror's host memory, that of its copy on the device."""
    owner = _Owner(1)
    owner.held = capsule, mirror
    result = owner.__dlpack__()
    _capsule_pointer(result, b"dltensor")[0] = tensor_in(capsule)
    tensor = tensor_in(result)
    tensor.data = mirror.address + tensor.data - mirror.host if mirror.size and tensor.data else 0
    tensor.device_type, tensor.device_id = DL_CUDA, 0
    return result
