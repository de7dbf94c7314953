"""Which ops may be removed or merged."""

from xdsl.ir import Operation
from xdsl.traits import IsTerminator, RecursiveMemoryEffect, SymbolOpInterface, is_side_effect_free


def is_pure(op: Operation) -> bool:
    """Whether `op` does nothing but compute its results."""
    if op.has_trait(IsTerminator) or op.has_trait(SymbolOpInterface):
        return False
    # xDSL gives linalg no effect traits. With results, it works on tensors and writes no memory.
    if op.has_trait(RecursiveMemoryEffect, value_if_unregistered=False) or (
        op.name.startswith("linalg.") and op.results
    ):
        inner = (child for region in op.regions for block in region.blocks for child in block.ops)
        return all(child.has_trait(IsTerminator) or is_pure(child) for child in inner)
    return op.name.startswith(("arith.", "math.")) or is_side_effect_free(op)


def is_dead(op: Operation) -> bool:
    return all(result.first_use is None for result in op.results) and is_pure(op)
