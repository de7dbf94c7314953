"""Where an op came from: a position in a file, an ONNX node's name, or both."""

import re
from contextlib import AbstractContextManager

from xdsl.dialects.builtin import (
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    NameLoc,
    NoneAttr,
    StringAttr,
    UnknownLoc,
)
from xdsl.ir import Attribute, Operation

from netwright.support.errors import errors_at


def node_location(name: str) -> NameLoc:
    return NameLoc(StringAttr(name), NoneAttr())


def name_hint(name: str) -> str | None:
    """`name` as far as xDSL allows it for a value. The real name of an input is in its tags."""
    return re.sub(r"^[^A-Za-z]+|[0-9_]+$", "", re.sub(r"[^A-Za-z0-9]+", "_", name)) or None


def describe(location: Attribute) -> str | None:
    """The place as a diagnostic names it."""
    if isinstance(location, FileLineColLoc):
        return f"{location.filename.data}:{location.line.data}:{location.column.data}"
    if isinstance(location, NameLoc):
        return describe(location.location) or f"node {location.desc.data!r}"
    if isinstance(location, CallSiteLoc):
        return describe(location.callee) or describe(location.caller)
    if isinstance(location, FusedLoc) and isinstance(location.locations, ArrayAttr):
        return next(filter(None, map(describe, location.locations)), None)
    return None


def where(op: Operation | None) -> str | None:
    """The place of `op`, or of the nearest op around it that has one."""
    while op is not None:
        if type(op.location) is not UnknownLoc and (place := describe(op.location)) is not None:
            return place
        op = op.parent_op()
    return None


def errors_in(op: Operation) -> AbstractContextManager[None]:
    return errors_at(where(op))
