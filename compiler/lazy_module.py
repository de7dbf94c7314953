"""The module that a compiled model keeps. xDSL's IR cannot be pickled, so it travels as text and arrays."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from netwright.compiler.plugins import entry_point
from netwright.runtime.folder import StoredModule
from netwright.support.locks import Lock

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


class LazyModule:
    """Text is parsed, and xDSL imported, only when somebody asks for the module."""

    def __init__(self, module: ModuleOp | StoredModule, is_graph: bool = True) -> None:
        self.is_graph = is_graph
        self._stored = module if isinstance(module, StoredModule) else None
        self._module = None if isinstance(module, StoredModule) else module
        # Even printing and cloning write to the IR for a moment.
        self._lock = Lock()

    def __reduce__(self) -> tuple[type[LazyModule], tuple[StoredModule, bool]]:
        return LazyModule, (self.stored(), self.is_graph)

    @entry_point
    def copy(self, sizes: Mapping[str, int] | None = None) -> ModuleOp:
        """A module for the caller to change, with values for the named `sizes`."""
        from netwright.ir.functions import entry_function
        from netwright.ir.specialize import specialize

        with self._lock:
            if self._module is None:
                assert self._stored is not None
                self._module = _parse(self._stored)
            module = self._module.clone()
        if sizes:
            specialize(entry_function(module), sizes)
        return module

    def released_bytes(self) -> int:
        """Of the weights that `stored` would have to compute again from their packed copies."""
        if self._stored is not None:
            return 0
        from netwright.dialects.nn import ConstantOp

        assert self._module is not None
        with self._lock:
            constants = [op.data for op in self._module.walk() if isinstance(op, ConstantOp)]
        return sum(constant.nbytes for constant in constants if constant.is_released)

    def stored(self) -> StoredModule:
        with self._lock:
            if self._stored is None:
                from netwright.text.printer import text_and_weights

                assert self._module is not None
                self._stored = StoredModule(*text_and_weights(self._module))
            return self._stored


def _parse(stored: StoredModule) -> ModuleOp:
    from xdsl.dialects.builtin import NameLoc, UnknownLoc

    from netwright.dialects import new_context
    from netwright.ir.locations import node_location, where
    from netwright.ir.verify import verify
    from netwright.text.parser import parse_module

    name = "<the kept graph>"
    module = parse_module(new_context(), stored.text, name, weights=stored.weights)
    verify(module)  # The text of a folder may have been damaged.
    for op in module.walk():
        # Errors name the places of the source, not those in this text.
        if (where(op) or "").startswith(name):
            op.location = node_location(op.location.desc.data) if isinstance(op.location, NameLoc) else UnknownLoc()
    return module
