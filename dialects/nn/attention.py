"""Scaled dot-product attention."""

import math
from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, opt_operand_def

from netwright.dialects.nn.base import FLOATS, TensorOp, require_rank, require_size
from netwright.dialects.nn.elementwise import AddOp, EqualOp, MulOp, SelectOp
from netwright.dialects.nn.linear import MatMulOp
from netwright.dialects.nn.movement import reshape, transpose_matrices
from netwright.dialects.nn.normalization import SoftmaxOp, softmax
from netwright.dialects.nn.reductions import ReduceMaxOp
from netwright.dialects.nn.sources import constant_like
from netwright.ir.op import Value, require
from netwright.ir.params import Choice, Float
from netwright.ir.sizes import broadcast_shapes
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import BOOL, Array


@irdl_op_definition
class AttentionOp(TensorOp):
    """softmax(scale * query @ key^T + mask) @ value, for query ... x S x D, key ... x T x D and value ... x T x E.

    The leading axes broadcast, and so does the mask with the scores, ... x S x T. A mask of floats is added to them.
    A boolean mask keeps the scores where it is true, and puts `fill` elsewhere.

    Where all the scores of a row are -inf, a softmax gives NaN. `zero_rows` says which rows get zero weights instead:
    "none"; "masked", those in which the mask hides every key, by false or by -inf, as in ONNX's Attention; or "nan",
    all that would be NaN, as PyTorch exports it. The last two differ only if query @ key^T is not finite.
    """

    name = "nn.attention"
    WIDENS: ClassVar[bool] = True
    query = operand_def(TensorType)
    key = operand_def(TensorType)
    value = operand_def(TensorType)
    mask = opt_operand_def(TensorType)
    scale = Float(default=1.0)
    fill = Float(default=-math.inf)
    zero_rows = Choice("none", "masked", "nan", default="none")

    @property
    def has_boolean_mask(self) -> bool:
        return self.mask is not None and spec_of(self.mask).dtype == BOOL

    def infer(self, q: TensorSpec, k: TensorSpec, v: TensorSpec, mask: TensorSpec | None = None) -> TensorSpec:
        FLOATS.check(q, k, v, None if self.has_boolean_mask else mask)
        for name, spec in (("the query", q), ("the key", k), ("the value", v)):
            require_rank(name, spec, 2)
        require(self.fill == -math.inf or self.has_boolean_mask, "only a boolean mask has a fill")
        require(self.zero_rows != "masked" or mask, "zero_rows is 'masked', but there is no mask")
        require(self.zero_rows != "masked" or self.fill == -math.inf, "zero_rows is 'masked', but the fill is not -inf")
        require_size(q.shape[-1], k.shape[-1], f"a query has {q.shape[-1]} features, but a key has {k.shape[-1]}")
        scores = (*broadcast_shapes(q.shape[:-2], k.shape[:-2]), q.shape[-2], k.shape[-2])
        *batch, rows, keys = broadcast_shapes(scores, mask.shape if mask else ())
        require_size(keys, v.shape[-2], f"there are {keys} keys, but {v.shape[-2]} values")
        return q.with_shape((*broadcast_shapes(tuple(batch), v.shape[:-2]), rows, v.shape[-1]))

    def evaluate(self, query: Array, key: Array, value: Array, mask: Array | None = None) -> object:
        scores = query * self.scale @ key.swapaxes(-1, -2)
        if mask is not None:
            scores = np.where(mask, scores, self.fill) if mask.dtype == BOOL else scores + mask
        weights = softmax(scores, -1)
        if self.zero_rows == "nan":
            weights = np.where(np.isnan(weights), 0, weights)
        elif self.zero_rows == "masked" and mask is not None:
            is_seen = np.atleast_1d(mask if mask.dtype == BOOL else mask != -np.inf)
            weights = np.where(is_seen.any(-1, keepdims=True), weights, 0)
        return weights @ value

    def decompose(self) -> Value:
        return MatMulOp(self.build_weights(self.build_scaled_query()), self.value)

    def build_scaled_query(self) -> Value:
        """Scaling the query keeps the product of narrow floats in range."""
        return self.query if self.scale == 1 else MulOp(self.query, constant_like(self.scale, self.query))

    def build_weights(self, scaled_query: Value) -> Value:
        scores: Value = MatMulOp(scaled_query, transpose_matrices(self.key))
        if self.has_boolean_mask:
            scores = SelectOp(self.mask, scores, constant_like(self.fill, scores))
        elif self.mask:
            scores = AddOp(scores, self.mask)
        return self._zeroed(SoftmaxOp(scores, axis=-1))

    def _zeroed(self, weights: Value) -> Value:
        if self.zero_rows == "nan":
            return SelectOp(EqualOp(weights, weights), weights, constant_like(0, weights))
        if self.zero_rows == "none" or self.mask is None:
            return weights
        largest = ReduceMaxOp(reshape(self.mask, spec_of(self.mask).shape or (1,)), axes=[-1], keep_dims=True)
        if self.has_boolean_mask:
            return SelectOp(largest, weights, constant_like(0, weights))
        return SelectOp(EqualOp(largest, constant_like(-math.inf, largest)), constant_like(0, weights), weights)
