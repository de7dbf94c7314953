"""A native reduction moves down to the element-wise op that alone reads it, so that the two can become one kernel."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.linalg.ops import GenericOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.placement import native_target
from netwright.loops.nests import Nest
from netwright.rewrite.pass_registry import define_pass


@define_pass("sink-reductions")
class SinkReductions(ModulePass):
    """Move each native reduction on tensors to just before its element-wise user, which can then be its epilogue."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for each in [each for each in op.walk() if isinstance(each, GenericOp) and len(each.results) == 1]:
            user = each.results[0].get_user_of_unique_use()
            if not (native_target(each) and isinstance(user, GenericOp) and user.parent is each.parent):
                continue
            if native_target(user) and (fill := Nest(each).fill) and fill.res[0].has_one_use() and Nest(user).is_map:
                fill.detach()
                each.detach()
                Rewriter.insert_op([fill, each], InsertPoint.before(user))
