"""Changes to xDSL itself. None alters what it computes: they fix a race, and spare it work that it repeats."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

from xdsl import builder
from xdsl.dialects.builtin import AffineMapAttr, DenseArrayBase, IntegerType, MemRefType, TensorType
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation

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
