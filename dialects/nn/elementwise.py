"""Ops that compute each element from the matching elements of their operands, which broadcast as in NumPy."""

import math
from functools import reduce
from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def

from netwright.dialects.nn.base import ANY, BITS, COMPARABLE, FLOATS, INTEGERS, NUMBERS, Elements, TensorOp
from netwright.dialects.nn.sources import SizesOp, constant
from netwright.ir import sizes
from netwright.ir.op import Value, require
from netwright.ir.params import ElementType
from netwright.ir.sizes import Size, broadcast_shapes
from netwright.ir.types import TensorSpec, element_type, spec_of
from netwright.runtime.arrays import BOOL, F32, F64, I64, Array, DType, bit_width, cast_route, is_float


class ElementwiseOp(TensorOp):
    ELEMENTS: ClassVar[Elements] = NUMBERS

    def infer(self, *operands: TensorSpec) -> TensorSpec:
        return TensorSpec(self.ELEMENTS.check(*operands), broadcast_shapes(*(spec.shape for spec in operands)))


class UnaryOp(ElementwiseOp):
    x = operand_def(TensorType)


class BinaryOp(ElementwiseOp):
    lhs = operand_def(TensorType)
    rhs = operand_def(TensorType)


class FloatUnaryOp(UnaryOp):
    ELEMENTS: ClassVar[Elements] = FLOATS


class ComparisonOp(BinaryOp):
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


@irdl_op_definition
class NegOp(UnaryOp):
    """-x."""

    name = "nn.neg"
    evaluate = evaluate_sizes = staticmethod(np.negative)


@irdl_op_definition
class AbsOp(UnaryOp):
    """|x|."""

    name = "nn.abs"
    evaluate = staticmethod(np.abs)


@irdl_op_definition
class NotOp(UnaryOp):
    """Every bit of `x`, inverted."""

    name = "nn.not"
    ELEMENTS: ClassVar[Elements] = BITS
    evaluate = staticmethod(np.invert)


@irdl_op_definition
class SqrtOp(FloatUnaryOp):
    """The square root."""

    name = "nn.sqrt"
    evaluate = staticmethod(np.sqrt)


@irdl_op_definition
class ExpOp(FloatUnaryOp):
    """e to the power x."""

    name = "nn.exp"
    evaluate = staticmethod(np.exp)


@irdl_op_definition
class Expm1Op(FloatUnaryOp):
    """exp(x) - 1, accurate near 0."""

    name = "nn.expm1"
    evaluate = staticmethod(np.expm1)


@irdl_op_definition
class LogOp(FloatUnaryOp):
    """The natural logarithm."""

    name = "nn.log"
    evaluate = staticmethod(np.log)


@irdl_op_definition
class Log1pOp(FloatUnaryOp):
    """log(1 + x), accurate near 0."""

    name = "nn.log1p"
    evaluate = staticmethod(np.log1p)


@irdl_op_definition
class TanhOp(FloatUnaryOp):
    """The hyperbolic tangent."""

    name = "nn.tanh"
    evaluate = staticmethod(np.tanh)


@irdl_op_definition
class ErfOp(FloatUnaryOp):
    """The error function."""

    name = "nn.erf"
    evaluate = staticmethod(erf)


@irdl_op_definition
class SinOp(FloatUnaryOp):
    """The sine."""

    name = "nn.sin"
    evaluate = staticmethod(np.sin)


@irdl_op_definition
class CosOp(FloatUnaryOp):
    """The cosine."""

    name = "nn.cos"
    evaluate = staticmethod(np.cos)


@irdl_op_definition
class AtanOp(FloatUnaryOp):
    """The inverse tangent."""

    name = "nn.atan"
    evaluate = staticmethod(np.arctan)


@irdl_op_definition
class FloorOp(FloatUnaryOp):
    """`x`, rounded down."""

    name = "nn.floor"
    evaluate = staticmethod(np.floor)


@irdl_op_definition
class CeilOp(FloatUnaryOp):
    """`x`, rounded up."""

    name = "nn.ceil"
    evaluate = staticmethod(np.ceil)


@irdl_op_definition
class RoundOp(FloatUnaryOp):
    """`x`, rounded to the nearest integer, and ties to the even one."""

    name = "nn.round"
    evaluate = staticmethod(np.rint)


@irdl_op_definition
class CastOp(UnaryOp):
    """`x` as the element type `to`. Floats round toward zero, integers wrap, and all but zero is true."""

    name = "nn.cast"
    to = ElementType()

    def infer(self, x: TensorSpec) -> TensorSpec:  # type: ignore[override]
        return x.with_dtype(self.to)

    def evaluate(self, x: Array) -> Array:
        return reduce(np.ndarray.astype, cast_route(x.dtype, self.to), x)

    def evaluate_sizes(self, x: Array) -> Array | None:
        # Exporters pass sizes through i32 as well as i64.
        return x if self.to.kind == "i" and self.to.itemsize >= 4 else None


@irdl_op_definition
class BitcastOp(UnaryOp):
    """The bits of `x`, read as the element type `to`."""

    name = "nn.bitcast"
    to = ElementType()

    def infer(self, x: TensorSpec) -> TensorSpec:  # type: ignore[override]
        is_as_wide = bit_width(x.dtype) == bit_width(self.to)
        require(is_as_wide, f"{element_type(x.dtype)} and {element_type(self.to)} differ in width")
        return x.with_dtype(self.to)

    def evaluate(self, x: Array) -> Array:
        return x.view(self.to)


@irdl_op_definition
class AddOp(BinaryOp):
    """lhs + rhs."""

    name = "nn.add"
    evaluate = evaluate_sizes = staticmethod(np.add)


