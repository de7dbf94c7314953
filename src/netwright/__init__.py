"""Netwright: a neural-network graph compiler in pure Python, on xDSL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netwright.runtime.errors import NetwrightError
from netwright.runtime.locks import delaying_forks

if TYPE_CHECKING:
    from netwright import ops as ops
    from netwright import training as training
    from netwright.api import CompiledModel as CompiledModel
    from netwright.api import compile as compile
    from netwright.api import difference as difference
    from netwright.api import equal as equal
    from netwright.api import load as load
    from netwright.api import optimize as optimize
    from netwright.api import run_passes as run_passes
    from netwright.api import save as save
    from netwright.api import to_text as to_text
    from netwright.frontends.tracing import tensor as tensor
    from netwright.frontends.tracing import trace as trace
    from netwright.training import grad as grad

__version__ = "0.1.0"

_HOMES = {
    **dict.fromkeys(["CompiledModel", "compile", "difference", "equal", "load", "optimize", "save"], "api"),
    **dict.fromkeys(["run_passes", "to_text"], "api"),
    **dict.fromkeys(["tensor", "trace"], "frontends.tracing"),
    "grad": "training",
}
__all__ = ["NetwrightError", "ops", "training"]
__all__ += list(_HOMES)


@delaying_forks()
def __getattr__(name: str) -> Any:
    # On demand, so that `netwright.runtime` can be imported without xDSL.
    if name in ("ops", "training"):
        return import_module(f"netwright.{name}")
    if name in _HOMES:
        return getattr(import_module(f"netwright.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'netwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
