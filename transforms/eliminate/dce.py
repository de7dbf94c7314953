from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.rewrite.dead_code import erase_dead_ops
from netwright.rewrite.pass_registry import define_pass


@define_pass("dce")
class Dce(ModulePass):
    """Remove pure ops whose results nothing uses."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        erase_dead_ops(op)
