"""x.grad = the sum of (dy/dx)^T y.grad over the chosen outputs y."""

from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.autodiff.named_gradients import SUFFIX, add_gradients, chosen_outputs, chosen_variables
from netwright.autodiff.variables import NamedGraph
from netwright.ir.functions import defined_functions
from netwright.ir.locations import errors_in
from netwright.rewrite.pass_registry import define_pass


@define_pass("differentiate")
class Differentiate(ModulePass):
    """Add an output NAME.grad for each chosen input or weight, by reverse-mode differentiation.

    Each chosen output gets an input NAME.grad for its own gradient, which for a single scalar is 1 by default.
    A chosen weight becomes an input, with its value for a default.
    """

    CHANGES_RESULTS: ClassVar[bool] = True
    wrt: tuple[str, ...] = ()
    """The inputs and weights, with `*` for any text. By default all that hold floats."""
    of: tuple[str, ...] = ()
    """The outputs. By default `loss`, or else the only scalar, or else all that hold floats."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in defined_functions(op):
            with errors_in(function):
                graph = NamedGraph(function)
                gradients = add_gradients(graph, chosen_variables(graph, self.wrt), chosen_outputs(graph, self.of))
                graph.add_outputs({name + SUFFIX: value for name, value in gradients.items()})
