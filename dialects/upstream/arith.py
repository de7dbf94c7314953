"""What we attach to the ops of xDSL's `arith`."""

from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType
from xdsl.irdl import IRDLOperation, base, irdl_op_definition, operand_def, result_def, traits_def
from xdsl.traits import ConstantLike, Pure

from netwright.dialects.upstream.checks import (
    check_comparison,
    check_lanewise,
)
from netwright.ir.semantics import misfolds, purity, verifier


@irdl_op_definition
class RemfOp(arith.FloatingPointLikeBinaryOperation):
    name = "arith.remf"
    traits = traits_def(Pure())


@irdl_op_definition
class IndexCastUIOp(IRDLOperation):
    name = "arith.index_castui"
    input = operand_def(IntegerType | IndexType)
    result = result_def(base(IntegerType) | base(IndexType))
    traits = traits_def(Pure())
    assembly_format = arith.IndexCastOp.assembly_format


_dialect: Any = arith.Arith
_dialect._operations.extend([RemfOp, IndexCastUIOp])
_COMPARISONS = (arith.CmpiOp, arith.CmpfOp)


@misfolds
def _overflows_an_index(op: arith.AddiOp | arith.SubiOp | arith.MuliOp) -> bool:
    """xDSL's indices never wrap around."""
    numbers = [x.value.data for x in map(ConstantLike.get_constant_value, op.operands) if isinstance(x, IntegerAttr)]
    exact = op.py_operation(*numbers) if len(numbers) == 2 and isinstance(op.result.type, IndexType) else None
    return not -(2**63) <= (exact or 0) < 2**63


purity.attach(lambda op: True, *arith.Arith.operations)
verifier.attach(check_comparison, *_COMPARISONS)
verifier.attach(check_lanewise, *(op for op in arith.Arith.operations if op not in _COMPARISONS))
