"""Scaled dot-product attention."""

import math

import numpy as np

from netwright.dialects.nn.base import FLOATS, TensorOp, require_rank, require_size
from netwright.dialects.nn.elementwise import TanhOp
from netwright.dialects.nn.normalization import SoftmaxOp, softmax
from netwright.dialects.nn.reductions import ReduceMaxOp
from netwright.dialects.nn.sources import constant_like
from netwright.dialects.nn.terms import Term
from netwright.ir.checkpoints import Checkpoint
from netwright.ir.definition import define_op, operand
from netwright.ir.op import Value, require
from netwright.ir.params import Choice, Float
from netwright.ir.sizes import broadcast_shapes
from netwright.ir.types import TensorSpec, spec_of
from netwright.ir.versions import NewAttribute
from netwright.runtime.arrays import BOOL, Array


@define_op("nn.attention")
class AttentionOp(TensorOp):
    """softmax(scale * query @ key^T + mask) @ value, for query ... x S x D, key ... x T x D and value ... x T x E.

    The leading axes broadcast, and so does the mask with the scores, ... x S x T. A mask of floats is added to them.
    A boolean mask keeps the scores where it is true, and puts `fill` elsewhere. Before the mask, a `softcap` c
    other than 0 turns each score s into c * tanh(s / c).

    Where all the scores of a row are -inf, a softmax gives NaN. `zero_rows` says which rows get zero weights instead:
    "none"; "masked", those in which the mask hides every key, by false or by -inf, as in ONNX's Attention; "empty",
    those whose scores are all -inf, as in PyTorch; or "nan", all that would be NaN, as PyTorch exports it to ONNX. The
    last three differ only if query @ key^T is not finite.
    """

    WIDENS = True
    CHECKPOINTS = (Checkpoint("The scores can be capped.", NewAttribute("softcap", 0.0)),)
    query = operand()
    key = operand()
    value = operand()
    mask = operand(optional=True)
    scale = Float(default=1.0)
    fill = Float(default=-math.inf)
    zero_rows = Choice("none", "masked", "empty", "nan", default="none")
    softcap = Float(default=0.0)

    @property
    def has_boolean_mask(self) -> bool:
        return self.mask is not None and spec_of(self.mask).dtype == BOOL

    def infer(self, q: TensorSpec, k: TensorSpec, v: TensorSpec, mask: TensorSpec | None = None) -> TensorSpec:
        FLOATS.check(q, k, v, None if self.has_boolean_mask else mask)
        for name, spec in (("the query", q), ("the key", k), ("the value", v)):
            require_rank(name, spec, 2)
        require(0 <= self.softcap < math.inf, "the softcap must be finite, and not negative")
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
        scores = np.tanh(scores / self.softcap) * self.softcap if self.softcap else scores
        if mask is not None:
            scores = np.where(mask, scores, self.fill) if mask.dtype == BOOL else scores + mask
        weights = softmax(scores, -1)
        if self.zero_rows == "nan":
            weights = np.where(np.isnan(weights), 0, weights)
        elif self.zero_rows == "empty":
            weights = np.where((scores == -np.inf).all(-1, keepdims=True), 0, weights)
        elif self.zero_rows == "masked" and mask is not None:
            is_seen = np.atleast_1d(mask if mask.dtype == BOOL else mask != -np.inf)
            weights = np.where(is_seen.any(-1, keepdims=True), weights, 0)
        return weights @ value

    def decompose(self) -> Value:
        return self.build_weights(self.build_scaled_query()) @ self.value

    def build_scaled_query(self) -> Term:
        """Scaling the query keeps the product of narrow floats in range."""
        return Term(self.query) if self.scale == 1 else Term(self.query) * self.scale

    def build_scores(self, scaled_query: Term) -> Term:
        scores = scaled_query @ Term(self.key).mT
        return (scores / self.softcap).apply(TanhOp) * self.softcap if self.softcap else scores

    def build_weights(self, scaled_query: Term) -> Term:
        scores = self.build_scores(scaled_query)
        if self.mask and self.has_boolean_mask:
            scores = scores.where(Term(self.mask), constant_like(self.fill, scores))
        elif self.mask:
            scores += self.mask
        return self._zeroed(scores.apply(SoftmaxOp, axis=-1), scores)

    def _zeroed(self, weights: Term, scores: Term) -> Term:
        if self.zero_rows == "empty":
            return weights.where((scores != -math.inf).apply(ReduceMaxOp, axes=[-1], keep_dims=True), 0)
        if self.zero_rows == "nan":
            return weights.where(weights == weights, 0)
        if self.zero_rows == "none" or self.mask is None:
            return weights
        mask = Term(self.mask)
        largest = mask.reshape(*(mask.shape or [1])).apply(ReduceMaxOp, axes=[-1], keep_dims=True)
        if self.has_boolean_mask:
            return weights.where(largest, 0)
        return Term.of(0, weights.dtype).where(largest == -math.inf, weights)
