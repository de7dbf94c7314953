"""ONNX Runtime's GroupQueryAttention: G heads of queries share each of the K heads of keys and values.

The group is a batch axis that broadcasts: the query is B x K x G x S x D, and the key B x K x 1 x T x D.
"""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.attention import (
    head_count,
    merge_heads,
    refuse_inputs,
    scaled_query,
    split_heads,
)
from netwright.formats.onnx.importer.rules.rotary import rotated
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size
from netwright.runtime.arrays import I64

_ATTRIBUTES = {
    **dict.fromkeys(["num_heads", "kv_num_heads", "causal", "local_window_size", "smooth_softmax", "qk_output"], int),
    **dict.fromkeys(["do_rotary", "rotary_interleaved", "sliding_window_cache", "kv_cache_bit_width"], int),
    **dict.fromkeys(["scale", "softcap", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"], float),
    **dict.fromkeys(["k_quant_type", "v_quant_type"], str),
}


def _positions(node_last: Term, batch: Size, length: Size) -> list[Term]:
    """Of each sequence's last token, B x 1, of its first new one, B x 1, and of all new ones, B x S."""
    last = node_last.cast(I64).reshape(batch, 1)
    # A prompt that is shorter than the others has its padding on the right.
    first = (last - (length - 1)).apply(nn.MaxOp, 0)
    return [last, first, first + Term.iota(1, length)]


def _visible(positions: Term, last: Term, total: Size, is_causal: bool, window: int) -> list[Term]:
    batch, length = positions.shape
    keys = Term.iota(1, 1, 1, 1, total)
    if not is_causal:
        return [keys <= last.reshape(batch, 1, 1, 1, 1)]
    newest = positions.apply(nn.MinOp, last).reshape(batch, 1, 1, length, 1)
    return [(keys <= newest) & (keys > newest - window) if window > 0 else keys <= newest]


def _heads(node: Node, heads: int, kv_heads: int, positions: Term) -> list[Term]:
    """The query, key and value, each B x heads x S x D, normalised and rotated."""

    def turned(x: Term) -> Term:
        if not node.attribute("do_rotary", 0):
            return x
        return rotated(node, x, positions, 7, bool(node.attribute("rotary_interleaved", 0)))

    if node.optional(1):
        counts = heads, kv_heads, kv_heads
        query, key, value = (split_heads(Term(node[i]).widened(), count) for i, count in enumerate(counts))
        return [turned(query), turned(key), value]
    packed = split_heads(Term(node[0]).widened(), heads + 2 * kv_heads)
    both = turned(packed.slice(1, 0, heads + kv_heads))
    return [both.slice(1, 0, heads), both.slice(1, heads, kv_heads), packed.slice(1, heads + kv_heads, kv_heads)]


def _appends(node: Node, first: Term, past: Size) -> list[Term]:
    node.emit(nn.AssertOp(first == past, message="a cache with padding is not supported"))
    return []


@onnx_import("com.microsoft.GroupQueryAttention", attributes=_ATTRIBUTES)
def group_query_attention(node: Node) -> list[Value]:
    refuse_inputs(node, k_scale=12, v_scale=13, q_norm_weight=14, k_norm_weight=15, query_seqlens=16)
    refuse_inputs(node, position_ids=9, attention_bias=10, head_sink=11)
    for name in ("softcap", "sliding_window_cache", "qk_output"):
        require(not node.attribute(name, 0), f"{name} is not supported")
    require(node.attribute("smooth_softmax", 0) != 1, "smooth_softmax is not supported")
    heads, kv_heads = head_count(node), head_count(node, "kv_num_heads")
    require(heads % kv_heads == 0, "kv_num_heads must divide num_heads")
    require(node.spec().rank == 3, "the query must have rank 3")
    (batch, length, _), total, dtype = node.spec().shape, node.size_of(node[6]), node.spec().dtype
    last, first, positions = node.once(_positions, Term(node[5]), batch, length)
    query, *new = _heads(node, heads, kv_heads, positions)
    depth = query.shape[3]
    cache = [x.cast(dtype) for x in new]
    if node.optional(3):
        cache = [Term(nn.ConcatOp(node[index], x, axis=2)) for index, x in zip((3, 4), cache)]
    if (key := (node[5], total - length)) not in node.scope.shared.built_once:
        node.scope.shared.built_once[key] = []
        _appends(node, first, total - length)
    window, is_causal = node.attribute("local_window_size", -1), bool(node.attribute("causal", 1))
    (mask,) = node.once(_visible, positions, last, total, is_causal, window)
    query, scale = scaled_query(node, query.reshape(batch, kv_heads, heads // kv_heads, length, depth))
    keys, values = (x.widened().reshape(batch, kv_heads, 1, total, depth) for x in cache)
    y = query.apply(nn.AttentionOp, keys, values, mask, scale=scale)
    return [merge_heads(y.reshape(batch, heads, length, depth)).cast(dtype), *cache]
