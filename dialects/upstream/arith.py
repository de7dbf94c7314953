"""What we attach to the ops of xDSL's `arith`."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType, IntegerAttr
from xdsl.traits import ConstantLike

from netwright.dialects.upstream.checks import (
    check_comparison,
    check_lanewise,
)
from netwright.ir.semantics import misfolds, purity, verifier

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
