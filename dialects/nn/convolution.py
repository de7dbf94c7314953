"""Convolution."""

from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def

from netwright.dialects.nn.base import NUMBERS, require_shape, require_size
from netwright.dialects.nn.windows import Window, WindowOp, taps_of
from netwright.ir.op import require
from netwright.ir.params import Int
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array


@irdl_op_definition
class ConvOp(WindowOp):
    """Cross-correlation over 1, 2 or 3 axes. `x` is N x C x ..., and the weight F x C/groups x ...."""

    name = "nn.conv"
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    weight = operand_def(TensorType)
    bias = opt_operand_def(TensorType)
    groups = Int(default=1)

    @property
    def windows(self) -> list[Window]:
        return self.slide(spec_of(self.x).shape[2:], spec_of(self.weight).shape[2:])

    def infer(self, x: TensorSpec, weight: TensorSpec, bias: TensorSpec | None = None) -> TensorSpec:
        NUMBERS.check(x, weight, bias)
        require(3 <= x.rank <= 5, f"x must have rank 3, 4 or 5, but has rank {x.rank}")
        require(weight.rank == x.rank, f"the weight must have rank {x.rank}, but has rank {weight.rank}")
        groups, (filters, depth) = self.groups, weight.shape[:2]
        require(groups > 0, "groups must be positive")
        require_size(filters // groups * groups, filters, f"{groups} groups do not divide {filters} filters")
        require_size(x.shape[1], depth * groups, f"x has {x.shape[1]} channels, but the weight reads {depth * groups}")
        if bias:
            require_shape("the bias", bias, (filters,))
        return x.with_shape((x.shape[0], filters, *(window.count for window in self.windows)))

    def evaluate(self, x: Array, weight: Array, bias: Array | None = None) -> Array:
        batch, filters, *positions = shape = spec_of(self).static_shape
        groups, depth, count = self.groups, weight.shape[1], int(np.prod(positions))
        y = np.zeros((batch, groups, filters // groups, count), x.dtype)
        for tap, seen in taps_of(x, self.windows):
            y += weight[:, :, *tap].reshape(groups, filters // groups, depth) @ seen.reshape(
                batch, groups, depth, count
            )
        if bias is not None:
            y += bias.reshape(groups, filters // groups, 1)
        return y.reshape(shape)
