"""The element-wise work that a convolution or an fc may do to its own result."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, SSAValue
from xdsl.irdl import OperandDef, OptOperandDef

from netwright.dialects.nn.activations import GeluOp, HardSwishOp, ReluOp, SigmoidOp, SiluOp
from netwright.dialects.nn.base import FLOATS, NUMBERS, TensorOp, require_shape
from netwright.dialects.nn.elementwise import TanhOp, UnaryOp
from netwright.dialects.nn.sources import constant_like
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import operand
from netwright.ir.op import Value, require
from netwright.ir.params import Choice, Flag, Float
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import Array

ACTIVATIONS: dict[str, tuple[type[UnaryOp], dict[str, Any]]] = {
    "relu": (ReluOp, {}),
    "gelu": (GeluOp, {"approximate": "none"}),
    "gelu_tanh": (GeluOp, {"approximate": "tanh"}),
    "silu": (SiluOp, {}),
    "hard_swish": (HardSwishOp, {}),
    "sigmoid": (SigmoidOp, {}),
    "tanh": (TanhOp, {}),
}
"""The op and its parameters, for each activation but "clip"."""


class EpilogueOp(TensorOp):
    """activation(plain(x, weight, bias) + residual). The activation "clip" has the bounds `low` and `high`.

    Both the bias and the residual are optional, so `has_residual` says whether the last operand is a residual.
    """

    WIDENS = True
    x = operand()
    weight = operand()
    addends = operand(variadic=True)
    has_residual = Flag(default=False)
    activation = Choice("none", "clip", *ACTIVATIONS, default="none")
    low = Float(default=-math.inf)
    high = Float(default=math.inf)

    @classmethod
    def operand_definitions(cls) -> Sequence[tuple[str, OperandDef]]:
        optional = OptOperandDef(TensorType)
        return [*super().operand_definitions()[:2], ("bias", optional), ("residual", optional)]

    @property
    def bias(self) -> SSAValue | None:
        return self.operands[2] if len(self.operands) > 2 + self.has_residual else None

    @property
    def residual(self) -> SSAValue | None:
        return self.operands[-1] if self.has_residual else None

    @property
    def has_epilogue(self) -> bool:
        return self.has_residual or self.activation != "none"

    def plain(self) -> Self:
        """A new op like this one, without the epilogue."""
        defaults = {name: param.default for name, param in EpilogueOp.PARAMS.items()}
        return self.rebuilt(self.x, self.weight, self.bias, **defaults)

    def infer_plain(self, x: TensorSpec, weight: TensorSpec, bias: TensorSpec | None = None) -> TensorSpec:
        raise NotImplementedError

    def infer(self, *operands: TensorSpec) -> TensorSpec:
        (NUMBERS if self.activation in ("none", "relu") else FLOATS).check(*operands)
        count = len(operands) - self.has_residual
        require(count >= 2, "has_residual is set, but there is no residual")
        require(count <= 3, "a fourth operand is a residual, and needs has_residual")
        is_unbounded = (self.low, self.high) == (-math.inf, math.inf)
        require(self.activation == "clip" or is_unbounded, "only the activation 'clip' has bounds")
        y = self.infer_plain(*operands[:count])
        if self.has_residual:
            require_shape("the residual", operands[-1], y.shape)
        return y

    def evaluate_plain(self, *operands: Any, **_: Any) -> Array:
        raise NotImplementedError

    def evaluate(self, *operands: Array) -> Array:
        y = self.evaluate_plain(*operands[: len(operands) - self.has_residual])
        y = y + operands[-1] if self.has_residual else y
        if self.activation == "clip":
            return y.clip(self.low, self.high)
        if self.activation == "none":
            return y
        kind, params = ACTIVATIONS[self.activation]
        return np.asarray(kind(*Block(arg_types=self.result_types).args, **params).evaluate(y))

    def decompose(self) -> Value | None:
        if not self.has_epilogue:
            return None
        y = Term(self.plain()) if self.residual is None else Term(self.plain()) + self.residual
        if self.activation == "clip":
            return y.clip(constant_like(self.low, y), constant_like(self.high, y))
        if self.activation == "none":
            return y
        kind, params = ACTIVATIONS[self.activation]
        return kind(y, **params)
