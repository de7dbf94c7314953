"""Gradients of element-wise ops. At a kink they are PyTorch's."""

import math

from netwright.autodiff.gradient import Gradients, Term, gradient
from netwright.autodiff.inner_values import compute_as
from netwright.dialects import nn
from netwright.dialects.nn.activations import GELU_CUBIC, GELU_SLOPE


@gradient
def flat(op: nn.FloorOp | nn.CeilOp | nn.RoundOp | nn.RandomOp, dy: Term, x: Term) -> Gradients:
    return [None]


@gradient
def cast(op: nn.CastOp, dy: Term, x: Term) -> Gradients:
    return dy


@gradient
def neg(op: nn.NegOp, dy: Term, x: Term) -> Gradients:
    return -dy


@gradient
def absolute(op: nn.AbsOp, dy: Term, x: Term) -> Gradients:
    return dy.where(x > 0, (-dy).where(x < 0, 0))


@gradient
def sqrt(op: nn.SqrtOp, dy: Term, x: Term) -> Gradients:
    return dy / (Term(op) * 2)


@gradient
def exp(op: nn.ExpOp | nn.Expm1Op, dy: Term, x: Term) -> Gradients:
    return dy * x.exp()


@gradient
def log(op: nn.LogOp, dy: Term, x: Term) -> Gradients:
    return dy / x


@gradient
def log1p(op: nn.Log1pOp, dy: Term, x: Term) -> Gradients:
    return dy / (x + 1)


@gradient
def tanh(op: nn.TanhOp, dy: Term, x: Term) -> Gradients:
    return dy * (1 - Term(op).square())


@gradient
def erf(op: nn.ErfOp, dy: Term, x: Term) -> Gradients:
    return dy * (-x.square()).exp() * (2 / math.sqrt(math.pi))


@gradient
def erfc(op: nn.ErfcOp, dy: Term, x: Term) -> Gradients:
    return dy * (-x.square()).exp() * (-2 / math.sqrt(math.pi))


@gradient
def sin(op: nn.SinOp, dy: Term, x: Term) -> Gradients:
    return dy * x.apply(nn.CosOp)


@gradient
def cos(op: nn.CosOp, dy: Term, x: Term) -> Gradients:
    return -dy * x.apply(nn.SinOp)


@gradient
def atan(op: nn.AtanOp, dy: Term, x: Term) -> Gradients:
    return dy / (x.square() + 1)


@gradient
def add(op: nn.AddOp, dy: Term, a: Term, b: Term) -> Gradients:
    return dy, dy


@gradient
def sub(op: nn.SubOp, dy: Term, a: Term, b: Term) -> Gradients:
    return dy, -dy


@gradient
def mul(op: nn.MulOp, dy: Term, a: Term, b: Term) -> Gradients:
    return dy * b, dy * a


@gradient
def div(op: nn.DivOp, dy: Term, a: Term, b: Term) -> Gradients:
    da = dy / b
    return da, -da * Term(op)


@gradient
def rem(op: nn.RemOp, dy: Term, a: Term, b: Term) -> Gradients:
    return dy, dy * ((Term(op) - a) / b).apply(nn.RoundOp)


@gradient
def power(op: nn.PowOp, dy: Term, a: Term, b: Term) -> Gradients:
    """a^0 does not vary with a, nor 0^b with b, although the formulas give 0 * inf there."""
    slope = b * a.apply(nn.PowOp, b - 1)
    if (exponents := nn.constant_array(b)) is None or not exponents.all():
        slope = slope.where((slope == slope) | (b != 0), 0)
    return dy * slope, dy * Term(op) * a.where(a != 0, 1).apply(nn.LogOp)


@gradient
def extreme(op: nn.MaxOp | nn.MinOp, dy: Term, a: Term, b: Term) -> Gradients:
    """A tie gives each a half, so that max(x, 0) + min(x, 0) has the slope 1 everywhere."""
    share = (dy * 0.5).where(a == b, dy)
    return share.where(a == Term(op), 0), share.where(b == Term(op), 0)


@gradient
def select(op: nn.SelectOp, dy: Term, condition: Term, a: Term, b: Term) -> Gradients:
    return None, dy.where(condition, 0), dy.where(~condition, 0)


@gradient
def relu(op: nn.ReluOp, dy: Term, x: Term) -> Gradients:
    return dy.where(Term(op) > 0, 0)


@gradient
def clip(op: nn.ClipOp, dy: Term, x: Term, low: Term, high: Term) -> Gradients:
    below, above = (x < low) & (low <= high), (x > high) | (low > high)
    return dy.where(x.is_between(low, high), 0), dy.where(below, 0), dy.where(above, 0)


@gradient
def sigmoid(op: nn.SigmoidOp, dy: Term, x: Term) -> Gradients:
    return dy * Term(op) * (1 - Term(op))


def _normal_density(x: Term) -> Term:
    return (x.square() * -0.5).exp() * (1 / math.sqrt(2 * math.pi))


@gradient
def normal_cdf(op: nn.NormalCdfOp, dy: Term, x: Term) -> Gradients:
    return dy * _normal_density(x)


@gradient
def gelu(op: nn.GeluOp, dy: Term, x: Term) -> Gradients:
    if op.approximate == "tanh":
        # The gate is 0 or 1 long before these bounds, and within them nothing overflows.
        near, linear, cubic = x.clip(-40, 40), 2 * GELU_SLOPE, 2 * GELU_SLOPE * GELU_CUBIC
        gate = (near * (near.square() * cubic + linear)).apply(nn.SigmoidOp)
        slope = gate * (1 - gate) * (near.square() * (3 * cubic) + linear)
    else:
        gate, slope = x.apply(nn.NormalCdfOp), _normal_density(x)
    compute_as(op, x * gate)
    return dy * (gate + x * slope)
