"""Ops that compute each element from the matching elements of their operands, which broadcast as in NumPy."""

import math
from functools import reduce
from typing import ClassVar

import numpy as np
from xdsl.irdl import traits_def
from xdsl.traits import Commutative

from netwright.dialects.nn.base import ANY, BITS, COMPARABLE, FLOATS, INTEGERS, NUMBERS, Elements, TensorOp
from netwright.dialects.nn.sources import SizesOp, constant
from netwright.ir import sizes
from netwright.ir.definition import define_op, operand
from netwright.ir.op import Value, require
from netwright.ir.params import ElementType
from netwright.ir.sizes import Size, broadcast_shapes
from netwright.ir.traits import Chooses, CommutativeButForZeros, Discontinuous
from netwright.ir.types import TensorSpec, element_type
from netwright.runtime.arrays import BOOL, F32, F64, I64, Array, DType, bit_width, cast_route, is_float


class ElementwiseOp(TensorOp):
    ELEMENTS: ClassVar[Elements] = NUMBERS

    def infer(self, *operands: TensorSpec) -> TensorSpec:
        return TensorSpec(self.ELEMENTS.check(*operands), broadcast_shapes(*(spec.shape for spec in operands)))


class UnaryOp(ElementwiseOp):
    x = operand()


class BinaryOp(ElementwiseOp):
    lhs = operand()
    rhs = operand()


class FloatUnaryOp(UnaryOp):
    ELEMENTS = FLOATS


class ComparisonOp(BinaryOp):
    traits = traits_def(Discontinuous())

    def infer(self, *operands: TensorSpec) -> TensorSpec:
        return super().infer(*operands).with_dtype(BOOL)


_ERF_GRID = np.arange(6 * 256 + 1) / 256
_ERF_VALUES, _ERF_SLOPES = np.array([math.erf(x) for x in _ERF_GRID]), np.exp(-(_ERF_GRID**2)) * 2 / math.sqrt(math.pi)


