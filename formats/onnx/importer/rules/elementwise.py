"""Arithmetic, logic and activations."""

import math
from collections.abc import Sequence
from functools import reduce

import ml_dtypes

from netwright.dialects import nn
from netwright.dialects.nn.base import FLOATS
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.conventions import ELEMENTWISE
from netwright.formats.onnx.importer.graphs import import_standard_body
from netwright.formats.onnx.importer.kept_nodes import has_casts, has_ops
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules import integers
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import always_at_least
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, F64, extremes, is_float, is_storage_type, is_unsigned

_DIRECT: dict[str, type[nn.ElementwiseOp]] = ELEMENTWISE | {
    "Not": nn.NotOp,
    "Expm1": nn.Expm1Op,
    "Log1p": nn.Log1pOp,
    "Relu": nn.ReluOp,
    "And": nn.AndOp,
    "Or": nn.OrOp,
    "Xor": nn.XorOp,
    "BitwiseNot": nn.NotOp,
    "BitwiseAnd": nn.AndOp,
    "BitwiseOr": nn.OrOp,
    "BitwiseXor": nn.XorOp,
    "Equal": nn.EqualOp,
    "Less": nn.LessOp,
    "LessOrEqual": nn.LessEqualOp,
    "Where": nn.SelectOp,
}
_MIRRORED: dict[str, type[nn.BinaryOp]] = {"Greater": nn.LessOp, "GreaterOrEqual": nn.LessEqualOp}
_SHIFTS: dict[str, type[nn.BinaryOp]] = {"LEFT": nn.ShiftLeftOp, "RIGHT": nn.ShiftRightOp}


@onnx_import(*_DIRECT)
def direct(node: Node) -> Value:
    return _DIRECT[node.proto.op_type](*node.operands)


@onnx_import(*_MIRRORED)
def mirrored(node: Node) -> Value:
    return _MIRRORED[node.proto.op_type](node[1], node[0])


@onnx_import("Max", "Min")
def extreme(node: Node) -> Value:
    operands: list[Value] = list(node.operands)
    return reduce(nn.MaxOp if node.kind == "Max" else nn.MinOp, operands)


@onnx_import("Sum")
def sum_(node: Node) -> Value | Sequence[Value]:
    return widening(_total)(node) if len(node.inputs) > 2 else _total(node)


def _total(node: Node) -> Value:
    operands: list[Value] = list(node.operands)
    return reduce(nn.AddOp, operands)


@onnx_import("Mean")
@widening
def mean(node: Node) -> Value:
    FLOATS.check(node.spec())
    return nn.DivOp(_total(node), nn.constant_like(len(node.operands), node[0]))


@onnx_import("BitShift")
def bit_shift(node: Node) -> Value:
    direction = node.attribute("direction")
    require(direction in _SHIFTS, f"unknown direction {direction!r}")
    return _SHIFTS[direction](node[0], node[1])


@onnx_import("Identity", takes_containers=True)
def identity(node: Node) -> Value:
    return node[0]


@onnx_import("Reciprocal")
def reciprocal(node: Node) -> Value:
    return nn.DivOp(nn.constant_like(1, node[0]), node[0])


def _comparable(x: Value) -> Value:
    return Term(x).cast(F32) if is_storage_type(spec_of(x).dtype) else x


@onnx_import("IsNaN", keep=False)
def is_nan(node: Node) -> Value:
    x = _comparable(node[0])
    return nn.NotOp(nn.EqualOp(x, x))


@onnx_import("IsInf")
def is_inf(node: Node) -> Value:
    x = _comparable(node[0])
    FLOATS.check(spec_of(x))
    ends = {"detect_negative": -math.inf, "detect_positive": math.inf}
    tests: list[Value] = [nn.EqualOp(x, nn.constant_like(ends[name], x)) for name in ends if node.attribute(name, 1)]
    return reduce(nn.OrOp, tests) if tests else Term.of(False).broadcast(*node.spec().shape)


