"""Netwright's dialects, and the context that knows them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Dialect, Operation

from netwright.ir.additions import add, find_plugins, taken
from netwright.runtime.errors import NetwrightError


def _nn() -> Dialect:
    from netwright.dialects.nn import NN

    return NN


def _ctrl() -> Dialect:
    from netwright.dialects.ctrl import CTRL

    return CTRL


def _kept() -> Dialect:
    from netwright.dialects.kept import KEPT

    return KEPT


def _simd() -> Dialect:
    from netwright.dialects.simd import SIMD

    return SIMD


def _linalg() -> Dialect:
    from xdsl.dialects.linalg import Linalg

    import netwright.ir.named_nests  # noqa: F401

    return Linalg


_OURS = {"nn": _nn, "ctrl": _ctrl, "kept": _kept, "simd": _simd}
_ADDED_OPS: dict[str, type[Operation]] = {}
_ADDED_DIALECTS: dict[str, Dialect] = {}


def _check_is_free(dialect: str) -> None:
    if dialect in (*_OURS, "nw") or dialect in get_all_dialects():
        raise taken(f"the dialect {dialect!r}", "xDSL" if dialect in get_all_dialects() else "Netwright")


def add_op(op: type[Operation], module: str) -> None:
    """An op of a plugin. The first part of its name makes a dialect."""
    if not re.fullmatch(r"[A-Za-z_]\w*(\.\w+)+", op.name, re.ASCII):
        raise NetwrightError(f"an op's name is like 'my_dialect.my_op', not {op.name!r}")
    _check_is_free(op.dialect_name())
    if _ADDED_OPS.get(op.name) is not op:
        add(_ADDED_OPS, op.name, op, f"the op {op.name!r}", module)


def add_dialect(dialect: Dialect, module: str) -> None:
    _check_is_free(dialect.name)
    if _ADDED_DIALECTS.get(dialect.name) is not dialect:
        add(_ADDED_DIALECTS, dialect.name, dialect, f"the dialect {dialect.name!r}", module)
    for op in dialect.operations:
        add_op(op, module)


def _added(name: str) -> Dialect:
    ops = [op for op in _ADDED_OPS.values() if op.dialect_name() == name]
    return replace(_ADDED_DIALECTS.get(name, Dialect(name)), _operations=ops)


def dialects() -> dict[str, Callable[[], Dialect]]:
    """Ours, and those of plugins."""
    find_plugins()
    added = [*_ADDED_DIALECTS, *(op.dialect_name() for op in _ADDED_OPS.values())]
    return {**_OURS, **{name: partial(_added, name) for name in added}}


def new_context() -> Context:
    """A context with xDSL's dialects, ours and those of plugins. Each is imported when it is first used."""
    context = Context()
    for name, load in (get_all_dialects() | {"linalg": _linalg} | dialects()).items():
        context.register_dialect(name, load)
    return context
