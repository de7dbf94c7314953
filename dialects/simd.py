"""Ops that MLIR has and xDSL lacks: `arith.cmpf` and `arith.select` on vectors, and `memref.prefetch`."""

from xdsl.dialects.builtin import IndexType, IntegerAttr, MemRefType, VectorType, i1
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def, traits_def
from xdsl.traits import Pure

from netwright.dialects.upstream.checks import check_comparison, check_lanewise, need
from netwright.ir.definition import register_dialect
from netwright.ir.semantics import verifier


@irdl_op_definition
class CmpfOp(IRDLOperation):
    """Compare lane by lane. `predicate` is numbered as in `arith.cmpf`."""

    name = "simd.cmpf"
    lhs = operand_def(VectorType)
    rhs = operand_def(VectorType)
    predicate = prop_def(IntegerAttr)
    result = result_def(VectorType.constr(i1))
    traits = traits_def(Pure())


@irdl_op_definition
class VectorSelectOp(IRDLOperation):
    """In each lane, `if_true` where `condition` holds, and otherwise `if_false`."""

    name = "simd.select"
    condition = operand_def(VectorType.constr(i1))
    if_true = operand_def(VectorType)
    if_false = operand_def(VectorType)
    result = result_def(VectorType)
    traits = traits_def(Pure())


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    """A hint that an element will be read. The index may lie outside the memref."""

    name = "simd.prefetch"
    memory = operand_def(MemRefType)
    index = operand_def(IndexType)


SIMD = Dialect("simd", [CmpfOp, VectorSelectOp, PrefetchOp])
register_dialect(SIMD)


@verifier
def _select(op: VectorSelectOp) -> None:
    need(op.if_true.type == op.if_false.type == op.result.type, "the choices and the result differ in type")
    check_lanewise(op)


verifier.attach(check_comparison, CmpfOp)
