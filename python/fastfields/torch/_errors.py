"""The errors of the drop-ins, which code written for PyTorch still catches."""


class ArgumentError(ValueError, RuntimeError):
    """A bad shape: a RuntimeError in PyTorch, and a ValueError in the rest of fastfields."""


class ArgumentTypeError(TypeError, RuntimeError):
    """Likewise, a bad type."""
