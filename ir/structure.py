"""What makes two ops the same, as hashable keys. Names and locations never do."""

from collections.abc import Hashable

from xdsl.ir import Block, Operation, SSAValue


def label(op: Operation) -> Hashable:
    """All that tells ops apart except their operands and regions."""
    return op.name, frozenset(op.properties.items()), frozenset(op.attributes.items()), tuple(op.result_types)


def structure(op: Operation, local: dict[SSAValue | Block, int] | None = None) -> Hashable:
    """Equal for ops that do the same to the same values. Values inside regions count by their position."""
    local = {} if local is None else local
    blocks = [block for region in op.regions for block in region.blocks]
    for block in blocks:
        for item in (block, *block.args, *(result for child in block.ops for result in child.results)):
            local[item] = len(local)
    regions = tuple(
        tuple((tuple(block.arg_types), *(structure(child, local) for child in block.ops)) for block in region.blocks)
        for region in op.regions
    )
    references: list[SSAValue | Block] = [*op.operands, *op.successors]
    return label(op), tuple(local.get(item, item) for item in references), regions
