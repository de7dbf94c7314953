"""Give each op the best kernel for the valid places, and convert tensors where neighbours disagree."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from netwright.ir.locations import errors_in
from netwright.ir.placement import place_of
from netwright.ir.semantics import (
    is_graph_op,
)
from netwright.lowering.selection import assign_kernels, best_kernel, needs_kernel
from netwright.lowering.targets import target_named
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.places import parse_places


@define_pass("select-kernels")
class SelectKernels(ModulePass):
    """Pick a kernel for each op that has none yet, and insert layout and precision conversions."""

    places: tuple[str, ...] = ()
    """The valid places, best first. The default is `host`, which changes no precision or layout."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        places, choices = parse_places(self.places), []
        for each in op.walk():
            with errors_in(each):
                if is_graph_op(each) and (place := place_of(each)):
                    target_named(place.target)  # It must exist.
                elif is_graph_op(each) and needs_kernel(each):
                    choices.append((each, best_kernel(each, places)))
        assign_kernels(choices)
