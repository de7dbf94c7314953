"""Element-wise ops that are made of simpler ones."""

import math

import numpy as np
from xdsl.irdl import traits_def

from netwright.dialects.nn.elementwise import (
    ErfOp,
    FloatUnaryOp,
    MaxOp,
    TanhOp,
    UnaryOp,
    erf,
)
from netwright.dialects.nn.interpolation import interpolated
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import define_op
from netwright.ir.op import Value
from netwright.ir.params import Choice
from netwright.ir.traits import Chooses
from netwright.runtime.arrays import Array

GELU_SLOPE = math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715


@define_op("nn.relu")
class ReluOp(UnaryOp):
    """max(x, 0)."""

    traits = traits_def(Chooses())

    def evaluate(self, x: Array) -> object:
        return np.maximum(x, 0)

    def decompose(self) -> Value:
        return Term(self.x).apply(MaxOp, 0)


@define_op("nn.sigmoid")
class SigmoidOp(FloatUnaryOp):
    """1 / (1 + exp(-x))."""

    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return 1 / (1 + np.exp(-x))

    def decompose(self) -> Value:
        x = Term(self.x)
        one = Term.of(1, x.dtype)
        return one / ((-x).exp() + one)


@define_op("nn.normal_cdf")
class NormalCdfOp(FloatUnaryOp):
    """(1 + erf(x / sqrt(2))) / 2, the factor that GELU and its gradient share."""

    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return (1 + erf(x / math.sqrt(2))) / 2

    def decompose(self) -> Value:
        return ((Term(self.x) / math.sqrt(2)).apply(ErfOp) + 1) * 0.5


def _scaled_erfc(t: float) -> float:
    """erfc(x) * exp(x^2) / t at x = 3 / t - 3. Further out, where those leave the range, by a continued fraction."""
    x = fraction = 3 / t - 3
    if x < 3:
        return math.erfc(x) * math.exp(x * x) / t
    for depth in range(100, 0, -1):
        fraction = x + depth / 2 / fraction
    return 1 / (math.sqrt(math.pi) * fraction * t)


@define_op("nn.erfc")
class ErfcOp(FloatUnaryOp):
    """1 - erf(x), accurate where that is small."""

    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return np.vectorize(math.erfc, [np.float64])(x)

    def decompose(self) -> Value:
        x = Term(self.x).widened()
        t = 3 / (abs(x) + 3)
        y = (-x.square()).exp() * t * interpolated(_scaled_erfc, t, 0, 1)
        return (2 - y).where(x < 0, y).cast(Term(self.x).dtype)


@define_op("nn.gelu")
class GeluOp(FloatUnaryOp):
    """x * (1 + erf(x / sqrt(2))) / 2, or its usual approximation by tanh."""

    WIDENS = True
    approximate = Choice("none", "tanh", default="none")

    def evaluate(self, x: Array) -> object:
        if self.approximate == "tanh":
            return x / 2 * (1 + np.tanh(GELU_SLOPE * (x + GELU_CUBIC * x * x * x)))
        return x / 2 * (1 + erf(x / math.sqrt(2)))

    def decompose(self) -> Value:
        """In the order that ONNX Runtime's fusions recognise."""
        x = Term(self.x)
        if self.approximate == "tanh":
            step = ((x + x**3 * GELU_CUBIC) * GELU_SLOPE).apply(TanhOp)
        else:
            step = (x / math.sqrt(2)).apply(ErfOp)
        return x * 0.5 * (step + 1)


@define_op("nn.silu")
class SiluOp(FloatUnaryOp):
    """x * sigmoid(x)."""

    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return x / (1 + np.exp(-x))

    def decompose(self) -> Value:
        return Term(self.x) * SigmoidOp(self.x)


@define_op("nn.hard_swish")
class HardSwishOp(FloatUnaryOp):
    """x * clip(x / 6 + 1/2, 0, 1)."""

    WIDENS = True

    def evaluate(self, x: Array) -> object:
        return x * np.clip(x / 6 + 0.5, 0, 1)

    def decompose(self) -> Value:
        x = Term(self.x)
        return x * (x * (1 / 6) + 0.5).clip(0, 1)
