"""attention(q, k, v, mask) = guard(softmax(scale * q @ k^T + mask)) @ v.

A boolean mask selects between the scores and a scalar instead, and the guard is none or one that zeroes rows.
Two masks in a row stay unfused, since `nn.attention` has one.
Positive scalar factors anywhere from q and k to the softmax become the scale.
The batch axes may be reshaped or transposed between the products and the softmax, as JAX and torch-mlir do.
Casts to f32 around it stay: they keep the scores from overflowing, and export writes narrow attention as narrow ops.
"""

import math
from typing import Any

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.attention_masks import Masking, emptiness_test, unguarded, unscaled
from netwright.rewrite.matchers.batch_axes import Rebatching
from netwright.rewrite.matchers.subexpressions import piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern


def _swapped(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return (*items[:-2], items[-1], items[-2])


def _unscaled_factor(value: SSAValue) -> tuple[SSAValue, float]:
    """Also where the batch was rearranged after the scaling. This builds ops."""
    source, rebatching, scale = Rebatching.match(value)
    return (value, 1) if scale == 1 else (rebatching(source).value, scale)


def _key(transposed: SSAValue) -> tuple[Value, float]:
    """The key that `transposed` is made from, and a factor between them. This builds ops."""
    op, shape = transposed.owner, spec_of(transposed).shape
    if isinstance(op, nn.ReshapeOp) and isinstance(inner := op.x.owner, nn.TransposeOp):
        # PyTorch merges the batch and the heads to transpose, and parts them again.
        swaps_last_two = len(inner.perm) > 1 and _swapped(inner.perm) == tuple(sorted(inner.perm))
        if swaps_last_two and spec_of(inner).shape[-2:] == shape[-2:]:
            source = inner.x.owner.x if isinstance(inner.x.owner, nn.ReshapeOp) else inner.x
            return Term(source).reshape(*shape[:-2], shape[-1], shape[-2]), 1
    if not isinstance(op, nn.TransposeOp):
        return Term(transposed).mT, 1
    (source, scale), perm = unscaled(op.x) if transposed.has_one_use() else (op.x, 1), _swapped(op.perm)
    return Term(source).transpose(*perm), scale


@pattern(exact=False)
def softmax_between_products_is_attention(root: nn.MatMulOp) -> Replacement:
    weights, to_root, late_scale = Rebatching.match(root.lhs)
    softmax, guard = unguarded(weights)
    ensure(late_scale == 1, "the weights are scaled")
    ensure(weights is root.lhs or spec_of(root).shape[:-2] == to_root.after, "the values enlarge a rearranged batch")
    ensure(softmax.axis == spec_of(softmax).rank - 1, "the softmax does not run over the keys")
    test = emptiness_test(softmax, guard)
    masked, outer_scale = unscaled(softmax.x)
    masking = Masking.match(masked, test)
    scores, to_softmax, inner_scale = Rebatching.match(masking.scores, test)
    if isinstance(scores.owner, nn.MulOp | nn.DivOp):
        raise Decline("the scale is not one positive number of moderate size, or the scaled scores have other users")
    product = piece(scores, nn.MatMulOp, test)
    ensure(product.parent is root.parent, "the scores are computed outside this region")
    are_weights = any(nn.constant_array(value) is not None for value in (product.rhs, root.rhs))
    ensure(not are_weights, "the keys or the values are constant, so these are fully connected layers")
    zero_rows = "empty" if test else masking.zero_rows(guard)
    masking.ensure_exact(outer_scale)

    (query, query_scale), (transposed, key_scale) = map(_unscaled_factor, product.operands)
    key, early_scale = _key(transposed)
    scale = math.prod([outer_scale, inner_scale, query_scale, key_scale, early_scale])
    mask, fill = masking.scaled(outer_scale)
    operands = to_softmax(query), to_softmax(key), to_root.inverse(root.rhs), mask
    return to_root(nn.AttentionOp(*operands, scale=scale, fill=fill, zero_rows=zero_rows))


@define_pass("fuse-attention")
class FuseAttention(PatternPass):
    """Recognise scaled dot-product attention, with its mask, from its pieces."""

    def patterns(self) -> list[Pattern]:
        return [softmax_between_products_is_attention]
