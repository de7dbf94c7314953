"""Input axes of one name are nearly always equal where they meet, and code that assumes so is simpler and faster.

`floordiv(64*broadcast(seq, "seq'2"), 16*seq)` heads, for one, are then 4.
"""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, TensorType

from netwright.ir import functions
from netwright.ir.levels import needs_lowering
from netwright.ir.sizes import Size, SizeExpr, symbol, symbols_in
from netwright.ir.specialize import assume_equal_sizes
from netwright.ir.types import spec_of
from netwright.runtime.signature import declared_name
from netwright.support.errors import NetwrightError


def _meetings(size: Size) -> Iterator[set[str]]:
    """Sizes that are only added or multiplied, as by a concat, may well differ."""
    for monomial in size.terms if isinstance(size, SizeExpr) else ():
        for factor in monomial:
            if factor.name in ("broadcast", "floordiv"):
                yield set[str]().union(*map(symbols_in, factor.args))


def _representatives(module: ModuleOp) -> dict[str, Size]:
    types = (type for op in module.walk() for type in op.result_types if isinstance(type, TensorType))
    groups: dict[str, set[str]] = {}
    for names in (
        names for size in {size for type in types for size in spec_of(type).shape} for names in _meetings(size)
    ):
        for declared in set(map(declared_name, names)):
            group = set[str]().union(*(groups.get(x, {x}) for x in names if declared_name(x) == declared))
            groups |= dict.fromkeys(group, group)
    return {name: symbol(min(group)) for name, group in groups.items() if name != min(group)}


def with_shared_sizes(module: ModuleOp) -> ModuleOp:
    if not needs_lowering(functions.entry_function(module)) or not (equal := _representatives(module)):
        return module
    try:
        assume_equal_sizes(functions.entry_function(merged := module.clone()), equal)
    except NetwrightError:
        return module
    return merged
