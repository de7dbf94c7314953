"""(x * a) * b = x * (a * b), (x * a) @ (y * b) = (x * (a * b)) @ y, and for integers (x + a) + b = x + (a + b).

Floats are not added up: (x + a) - a rounds x, and may be there to do so.
"""

import numpy as np

from netwright.dialects import nn
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.affine import Affine, as_affine, variable_of
from netwright.rewrite.matchers.linear_layers import scaled
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern, private_producer
from netwright.runtime.arrays import is_integer


def _as_scale(op: object) -> Affine:
    ensure(isinstance(op, nn.MulOp | nn.DivOp), "an operand is not scaled")
    scale = as_affine(op)
    ensure(scale.is_one_scale, "a factor has several elements")
    return scale


def _scaled_once(first: Affine, second: Affine) -> Value:
    a, b = abs(first.factor), abs(second.factor)
    ensure(max(a, b) <= 1 or min(a, b) >= 1, "one factor may undo an overflow or underflow of the other")
    factor = scaled(np.ones((), spec_of(first.x).dtype), (first.factor * second.factor).reshape(()))
    return nn.MulOp(first.x, nn.constant(factor))


@pattern(exact=False)
def scales_multiply(outer: nn.MulOp | nn.DivOp) -> Replacement:
    first, second = _as_scale(variable_of(outer).owner), _as_scale(outer)
    ensure(second.x.has_one_use(), "the first product has other users")
    return _scaled_once(first, second)


@pattern(exact=False)
def scales_of_both_matrices_multiply(op: nn.MatMulOp) -> Replacement:
    lhs, rhs = _as_scale(op.lhs.owner), _as_scale(op.rhs.owner)
    ensure(op.lhs.has_one_use() and op.rhs.has_one_use(), "a scaled matrix has other users")
    ensure(spec_of(op).dtype.itemsize > 2, "in narrow floats, the rounding of the joint scale would show")
    return op.rebuilt(_scaled_once(lhs, rhs), rhs.x)


@pattern(exact=True)
def wrapping_arithmetic_is_associative(outer: nn.AddOp | nn.MulOp) -> Replacement:
    ensure(is_integer(spec_of(outer).dtype), "the elements are no integers")
    x, first = private_producer(outer.lhs, type(outer)).operands
    a, b = constant(first), constant(outer.rhs)
    ensure(a.size == b.size == 1, "a constant has several elements")
    return outer.rebuilt(x, nn.constant(np.add(a, b) if isinstance(outer, nn.AddOp) else np.multiply(a, b)))


@define_pass("fold-constant-chains")
class FoldConstantChains(PatternPass):
    """Merge successive products with one number each, and successive integer sums."""

    def patterns(self) -> list[Pattern]:
        return [scales_multiply, scales_of_both_matrices_multiply, wrapping_arithmetic_is_associative]
