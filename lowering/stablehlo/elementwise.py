"""Arithmetic, comparisons and conversions. Where the specification leaves a result open, it is XLA's."""

import math
import operator
from collections.abc import Callable

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn import curves
from netwright.dialects.nn.terms import Term
from netwright.dialects.stablehlo.chlo import BROADCASTING
from netwright.ir.op import require
from netwright.lowering.stablehlo.converter import HloNode, conversion, converts, op_kinds
from netwright.lowering.stablehlo.values import other_axes, rearranged
from netwright.runtime.arrays import (
    BOOL,
    F32,
    I8,
    DType,
    bit_width,
    extremes,
    is_float,
    is_integer,
    is_storage_type,
    is_unsigned,
    numpy_dtype,
)


def computable(x: Term) -> Term:
    """In a type that has arithmetic."""
    if x.dtype == BOOL or is_storage_type(x.dtype):
        return x.cast(F32 if is_float(x.dtype) else I8)
    return x


def function(names: str, formula: Callable[..., Term]) -> None:
    """A formula of several steps. Narrow floats go through it in f32, and are rounded once."""
    rule = converts(names, elementwise=True)
    rule(lambda node, *operands: formula(*(computable(x).widened() for x in operands)).cast(node.dtype))


def _one_op(kind: type[nn.TensorOp], on_booleans: type[nn.TensorOp] | None, node: HloNode, *operands: Term) -> Term:
    if on_booleans and node.dtype == BOOL:
        return Term(on_booleans(*operands))
    return Term(kind(*map(computable, operands))).cast(node.dtype)


def _plain(name: str, kind: type[nn.TensorOp], on_booleans: type[nn.TensorOp] | None = None) -> None:
    converts(name, elementwise=True)(lambda node, *operands: _one_op(kind, on_booleans, node, *operands))


for _name, _kind in {
    "abs": nn.AbsOp,
    "ceil": nn.CeilOp,
    "cosine": nn.CosOp,
    "exponential": nn.ExpOp,
    "exponential_minus_one": nn.Expm1Op,
    "floor": nn.FloorOp,
    "log": nn.LogOp,
    "log_plus_one": nn.Log1pOp,
    "logistic": nn.SigmoidOp,
    "negate": nn.NegOp,
    "round_nearest_even": nn.RoundOp,
    "sine": nn.SinOp,
    "sqrt": nn.SqrtOp,
    "subtract": nn.SubOp,
    "tanh": nn.TanhOp,
    "chlo.atan": nn.AtanOp,
    "chlo.erf": nn.ErfOp,
    "chlo.erfc": nn.ErfcOp,
}.items():
    _plain(_name, _kind)
_plain("add", nn.AddOp, nn.OrOp)
_plain("maximum", nn.MaxOp, nn.OrOp)
_plain("multiply", nn.MulOp, nn.AndOp)
_plain("minimum", nn.MinOp, nn.AndOp)
for _name, _kind in {"and": nn.AndOp, "or": nn.OrOp, "xor": nn.XorOp, "not": nn.NotOp}.items():
    _plain(_name, _kind, _kind)

for _name in ("acos", "acosh", "asin", "asinh", "atanh", "cosh", "sinh", "tan"):
    function(f"chlo.{_name}", getattr(curves, _name))
for _name in ("atan2", "cbrt", "sign", "tan"):
    function(_name, getattr(curves, _name))
function("is_finite", lambda x: abs(x) < math.inf)
function("chlo.is_inf", lambda x: abs(x) == math.inf)
function("chlo.is_pos_inf", lambda x: x == math.inf)
function("chlo.is_neg_inf", lambda x: x == -math.inf)
function("imag", Term.zeros)
function("rsqrt", lambda x: 1 / x.sqrt())
function("round_nearest_afz", curves.round_away)
function("chlo.square", Term.square)
converts("real chlo.conj sdy.reshard sdy.sharding_constraint", elementwise=True)(lambda node, x: x)


@converts("select chlo.broadcast_select", elementwise=True)
def select(node: HloNode, condition: Term, on_true: Term, on_false: Term) -> Term:
    return on_true.where(condition, on_false)


@converts("clamp", elementwise=True)
def clamp(node: HloNode, low: Term, x: Term, high: Term) -> Term:
    return computable(x).clip(computable(low), computable(high)).cast(x.dtype)


