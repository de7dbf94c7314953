"""Relu, and min and max with a number, seen as the clips that they are."""

from dataclasses import dataclass

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.matchers.facts import uniform
from netwright.rewrite.patterns import Decline, ensure
from netwright.runtime.arrays import extremes

ClippingOp = nn.ReluOp | nn.ClipOp | nn.MaxOp | nn.MinOp


@dataclass(frozen=True)
class Clip:
    """`low` is at most `high`. Bounds of integers are Python's integers, which are exact."""

    x: SSAValue
    low: float
    high: float

    def __call__(self, number: float) -> float:
        return min(max(number, self.low), self.high)

    def build(self) -> Value:
        dtype = spec_of(self.x).dtype
        if (self.low, self.high) == extremes(dtype):
            return self.x
        if (self.low, self.high) == (0, extremes(dtype)[1]):
            return nn.ReluOp(self.x)
        return nn.ClipOp(self.x, nn.constant(self.low, dtype), nn.constant(self.high, dtype))


def _bound(value: SSAValue) -> float:
    number: float = uniform(value, "a bound").item()
    ensure(number == number, "a bound is NaN")
    return number


def as_clip(op: object) -> Clip:
    if not isinstance(op, ClippingOp):
        raise Decline("the operand is not clipped")
    x, (low, high) = op.operands[0], extremes(spec_of(op).dtype)
    if isinstance(op, nn.ReluOp):
        low = 0
    elif isinstance(op, nn.ClipOp):
        low, high = _bound(op.low), _bound(op.high)
    else:
        x, limit = (op.rhs, op.lhs) if isinstance(op.lhs.owner, nn.ConstantOp) else (op.lhs, op.rhs)
        low, high = (_bound(limit), high) if isinstance(op, nn.MaxOp) else (low, _bound(limit))
    ensure(spec_of(x) == spec_of(op), "a bound enlarges the operand")
    return Clip(x, min(low, high), high)
