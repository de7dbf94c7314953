"""The ops inside an op, and what makes two ops the same, as hashable keys. Names and locations never do."""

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


def ops_inside(parent: Operation, ops: list[Operation]) -> list[Operation]:
    """`ops`, and then those that `walk` gives after `parent`. Its generator for each op takes several times as long."""
    for region in parent.regions:
        for block in region.blocks:
            op = block.first_op
            while op is not None:
                ops.append(op)
                if op.regions:
                    ops_inside(op, ops)
                op = op.next_op
    return ops
