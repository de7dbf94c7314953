"""Only the order of effects can be observed, so only effects need control edges.

Each effect gets an edge from the effects that had a path to it, unless another of them lay on such a path.
All other nodes are unwrapped, which opens their ops to fusion. Only an op at which very many effects meet counts as one
itself, since each pair of an earlier and a later effect would need an edge.
"""

from collections.abc import Iterator

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation
from xdsl.passes import ModulePass
from xdsl.traits import IsTerminator

from netwright.dialects import ctrl
from netwright.ir.effects import is_pure
from netwright.rewrite.control_paths import MOST_SOURCES, blocks_with, predecessors
from netwright.rewrite.pass_registry import define_pass


def _nearest_effects(block: Block) -> dict[Operation, list[Operation]]:
    """Sets of effects are the bits of an integer: in a long graph, most effects lie behind most ops."""
    earlier = {op: predecessors(op) for op in block.ops}
    last_user = {source: op for op, sources in earlier.items() for source in sources}
    effects: list[Operation] = []
    nearest: dict[Operation, list[Operation]] = {}
    behind: dict[Operation, tuple[int, int]] = {}
    for op, sources in earlier.items():
        reached = hidden = 0
        for source in sources:
            its_reached, its_hidden = behind.pop(source) if last_user[source] is op else behind[source]
            reached, hidden = reached | its_reached, hidden | its_hidden
        is_crowded = op in last_user and (reached & ~hidden).bit_count() > MOST_SOURCES
        if is_crowded or (not is_pure(op) and not op.has_trait(IsTerminator)):
            nearest[op] = [effects[number] for number in _bits(reached & ~hidden)]
            reached, hidden = reached | 1 << len(effects), reached
            effects.append(op)
        if op in last_user:
            behind[op] = reached, hidden
    return nearest


def _bits(number: int) -> Iterator[int]:
    while number:
        yield (lowest := number & -number).bit_length() - 1
        number ^= lowest


def _prune(block: Block) -> None:
    nodes, orderings = [op for op in block.ops if isinstance(op, ctrl.NodeOp)], _nearest_effects(block)
    for node in nodes:
        node.operands = []
    ctrl.add_edges(orderings)
    ctrl.unwrap_loose(nodes)


@define_pass("prune-control-edges")
class PruneControlEdges(ModulePass):
    """Remove the control edges that order nothing observable."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for block in blocks_with(op, ctrl.NodeOp):
            _prune(block)
