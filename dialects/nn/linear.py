"""Matrix products."""

from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def

from netwright.dialects.nn.base import NUMBERS, TensorOp, require_rank, require_shape, require_size
from netwright.dialects.nn.elementwise import AddOp
from netwright.dialects.nn.epilogues import EpilogueOp
from netwright.dialects.nn.movement import reshape
from netwright.ir.op import Value, require
from netwright.ir.params import Int
from netwright.ir.sizes import broadcast_shapes, product
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array


@irdl_op_definition
class MatMulOp(TensorOp):
    """The matrix product over the last two axes. The axes before them broadcast."""

    name = "nn.matmul"
    WIDENS: ClassVar[bool] = True
    lhs = operand_def(TensorType)
    rhs = operand_def(TensorType)

    def infer(self, lhs: TensorSpec, rhs: TensorSpec) -> TensorSpec:
        NUMBERS.check(lhs, rhs)
        require_rank("lhs", lhs, 2)
        require_rank("rhs", rhs, 2)
        (m, k), (rows, n) = lhs.shape[-2:], rhs.shape[-2:]
        require_size(k, rows, f"lhs has {k} columns, but rhs has {rows} rows")
        return lhs.with_shape((*broadcast_shapes(lhs.shape[:-2], rhs.shape[:-2]), m, n))

    evaluate = staticmethod(np.matmul)


@irdl_op_definition
class FcOp(EpilogueOp):
    """A fully connected layer: activation(x @ weight + bias + residual).

    `x` is seen as M x K, where M is the product of its first `in_num_col_dims` sizes. The weight is
    K x N, and the bias N or 1 x N. The result has those first sizes, and then N.
    """

    name = "nn.fc"
    in_num_col_dims = Int(default=1)

    def infer_plain(self, x: TensorSpec, weight: TensorSpec, bias: TensorSpec | None = None) -> TensorSpec:
        split = self.in_num_col_dims
        require(0 < split < x.rank, f"in_num_col_dims is {split}, but must lie between 1 and {x.rank - 1}")
        require(weight.rank == 2, f"W must have rank 2, but has rank {weight.rank}")
        k, (rows, n) = product(x.shape[split:]), weight.shape
        require_size(k, rows, f"K is {k}, but W has {rows} rows")
        if bias:
            require_shape("the bias", bias, (1, n) if bias.rank == 2 else (n,))
        return x.with_shape((*x.shape[:split], n))

    def evaluate_plain(self, x: Array, weight: Array, bias: Array | None = None) -> Array:
        y: Array = x.reshape(*x.shape[: self.in_num_col_dims], len(weight)) @ weight
        return y if bias is None else y + bias

    def decompose(self) -> Value | None:
        if self.has_epilogue:
            return super().decompose()
        shape, split = spec_of(self.x).shape, self.in_num_col_dims
        y = MatMulOp(reshape(self.x, (*shape[:split], product(shape[split:]))), self.weight)
        return AddOp(y, self.bias) if self.bias else y
