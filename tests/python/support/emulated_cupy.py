"""A stand-in for the part of CuPy that fastfields and its tests use, on the CUDA emulator.

An array's values are in device memory. NumPy does the element-wise work, on a copy, in the order of
the current stream. Like CuPy, this refuses to mix in NumPy arrays, and to copy to or from the host
during a capture. It has two devices, which the library sees as one, and computes only on the
current one.
"""

import threading
from types import SimpleNamespace

import numpy as np
from numpy.lib.stride_tricks import as_strided

from emulated_cuda import DL_CUDA, POOL, Mirror, Stream, current, on_device, tensor_in


class _Devices(threading.local):
    def __init__(self):
        self.stack = [0]


_devices = _Devices()


class Device:
    def __init__(self, id):
        self.id = id

    def __enter__(self):
        _devices.stack.append(self.id)

    def __exit__(self, *_):
        _devices.stack.pop()


cuda = SimpleNamespace(
    Device=Device,
    Stream=Stream,
    get_current_stream=lambda: current.stream,
    runtime=SimpleNamespace(getDeviceCount=lambda: 2),
)


def is_available():
    return True


def get_default_memory_pool():
    return POOL


def _view(function):
    """NumPy's function for a view, on an array of this module."""

    def make(array, *arguments):
        view = function(array._host, *arguments)
        assert not view.size or np.may_share_memory(view, array._mirror.owner), "not a view"
        return ndarray(view, array._mirror, array.device)

    return make


def _on_host(values):
    for value in values:
        if isinstance(value, np.ndarray) and value.ndim:
            raise TypeError("Unsupported type <class 'numpy.ndarray'>")
        if isinstance(value, ndarray) and value.device.id != _devices.stack[-1]:
            raise ValueError("the array is not on the current device")
    return [value._host if isinstance(value, ndarray) else value for value in values]


def _modify(function, out, *arguments):
    """Enqueues `function(out, *arguments)`, which writes to its first argument."""
    hosts = _on_host((out, *arguments))

    def work():
        for array in (out, *arguments):
            if isinstance(array, ndarray):
                array._mirror.download()
        with np.errstate(all="ignore"):
            function(*hosts)
        out._mirror.upload()

    current.stream.enqueue(work)
    return out


def _kernel(function):
    """NumPy's function for new values, on arrays of this module."""

    def run(*arguments, out=None):
        if out is None:
            with np.errstate(all="ignore"):  # the host's values are stale, and give only the type
                out = _allocate(np.empty_like(function(*_on_host(arguments))))
        return _modify(lambda target, *hosts: np.copyto(target, function(*hosts)), out, *arguments)

    return run


def _refuse_capture():
    if current.stream.graph:
        raise RuntimeError("the current stream is capturing, so transfers are disallowed")


def _basic_index(host, key):
    """It gives an array of no axes where NumPy gives a number."""
    key = key if isinstance(key, tuple) else (key,)
    return host[key if ... in key else (*key, ...)]


class ndarray:
    __array_ufunc__ = None

    def __init__(self, host, mirror, device):
        self._host, self._mirror, self.device = host, mirror, device
        for name in ("shape", "strides", "ndim", "size", "dtype", "itemsize"):
            setattr(self, name, getattr(host, name))
        self.flags = SimpleNamespace(c_contiguous=host.flags.c_contiguous)

    def __array__(self, *_, **__):
        raise TypeError("Implicit conversion to a NumPy array is not allowed")

    def __dlpack_device__(self):
        return DL_CUDA, self.device.id

    def __dlpack__(self, *, stream):
        assert stream == -1, "no other stream is waited for"
        in_owner = self._host.ctypes.data - self._mirror.host if self.size else 0
        first = self._mirror.owner.ravel("K").view("u1")[in_owner:][: self.itemsize]
        capsule = as_strided(first.view(self.dtype), self.shape, self.strides).__dlpack__()
        for axis, stride in enumerate(self.strides):  # CuPy divides them as unsigned numbers
            tensor_in(capsule).strides[axis] = stride % 2**64 // self.itemsize
        return on_device(capsule, self._mirror)

    def __len__(self):
        return len(self._host)

    def __bool__(self):
        return bool(self.get())

    def __setitem__(self, key, value):
        _modify(np.ndarray.__setitem__, self, key, value)

    def __iadd__(self, other):
        return _modify(np.ndarray.__iadd__, self, other)

    def get(self):
        _refuse_capture()
        _on_host([self])
        current.stream.enqueue(self._mirror.download)
        return self._host.copy()

    __getitem__ = _view(_basic_index)
    squeeze, swapaxes = _view(np.squeeze), _view(np.swapaxes)
    transpose = _view(np.ndarray.transpose)
    real, imag = property(_view(np.real)), property(_view(np.imag))
    __eq__, __ne__ = _kernel(np.equal), _kernel(np.not_equal)
    __lt__, __ge__ = _kernel(np.less), _kernel(np.greater_equal)
    all, clip = _kernel(np.all), _kernel(np.clip)
    astype, copy = _kernel(np.ndarray.astype), _kernel(np.ndarray.copy)


def _allocate(host):
    return ndarray(host, Mirror(host.ctypes.data, host.nbytes, host), Device(_devices.stack[-1]))


def empty(shape, dtype):
    return _allocate(np.empty(shape, dtype))


def empty_like(prototype, dtype, *, shape=None):
    return _allocate(np.empty_like(prototype._host, dtype, shape=shape))


def asarray(value):
    if isinstance(value, ndarray):
        if value.device.id == _devices.stack[-1]:
            return value
        with value.device:
            value = value.get()
    host = np.array(value, order="A")
    if host.ndim:  # a number is filled in by a kernel
        _refuse_capture()
    return _modify(lambda target: np.copyto(target, host), _allocate(np.empty_like(host)))


def may_share_memory(a, b):
    return np.may_share_memory(a._host, b._host)


def nan_to_num(x, copy=True):
    return _kernel(np.nan_to_num)(x, out=None if copy else x)


atleast_1d, broadcast_to, moveaxis = map(_view, (np.atleast_1d, np.broadcast_to, np.moveaxis))
abs, clip, copysign, rint = map(_kernel, (np.abs, np.clip, np.copysign, np.rint))
greater_equal, take, where = map(_kernel, (np.greater_equal, np.take, np.where))
