"""Presents PyTorch's CPU tensors to the binding as CUDA ones, on the CUDA emulator.

The package then takes its CUDA branch for the stream, determinism and workspace. A tensor's storage
is copied to the device for each call, and back afterwards. PyTorch itself still sees CPU tensors,
so its graphs, its CUDA autocast and the checks of devices need a GPU.
"""

import contextlib
import weakref
from types import SimpleNamespace
from unittest import mock

from fastfields.torch import _eager
from torch.utils.dlpack import to_dlpack

from emulated_cuda import Mirror, current, on_device

_settings = _eager.EagerBackend.settings
_in_use = weakref.WeakValueDictionary()


class _StorageMirror(Mirror):
    """It lives as long as the capsules of one call."""

    def __del__(self):
        current.stream.enqueue(self.download)
        super().__del__()


def _to_dlpack_on_device(tensor):
    storage = tensor.untyped_storage()
    mirror = _in_use.get(storage.data_ptr())
    if mirror is None:
        mirror = _StorageMirror(storage.data_ptr(), storage.nbytes(), storage)
        _in_use[storage.data_ptr()] = mirror
        current.stream.enqueue(mirror.upload)
    return on_device(to_dlpack(tensor), mirror)


def _settings_on_device(backend, like):
    tensor = SimpleNamespace(is_cpu=False, get_device=lambda: 0, new_empty=like.new_empty)
    return _settings(backend, tensor)


@contextlib.contextmanager
def tensors_on(device):
    """Within this, every tensor is on "cuda", or on "cpu"."""
    is_cuda = device == "cuda"
    with (
        mock.patch.object(_eager, "current_stream", lambda _: current.stream.ptr),
        mock.patch.object(_eager, "to_dlpack", _to_dlpack_on_device if is_cuda else to_dlpack),
        mock.patch.object(
            _eager.EagerBackend, "settings", _settings_on_device if is_cuda else _settings
        ),
    ):
        yield
