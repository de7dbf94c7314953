"""Functions of one float, in forms that neither cancel near zero nor overflow before their result does."""

import math
from collections.abc import Callable

from netwright.dialects import nn
from netwright.dialects.nn.base import FLOATS
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules import integers
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value
from netwright.runtime.arrays import is_float

Curve = Callable[..., Term]

_HUGE = 2.0**28
"""From here on, x * x + 1 rounds to x * x even in f64."""


def curve(op_type: str, unofficial: bool = False, **defaults: float) -> Callable[[Curve], Curve]:
    """Register a formula in x and the attributes. Narrow floats go through it in f32, and are rounded once."""

    def register(formula: Curve) -> Curve:
        @onnx_import(op_type, attributes=dict.fromkeys(defaults, float) if unofficial else None)
        def apply(node: Node) -> Value:
            dtype = FLOATS.check(node.spec())
            attributes = {name: node.attribute(name, default) for name, default in defaults.items()}
            return formula(Term(node[0]).widened(), **attributes).cast(dtype)

        return formula

    return register


def _times(x: Term, number: float) -> Term:
    return x if number == 1 else x * number


def raised(x: Term, exponent: float) -> Term:
    """x ** exponent, by a cheaper op where there is one."""
    if exponent in (1, 2):
        return x if exponent == 1 else x.square()
    return x.sqrt() if exponent == 0.5 else x**exponent


@curve("Tan")
def tan(x: Term) -> Term:
    return x.apply(nn.SinOp) / x.apply(nn.CosOp)


@curve("Asin")
def asin(x: Term) -> Term:
    return (x / ((1 - x) * (x + 1)).sqrt()).apply(nn.AtanOp)


@curve("Acos")
def acos(x: Term) -> Term:
    return (((1 - x) / (x + 1)).sqrt()).apply(nn.AtanOp) * 2


@curve("Cosh")
def cosh(x: Term) -> Term:
    root = (abs(x) * 0.5).exp()
    half_power = root * 0.5 * root
    return half_power + 0.25 / half_power


@curve("Sinh")
def sinh(x: Term) -> Term:
    return x.apply(nn.TanhOp) * cosh(x)


def _log_of_double_if_huge(x: Term, otherwise: Term) -> Term:
    return otherwise.where(x < _HUGE, x.apply(nn.LogOp) + math.log(2))


@curve("Asinh")
def asinh(x: Term) -> Term:
    size, square = abs(x), x * x
    excess = square / ((square + 1).sqrt() + 1)
    y = _log_of_double_if_huge(size, (size + excess).apply(nn.Log1pOp))
    # A zero keeps its sign.
    return (-y).where(x < 0, x.where(x == 0, y))


@curve("Acosh")
def acosh(x: Term) -> Term:
    excess = x - 1
    return _log_of_double_if_huge(x, (excess + excess.sqrt() * (x + 1).sqrt()).apply(nn.Log1pOp))


@curve("Atanh")
def atanh(x: Term) -> Term:
    return (x.apply(nn.Log1pOp) - (-x).apply(nn.Log1pOp)) * 0.5


@curve("Softplus")
def softplus(x: Term) -> Term:
    # With `abs`, the two kinks at 0 would not cancel in the gradient.
    return x.apply(nn.ReluOp) + (-x).where(x > 0, x).exp().apply(nn.Log1pOp)


@curve("Elu", alpha=1.0)
def elu(x: Term, alpha: float) -> Term:
    return _times(x.apply(nn.Expm1Op), alpha).where(x < 0, x)


@curve("Selu", alpha=1.6732631921768188, gamma=1.0507010221481323)
def selu(x: Term, alpha: float, gamma: float) -> Term:
    return _times(elu(x, alpha), gamma)


@curve("Celu", alpha=1.0)
def celu(x: Term, alpha: float) -> Term:
    return _times((x / alpha).apply(nn.Expm1Op), alpha).where(x < 0, x)


@curve("LeakyRelu", alpha=0.01)
def leaky_relu(x: Term, alpha: float) -> Term:
    # A maximum is several times as fast as a select. A slope of 0 would make NaN of inf.
    return x.apply(nn.MaxOp, x * alpha) if 0 < alpha <= 1 else (x * alpha).where(x < 0, x)


@curve("ThresholdedRelu", unofficial=True, alpha=1.0)
def thresholded_relu(x: Term, alpha: float) -> Term:
    return x.where(x > alpha, 0)


@onnx_import("Shrink")
@widening
def shrink(node: Node) -> Value:
    """The standard's body would round `lambd` and `bias` to an integer input's type, and negate them there."""
    x, limit, bias = Term(node[0]), node.attribute("lambd", 0.5), node.attribute("bias", 0.0)
    if is_float(x.dtype):
        raised: Term = x + bias
        return raised.where(x < -limit, (x - bias).where(x > limit, 0))
    lowered = integers.plus(x, -bias).where(integers.exceeds(x, limit), 0)
    return integers.plus(x, bias).where(integers.is_below(x, -limit), lowered)
