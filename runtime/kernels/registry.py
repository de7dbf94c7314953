"""The library kernels by name, which is how lowered IR refers to them."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from netwright.support.errors import NetwrightError
from netwright.support.registry import Registry

_Kernel = TypeVar("_Kernel", bound=Callable[..., Any])

LIBRARY: Registry[str, Callable[..., Any]] = Registry("the library kernel {!r}".format)


class KernelError(ValueError):
    """Raised by a kernel or by `evaluate` for data that the op does not accept."""


def library_kernel(function: _Kernel) -> _Kernel:
    """A function on NumPy arrays, for a lowering to call. Generated code carries its source."""
    name = function.__name__
    if not inspect.isfunction(function) or not name.isidentifier() or function.__closure__:
        raise NetwrightError(f"the kernel {name} must be a plain `def`, since generated code carries its source")
    LIBRARY.add(name, function, function.__module__)
    return function
