"""Netwright: a neural-network graph compiler in pure Python, on xDSL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netwright.support.errors import NetwrightError
from netwright.support.locks import delaying_forks

if TYPE_CHECKING:
    from netwright import ops as ops
    from netwright import training as training
    from netwright.api.compiling import CompiledModel as CompiledModel
    from netwright.api.compiling import compile as compile
    from netwright.api.models import difference as difference
    from netwright.api.models import equal as equal
    from netwright.api.models import load as load
    from netwright.api.models import optimize as optimize
    from netwright.api.models import run_passes as run_passes
    from netwright.api.models import save as save
    from netwright.api.models import to_text as to_text
    from netwright.api.tracing import tensor as tensor
    from netwright.api.tracing import trace as trace
    from netwright.api.training import grad as grad
    from netwright.runtime.cache import Cache as Cache

__version__ = "0.1.0"

_HOMES = {
    **dict.fromkeys(["CompiledModel", "compile"], "api.compiling"),
    **dict.fromkeys(["difference", "equal", "load", "optimize", "save"], "api.models"),
    **dict.fromkeys(["run_passes", "to_text"], "api.models"),
    **dict.fromkeys(["tensor", "trace"], "api.tracing"),
    "grad": "api.training",
    "Cache": "runtime.cache",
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
