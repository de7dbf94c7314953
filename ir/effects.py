"""Which ops may be removed or merged."""

from collections.abc import Set

from xdsl.ir import Operation
from xdsl.traits import IsTerminator, RecursiveMemoryEffect, SymbolOpInterface, is_side_effect_free

from netwright.ir.semantics import defined_sizes, purity


def is_pure(op: Operation) -> bool:
    """Whether `op` does nothing but compute its results."""
    if op.has_trait(IsTerminator) or op.has_trait(SymbolOpInterface):
        return False
    rule = purity.of(op)
    if rule and not rule(op):
        return False
    if rule or op.has_trait(RecursiveMemoryEffect, value_if_unregistered=False):
        inner = (child for region in op.regions for block in region.blocks for child in block.ops)
        return all(child.has_trait(IsTerminator) or is_pure(child) for child in inner)
    return is_side_effect_free(op)


def is_dead(op: Operation, needed_symbols: Set[str] | None = None) -> bool:
    """An op that defines a size may be needed for that alone, unless `needed_symbols` shows that it is not."""
    if any(result.first_use for result in op.results) or not is_pure(op):
        return False
    defined = defined_sizes(op)
    return not defined or (needed_symbols is not None and defined.isdisjoint(needed_symbols))
