"""Arithmetic on shapes is arithmetic on size expressions: shape(x)[0] * 2 = sizes [2*batch]."""

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.interpret.interpreter import evaluate_on_sizes
from netwright.ir.effects import is_pure
from netwright.ir.op import GraphOp
from netwright.ir.sizes import always_at_least
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, constant, ensure, pattern
from netwright.runtime.arrays import I64, Array

LONGEST_SHAPE = 64


def _tensor_of(sizes: Array) -> Replacement:
    if sizes.dtype != object:
        return nn.constant(sizes)
    return nn.SizesOp(values=tuple(sizes.flat), scalar=sizes.ndim == 0)


def _sizes_in(value: SSAValue) -> Array:
    return value.owner.evaluate() if isinstance(value.owner, nn.SizesOp) else constant(value)


@pattern(exact=True)
def shape_is_in_the_type(op: nn.ShapeOp) -> Replacement:
    return _tensor_of(op.sizes)


@pattern(exact=True)
def sizes_give_sizes(op: GraphOp) -> Replacement:
    ensure(any(isinstance(operand.owner, nn.SizesOp) for operand in op.operands), "no operand holds sizes")
    ensure(is_pure(op) and not op.regions, "the op has an effect or a region")
    operands = [_sizes_in(operand) for operand in op.operands]
    counts = (spec_of(value).count for value in (*op.operands, *op.results))
    ensure(all(always_at_least(LONGEST_SHAPE, count) for count in counts), "the tensors are too large for shapes")
    sizes = evaluate_on_sizes(op, operands)
    if sizes is None:
        raise Decline("the result is no size expression")
    ensure(sizes.dtype != object or (spec_of(op).dtype == I64 and sizes.ndim <= 1), "the result is no i64 vector")
    return _tensor_of(sizes)


@define_pass("fold-shapes")
class FoldShapes(PatternPass):
    """Turn `nn.shape`, and the arithmetic on its result, into size expressions."""

    def patterns(self) -> list[Pattern]:
        return [shape_is_in_the_type, sizes_give_sizes]
