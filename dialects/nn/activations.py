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
    TanhOp,
    UnaryOp,
    erf,
)
from netwright.dialects.nn.sources import constant_like
from netwright.ir.op import Value
from netwright.ir.params import Choice
from netwright.runtime.arrays import Array

_GELU_SLOPE = math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715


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
class GeluOp(FloatUnaryOp):
    """x * (1 + erf(x / sqrt(2))) / 2, or its usual approximation by tanh."""

    name = "nn.gelu"
    WIDENS: ClassVar[bool] = True
    approximate = Choice("none", "tanh", default="none")

    def evaluate(self, x: Array) -> object:
        if self.approximate == "tanh":
            return x / 2 * (1 + np.tanh(_GELU_SLOPE * (x + _GELU_CUBIC * x * x * x)))
        return x / 2 * (1 + erf(x / math.sqrt(2)))

    def decompose(self) -> Value:
        x = self.x
        half = constant_like(0.5, x)
        step: Value
        if self.approximate == "tanh":
            curve = MulOp(MulOp(x, x), constant_like(_GELU_SLOPE * _GELU_CUBIC, x))
            step = TanhOp(MulOp(AddOp(curve, constant_like(_GELU_SLOPE, x)), x))
        else:
            step = ErfOp(MulOp(x, constant_like(math.sqrt(0.5), x)))
        return MulOp(AddOp(MulOp(step, half), half), x)
