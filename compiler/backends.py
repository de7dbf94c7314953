"""The back ends by name. Each takes over a module, and gives a model that runs it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from netwright.compiler.model import CompiledModel, Options
from netwright.support.registry import Registry

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

Backend: TypeAlias = Callable[["ModuleOp", Options], CompiledModel]
_Backend = TypeVar("_Backend", bound=Backend)

BACKENDS: Registry[str, Backend] = Registry("the back end {!r}".format)
for _name in ("numpy", "native", "reference"):
    BACKENDS.defer(_name, f"{__package__}.{_name}_backend")


def define_backend(name: str) -> Callable[[_Backend], _Backend]:
    def register(backend: _Backend) -> _Backend:
        BACKENDS.add(name, backend, backend.__module__)
        return backend

    return register
