"""The ops that a native function may hold around its calls of kernels."""

from xdsl.dialects import arith, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, NoneAttr, i64
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Operation

from netwright.ir.functions import TILE, cpu_of
from netwright.loops.indices import as_index
from netwright.loops.native.supported_ops import ELEMENT_TYPES, is_compilable
from netwright.loops.nests import VIEW_OPS, shape_of

VIEWS = (*VIEW_OPS, memref.ViewOp)
_SCALAR_OPS = (
    *(arith.ConstantOp, arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.DivUIOp, arith.RemUIOp, arith.MinSIOp),
    *(arith.MaxSIOp, arith.CmpiOp, arith.SelectOp, memref.LoadOp, memref.StoreOp, memref.DimOp),
    *(
        scf.ForOp,
        scf.WhileOp,
        scf.ConditionOp,
        scf.IfOp,
        scf.YieldOp,
        scf.ReduceOp,
        scf.ReduceReturnOp,
        ReturnOp,
        CallOp,
    ),
)
_SCALAR_TYPES = {IndexType(), *ELEMENT_TYPES}


def can_be_native(op: Operation) -> bool:
    if isinstance(op, memref.SubviewOp):
        return len(shape_of(op.source)) == len(shape_of(op.result))
    if isinstance(op, VIEWS):
        return True
    if isinstance(op, memref.AllocaOp):
        return DYNAMIC_INDEX not in shape_of(op.memref) and isinstance(op.memref.type.layout, NoneAttr)
    if isinstance(op, scf.ParallelOp):
        is_flat = all(TILE in inner.attributes for inner in op.body.walk() if isinstance(inner, scf.ParallelOp))
        are_tasks = is_flat and not op.results and list(map(as_index, (*op.lowerBound, *op.step))) == [0, 1]
        return are_tasks or TILE in op.attributes
    if isinstance(op, arith.IndexCastOp):
        return i64 in (op.input.type, op.result.type)
    is_counted = not isinstance(op, scf.ForOp) or isinstance(op.lb.type, IndexType)
    return (
        (isinstance(op, _SCALAR_OPS) or is_compilable(op)) and is_counted and _SCALAR_TYPES.issuperset(op.result_types)
    )


def cpus_called(caller: Operation, native: dict[str, FuncOp]) -> set[str | None]:
    """Those of its callees, with None for one that is not native."""
    callees = (native.get(op.callee.string_value()) for op in caller.walk() if isinstance(op, CallOp))
    return {cpu_of(callee).name if callee else None for callee in callees}
