"""What we attach to the ops of xDSL's `vector`."""

from xdsl.dialects import vector

from netwright.dialects.upstream.checks import (
    element_of,
    lanes_of,
    need,
)
from netwright.ir.semantics import verifier


@verifier
def _masked(op: vector.MaskedLoadOp | vector.MaskedStoreOp) -> None:
    vector = (op.results or op.operands)[-1]
    fits = lanes_of(op.mask) == lanes_of(vector) and op.operands[-1].type == vector.type
    need(fits, "the mask and the vectors differ in type")


@verifier
def _reduction(op: vector.ReductionOp) -> None:
    need(op.dest.type == element_of(op.vector), "the result must have the element type")
