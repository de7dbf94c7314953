"""The dialects and ops by name, and the context that knows them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Dialect, Operation

from netwright.support.errors import NetwrightError
from netwright.support.registry import Registry, is_ours, taken

DIALECTS: Registry[str, Dialect] = Registry("the dialect {!r}".format)
OPS: Registry[str, type[Operation]] = Registry("the op {!r}".format)
EXTENSIONS: Registry[str, str] = Registry("the extension of the dialect {!r}".format)
"""As in MLIR: the module that attaches interfaces to the ops of another's dialect, and is loaded along with that."""


def add_dialect(dialect: Dialect, module: str) -> None:
    _check_is_free(dialect.name, module)
    DIALECTS.add(dialect.name, dialect, module)
    for op in dialect.operations:
        add_op(op, module)


def add_op(op: type[Operation], module: str) -> None:
    """The first part of its name makes a dialect, if there is none."""
    if not re.fullmatch(r"[A-Za-z_]\w*(\.\w+)+", op.name, re.ASCII):
        raise NetwrightError(f"an op's name is like 'my_dialect.my_op', not {op.name!r}")
    _check_is_free(op.dialect_name(), module)
    OPS.add(op.name, op, module)


def _check_is_free(dialect: str, module: str) -> None:
    if is_ours(module):
        return
    if dialect in get_all_dialects():
        raise taken(DIALECTS.describe(dialect), "xDSL")
    if dialect in DIALECTS and is_ours(DIALECTS.module_of(dialect)):
        raise taken(DIALECTS.describe(dialect), "Netwright")


def _assembled(name: str) -> Dialect:
    dialect = DIALECTS.get(name, Dialect(name))
    return replace(dialect, _operations=[op for op in OPS.values() if op.dialect_name() == name])


def dialects() -> dict[str, Callable[[], Dialect]]:
    """Ours, and those of plugins."""
    return {name: partial(_assembled, name) for name in (*DIALECTS, *(op.partition(".")[0] for op in OPS))}


def load_extension(dialect: str) -> None:
    if dialect in EXTENSIONS:
        import_module(EXTENSIONS[dialect])


def _extended(name: str, load: Callable[[], Dialect]) -> Dialect:
    load_extension(name)
    return load()


def new_context() -> Context:
    """A context with xDSL's dialects, ours and those of plugins. Each is imported when it is first used."""
    context = Context()
    for name, load in (get_all_dialects() | dialects()).items():
        context.register_dialect(name, partial(_extended, name, load))
    return context