def _safe_divisor(node: HloNode, x: Term, y: Term) -> Term:
    """1 where a division of integers would trap."""
    if is_float(x.dtype) or (isinstance(number := node.converter.number(y), int) and number not in (0, -1)):
        return y
    traps = y == 0 if is_unsigned(y.dtype) else (y == 0) | ((y == -1) & (x == extremes(x.dtype)[0]))
    return y.where(~traps, 1)


@converts("divide", elementwise=True)
def divide(node: HloNode, x: Term, y: Term) -> Term:
    """An integer over 0 has all bits set."""
    x, y = computable(x), computable(y)
    quotient = x / (divisor := _safe_divisor(node, x, y))
    return (quotient if divisor is y else quotient.where(y != 0, ~Term.of(0, x.dtype))).cast(node.dtype)


@converts("remainder", elementwise=True)
def remainder(node: HloNode, x: Term, y: Term) -> Term:
    """A division of integers by 0 leaves all of `x`."""
    x, y = computable(x), computable(y)
    rest = x.apply(nn.RemOp, divisor := _safe_divisor(node, x, y))
    return (rest if divisor is y else rest.where(y != 0, x)).cast(node.dtype)


@converts("power", elementwise=True)
def power(node: HloNode, x: Term, exponent: Term) -> Term:
    x, exponent = computable(x), computable(exponent)
    if is_float(x.dtype):
        return (x**exponent).cast(node.dtype)
    y, square = Term.of(1, x.dtype), x
    for bit in range(bit_width(x.dtype)):
        y, square = (y * square).where((exponent.apply(nn.ShiftRightOp, bit) & 1) == 1, y), square.square()
    return y.where((exponent >= 0) | (abs(x) == 1), 0).cast(node.dtype)


def bits_type(dtype: DType, prefix: str = "uint") -> DType:
    return numpy_dtype(f"{prefix}{bit_width(dtype)}")


def total_order(x: Term) -> Term:
    """Integers that are ordered as -NaN < -inf < -0 < 0 < inf < NaN."""
    if not is_float(x.dtype):
        return computable(x)
    bits = x.apply(nn.BitcastOp, to=bits_type(x.dtype, "int"))
    return (bits ^ extremes(bits.dtype)[1]).where(bits < 0, bits)


@converts("compare", elementwise=True)
def compare(node: HloNode, x: Term, y: Term) -> Term:
    key = total_order if node.get("compare_type") == "TOTALORDER" else computable
    result: Term = getattr(operator, node["comparison_direction"].lower())(key(x), key(y))
    return result


def converted(x: Term, dtype: DType) -> Term:
    """A float stops at the ends of an integer type, and NaN gives 0."""
    if not (is_float(x.dtype) and is_integer(dtype)):
        return x.cast(dtype)
    x, (lowest, highest) = computable(x).widened(), extremes(dtype)
    below = float(np.nextafter(x.dtype.type(highest + 1), 0))
    whole = x.where(x == x, 0).clip(float(lowest), min(below, float(highest))).cast(dtype)
    return whole if below >= highest else whole.where((x <= below) | (x != x), highest)


converts("convert", elementwise=True)(lambda node, x: converted(x, node.dtype))


@converts("chlo.constant_like", elementwise=True)
def constant_like(node: HloNode, x: Term) -> Term:
    return Term(nn.constant(np.array(node["value"]).astype(x.dtype))).broadcast(*x.shape)


def _broadcasting(name: str) -> None:
    @converts(f"chlo.broadcast_{name}", elementwise=True)
    def rule(node: HloNode, *operands: Term) -> Term:
        rank = max(len(x.shape) for x in operands)
        if axes := node.get("broadcast_dimensions"):
            other_axes(rank, axes)
            operands = tuple(x if len(x.shape) == rank else rearranged(x, axes, range(rank)) for x in operands)
        result: Term = conversion[op_kinds(name)[0]](node, *operands)
        return result


for _name in (*BROADCASTING.split(), "compare"):
    _broadcasting(_name)


@converts("map")
def map_(node: HloNode, *operands: Term) -> list[Term]:
    require(operands, "there must be an operand")
    return node.converter.map(node.region, *operands)
