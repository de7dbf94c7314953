"""What we attach to the ops of xDSL's `arith`."""

from xdsl.dialects import arith

from netwright.dialects.upstream.checks import (
    check_comparison,
    check_lanewise,
)
from netwright.ir.semantics import purity, verifier

_COMPARISONS = (arith.CmpiOp, arith.CmpfOp)

purity.attach(lambda op: True, *arith.Arith.operations)
verifier.attach(check_comparison, *_COMPARISONS)
verifier.attach(check_lanewise, *(op for op in arith.Arith.operations if op not in _COMPARISONS))
