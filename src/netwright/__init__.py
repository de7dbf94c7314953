"""Netwright: a neural-network graph compiler in pure Python, on xDSL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netwright.runtime.errors import NetwrightError

if TYPE_CHECKING:
    from netwright.api import CompiledModel, compile, equal, load, optimize, save

__all__ = ["CompiledModel", "NetwrightError", "compile", "equal", "load", "optimize", "save"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # On demand, so that `netwright.runtime` can be imported without xDSL.
    if name in __all__:
        return getattr(import_module("netwright.api"), name)
    raise AttributeError(f"module 'netwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