def erf(x: Array) -> Array:
    """In f64. For narrower floats, Taylor's series around the nearest point of a grid is within 1e-11, and quick."""
    if x.dtype == F64:
        return np.vectorize(math.erf, [F64])(x)  # type: ignore[no-any-return]
    y = np.minimum(np.abs(x.astype(F64)), 6).reshape(-1)
    for part in np.array_split(y, len(y) // 8192 + 1):  # These stay in the cache.
        index = np.rint(np.fmin(part, 6) * 256).astype(np.intp)
        a = _ERF_GRID[index]
        d = part - a
        part[:] = _ERF_VALUES[index] + _ERF_SLOPES[index] * d * (1 - d * (a - d * (2 * a * a - 1) / 3))
    return np.copysign(y.reshape(x.shape), x.astype(F32, copy=False))  # type: ignore[no-any-return]


@define_op("nn.neg")
class NegOp(UnaryOp):
    """-x."""

    evaluate = evaluate_sizes = staticmethod(np.negative)


@define_op("nn.abs")
class AbsOp(UnaryOp):
    """|x|."""

    evaluate = staticmethod(np.abs)


@define_op("nn.not")
class NotOp(UnaryOp):
    """Every bit of `x`, inverted."""

    ELEMENTS = BITS
    evaluate = staticmethod(np.invert)


@define_op("nn.sqrt")
class SqrtOp(FloatUnaryOp):
    """The square root."""

    evaluate = staticmethod(np.sqrt)


@define_op("nn.exp")
class ExpOp(FloatUnaryOp):
    """e to the power x."""

    evaluate = staticmethod(np.exp)


@define_op("nn.expm1")
class Expm1Op(FloatUnaryOp):
    """exp(x) - 1, accurate near 0."""

    evaluate = staticmethod(np.expm1)


@define_op("nn.log")
class LogOp(FloatUnaryOp):
    """The natural logarithm."""

    evaluate = staticmethod(np.log)


@define_op("nn.log1p")
class Log1pOp(FloatUnaryOp):
    """log(1 + x), accurate near 0."""

    evaluate = staticmethod(np.log1p)


@define_op("nn.tanh")
class TanhOp(FloatUnaryOp):
    """The hyperbolic tangent."""

    evaluate = staticmethod(np.tanh)


@define_op("nn.erf")
class ErfOp(FloatUnaryOp):
    """The error function."""

    evaluate = staticmethod(erf)


@define_op("nn.sin")
class SinOp(FloatUnaryOp):
    """The sine."""

    evaluate = staticmethod(np.sin)


@define_op("nn.cos")
class CosOp(FloatUnaryOp):
    """The cosine."""

    evaluate = staticmethod(np.cos)


@define_op("nn.atan")
class AtanOp(FloatUnaryOp):
    """The inverse tangent."""

    evaluate = staticmethod(np.arctan)


@define_op("nn.floor")
class FloorOp(FloatUnaryOp):
    """`x`, rounded down."""

    traits = traits_def(Discontinuous())
    evaluate = staticmethod(np.floor)


@define_op("nn.ceil")
class CeilOp(FloatUnaryOp):
    """`x`, rounded up."""

    traits = traits_def(Discontinuous())
    evaluate = staticmethod(np.ceil)


@define_op("nn.round")
class RoundOp(FloatUnaryOp):
    """`x`, rounded to the nearest integer, and ties to the even one."""

    traits = traits_def(Discontinuous())
    evaluate = staticmethod(np.rint)


@define_op("nn.cast")
class CastOp(UnaryOp):
    """`x` as the element type `to`. Floats round toward zero, integers wrap, and all but zero is true."""

    to = ElementType()

    def infer(self, x: TensorSpec) -> TensorSpec:  # type: ignore[override]
        return x.with_dtype(self.to)

    def evaluate(self, x: Array) -> Array:
        return reduce(np.ndarray.astype, cast_route(x.dtype, self.to), x)

    def evaluate_sizes(self, x: Array) -> Array | None:
        # Exporters pass sizes through i32 as well as i64.
        return x if self.to.kind == "i" and self.to.itemsize >= 4 else None


@define_op("nn.bitcast")
class BitcastOp(UnaryOp):
    """The bits of `x`, read as the element type `to`."""

    traits = traits_def(Discontinuous())
    to = ElementType()

    def infer(self, x: TensorSpec) -> TensorSpec:  # type: ignore[override]
        is_as_wide = bit_width(x.dtype) == bit_width(self.to)
        require(is_as_wide, f"{element_type(x.dtype)} and {element_type(self.to)} differ in width")
        return x.with_dtype(self.to)

    def evaluate(self, x: Array) -> Array:
        return x.view(self.to)


@define_op("nn.add")
class AddOp(BinaryOp):
    """lhs + rhs."""

    traits = traits_def(Commutative())
    evaluate = evaluate_sizes = staticmethod(np.add)


@define_op("nn.sub")
class SubOp(BinaryOp):
    """lhs - rhs."""

    evaluate = evaluate_sizes = staticmethod(np.subtract)


@define_op("nn.mul")
class MulOp(BinaryOp):
    """lhs * rhs."""

    traits = traits_def(Commutative())
    evaluate = evaluate_sizes = staticmethod(np.multiply)


@define_op("nn.div")
class DivOp(BinaryOp):
    """lhs / rhs. Integers round toward zero."""

    def evaluate(self, lhs: Array, rhs: Array) -> object:
        return lhs / rhs if is_float(lhs.dtype) else (lhs - np.fmod(lhs, rhs)) // rhs

    def evaluate_sizes(self, lhs: Array, rhs: Array) -> object:
        rounds_down = all(sizes.always_at_least(size, 0) for size in (*lhs.flat, *rhs.flat))
        return lhs // rhs if rounds_down and 0 not in list(rhs.flat) else None


@define_op("nn.rem")
class RemOp(BinaryOp):
    """What a division that rounds toward zero leaves over: the remainder with the sign of `lhs`."""

    traits = traits_def(Discontinuous())
    evaluate = staticmethod(np.fmod)


@define_op("nn.pow")
class PowOp(BinaryOp):
    """lhs to the power rhs."""

    ELEMENTS = FLOATS

    def evaluate(self, lhs: Array, rhs: Array) -> object:
        powers, is_root = np.power(lhs, rhs), rhs == 0.5
        # NumPy takes a repeated 0.5 for a square root, which is NaN at -inf.
        return np.where(is_root & (lhs == -np.inf), -lhs, powers) if np.any(is_root) else powers


@define_op("nn.max")
class MaxOp(BinaryOp):
    """The larger operand, or NaN if either is."""

    traits = traits_def(CommutativeButForZeros(), Chooses())
    evaluate = staticmethod(np.maximum)
    evaluate_sizes = staticmethod(np.frompyfunc(sizes.maximum, 2, 1))


@define_op("nn.min")
class MinOp(BinaryOp):
    """The smaller operand, or NaN if either is."""

    traits = traits_def(CommutativeButForZeros(), Chooses())
    evaluate = staticmethod(np.minimum)
    evaluate_sizes = staticmethod(np.frompyfunc(sizes.minimum, 2, 1))


@define_op("nn.clip")
class ClipOp(ElementwiseOp):
    """min(max(x, low), high)."""

    traits = traits_def(Chooses())
    x = operand()
    low = operand()
    high = operand()
    evaluate = staticmethod(np.clip)

    def decompose(self) -> Value:
        return MinOp(MaxOp(self.x, self.low), self.high)


@define_op("nn.and")
class AndOp(BinaryOp):
    """Bitwise and."""

    traits = traits_def(Commutative())
    ELEMENTS = BITS
    evaluate = staticmethod(np.bitwise_and)


@define_op("nn.or")
class OrOp(BinaryOp):
    """Bitwise or."""

    traits = traits_def(Commutative())
    ELEMENTS = BITS
    evaluate = staticmethod(np.bitwise_or)


@define_op("nn.xor")
class XorOp(BinaryOp):
    """Bitwise exclusive or."""

    traits = traits_def(Commutative())
    ELEMENTS = BITS
    evaluate = staticmethod(np.bitwise_xor)


@define_op("nn.shift_left")
class ShiftLeftOp(BinaryOp):
    """lhs << rhs. An amount that is negative or too large shifts all bits out."""

    ELEMENTS = INTEGERS
    evaluate = staticmethod(np.left_shift)


@define_op("nn.shift_right")
class ShiftRightOp(BinaryOp):
    """lhs >> rhs, keeping the sign. An amount that is negative or too large shifts all bits out."""

    ELEMENTS = INTEGERS
    evaluate = staticmethod(np.right_shift)


@define_op("nn.equal")
class EqualOp(ComparisonOp):
    """lhs == rhs."""

    traits = traits_def(Commutative())
    ELEMENTS = COMPARABLE
    evaluate = staticmethod(np.equal)

    def evaluate_sizes(self, lhs: Array, rhs: Array) -> object:
        decided = all(a == b or sizes.never_equal(a, b) for a, b in np.broadcast(lhs, rhs))
        return lhs == rhs if decided else None


@define_op("nn.less")
class LessOp(ComparisonOp):
    """lhs < rhs."""

    evaluate = staticmethod(np.less)


@define_op("nn.less_equal")
class LessEqualOp(ComparisonOp):
    """lhs <= rhs."""

    evaluate = staticmethod(np.less_equal)


@define_op("nn.select")
class SelectOp(ElementwiseOp):
    """`if_true` where `condition` holds, and `if_false` elsewhere."""

    traits = traits_def(Chooses())
    ELEMENTS = ANY
    condition = operand()
    if_true = operand()
    if_false = operand()

    def infer(self, *operands: TensorSpec) -> TensorSpec:
        condition, if_true, if_false = operands
        require(condition.dtype == BOOL, f"the condition must be i1, but is {element_type(condition.dtype)}")
        return super().infer(if_true, if_false, condition.with_dtype(if_true.dtype))

    evaluate = evaluate_sizes = staticmethod(np.where)


def size_scalar(size: Size, dtype: DType = I64) -> Value:
    """The value of a size expression, as a tensor of rank 0."""
    if isinstance(size, int):
        return constant(np.array(size).astype(dtype))
    value = SizesOp(values=[size], scalar=True)
    return value if dtype == I64 else CastOp(value, to=dtype)
