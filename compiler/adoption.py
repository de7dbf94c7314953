"""Plain xDSL needs no decorator: a plugin's dialects count, and so does each named pass that its package defines."""

from types import ModuleType

from xdsl.ir import Dialect
from xdsl.passes import ModulePass

import netwright.transforms  # noqa: F401 (our own names are taken first)
from netwright.ir.dialect_registry import add_dialect
from netwright.rewrite.pass_registry import add_pass
from netwright.support.registry import package_of


def adopt_definitions(module: ModuleType) -> None:
    for value in list(vars(module).values()):
        if isinstance(value, Dialect):
            homes = {package_of(each.__module__) for each in (*value.operations, *value.attributes)}
            if package_of(module.__name__) in homes:
                add_dialect(value, module.__name__)
        elif _is_a_named_pass(value) and package_of(value.__module__) == package_of(module.__name__):
            add_pass(value)


def _is_a_named_pass(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, ModulePass) and "name" in vars(value)
