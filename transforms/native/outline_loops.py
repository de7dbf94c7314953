"""A loop of native calls becomes one call, so that Python has no part in its trips.

Its guards, its arena and their arithmetic stay in Python. They run once before the loop, if that has a trip.
"""

from xdsl.context import Context
from xdsl.dialects import arith, cf, memref, scf
from xdsl.dialects.builtin import IndexType, MemRefType, ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.functions import defined_functions, native_functions
from netwright.loops.indices import as_index
from netwright.loops.native.outliner import Outliner
from netwright.loops.native.supported_functions import VIEWS, can_be_native, cpus_called
from netwright.rewrite.pass_registry import define_pass


def _invariant_ops(loop: Operation) -> list[Operation]:
    """Those of its body that read no element, and would do the same in each trip."""
    invariant: dict[Operation | Block, None] = {}
    for op in (ops := list(loop.regions[-1].block.ops)):
        is_movable = isinstance(op, (*VIEWS, memref.DimOp, memref.AllocOp, memref.DeallocOp, cf.AssertOp))
        is_known = all(x.owner in invariant or not loop.is_ancestor(x.owner) for x in op.operands)
        if is_known and (is_movable or op.name.startswith("arith.")):
            invariant[op] = None
    return [op for op in ops if op in invariant]


def _is_copied(op: Operation) -> bool:
    return isinstance(op, (*VIEWS, arith.ConstantOp))


def _can_be_passed(x: SSAValue) -> bool:
    return isinstance(x.type, MemRefType | IndexType) or isinstance(x.owner, arith.ConstantOp)


def _fits(loop: scf.ForOp | scf.WhileOp, invariant: set[Operation]) -> bool:
    staying = [op for op in loop.walk() if op not in invariant]
    outer = (x for op in staying for x in op.operands if x.owner in invariant or not loop.is_ancestor(x.owner))
    freed = {op.memref.owner for op in invariant if isinstance(op, memref.DeallocOp)}
    is_plain = isinstance(loop, scf.ForOp) or not (
        loop.operands or any(isinstance(op, memref.StoreOp) or not op.results for op in [*loop.before_region.ops][:-1])
    )
    return (
        is_plain
        and not loop.results
        and freed == {op for op in invariant if isinstance(op, memref.AllocOp)}
        and all(map(can_be_native, staying))
        and all(map(_can_be_passed, outer))
    )


def _if_it_runs(loop: scf.ForOp | scf.WhileOp) -> InsertPoint:
    if isinstance(loop, scf.WhileOp):
        copies: dict[SSAValue, SSAValue] = {}
        *ops, end = loop.before_region.ops
        test = [op.clone(copies) for op in ops]
        runs = copies.get(end.operands[0], end.operands[0])
    elif isinstance(start := as_index(loop.lb), int) and isinstance(stop := as_index(loop.ub), int) and start < stop:
        assert loop.next_op is not None
        return InsertPoint.before(loop.next_op)
    else:
        test = [arith.CmpiOp(loop.lb, loop.ub, "slt")]
        runs = test[0].results[0]
    branch = scf.IfOp(runs, [], Region(Block([end := scf.YieldOp()])))
    for op in (*test, branch):
        op.location = loop.location
        Rewriter.insert_op(op, InsertPoint.before(loop))
    return InsertPoint.before(end)


@define_pass("outline-loops")
class OutlineLoops(ModulePass):
    """Move each loop that holds only native calls, and carries nothing, into a native function."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        native, outliner = native_functions(op), Outliner(op)
        for function in defined_functions(op) if native else ():
            for loop in [x for x in function.walk(region_first=True) if isinstance(x, scf.ForOp | scf.WhileOp)]:
                cpu, *others = cpus_called(loop, native) or [None]
                if not cpu or others or not _fits(loop, {*(invariant := _invariant_ops(loop))}):
                    continue
                place, frees = _if_it_runs(loop), [x for x in invariant if isinstance(x, memref.DeallocOp)]
                for each in (loop, *invariant):
                    each.detach()
                Rewriter.insert_op([x for x in invariant if x not in frees], place)
                call = outliner.outline([loop], "loop", cpu, _is_copied)
                call.location = loop.location
                Rewriter.insert_op([call, *frees], place)
                native = native_functions(op)
