"""Each native linalg op becomes a function. A reduction takes along its fill, and the element-wise op after it."""

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.dialects.linalg.abstract_ops import LinalgStructuredOperation
from xdsl.dialects.linalg.ops import CopyOp, FillOp, GenericOp
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.ir.functions import defined_functions
from netwright.ir.placement import PLACE, native_target
from netwright.loops.native.epilogues import with_epilogue
from netwright.loops.native.native_nest import NativeNest
from netwright.loops.native.outliner import Outliner
from netwright.rewrite.pass_registry import define_pass
from netwright.runtime.cpus import cpu_for


def _stem(nest: NativeNest) -> str:
    return "products" if nest.factors or nest.right_side else "reduce" if nest.reductions else "map"


def _outline(function: FuncOp, outliner: Outliner, cpu: str) -> None:
    ops = [op for op in function.walk() if isinstance(op, LinalgStructuredOperation)]
    # Fills and copies have no place. Beside native ops, they would only break up a run of calls.
    usual, block_ops = next(filter(None, map(native_target, ops)), None), set(ops)
    for op in reversed(ops) if usual else ():
        if isinstance(op, GenericOp) and op.get_iterator_types() and (fill := NativeNest(op).fill):
            block_ops.discard(fill)
    for op in ops:
        target = usual if isinstance(op, FillOp | CopyOp) else native_target(op)
        if not target or op not in block_ops or not (nest := NativeNest(op)).can_be_compiled:
            continue
        group = with_epilogue(nest)
        block_ops.difference_update(group)
        stem, end = _stem(nest), group[-1].next_op
        assert end is not None
        for each in group:
            each.detach()
            each.attributes.pop(PLACE, None)
        call = outliner.outline(group, stem, cpu_for(target, cpu).name, lambda op: isinstance(op, arith.ConstantOp))
        call.location = op.location
        Rewriter.insert_op(call, InsertPoint.before(end))


@define_pass("outline-kernels")
class OutlineKernels(ModulePass):
    """Move each native linalg op, with its fill and its epilogue, into a function that equal ops share."""

    cpu: str = ""
    """Such as `avx2` or `neon`; by default this machine's."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        outliner = Outliner(op)
        for function in defined_functions(op):
            _outline(function, outliner, self.cpu)
