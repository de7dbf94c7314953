"""The library kernels by name, which is how lowered IR refers to them."""

from collections.abc import Callable
from typing import Any, TypeVar

from netwright.runtime.errors import NetwrightError

_Kernel = TypeVar("_Kernel", bound=Callable[..., Any])

LIBRARY: dict[str, Callable[..., Any]] = {}


class KernelError(ValueError):
    """The data is not what the op accepts."""


def library_kernel(function: _Kernel) -> _Kernel:
    name = function.__name__
    if not name.isidentifier() or function.__closure__:
        raise NetwrightError(f"the kernel {name} must be a plain `def`, since generated code carries its source")
    if name in LIBRARY and LIBRARY[name].__module__ != function.__module__:
        raise NetwrightError(f"there is a library kernel called {name!r} already")
    LIBRARY[name] = function
    return function