@irdl_op_definition
class SubOp(BinaryOp):
    """lhs - rhs."""

    name = "nn.sub"
    evaluate = evaluate_sizes = staticmethod(np.subtract)


@irdl_op_definition
class MulOp(BinaryOp):
    """lhs * rhs."""

    name = "nn.mul"
    evaluate = evaluate_sizes = staticmethod(np.multiply)


@irdl_op_definition
class DivOp(BinaryOp):
    """lhs / rhs. Integers round toward zero."""

    name = "nn.div"

    def evaluate(self, lhs: Array, rhs: Array) -> object:
        return lhs / rhs if is_float(lhs.dtype) else (lhs - np.fmod(lhs, rhs)) // rhs

    def evaluate_sizes(self, lhs: Array, rhs: Array) -> object:
        rounds_down = all(sizes.always_at_least(size, 0) for size in (*lhs.flat, *rhs.flat))
        return lhs // rhs if rounds_down and 0 not in list(rhs.flat) else None


@irdl_op_definition
class RemOp(BinaryOp):
    """What a division that rounds toward zero leaves over: the remainder with the sign of `lhs`."""

    name = "nn.rem"
    evaluate = staticmethod(np.fmod)


@irdl_op_definition
class PowOp(BinaryOp):
    """lhs to the power rhs."""

    name = "nn.pow"
    ELEMENTS: ClassVar[Elements] = FLOATS

    def evaluate(self, lhs: Array, rhs: Array) -> object:
        powers, is_root = np.power(lhs, rhs), rhs == 0.5
        # NumPy takes a repeated 0.5 for a square root, which is NaN at -inf.
        return np.where(is_root & (lhs == -np.inf), -lhs, powers) if np.any(is_root) else powers


@irdl_op_definition
class MaxOp(BinaryOp):
    """The larger operand, or NaN if either is."""

    name = "nn.max"
    evaluate = staticmethod(np.maximum)
    evaluate_sizes = staticmethod(np.frompyfunc(sizes.maximum, 2, 1))


@irdl_op_definition
class MinOp(BinaryOp):
    """The smaller operand, or NaN if either is."""

    name = "nn.min"
    evaluate = staticmethod(np.minimum)
    evaluate_sizes = staticmethod(np.frompyfunc(sizes.minimum, 2, 1))


@irdl_op_definition
class AndOp(BinaryOp):
    """Bitwise and."""

    name = "nn.and"
    ELEMENTS: ClassVar[Elements] = BITS
    evaluate = staticmethod(np.bitwise_and)


@irdl_op_definition
class OrOp(BinaryOp):
    """Bitwise or."""

    name = "nn.or"
    ELEMENTS: ClassVar[Elements] = BITS
    evaluate = staticmethod(np.bitwise_or)


@irdl_op_definition
class XorOp(BinaryOp):
    """Bitwise exclusive or."""

    name = "nn.xor"
    ELEMENTS: ClassVar[Elements] = BITS
    evaluate = staticmethod(np.bitwise_xor)


@irdl_op_definition
class ShiftLeftOp(BinaryOp):
    """lhs << rhs. An amount that is negative or too large shifts all bits out."""

    name = "nn.shift_left"
    ELEMENTS: ClassVar[Elements] = INTEGERS
    evaluate = staticmethod(np.left_shift)


@irdl_op_definition
class ShiftRightOp(BinaryOp):
    """lhs >> rhs, keeping the sign. An amount that is negative or too large shifts all bits out."""

    name = "nn.shift_right"
    ELEMENTS: ClassVar[Elements] = INTEGERS
    evaluate = staticmethod(np.right_shift)


@irdl_op_definition
class EqualOp(ComparisonOp):
    """lhs == rhs."""

    name = "nn.equal"
    ELEMENTS: ClassVar[Elements] = COMPARABLE
    evaluate = staticmethod(np.equal)

    def evaluate_sizes(self, lhs: Array, rhs: Array) -> object:
        decided = all(a == b or sizes.never_equal(a, b) for a, b in np.broadcast(lhs, rhs))
        return lhs == rhs if decided else None


@irdl_op_definition
class LessOp(ComparisonOp):
    """lhs < rhs."""

    name = "nn.less"
    evaluate = staticmethod(np.less)


@irdl_op_definition
class LessEqualOp(ComparisonOp):
    """lhs <= rhs."""

    name = "nn.less_equal"
    evaluate = staticmethod(np.less_equal)


@irdl_op_definition
class SelectOp(ElementwiseOp):
    """`if_true` where `condition` holds, and `if_false` elsewhere."""

    name = "nn.select"
    ELEMENTS: ClassVar[Elements] = ANY
    condition = operand_def(TensorType)
    if_true = operand_def(TensorType)
    if_false = operand_def(TensorType)

    def infer(self, *operands: TensorSpec) -> TensorSpec:
        condition, if_true, if_false = operands
        require(condition.dtype == BOOL, f"the condition must be i1, but is {element_type(condition.dtype)}")
        return super().infer(if_true, if_false, condition.with_dtype(if_true.dtype))

    evaluate = evaluate_sizes = staticmethod(np.where)


def cast(x: Value, dtype: DType) -> Value:
    """`x` as `dtype`, with no op if it has that type already."""
    return x if spec_of(x).dtype == dtype else CastOp(x, to=dtype)


def size_scalar(size: Size, dtype: DType = I64) -> Value:
    """The value of a size expression, as a tensor of rank 0."""
    if isinstance(size, int):
        return constant(np.array(size).astype(dtype))
    return cast(SizesOp(values=[size], scalar=True), dtype)
