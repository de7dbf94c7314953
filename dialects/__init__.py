"""Netwright's dialects, and the context that knows them."""

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Dialect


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


def new_context() -> Context:
    """A context with xDSL's dialects and ours. Each is imported when it is first used."""
    context = Context()
    for name, load in (get_all_dialects() | {"nn": _nn, "ctrl": _ctrl, "kept": _kept, "simd": _simd}).items():
        context.register_dialect(name, load)
    return context
