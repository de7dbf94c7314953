from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.ir.effects import is_dead


def erase_dead_ops(root: Operation) -> None:
    # Users come after their operands, so one walk from the end finds whole dead chains.
    for op in list(root.walk(reverse=True, region_first=True)):
        if op is not root and is_dead(op):
            Rewriter.erase_op(op)


@dataclass(frozen=True)
class Dce(ModulePass):
    """Remove pure ops whose results nothing uses."""

    name = "dce"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        erase_dead_ops(op)
