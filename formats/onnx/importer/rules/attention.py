"""ONNX Runtime's Attention, QAttention and MultiHeadAttention, in which every head has a key and a value of its own.

B is the batch, H the heads, S the queries, T the keys, and D the size of a head.
"""

import math
from collections.abc import Sequence

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.fused import plus_optional
from netwright.formats.onnx.importer.rules.integer_layers import matrix_sums
from netwright.formats.onnx.importer.rules.positions import row
from netwright.formats.onnx.importer.rules.quantization import zero_point
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, maximum
from netwright.runtime.arrays import F32, I64

_COMMON = {"num_heads": int, "scale": float, "mask_filter_value": float, "unidirectional": int}
_PROJECTING = _COMMON | {"do_rotary": int, "past_present_share_buffer": int}


def head_count(node: Node, attribute: str = "num_heads") -> int:
    count: int = node.attribute(attribute)
    require(count > 0, f"{attribute} must be positive")
    return count


def split_heads(x: Term, heads: int) -> Term:
    """B x S x H*D as B x H x S x D."""
    require(len(x.shape) == 3, f"expected a batch of sequences, but got the shape {list(x.shape)}")
    batch, length, width = x.shape
    require(not (isinstance(width, int) and width % heads), f"{heads} heads do not divide {width} features")
    return x.reshape(batch, length, heads, width // heads).transpose(0, 2, 1, 3)


def merge_heads(x: Term) -> Term:
    batch, heads, length, depth = x.shape
    return x.transpose(0, 2, 1, 3).reshape(batch, length, heads * depth)


def scaled_query(node: Node, query: Term) -> tuple[Term, float]:
    """The scale of the scores. If the size of a head is symbolic, the query takes it instead."""
    scale, depth = node.attribute("scale", 0.0), query.shape[-1]
    if isinstance(depth, int):
        return query, scale or 1 / math.sqrt(max(depth, 1))
    return (query, scale) if scale else (query / Term.of(depth, query.dtype).sqrt(), 1.0)


def refuse_inputs(node: Node, **indices: int) -> None:
    for name, index in indices.items():
        require(node.optional(index) is None, f"the input {name} is not supported")


def _causal_mask(queries: Size, keys: Size, past: Size) -> list[Term]:
    """A single query sees every key, however many are new."""
    ahead = past if keys == past + queries else past + keys * maximum(2 - queries, 0)
    return [Term.iota(1, keys) <= Term.iota(queries, 1) + ahead]


def _padding_bias(mask: Term, batch: Size, keys: Size, fill: float) -> list[Term]:
    """`mask` has the end of each row's keys and then perhaps their starts, or else a flag for each key."""
    require(len(mask.shape) in (1, 2, 3), f"a mask of rank {len(mask.shape)} is not supported")
    if len(mask.shape) > 1:
        is_seen = (mask > 0).reshape(mask.shape[0], 1, mask.shape[1] if len(mask.shape) == 3 else 1, mask.shape[-1])
    else:
        require(mask.shape[0] != 3 * batch + 2, "a mask of 3 * batch_size + 2 entries is not supported")
        # The starts are 0 where they are left out, which only a run may be able to tell.
        missing = 2 * batch - mask.shape[0]
        bounds = mask.cast(I64).apply(nn.PadOp, 0, low=[0], high=[missing]).reshape(2, batch, 1, 1, 1)
        is_seen = (Term.iota(keys) < row(bounds, 0)) & (Term.iota(keys) >= row(bounds, 1))
    return [Term.of(0, F32).where(is_seen, fill)]


def _mask(node: Node, query: Term, keys: Size, past: Size, padding: int, bias: Term | None) -> Term | None:
    """Padding only lowers a score, by `mask_filter_value`, so a row that is all padding still has weights."""
    batch, _, queries, _ = query.shape
    if node.optional(padding):
        fill = node.attribute("mask_filter_value", -10000.0)
        (lowered,) = node.once(_padding_bias, Term(node[padding]), batch, keys, fill)
    else:
        lowered = None
    if node.attribute("unidirectional", 0):
        (is_seen,) = node.once(_causal_mask, queries, keys, past)
        if lowered is None and bias is None:
            return is_seen
        lowered = (Term.of(0, F32) if lowered is None else lowered).where(is_seen, np.finfo(F32).min)
    if lowered is None or bias is None:
        return bias if lowered is None else lowered
    return lowered + bias


def _attention(
    node: Node, heads: Sequence[Term], past: Sequence[Term], padding: int, bias: Term | None
) -> tuple[nn.AttentionOp, list[Term]]:
    """Of a query, a key and a value, and the keys and values with their `past`. `padding` is the mask's index."""
    query, *cache = heads
    if past:
        cache = [old.apply(nn.ConcatOp, new, axis=2) for old, new in zip(past, cache)]
    mask = _mask(node, query, cache[0].shape[2], past[0].shape[2] if past else 0, padding, bias)
    query, scale = scaled_query(node, query)
    return nn.AttentionOp(query, *cache, *([] if mask is None else [mask]), scale=scale), cache


def _self_attention(node: Node, projected: Term, padding: int, past: Term | None, bias: Term | None) -> list[Term]:
    """`projected` has the query, the key and the value side by side. The cache is one tensor, 2 x B x H x T x D."""
    for name in ("do_rotary", "past_present_share_buffer"):
        require(not node.attribute(name, 0), f"{name} is not supported")
    width = projected.shape[-1]
    widths = node.attribute("qkv_hidden_sizes", [width // 3] * 3)
    require(len(widths) == 3 and sum(widths) == width, "the weights do not split into a query, a key and a value")
    heads = [split_heads(projected.slice(-1, sum(widths[:i]), widths[i]), head_count(node)) for i in range(3)]
    require(past is None or len(past.shape) == 5, "the past must have rank 5")
    op, cache = _attention(node, heads, [] if past is None else [Term(row(past, i)) for i in (0, 1)], padding, bias)
    if not node.wants_output(1):
        return [merge_heads(Term(op))]
    key, value = (x.reshape(1, *x.shape) for x in cache)
    return [merge_heads(Term(op)), key.apply(nn.ConcatOp, value, axis=0)]


@onnx_import(
    "com.microsoft.Attention", attributes=_PROJECTING | {"qkv_hidden_sizes": list[int], "rotary_embedding_dim": int}
)
def attention(node: Node) -> list[Value]:
    projected = plus_optional(Term(node[0]).widened() @ Term(node[1]).widened(), node, 2)
    return [y.cast(node.spec().dtype) for y in _self_attention(node, projected, 3, node.term(4), node.term(5))]


@onnx_import("com.microsoft.QAttention", attributes=_PROJECTING)
def quantized_attention(node: Node) -> list[Value]:
    sums = Term(matrix_sums(node, node[0], zero_point(node, 6), node[1], zero_point(node, 7)))
    projected = plus_optional(sums.cast(F32) * (Term(node[3]).widened() * Term(node[4]).widened()), node, 2)
    return [y.cast(node.spec(3).dtype) for y in _self_attention(node, projected, 5, node.term(8), None)]


def _separate_heads(node: Node) -> list[Term]:
    """The query, key and value, each B x H x S x D and with its part of the bias."""
    count, bias = head_count(node), node.term(3)
    given = [x for x in map(node.term, range(3)) if x is not None and x.shape != (0,)]
    if len(given[-1].shape) == 5:
        batch, length, _, parts, depth = (packed := given.pop()).shape
        given += [Term(row(packed, i, 3)).reshape(batch, length, count * depth) for i in range(3 - len(given))]
        require(parts in (2, 3), "a packed input must hold two or three tensors")
    require(len(given) == 3, "the key or the value is missing")
    heads = []
    start: Size = 0
    for x in given:
        # A key or value that is split already comes from a cache, and has had its bias.
        if len(x.shape) == 3 and bias is not None:
            x, start = x + bias.slice(0, start, x.shape[2]), start + x.shape[2]
        heads.append(x if len(x.shape) == 4 else split_heads(x, count))
    return heads


@onnx_import("com.microsoft.MultiHeadAttention", attributes=_COMMON)
def multi_head_attention(node: Node) -> list[Value]:
    refuse_inputs(node, past_sequence_length=8, cache_indirection=9)
    past = [Term(node[index]).widened() for index in (6, 7)] if node.optional(6) else []
    require(all(len(x.shape) == 4 for x in past), "the past must have rank 4")
    op, cache = _attention(node, _separate_heads(node), past, 4, node.term(5))
    results = [merge_heads(Term(op)), *cache]
    if node.wants_output(3):
        scores = op.build_scaled_query() @ cache[0].mT
        if op.mask:
            mask = Term(op.mask)
            scores = scores.where(mask, np.finfo(F32).min) if op.has_boolean_mask else scores + mask
        results.append(scores)
    return [y.cast(node.spec().dtype) for y in results[: len(node.proto.output)]]
