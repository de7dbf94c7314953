"""An op that widens computes narrow floats in f32, between casts."""

from xdsl.ir import Operation

from netwright.dialects.nn.terms import Term
from netwright.ir.op import as_values, detached_ops
from netwright.ir.placement import place_of, set_place
from netwright.ir.semantics import (
    rebuilt,
    widens,
)
from netwright.ir.types import spec_of
from netwright.rewrite.patterns import Replacement, ensure, pattern
from netwright.runtime.arrays import widened


@pattern
def narrow_floats_widen(op: Operation) -> Replacement:
    ensure(widens(op), "the op rounds only once anyway")
    dtypes = [spec_of(operand).dtype for operand in op.operands]
    ensure(any(widened(dtype) != dtype for dtype in dtypes), "no operand is a narrow float")
    wide = rebuilt(op, *(Term(operand).widened() for operand in op.operands))
    return placed_like(op, [Term(new).cast(spec_of(old).dtype) for new, old in zip(wide.results, op.results)])


def placed_like(op: Operation, replacement: Replacement) -> Replacement:
    for part in detached_ops(as_values(replacement)):
        set_place(part, place_of(op))
    return replacement
