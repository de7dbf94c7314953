"""Each `kept.node` becomes the ops in its region. ONNX export then loses the node, but other passes see the ops."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import ctrl, kept, nn
from netwright.rewrite.pass_registry import define_pass


def _inline(node: kept.KeptNodeOp, end: nn.YieldOp) -> None:
    Rewriter.inline_block(node.meaning.block, InsertPoint.before(node), node.operands)
    Rewriter.replace_op(node, [], end.operands)
    Rewriter.erase_op(end)


def _copy_constants_in(node: kept.KeptNodeOp) -> None:
    body = node.meaning.block
    for operand, argument in zip(node.operands, body.args):
        if argument.first_use and isinstance(operand.owner, nn.ConstantOp):
            Rewriter.insert_op(copy := operand.owner.clone(), InsertPoint.at_start(body))
            argument.replace_all_uses_with(copy.results[0])


@define_pass("expand-kept-nodes")
class ExpandKeptNodes(ModulePass):
    """Replace each ONNX node that was preserved for export by the `nn` ops that compute it, unless it defines sizes."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        ops = list(op.walk())
        # A control edge may rely on each result coming after every operand.
        has_edges = any(isinstance(each, ctrl.NodeOp) for each in ops)
        for node in (each for each in ops if isinstance(each, kept.KeptNodeOp)):
            end = node.meaning.block.last_op
            if isinstance(end, nn.YieldOp) and end.operand_types == node.result_types and not has_edges:
                _inline(node, end)
            else:
                _copy_constants_in(node)
