"""The fully connected layer."""

from netwright.dialects.nn.base import require_shape, require_size
from netwright.dialects.nn.epilogues import EpilogueOp
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import define_op
from netwright.ir.op import Value, require
from netwright.ir.params import Int
from netwright.ir.sizes import product
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import Array


@define_op("nn.fc")
class FcOp(EpilogueOp):
    """A fully connected layer: activation(x @ weight + bias + residual).

    `x` is seen as M x K, where M is the product of its first `in_num_col_dims` sizes. The weight is
    K x N, and the bias N or 1 x N. The result has those first sizes, and then N.
    """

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
        x, split = Term(self.x), self.in_num_col_dims
        y = x.reshape(*x.shape[:split], product(x.shape[split:])) @ self.weight
        return y + self.bias if self.bias else y
