from collections import ChainMap
from collections.abc import Hashable

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import IsolatedFromAbove

from netwright.ir.effects import is_pure
from netwright.ir.semantics import is_graph_op
from netwright.ir.structure import label, structure
from netwright.ir.traits import commutes
from netwright.rewrite.pass_registry import define_pass


def _key(op: Operation) -> Hashable:
    # Not below graphs: `arith.maximumf` has the trait, but NumPy's choice between two zeros depends on their order.
    return (label(op), frozenset(op.operands)) if commutes(op) and is_graph_op(op) else structure(op)


def _merge_twins_inside(parent: Operation, visible: ChainMap[Hashable, Operation]) -> None:
    for block in (block for region in parent.regions for block in region.blocks):
        known = ChainMap[Hashable, Operation]() if parent.has_trait(IsolatedFromAbove) else visible.new_child()
        for op in block.ops:
            if op.regions:
                _merge_twins_inside(op, known)
            if is_pure(op) and (twin := known.setdefault(_key(op), op)) is not op:
                Rewriter.replace_op(op, [], twin.results)


@define_pass("cse")
class Cse(ModulePass):
    """Merge pure ops that have the same operands, attributes, types and regions.

    The operands of a commutative op match in either order.
    """

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _merge_twins_inside(op, ChainMap())