@onnx_import("Sign")
def sign(node: Node) -> Value:
    x = Term(node[0])
    # Zero and NaN are their own signs. Rounding leaves them alone, and has no gradient.
    own = x.floor() if is_float(x.dtype) else x
    return Term.of(1, x.dtype).where(x > 0, own if is_unsigned(x.dtype) else Term.of(-1, x.dtype).where(x < 0, own))


def _float_power(x: Term, exponent: Term) -> Term:
    common = x.dtype if x.dtype == exponent.dtype else F64
    return x.cast(common).apply(nn.PowOp, exponent.cast(common)).cast(x.dtype)


@onnx_import("Pow")
def power(node: Node) -> Value:
    x, exponent = Term(node[0]), Term(node[1])
    known = node.known.get(node[1])
    number = known.item() if known is not None and known.size == 1 and known.dtype != object else None
    if is_float(x.dtype) or (number is not None and not float(number).is_integer()):
        return _float_power(x, exponent)
    exact = integers.power(x, exponent, number)
    is_whole = number is not None or not is_float(exponent.dtype)
    return exact if is_whole else exact.where(exponent.floor() == exponent, _float_power(x, exponent))


@onnx_import("Mod", keep=has_ops)
def modulo(node: Node) -> Value:
    known = [node.known[operand] for operand in node.operands if operand in node.known]
    are_sizes = len(known) == 2 and any(array.dtype == object for array in known)
    x, divisor = Term(node[0]), Term(node[1])
    if are_sizes and all(always_at_least(size, 0) for array in known for size in array.ravel().tolist()):
        return x - x / divisor * divisor  # In this form the result is a size expression too.
    rest, zero = x.apply(nn.RemOp, divisor), Term.of(0, x.dtype)
    if node.attribute("fmod", 0):
        return rest
    is_zero, divisor_is_negative = rest == zero, divisor < zero
    floored = (rest + divisor).where(((rest < zero) ^ divisor_is_negative) & ~is_zero, rest)
    # A zero too has the sign of the divisor.
    return (-zero).where(divisor_is_negative, zero).where(is_zero, floored) if is_float(x.dtype) else floored


@onnx_import("Clip")
def clip(node: Node) -> Value:
    x, dtype = node[0], node.spec().dtype
    limits = extremes(dtype)
    if is_float(dtype):  # A bound that is left out is the largest finite number, which as an attribute is that of f32.
        largest = float(ml_dtypes.finfo(dtype if node.opset >= 11 else F32).max)
        limits = -largest, largest
    bounds = (
        node.optional(index) or nn.constant_like(node.attribute(name, limit) if node.opset < 11 else limit, x)
        for index, name, limit in zip((1, 2), ("min", "max"), limits)
    )
    return nn.ClipOp(x, *(Term(bound).reshape() for bound in bounds))


@onnx_import("Gelu")
def gelu(node: Node) -> Value:
    return nn.GeluOp(node[0], approximate=node.attribute("approximate", "none"))


@onnx_import("PRelu")
def parametric_relu(node: Node) -> Value:
    x = Term(node[0])
    return (x * Term(node[1])).broadcast(*x.shape).where(x < 0, x)  # The slope may not enlarge x.


@onnx_import("HardSigmoid", keep=has_casts)
@widening
def hard_sigmoid(node: Node) -> Value:
    x, alpha, beta = node[0], node.attribute("alpha", 0.2), node.attribute("beta", 0.5)
    line = nn.AddOp(nn.MulOp(x, nn.constant_like(alpha, x)), nn.constant_like(beta, x))
    return nn.ClipOp(line, nn.constant_like(0, x), nn.constant_like(1, x))


@onnx_import("HardSwish")
def hard_swish(node: Node) -> Value:
    return nn.HardSwishOp(node[0])


@onnx_import("Swish")
def swish(node: Node) -> Value | Sequence[Value]:
    return nn.SiluOp(node[0]) if node.attribute("alpha", 1.0) == 1 else widening(import_standard_body)(node)
