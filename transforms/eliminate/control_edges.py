"""Only the order of effects can be observed, so only effects need control edges.

Each effect gets an edge from the nearest effects that had a path to it. All other nodes are unwrapped,
which opens their ops to fusion.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block
from xdsl.passes import ModulePass
from xdsl.traits import IsTerminator

from netwright.dialects import ctrl
from netwright.ir.effects import is_pure
from netwright.transforms.paths import Bridges, blocks_with, predecessors


def _prune(block: Block) -> None:
    nodes = [op for op in block.ops if isinstance(op, ctrl.NodeOp)]
    effects = [op for op in block.ops if not is_pure(op) and not op.has_trait(IsTerminator)]
    bridges = Bridges(block, set(block.ops) - set(effects))
    orderings = {effect: bridges.behind(predecessors(effect)) for effect in effects}
    for node in nodes:
        node.operands = []
    ctrl.add_edges(orderings)
    ctrl.unwrap_loose(nodes)


@dataclass(frozen=True)
class PruneControlEdges(ModulePass):
    """Remove the control edges that order nothing observable."""

    name = "prune-control-edges"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for block in blocks_with(op, ctrl.NodeOp):
            _prune(block)
