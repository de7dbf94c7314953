"""Changes to xDSL itself. None alters what it computes: they fix a race, and spare it work that it repeats."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

from xdsl import builder
from xdsl.dialects.builtin import AffineMapAttr, DenseArrayBase, IntegerType, MemRefType, SymbolRefAttr, TensorType
from xdsl.ir import Block, Operation, OpOperands, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.traits import SymbolTable

from netwright.ir.long_lists import MANY_OPERANDS, find_symbol, set_one_of_many_operands

# Each linalg op that xDSL builds puts a hook on `Operation`, and takes it off again. Two threads that do so at once
# spoil all later ops of the process. The hook itself is per thread, so it goes on once and stays.
builder._override_operation_post_init()
builder._override_operation_post_init = lambda: Operation.__post_init__


def _remember(kind: type, name: str) -> None:
    """Keep the result of a method on the attribute, which never changes."""
    method, key = getattr(kind, name), f"_known_{name}"

    @wraps(method)
    def remembered(self: Any) -> Any:
        known = self.__dict__
        return known[key] if key in known else known.setdefault(key, method(self))

    setattr(kind, name, remembered)


def _sharing_integer_arrays(from_list: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Most ops of linalg and memref have several, with the same few values. Floats may be equal and yet differ."""
    shared = lru_cache(4096)(from_list)
    return lambda data_type, data: (shared if type(data_type) is IntegerType else from_list)(data_type, tuple(data))


def _sharing_traits(get_trait: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """The set of traits is part of the key, since one can be added to a class."""
    shared = lru_cache(4096)(lambda kind, traits, trait: get_trait(kind, trait))
    return lambda kind, trait: shared(kind, kind.traits.traits, trait)


_set_one_of_few_operands, _search_for_symbol = OpOperands.__setitem__, SymbolTable.lookup_symbol


def _set_operand(operands: OpOperands, index: int, value: SSAValue) -> None:
    if len(operands._op._operands) < MANY_OPERANDS:
        return _set_one_of_few_operands(operands, index, value)
    set_one_of_many_operands(operands._op, index, value)


def _lookup_symbol(op: Operation, name: Any) -> Operation | None:
    table: Operation | None = op
    while table is not None and not table.has_trait(SymbolTable):
        table = table.parent_op()
    if table is None or not isinstance(name, SymbolRefAttr) or name.nested_references:
        return _search_for_symbol(op, name)
    return find_symbol(table, name.root_reference.data)


OpOperands.__setitem__ = _set_operand  # type: ignore
SymbolTable.lookup_symbol = staticmethod(_lookup_symbol)  # type: ignore[method-assign]
# xDSL compares these by identity too, but in Python, and they are the keys of most of our tables.
for _kind in (SSAValue, Operation, IRDLOperation, Block, Region):
    _kind.__hash__, _kind.__eq__ = object.__hash__, object.__eq__  # type: ignore[method-assign]
for _attribute in (MemRefType, TensorType, AffineMapAttr, IntegerType):
    _remember(_attribute, "__hash__")
_remember(MemRefType, "get_shape")
_remember(TensorType, "get_shape")
_remember(DenseArrayBase, "get_values")
DenseArrayBase.from_list = staticmethod(_sharing_integer_arrays(DenseArrayBase.from_list))  # type: ignore
Operation.get_trait = classmethod(_sharing_traits(vars(Operation)["get_trait"].__func__))  # type: ignore
