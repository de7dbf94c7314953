"""call f(x) = launch(x, constants), with what the code generator of f's target makes of f."""

from collections import defaultdict
from collections.abc import Iterable

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.dialects import nn, nw
from netwright.ir.calls import calls_in
from netwright.ir.functions import KEYWORDS, defined_functions, is_private
from netwright.ir.keywords import keywords_attr
from netwright.ir.locations import errors_in
from netwright.ir.op import require
from netwright.ir.placement import place_of, set_place
from netwright.lowering.targets import Executable, target_named
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.kernels import LIBRARY
from netwright.runtime.places import Place


def _launch(calls: Iterable[CallOp], executable: Executable, place: Place) -> None:
    name = executable.kernel.__name__
    require(LIBRARY.get(name) is executable.kernel, f"{name} needs the decorator @library_kernel")
    for call in calls:
        constants = [nn.constant(array) for array in executable.constants]
        launch = nw.LaunchOp(*call.operands, *constants, runner=name)
        launch.set_result_types(call.result_types)
        if executable.keywords:
            launch.attributes[KEYWORDS] = keywords_attr(executable.keywords)
        set_place(launch, place)
        for op in (*constants, launch):
            op.location = call.location
        Rewriter.replace_op(call, [*constants, launch])


@define_pass("generate-code")
class GenerateCode(ModulePass):
    """Give each function that `partition` made to its target's code generator, and launch the result in its place."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        calls: defaultdict[FuncOp, list[CallOp]] = defaultdict(list)
        for call, function in calls_in(op):
            calls[function].append(call)
        for function in defined_functions(op):
            with errors_in(function):
                if (place := place_of(function)) and (target := target_named(place.target)).has_generator:
                    if calls[function]:
                        _launch(calls[function], target.generate(function), place)
                    if is_private(function):
                        Rewriter.erase_op(function)
