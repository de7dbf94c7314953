"""clip(clip(x, a, b), c, d) = clip(x, clip(a, c, d), clip(b, c, d)). Relu, and min and max with a number, are clips."""

from dataclasses import dataclass

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.facts import uniform
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern
from netwright.runtime.arrays import extremes, is_float

_Clipping = nn.ReluOp | nn.ClipOp | nn.MaxOp | nn.MinOp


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
    if not isinstance(op, _Clipping):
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


@pattern
def clips_compose(op: _Clipping) -> Replacement:
    outer = as_clip(op)
    inner = as_clip(outer.x.owner)
    both = Clip(inner.x, outer(inner.low), outer(inner.high))
    return outer.x if both == inner else both.build()


@pattern
def open_bounds_clip_nothing(op: nn.ClipOp | nn.MaxOp | nn.MinOp) -> Replacement:
    clip, dtype = as_clip(op), spec_of(op).dtype
    lowest, highest = extremes(dtype)
    is_relu = clip.low == 0 and is_float(dtype)
    ensure(clip.high == highest and (clip.low == lowest or is_relu), "the op is neither the identity nor a float relu")
    return clip.build()


@define_pass("fold-clips")
class FoldClips(PatternPass):
    """Merge chains of clip, relu, min and max with constant bounds into one op, or none."""

    def patterns(self) -> list[Pattern]:
        return [clips_compose, open_bounds_clip_nothing]
