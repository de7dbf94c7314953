"""ONNX Runtime's GroupQueryAttention: G heads of queries share each of the K heads of keys and values.

The group is a batch axis that broadcasts: the query is B x K x G x S x D, and the key B x K x 1 x T x D. Each sequence
of the batch has a length of its own, and its new tokens are the last ones. Padding follows them.
"""

import math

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
from netwright.ir.sizes import Size, maximum, minimum
from netwright.runtime.arrays import I64

_ATTRIBUTES = {
    **dict.fromkeys(["num_heads", "kv_num_heads", "causal", "local_window_size", "smooth_softmax", "qk_output"], int),
    **dict.fromkeys(["do_rotary", "rotary_interleaved", "sliding_window_cache", "kv_cache_bit_width"], int),
    **dict.fromkeys(["scale", "softcap", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"], float),
    **dict.fromkeys(["k_quant_type", "v_quant_type"], str),
}


def _lengths(last: Term, batch: Size, total: Size) -> list[Value]:
    """Of each sequence, with its new tokens."""
    lengths = last.cast(I64).reshape(batch) + 1
    are_valid = lengths.is_between(1, total)
    return [lengths, nn.AssertOp(are_valid, message="seqlens_k must lie in [0, total_sequence_length)")]


def _starts(lengths: Term, counts: Term | None, width: Size) -> list[Value]:
    """The position of each sequence's first new token. There are `counts` of those, or else as many as fit `width`."""
    if counts is None:
        return [(lengths - width).apply(nn.MaxOp, 0)]
    counts = counts.cast(I64).reshape(*lengths.shape)
    are_valid = counts.is_between(0, lengths.apply(nn.MinOp, width))
    return [lengths - counts, nn.AssertOp(are_valid, message="query_seqlens does not fit the query and seqlens_k")]


def _positions(starts: Term, width: Size) -> list[Term]:
    return [starts.reshape(*starts.shape, 1) + Term.iota(1, width)]


def _given_positions(ids: Term, width: Size, total: Size) -> list[Term]:
    """The first prompt counts on from the first id."""
    require(len(ids.shape) == 2, "position_ids must be a matrix")
    counted = ids.slice(0, 0, 1).slice(1, 0, 1) + Term.iota(1, width)
    return [counted.where(Term.of(total - width) == 0, ids.slice(1, 0, width))]


def _visible(starts: Term, lengths: Term, width: Size, keys: Size, is_causal: bool, window: int) -> list[Term]:
    (batch,), places = starts.shape, Term.iota(1, 1, 1, 1, keys)
    if not is_causal:
        return [places < lengths.reshape(batch, 1, 1, 1, 1)]
    newest = _positions(starts, width)[0].apply(nn.MinOp, lengths.reshape(batch, 1) - 1).reshape(batch, 1, 1, width, 1)
    return [(places <= newest) & (places > newest - window) if window > 0 else places <= newest]


def _window(starts: Term, lengths: Term, window: int) -> list[Term]:
    """The position of the oldest entry that a new token sees, and `starts` and `lengths` counted from there."""
    oldest = (starts - (window - 1)).apply(nn.MaxOp, 0)
    return [oldest, starts - oldest, lengths - oldest]


def _evicted(lengths: Term, capacity: Size, window: int) -> Term:
    """How many entries a window-sized cache has lost. When it is full, it drops all that lie outside the window."""
    step = maximum(capacity - window + 1, 1)
    return ((lengths - capacity).apply(nn.MaxOp, 0) + (step - 1)) / step * step


def _heads(node: Node, heads: int, kv_heads: int, lengths: Term, total: Size) -> list[Term]:
    """The query, key and value, each B x heads x S x D, and rotated."""

    def turned(x: Term) -> Term:
        if not node.attribute("do_rotary", 0):
            return x
        if node.optional(9):
            (positions,) = node.once(_given_positions, Term(node[9]), x.shape[2], total)
        else:
            (positions,) = node.once(_positions, *node.once(_starts, lengths, node.term(16), x.shape[2]), x.shape[2])
        return rotated(node, x, positions, 7, bool(node.attribute("rotary_interleaved", 0)))

    if node.optional(1):
        counts = heads, kv_heads, kv_heads
        query, key, value = (split_heads(Term(node[i]).widened(), count) for i, count in enumerate(counts))
        return [turned(query), turned(key), value]
    packed = split_heads(Term(node[0]).widened(), heads + 2 * kv_heads)
    both = turned(packed.slice(1, 0, heads + kv_heads))
    return [both.slice(1, 0, heads), both.slice(1, heads, kv_heads), packed.slice(1, heads + kv_heads, kv_heads)]


def _caches(
    node: Node, new: list[Term], lengths: Term, total: Size, width: Size
) -> tuple[list[Term], list[Term], Term]:
    """The present key and value, the part of each that the queries attend to, and the mask for that."""
    window, is_causal = node.attribute("local_window_size", -1), bool(node.attribute("causal", 1))
    require(window == -1 or (is_causal and window > 0), "local_window_size must be -1, or positive and causal")
    (starts,), (held,) = (node.once(_starts, lengths, node.term(16), count) for count in (width, new[0].shape[2]))
    past = [Term(node[index]) for index in (3, 4)] if node.optional(3) else [x.slice(2, 0, 0) for x in new]
    require(all(len(x.shape) == 4 for x in past), "the past must have rank 4")

    def updated(length: Size, *dropped: Term) -> list[Term]:
        return [old.apply(nn.UpdateCacheOp, x, held, *dropped, length=[length]) for old, x in zip(past, new)]

    capacity = past[0].shape[2]
    if node.attribute("sliding_window_cache", 0):
        require(window > 0, "sliding_window_cache needs a local_window_size")
        require(new[0].shape[2] != 0 and not node.optional(10), "sliding_window_cache needs new keys, and no bias")
        node.emit(nn.AssertOp(Term.of(capacity) >= window, message="the cache must be able to hold the window"))
        before, after = (_evicted(count, capacity, window) for count in (starts, lengths))
        held, keys = starts - before, minimum(total, window - 1 + width)
        oldest, starts, lengths = node.once(_window, starts, lengths, window)
        present, seen = updated(capacity, after - before), updated(keys, oldest - before)
    else:
        keys, present, seen = total, updated(maximum(total, capacity)), updated(total)
    return present, seen, node.once(_visible, starts, lengths, width, keys, is_causal, window)[0]


def _by_group(x: Term, kv_heads: int) -> Term:
    """B x H x S x T, or B x 1 x S x T, with the axes of the scores."""
    batch, heads, *rest = x.shape
    groups = minimum(heads, kv_heads)
    return x.reshape(batch, groups, heads // groups, *rest)


def _attended(node: Node, query: Term, keys: Term, values: Term, mask: Term) -> tuple[Term, Term | None]:
    """The result, and the scores or weights that `qk_output` asks for."""
    query, scale = scaled_query(node, query)
    cap, kept = node.attribute("softcap", 0.0), node.attribute("qk_output", 0)
    bias, sinks = node.term(10), node.term(11)
    if bias is not None:
        require(len(bias.shape) == 4, "attention_bias must have rank 4")
        bias = _by_group(bias.slice(3, 0, keys.shape[3]), node.attribute("kv_num_heads"))
    if sinks is None and node.attribute("smooth_softmax", 0) == 1:
        sinks = Term.of(0, query.dtype).broadcast(node.attribute("num_heads"))
    if not kept and sinks is None:
        masking = mask if bias is None else bias.where(mask, -math.inf)
        return query.apply(nn.AttentionOp, keys, values, masking, scale=scale, softcap=max(cap, 0.0)), None
    scores = query * scale @ keys.mT
    scores = (scores / cap).apply(nn.TanhOp) * cap if cap > 0 else scores
    scores = scores if bias is None else scores + bias
    logits = scores.where(mask, -math.inf)
    *rows, count = logits.shape
    if sinks is None:
        weights = logits.apply(nn.SoftmaxOp, axis=4)
    else:
        # A sink takes a share of the weight, as one more key with a value of zero would.
        column = sinks.reshape(*query.shape[1:3], 1, 1).broadcast(*rows, 1)
        weights = logits.apply(nn.ConcatOp, column, axis=4).apply(nn.SoftmaxOp, axis=4).slice(4, 0, count)
    return weights @ values, {1: scores.where(mask, 0), 2: weights}.get(kept)


@onnx_import("com.microsoft.GroupQueryAttention", attributes=_ATTRIBUTES)
def group_query_attention(node: Node) -> list[Value]:
    refuse_inputs(node, k_scale=12, v_scale=13, q_norm_weight=14, k_norm_weight=15)
    heads, kv_heads = head_count(node), head_count(node, "kv_num_heads")
    require(heads % kv_heads == 0, "kv_num_heads must divide num_heads")
    require(node.spec().rank == 3, "the query must have rank 3")
    (batch, width, _), total, dtype = node.spec().shape, node.size_of(node[6]), node.spec().dtype
    (lengths,) = node.once(_lengths, Term(node[5]), batch, total)
    query, *new = _heads(node, heads, kv_heads, lengths, total)
    present, seen, mask = _caches(node, [x.cast(dtype) for x in new], lengths, total, width)
    keys, values = (x.widened().reshape(batch, kv_heads, 1, *x.shape[2:]) for x in seen)
    y, scores = _attended(node, _by_group(query, kv_heads), keys, values, mask)
    results = [merge_heads(y.reshape(*query.shape)).cast(dtype), *present]
    return [*results, *([] if scores is None else [scores.reshape(batch, heads, width, keys.shape[3]).cast(dtype)])]
