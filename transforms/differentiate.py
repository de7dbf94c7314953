"""x.grad = the sum of (dy/dx)^T y.grad over the chosen outputs y."""

from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, NameLoc, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.autodiff.named_gradients import SUFFIX, add_gradients, chosen_outputs, chosen_variables
from netwright.autodiff.variables import NamedGraph
from netwright.ir.calls import called_by, keep_only
from netwright.ir.functions import defined_functions, entry_function, entry_points
from netwright.ir.locations import errors_in
from netwright.ir.op import require
from netwright.ir.placement import PLACE
from netwright.rewrite.pass_registry import define_pass
from netwright.transforms.inline import NO_INLINE, Inline


def inline_calls(function: FuncOp, module: ModuleOp) -> None:
    """Make `function` the only one of `module`. A weight of a callee stays one constant, however often it is called."""
    keep_only(function, module)
    for callee in (callees := called_by(function)):
        with errors_in(callee):
            name = callee.sym_name.data
            require(callee not in called_by(callee), f"@{name} is recursive, and so has no gradient")
            require(len(callee.body.blocks) == 1, f"@{name} has several blocks, and so has no gradient")
        callee.attributes.pop(NO_INLINE, None)
        callee.attributes.pop(PLACE, None)
    if callees:
        for name, constant in reversed(NamedGraph(function).constants.items()):
            if not function.is_ancestor(constant):
                constant.detach()  # type: ignore[no-untyped-call]
                constant.location = NameLoc(StringAttr(name), constant.location)
                Rewriter.insert_op(constant, InsertPoint.at_start(function.body.block))
        Inline().apply(Context(), module)


def _without_calls(function: FuncOp, module: ModuleOp) -> FuncOp:
    """A copy if it has any, since a callee may be a model too."""
    if not called_by(function):
        return function
    copy = module.clone()
    inline_calls(function := entry_function(copy, function.sym_name.data), copy)
    copy.body.block.detach_op(function)
    return function


@define_pass("differentiate")
class Differentiate(ModulePass):
    """Add an output NAME.grad for each chosen input or weight, by reverse-mode differentiation.

    Each chosen output gets an input NAME.grad for its own gradient, which for a single scalar is 1 by default.
    A chosen weight becomes an input, with its value for a default. Calls are inlined, and only the entry points stay.
    """

    CHANGES_RESULTS: ClassVar[bool] = True
    wrt: tuple[str, ...] = ()
    """The inputs and weights, with `*` for any text. By default all that hold floats."""
    of: tuple[str, ...] = ()
    """The outputs. By default `loss`, or else the only scalar, or else all that hold floats."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        models = {function: _without_calls(function, op) for function in entry_points(op)}
        for function in defined_functions(op):
            if models.get(function) is not function:
                Rewriter.replace_op(function, models.get(function, []))
        for function in models.values():
            with errors_in(function):
                graph = NamedGraph(function)
                gradients = add_gradients(graph, chosen_variables(graph, self.wrt), chosen_outputs(graph, self.of))
                graph.add_outputs({name + SUFFIX: value for name, value in gradients.items()})
