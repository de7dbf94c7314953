"""From a module to a model of some back end."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from netwright.compiler.backends import BACKENDS
from netwright.compiler.model import CompiledModel, Options
from netwright.dialects.nn.opaque import check_runnable
from netwright.ir.calls import keep_only
from netwright.ir.functions import entry_function
from netwright.ir.verify import verify
from netwright.support.errors import unknown_name
from netwright.transforms.convert_linalg_to_nn import raise_linalg


def isolate(module: ModuleOp, entry: str | None = None, must_run: bool = True) -> ModuleOp:
    """A copy of `module` with only the entry function, and those that it calls."""
    copy = module.clone()
    function = entry_function(copy, entry)
    keep_only(function, copy)
    if must_run:
        check_runnable(copy)
    return copy


@dataclass(frozen=True)
class ModelFactory:
    backend: str
    options: Options
    entry: str | None = None

    def __post_init__(self) -> None:
        if self.backend not in BACKENDS:
            raise unknown_name("back end", self.backend, BACKENDS)

    def build(self, module: ModuleOp) -> CompiledModel:
        verify(module)
        module = isolate(module, self.entry)
        raise_linalg(module)
        return BACKENDS[self.backend](module, self.options)
