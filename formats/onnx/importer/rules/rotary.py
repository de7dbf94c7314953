"""Rotary position embeddings: each pair (a, b) of features becomes (a cos - b sin, b cos + a sin)."""

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, always_less, never_equal

_ATTRIBUTES: dict[str, object] = {
    **dict.fromkeys(["interleaved", "num_heads", "rotary_embedding_dim", "is_packed_batching"], int),
    "scale": float,
}


def _factors(positions: Term, cos: Term, sin: Term, is_interleaved: bool) -> list[Term]:
    """Of a feature and of its partner, shaped to broadcast over B x H x S x 2 x pairs, or B x H x S x pairs x 2."""
    require(len(cos.shape) == len(sin.shape) == 2, "cos_cache and sin_cache must be matrices")
    (batch, length, *_), (rows, pairs) = positions.shape, cos.shape
    # A negative position must be out of range, and not count from the end.
    positions = positions.where(positions >= 0, rows)
    shape = (batch, 1, length, *((pairs, 1) if is_interleaved else (1, pairs)))
    if len(positions.shape) == 3:
        positions, cos, sin = positions * pairs + Term.iota(pairs), cos.reshape(rows * pairs), sin.reshape(rows * pairs)
    cos, sin = (table.take(positions, 0).widened().reshape(*shape) for table in (cos, sin))
    return [cos, sin * Term(nn.constant_like([-1, 1] if is_interleaved else [[-1], [1]], sin))]


def rotated(node: Node, x: Term, positions: Term, tables: int, is_interleaved: bool) -> Term:
    """`x` is B x H x S x D, and `positions` B x S or B x S x pairs. Input `tables` has cosines, and the next sines."""
    cos, sin = node.once(_factors, positions, Term(node[tables]), Term(node[tables + 1]), is_interleaved)
    *rows, depth = x.shape
    width = 2 * node.spec(tables).shape[1]
    require(not always_less(depth, width), f"cos_cache turns {width} features, but a head has {depth}")
    pairs = (x if width == depth else x.slice(3, 0, width)).reshape(*rows, *sin.shape[3:])
    turned = (pairs * cos + pairs.reversed(4 if is_interleaved else 3) * sin).reshape(*rows, width)
    return turned if width == depth else turned.apply(nn.ConcatOp, x.slice(3, width, depth - width), axis=3)


def _counted_from(first: Term, length: Size) -> list[Term]:
    return [first.reshape(1, 1) + Term.iota(1, length)]


def _of_each_pair(streams: Term, sections: tuple[int, ...], take_turns: bool) -> list[Term]:
    """`streams` is 3 x B x S: the positions in time, height and width. Each turns its section of the pairs."""
    owners = np.repeat(range(3), sections)
    if take_turns:
        turn, owners = np.divmod(range(len(owners)), 3)
        owners[turn >= np.take(sections, owners)] = 0
    return [streams.take(Term.of(owners), 0).transpose(1, 2, 0)]


def _positions(node: Node, length: Size) -> Term:
    ids = Term(node[1])
    if node.proto.op_type == "MRotaryEmbedding":
        sections, layout = tuple(node.attribute("mrope_section")), node.attribute("mrope_layout", 0)
        fits = len(sections) == 3 and min(sections) >= 0 and sum(sections) == node.spec(2).shape[1]
        require(fits and layout in (0, 1), "mrope_section or mrope_layout does not fit cos_cache")
        require(len(ids.shape) == 3, "position_ids must have rank 3")
        return node.once(_of_each_pair, ids, sections, bool(layout))[0]
    require(len(ids.shape) <= 2, "position_ids must be one number or a matrix")
    return ids if len(ids.shape) == 2 else node.once(_counted_from, ids, length)[0]


@onnx_import("com.microsoft.RotaryEmbedding", attributes=_ATTRIBUTES)
@onnx_import(
    "com.microsoft.MRotaryEmbedding", attributes=_ATTRIBUTES | {"mrope_section": list[int], "mrope_layout": int}
)
def rotary_embedding(node: Node) -> Value:
    x = Term(node[0]).widened()
    require(len(x.shape) in (3, 4) and node.spec(2).rank == 2, "the input must have rank 3 or 4, and cos_cache rank 2")
    require(node.attribute("scale", 1.0) == 1, "a scale is not supported")
    width, stated_width = 2 * node.spec(2).shape[1], node.attribute("rotary_embedding_dim", 0)
    require(not (stated_width and never_equal(stated_width, width)), "cos_cache does not fit rotary_embedding_dim")
    heads = x
    if len(x.shape) == 3:
        count = node.attribute("num_heads", 0) or x.shape[2] // width
        heads = x.reshape(*x.shape[:2], count, x.shape[2] // count).transpose(0, 2, 1, 3)
    require(stated_width or not never_equal(heads.shape[3], width), "cos_cache does not fit the size of a head")
    y = rotated(node, heads, _positions(node, heads.shape[2]), 2, bool(node.attribute("interleaved", 0)))
    return (y if len(x.shape) == 4 else y.transpose(0, 2, 1, 3).reshape(*x.shape)).cast(node.spec().dtype)
