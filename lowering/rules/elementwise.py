"""Element-wise ops: one nest over the result, whose body is a function of the operands' elements."""

import operator
from collections.abc import Callable

from xdsl.dialects import math
from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.loops.builder import LoopBuilder
from netwright.loops.scalars import Build, LoopTensor, Scalar
from netwright.lowering.interface import LOWERINGS, lowering
from netwright.runtime.arrays import bit_width, is_float, is_unsigned, numpy_dtype
from netwright.runtime.kernels.arithmetic import float_remainder


def lower_elementwise(kind: type[Operation], body: Callable[..., Scalar]) -> None:
    """Register `body`, a function of one scalar per operand, as the lowering of `kind`."""

    def rule(b: LoopBuilder, op: Operation, *operands: LoopTensor) -> LoopTensor:
        loops = b.loops(spec_of(op).shape)
        return b.compute(loops, body(*b.elements(loops, *operands)))

    LOWERINGS.attach(rule, kind)


def _math(build: Build) -> Callable[[Scalar], Scalar]:
    return lambda x: x.apply(build)


def _absolute(x: Scalar) -> Scalar:
    return x if is_unsigned(x.dtype) else x.apply(math.AbsFOp, math.AbsIOp)


def _power(base: Scalar, exponent: Scalar) -> Scalar:
    # A general power costs hundreds of multiplications.
    if exponent.literal == 2:
        return base * base
    if exponent.literal == 3 and base.dtype.itemsize >= 4:
        return base * base * base
    return base.apply(math.PowFOp, None, None, exponent)


def _shift_left(x: Scalar, amount: Scalar) -> Scalar:
    return _is_within_width(amount).select(x << amount, 0)


def _shift_right(x: Scalar, amount: Scalar) -> Scalar:
    sign_fill = 0 if is_unsigned(x.dtype) else x >> (bit_width(x.dtype) - 1)
    return _is_within_width(amount).select(x >> amount, sign_fill)


def _is_within_width(amount: Scalar) -> Scalar:
    """`arith` leaves any other shift undefined."""
    width = bit_width(amount.dtype)
    return amount.cast(numpy_dtype(f"uint{width}")) < width


BODIES: dict[type[Operation], Callable[..., Scalar]] = {
    nn.NegOp: operator.neg,
    nn.AbsOp: _absolute,
    nn.NotOp: operator.invert,
    nn.SqrtOp: _math(math.SqrtOp),
    nn.ExpOp: _math(math.ExpOp),
    nn.Expm1Op: _math(math.ExpM1Op),
    nn.LogOp: _math(math.LogOp),
    nn.Log1pOp: _math(math.Log1pOp),
    nn.TanhOp: _math(math.TanhOp),
    nn.ErfOp: _math(math.ErfOp),
    nn.SinOp: _math(math.SinOp),
    nn.CosOp: _math(math.CosOp),
    nn.AtanOp: _math(math.AtanOp),
    nn.FloorOp: _math(math.FloorOp),
    nn.CeilOp: _math(math.CeilOp),
    nn.RoundOp: _math(math.RoundEvenOp),
    nn.AddOp: operator.add,
    nn.SubOp: operator.sub,
    nn.MulOp: operator.mul,
    nn.DivOp: operator.truediv,
    nn.PowOp: _power,
    nn.MaxOp: Scalar.maximum,
    nn.MinOp: Scalar.minimum,
    nn.AndOp: operator.and_,
    nn.OrOp: operator.or_,
    nn.XorOp: operator.xor,
    nn.ShiftLeftOp: _shift_left,
    nn.ShiftRightOp: _shift_right,
    nn.EqualOp: Scalar.equals,
    nn.LessOp: operator.lt,
    nn.LessEqualOp: operator.le,
    nn.SelectOp: Scalar.select,
    nn.BroadcastOp: lambda x: x,
}
for _kind, _body in BODIES.items():
    lower_elementwise(_kind, _body)


@lowering
def lower_cast(b: LoopBuilder, op: nn.CastOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    return b.compute(loops, x[*loops].cast(op.to))


@lowering
def lower_bitcast(b: LoopBuilder, op: nn.BitcastOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    return b.compute(loops, x[*loops].bitcast(op.to))


@lowering
def lower_rem(b: LoopBuilder, op: nn.RemOp, lhs: LoopTensor, rhs: LoopTensor) -> LoopTensor | list[LoopTensor]:
    loops = b.loops(spec_of(op).shape)
    dividend, divisor = b.elements(loops, lhs, rhs)
    if not is_float(lhs.dtype):
        return b.compute(loops, dividend % divisor)
    # xDSL has no arith.remf, and a - trunc(a / b) * b is not exact.
    return b.call(float_remainder, [b.compute(loops, dividend), b.compute(loops, divisor)], spec_of(op))
