"""Rotary position embeddings: each pair (a, b) of features becomes (a cos - b sin, b cos + a sin)."""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, always_less, never_equal


def _factors(positions: Term, cos: Term, sin: Term, is_interleaved: bool) -> list[Term]:
    """Of a feature and of its partner, shaped to broadcast over B x H x S x 2 x pairs, or B x H x S x pairs x 2."""
    require(len(cos.shape) == len(sin.shape) == 2, "cos_cache and sin_cache must be matrices")
    (batch, length), (rows, pairs) = positions.shape, cos.shape
    # A negative position must be out of range, and not count from the end.
    positions = positions.where(positions >= 0, rows)
    shape = (batch, 1, length, *((pairs, 1) if is_interleaved else (1, pairs)))
    cos, sin = (table.take(positions, 0).widened().reshape(*shape) for table in (cos, sin))
    return [cos, sin * Term(nn.constant_like([-1, 1] if is_interleaved else [[-1], [1]], sin))]


def rotated(node: Node, x: Term, positions: Term, tables: int, is_interleaved: bool) -> Term:
    """`x` is B x H x S x D, and `positions` B x S or 1 x S. Input `tables` has the cosines, and the next the sines."""
    cos, sin = node.once(_factors, positions, Term(node[tables]), Term(node[tables + 1]), is_interleaved)
    *rows, depth = x.shape
    width = 2 * node.spec(tables).shape[1]
    require(not always_less(depth, width), f"cos_cache turns {width} features, but a head has {depth}")
    pairs = (x if width == depth else x.slice(3, 0, width)).reshape(*rows, *sin.shape[3:])
    turned = (pairs * cos + pairs.reversed(4 if is_interleaved else 3) * sin).reshape(*rows, width)
    return turned if width == depth else turned.apply(nn.ConcatOp, x.slice(3, width, depth - width), axis=3)


def counted_from(first: Term, length: Size) -> list[Term]:
    return [first.reshape(1, 1) + Term.iota(1, length)]


@onnx_import(
    "com.microsoft.RotaryEmbedding",
    attributes={"interleaved": int, "num_heads": int, "rotary_embedding_dim": int, "is_packed_batching": int}
    | {"scale": float},
)
def rotary_embedding(node: Node) -> Value:
    x, positions = Term(node[0]).widened(), Term(node[1])
    require(len(x.shape) in (3, 4) and node.spec(2).rank == 2, "the input must have rank 3 or 4, and cos_cache rank 2")
    require(node.attribute("scale", 1.0) == 1, "a scale is not supported")
    width, stated_width = 2 * node.spec(2).shape[1], node.attribute("rotary_embedding_dim", 0)
    require(not (stated_width and never_equal(stated_width, width)), "cos_cache does not fit rotary_embedding_dim")
    heads = x
    if len(x.shape) == 3:
        count = node.attribute("num_heads", 0) or x.shape[2] // width
        heads = x.reshape(*x.shape[:2], count, x.shape[2] // count).transpose(0, 2, 1, 3)
    require(stated_width or not never_equal(heads.shape[3], width), "cos_cache does not fit the size of a head")
    if len(positions.shape) < 2:
        (positions,) = node.once(counted_from, positions, heads.shape[2])
    require(len(positions.shape) == 2, "position_ids must be one number or a matrix")
    y = rotated(node, heads, positions, 2, bool(node.attribute("interleaved", 0)))
    return (y if len(x.shape) == 4 else y.transpose(0, 2, 1, 3).reshape(*x.shape)).cast(node.spec().dtype)
