"""A function that only steers native kernels becomes native itself, with its loops, branches and tasks.

So does one of scalar loops, if it is called at a native place.
"""

from xdsl.context import Context
from xdsl.dialects.builtin import IndexType, MemRefType, ModuleOp, StringAttr
from xdsl.dialects.func import CallOp
from xdsl.passes import ModulePass

from netwright.ir.calls import called_by, reachable
from netwright.ir.functions import CPU, defined_functions, entry_points, is_private, native_functions
from netwright.ir.placement import native_target
from netwright.loops.native.supported_functions import can_be_native, cpus_called
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.cpus import cpu_for


@define_pass("promote-functions")
class PromoteFunctions(ModulePass):
    """Make each private function native that holds only native calls, and the views, loops and branches around them."""

    cpu: str = ""
    """For functions of scalar loops; by default this machine's."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        native, called = native_functions(op), {callee for model in entry_points(op) for callee in called_by(model)}
        calls = (x for function in defined_functions(op) for x in function.walk() if isinstance(x, CallOp))
        targets = {call.callee.string_value(): native_target(call) for call in calls}
        for function in filter(called.__contains__, reachable(*entry_points(op))):
            type, target = function.function_type, targets.get(function.sym_name.data)
            cpu, *others = cpus_called(function, native) or [target and cpu_for(target, self.cpu).name]
            takes_buffers = not type.outputs and all(isinstance(x, MemRefType | IndexType) for x in type.inputs)
            only_steers = all(map(can_be_native, function.body.walk()))
            if cpu and not others and is_private(function) and takes_buffers and only_steers:
                function.attributes[CPU], native[function.sym_name.data] = StringAttr(cpu), function
                # Native code calls only what stands before it.
                op.body.block.add_op(op.body.block.detach_op(function))
