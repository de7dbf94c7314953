"""Element-wise ops that are made of simpler ones."""

import math
from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def

from netwright.dialects.nn.elementwise import (
    AddOp,
    DivOp,
    ElementwiseOp,
    ErfOp,
    ExpOp,
    FloatUnaryOp,
    MaxOp,
    MinOp,
    MulOp,
    NegOp,
    PowOp,
    TanhOp,
    UnaryOp,
    erf,
)
from netwright.dialects.nn.sources import constant_like
from netwright.ir.op import Value
from netwright.ir.params import Choice
from netwright.runtime.arrays import Array

GELU_SLOPE = math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715


@irdl_op_definition
class ReluOp(UnaryOp):
    """max(x, 0)."""

    name = "nn.relu"

    def evaluate(self, x: Array) -> object:
        return np.maximum(x, 0)

    def decompose(self) -> Value:
        return MaxOp(self.x, constant_like(0, self.x))


@irdl_op_definition
class ClipOp(ElementwiseOp):
    """min(max(x, low), high)."""

    name = "nn.clip"
    x = operand_def(TensorType)
    low = operand_def(TensorType)
    high = operand_def(TensorType)
    evaluate = staticmethod(np.clip)

    def decompose(self) -> Value:
        return MinOp(MaxOp(self.x, self.low), self.high)


@irdl_op_definition
class SigmoidOp(FloatUnaryOp):
    """1 / (1 + exp(-x))."""

    name = "nn.sigmoid"
    WIDENS: ClassVar[bool] = True

    def evaluate(self, x: Array) -> object:
        return 1 / (1 + np.exp(-x))

    def decompose(self) -> Value:
        one = constant_like(1, self.x)
        return DivOp(one, AddOp(ExpOp(NegOp(self.x)), one))


@irdl_op_definition
class NormalCdfOp(FloatUnaryOp):
    """(1 + erf(x / sqrt(2))) / 2, the factor that GELU and its gradient share."""

    name = "nn.normal_cdf"
    WIDENS: ClassVar[bool] = True

    def evaluate(self, x: Array) -> object:
        return (1 + erf(x / math.sqrt(2))) / 2

    def decompose(self) -> Value:
        x = self.x
        return MulOp(AddOp(ErfOp(DivOp(x, constant_like(math.sqrt(2), x))), constant_like(1, x)), constant_like(0.5, x))


@irdl_op_definition
class GeluOp(FloatUnaryOp):
    """x * (1 + erf(x / sqrt(2))) / 2, or its usual approximation by tanh."""

    name = "nn.gelu"
    WIDENS: ClassVar[bool] = True
    approximate = Choice("none", "tanh", default="none")

    def evaluate(self, x: Array) -> object:
        if self.approximate == "tanh":
            return x / 2 * (1 + np.tanh(GELU_SLOPE * (x + GELU_CUBIC * x * x * x)))
        return x / 2 * (1 + erf(x / math.sqrt(2)))

    def decompose(self) -> Value:
        """In the order that ONNX Runtime's fusions recognise."""
        x = self.x
        step: Value
        if self.approximate == "tanh":
            cubic = MulOp(PowOp(x, constant_like(3, x)), constant_like(GELU_CUBIC, x))
            step = TanhOp(MulOp(AddOp(x, cubic), constant_like(GELU_SLOPE, x)))
        else:
            step = ErfOp(DivOp(x, constant_like(math.sqrt(2), x)))
        return MulOp(MulOp(x, constant_like(0.5, x)), AddOp(step, constant_like(1, x)))


@irdl_op_definition
class SiluOp(FloatUnaryOp):
    """x * sigmoid(x)."""

    name = "nn.silu"
    WIDENS: ClassVar[bool] = True

    def evaluate(self, x: Array) -> object:
        return x / (1 + np.exp(-x))

    def decompose(self) -> Value:
        return MulOp(self.x, SigmoidOp(self.x))


@irdl_op_definition
class HardSwishOp(FloatUnaryOp):
    """x * clip(x / 6 + 1/2, 0, 1)."""

    name = "nn.hard_swish"
    WIDENS: ClassVar[bool] = True

    def evaluate(self, x: Array) -> object:
        return x * np.clip(x / 6 + 0.5, 0, 1)

    def decompose(self) -> Value:
        x = self.x
        line = AddOp(MulOp(x, constant_like(1 / 6, x)), constant_like(0.5, x))
        return MulOp(x, ClipOp(line, constant_like(0, x), constant_like(1, x)))
