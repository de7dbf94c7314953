"""A model takes and gives arrays. To its caller, an `i32` or an `f32` is one of rank 0."""

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.calls import calls_in
from netwright.ir.functions import entry_points, is_scalar
from netwright.rewrite.pass_registry import define_pass


def _box(function: FuncOp) -> None:
    block = function.body.blocks[0]
    for old in [x for x in function.args if is_scalar(x.type)]:
        new = block.insert_arg(MemRefType(old.type, []), old.index)
        new.name_hint = old.name_hint
        Rewriter.insert_op(load := memref.LoadOp.get(new, []), InsertPoint.at_start(block))
        old.replace_all_uses_with(load.res)
        block.erase_arg(old)
    for done in [op for op in function.walk() if isinstance(op, ReturnOp)]:
        for index, result in [(index, x) for index, x in enumerate(done.operands) if is_scalar(x.type)]:
            box = memref.AllocOp([], [], MemRefType(result.type, []))
            Rewriter.insert_op([box, memref.StoreOp.get(result, box, [])], InsertPoint.before(done))
            done.operands[index] = box.memref
    function.update_function_type()


@define_pass("box-scalars")
class BoxScalars(ModulePass):
    """Turn the scalar arguments and results of each function that nothing calls into memrefs of rank 0."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in entry_points(op):
            has_scalars = any(map(is_scalar, (*function.function_type.inputs, *function.function_type.outputs)))
            if has_scalars and all(callee is not function for _, callee in calls_in(op)):
                _box(function)
