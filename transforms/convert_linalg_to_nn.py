"""The step up from linalg on tensors to a graph. The rule for each op is in `lowering/raising/`."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.ir.calls import called_by, reachable
from netwright.ir.functions import defined_functions, is_private
from netwright.ir.levels import has_only_graph_ops, is_lowered, needs_lowering
from netwright.ir.placement import place_of
from netwright.rewrite.driver import report_declined
from netwright.rewrite.pass_registry import define_pass
from netwright.support.errors import NetwrightError


def _is_linalg_on_tensors(function: FuncOp) -> bool:
    """What has weights as arguments, or places, is on its way down."""
    if (
        needs_lowering(function)
        or has_only_graph_ops(function)
        or is_lowered(function)
        or len(function.body.blocks) > 1
    ):
        return False
    ops = [op for each in reachable(function) for op in each.walk()]
    return any(isinstance(type, TensorType) for op in ops for type in op.result_types) and not any(map(place_of, ops))


def raise_linalg(module: ModuleOp, strict: bool = False) -> None:
    functions = defined_functions(module)
    callees = {callee for function in functions for callee in called_by(function)}
    for function in filter(_is_linalg_on_tensors, (each for each in functions if each not in callees)):
        # Models from other formats need not wait for these rules.
        from netwright.lowering.raising import raised_function

        try:
            Rewriter.replace_op(function, raised_function(function))
        except NetwrightError as error:
            if strict:
                raise
            report_declined(ConvertLinalgToNn.name, function, str(error))
    for callee in callees.difference(*map(called_by, defined_functions(module))):
        if is_private(callee):
            Rewriter.erase_op(callee)


@define_pass("convert-linalg-to-nn")
class ConvertLinalgToNn(ModulePass):
    """Raise each model that is linalg on tensors to `nn`, with its calls inlined. It is raised whole, or not at all."""

    strict: bool = False
    """Fail at an op that cannot be raised, and say why."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        raise_linalg(op, self.strict)
