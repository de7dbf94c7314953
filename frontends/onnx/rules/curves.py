"""Functions of one float, in forms that neither cancel near zero nor overflow before their result does."""

import math
from collections.abc import Callable

from netwright.dialects import nn
from netwright.dialects.nn.base import FLOATS
from netwright.frontends.onnx.node import Node, rule
from netwright.ir.op import Value
from netwright.runtime.arrays import float_for, widened

Curve = Callable[[Node, Value], Value]

_HUGE = 2.0**28
"""From here on, x * x + 1 rounds to x * x even in f64."""


def curve(op_type: str) -> Callable[[Curve], Curve]:
    """Register a formula. Narrow floats go through it in f32, and are rounded once."""

    def register(formula: Curve) -> Curve:
        @rule(op_type)
        def apply(node: Node) -> Value:
            dtype = FLOATS.check(node.spec())
            return nn.cast(formula(node, nn.cast(node[0], widened(dtype))), dtype)

        return formula

    return register


def _plus(x: Value, number: float) -> Value:
    return nn.AddOp(x, nn.constant_like(number, x))


def _times(x: Value, number: float) -> Value:
    return x if number == 1 else nn.MulOp(x, nn.constant_like(number, x))


def _is_below(x: Value, number: float) -> Value:
    return nn.LessOp(x, nn.constant_like(number, x))


@curve("Tan")
def tan(node: Node, x: Value) -> Value:
    return nn.DivOp(nn.SinOp(x), nn.CosOp(x))


@curve("Asin")
def asin(node: Node, x: Value) -> Value:
    return nn.AtanOp(nn.DivOp(x, nn.SqrtOp(nn.MulOp(_plus(nn.NegOp(x), 1), _plus(x, 1)))))


@curve("Acos")
def acos(node: Node, x: Value) -> Value:
    return _times(nn.AtanOp(nn.SqrtOp(nn.DivOp(_plus(nn.NegOp(x), 1), _plus(x, 1)))), 2)


@curve("Cosh")
def cosh(node: Node, x: Value) -> Value:
    root = nn.ExpOp(_times(nn.AbsOp(x), 0.5))
    half_power = nn.MulOp(_times(root, 0.5), root)
    return nn.AddOp(half_power, nn.DivOp(nn.constant_like(0.25, x), half_power))


@curve("Sinh")
def sinh(node: Node, x: Value) -> Value:
    return nn.MulOp(nn.TanhOp(x), cosh(node, x))


def _log_of_double_if_huge(x: Value, otherwise: Value) -> Value:
    return nn.SelectOp(_is_below(x, _HUGE), otherwise, _plus(nn.LogOp(x), math.log(2)))


@curve("Asinh")
def asinh(node: Node, x: Value) -> Value:
    size, square = nn.AbsOp(x), nn.MulOp(x, x)
    excess = nn.DivOp(square, _plus(nn.SqrtOp(_plus(square, 1)), 1))
    y = _log_of_double_if_huge(size, nn.Log1pOp(nn.AddOp(size, excess)))
    # A zero keeps its sign.
    return nn.SelectOp(_is_below(x, 0), nn.NegOp(y), nn.SelectOp(nn.EqualOp(x, nn.constant_like(0, x)), x, y))


@curve("Acosh")
def acosh(node: Node, x: Value) -> Value:
    excess = _plus(x, -1)
    return _log_of_double_if_huge(x, nn.Log1pOp(nn.AddOp(excess, nn.MulOp(nn.SqrtOp(excess), nn.SqrtOp(_plus(x, 1))))))


@curve("Atanh")
def atanh(node: Node, x: Value) -> Value:
    return _times(nn.SubOp(nn.Log1pOp(x), nn.Log1pOp(nn.NegOp(x))), 0.5)


@curve("Softplus")
def softplus(node: Node, x: Value) -> Value:
    # With `abs`, the two kinks at 0 would not cancel in the gradient.
    negative = nn.SelectOp(nn.LessOp(nn.constant_like(0, x), x), nn.NegOp(x), x)
    return nn.AddOp(nn.ReluOp(x), nn.Log1pOp(nn.ExpOp(negative)))


def _exponential_below_zero(x: Value, exponent: Value, alpha: float) -> Value:
    return nn.SelectOp(_is_below(x, 0), _times(nn.Expm1Op(exponent), alpha), x)


@curve("Elu")
def elu(node: Node, x: Value) -> Value:
    return _exponential_below_zero(x, x, node.attribute("alpha", 1.0))


@curve("Selu")
def selu(node: Node, x: Value) -> Value:
    alpha, gamma = node.attribute("alpha", 1.6732631921768188), node.attribute("gamma", 1.0507010221481323)
    return _times(_exponential_below_zero(x, x, alpha), gamma)


@curve("Celu")
def celu(node: Node, x: Value) -> Value:
    alpha = node.attribute("alpha", 1.0)
    return _exponential_below_zero(x, nn.DivOp(x, nn.constant_like(alpha, x)), alpha)


@rule("Shrink")
def shrink(node: Node) -> Value:
    """The standard's body would round `lambd` and `bias` to an integer input's type, and negate them there."""
    dtype, limit, bias = node.spec().dtype, node.attribute("lambd", 0.5), node.attribute("bias", 0.0)
    x = nn.cast(node[0], float_for(dtype))
    lowered, raised = (nn.cast(_plus(x, step), dtype) if bias else node[0] for step in (-bias, bias))
    upper_part = nn.SelectOp(nn.LessOp(nn.constant_like(limit, x), x), lowered, nn.constant(0, dtype))
    return nn.SelectOp(_is_below(x, -limit), raised, upper_part)
