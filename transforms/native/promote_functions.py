"""A function that only steers native kernels becomes native itself, with its loops, branches and tasks."""

from xdsl.context import Context
from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, ModuleOp, NoneAttr, StringAttr, f32, i1
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from netwright.ir.calls import called_by, reachable
from netwright.ir.functions import CPU, cpu_of, entry_points, is_private, native_functions
from netwright.loops.indices import as_index
from netwright.loops.nests import shape_of
from netwright.rewrite.pass_registry import define_pass

_SCALAR_OPS = (
    *(arith.ConstantOp, arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.DivUIOp, arith.RemUIOp, arith.MinSIOp),
    *(arith.MaxSIOp, arith.CmpiOp, arith.SelectOp, arith.AddfOp, arith.CmpfOp, memref.LoadOp, memref.DimOp),
    *(scf.ForOp, scf.IfOp, scf.YieldOp, scf.ReduceOp, ReturnOp, CallOp),
)
_SCALAR_TYPES = {IndexType(), f32, i1}


def _can_be_native(op: Operation) -> bool:
    if isinstance(op, memref.SubviewOp):
        return len(shape_of(op.source)) == len(shape_of(op.result))
    if isinstance(op, memref.AllocaOp):
        return DYNAMIC_INDEX not in shape_of(op.memref) and isinstance(op.memref.type.layout, NoneAttr)
    if isinstance(op, scf.ParallelOp):
        is_flat = not any(isinstance(inner, scf.ParallelOp) for inner in op.body.walk())
        return is_flat and not op.results and list(map(as_index, (*op.lowerBound, *op.step))) == [0, 1]
    is_counted = not isinstance(op, scf.ForOp) or isinstance(op.lb.type, IndexType)
    return isinstance(op, _SCALAR_OPS) and is_counted and _SCALAR_TYPES.issuperset(op.result_types)


def _cpus(function: FuncOp, native: dict[str, FuncOp]) -> set[str | None]:
    """Those of its callees, with None for one that is not native."""
    callees = (native.get(op.callee.string_value()) for op in function.walk() if isinstance(op, CallOp))
    return {cpu_of(callee).name if callee else None for callee in callees}


@define_pass("promote-functions")
class PromoteFunctions(ModulePass):
    """Make each private function native that holds only native calls, and the views, loops and branches around them."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        native, called = native_functions(op), {callee for model in entry_points(op) for callee in called_by(model)}
        for function in filter(called.__contains__, reachable(*entry_points(op))):
            type, (cpu, *others) = function.function_type, _cpus(function, native) or [None]
            takes_buffers = not type.outputs and all(isinstance(x, MemRefType | IndexType) for x in type.inputs)
            only_steers = all(map(_can_be_native, function.body.walk()))
            if cpu and not others and is_private(function) and takes_buffers and only_steers:
                function.attributes[CPU], native[function.sym_name.data] = StringAttr(cpu), function
                # Native code calls only what stands before it.
                op.body.block.add_op(op.body.block.detach_op(function))
