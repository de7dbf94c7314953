"""Functions of one float, in forms that neither cancel near zero nor overflow before their result does."""

from collections.abc import Callable

from netwright.dialects import nn
from netwright.dialects.nn import curves
from netwright.dialects.nn.base import FLOATS
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules import integers
from netwright.formats.onnx.importer.rules.precision import widening
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value
from netwright.runtime.arrays import is_float

Curve = Callable[..., Term]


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


for _formula in (
    curves.tan,
    curves.asin,
    curves.acos,
    curves.sinh,
    curves.cosh,
    curves.asinh,
    curves.acosh,
    curves.atanh,
):
    curve(_formula.__name__.title())(_formula)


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
