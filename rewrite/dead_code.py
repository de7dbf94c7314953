"""Erasing the ops that nothing needs."""

from xdsl.ir import Operation
from xdsl.rewriter import Rewriter

from netwright.ir.effects import is_dead
from netwright.ir.op import GraphOp
from netwright.ir.types import symbols_of


def erase_dead_ops(root: Operation) -> None:
    # Users come after their operands, so one walk from the end finds whole dead chains.
    needed_symbols: set[str] = set()
    for op in list(root.walk(reverse=True, region_first=True)):
        if op is not root and is_dead(op, needed_symbols):
            Rewriter.erase_op(op)
        elif isinstance(op, GraphOp):
            needed_symbols |= op.symbols | symbols_of(t for region in op.regions for t in region.block.arg_types)
