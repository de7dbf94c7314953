"""ONNX Runtime's lookups of embeddings. They decode only the rows that they pick, so a table stays quantised."""

from collections.abc import Callable

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size, ceildiv, never_equal
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, I32, I64, U8, is_float


def _embedded(node: Node, positions: Term | None, decode: Callable[[int, Term], Term]) -> list[Term]:
    """The norm, each row's number of words, and the sum. `decode(index, x)` gives floats for a part of an input."""
    require(node.spec().rank == 2, "input_ids must be a matrix")
    batch, length = node.spec().shape

    def rows(index: int, ids: Term) -> Term:
        # A negative id must be out of range, and not count from the end.
        return decode(index, Term(node[index]).take(ids.where(ids >= 0, node.spec(index).shape[0]), 0))

    total = rows(2, Term(node[0]))
    total += decode(3, Term(node[3]).slice(0, 0, length)) if positions is None else rows(3, positions)
    if node.optional(1):
        total += rows(4, Term(node[1]))
    total = total.broadcast(batch, length, node.spec(2).shape[-1])
    gamma, beta = (decode(index, Term(node[index])) for index in (5, 6))
    epsilon = node.attribute("epsilon", 1e-12)
    norm = nn.LayerNormOp(total, gamma, beta, begin_norm_axis=2, begin_params_axis=2, epsilon=epsilon)
    if node.optional(7):
        words = (Term(node[7]) == 1).cast(I32).sum([1], keep_dims=False).reshape(batch)
    else:
        words = Term.of(0, I32).broadcast(batch)
    return [Term(norm.y), words, total]


@onnx_import("com.microsoft.EmbedLayerNormalization", attributes={"epsilon": float, "mask_index_type": int})
def embed_layer_normalization(node: Node) -> list[Value]:
    y, words, total = _embedded(node, node.term(8), lambda _, x: x.widened())
    return [y.cast(node.spec(2).dtype), words, total.cast(node.spec(2).dtype)]


@onnx_import("com.microsoft.QEmbedLayerNormalization", attributes={"epsilon": float})
def quantized_embed_layer_normalization(node: Node) -> list[Value]:
    def decode(index: int, codes: Term) -> Term:
        scale, zero = (Term(node[index + offset]).reshape().cast(F32) for offset in (6, 11))
        return (codes.cast(F32) - zero) * scale

    return [*_embedded(node, None, decode)[:2]]


def _repeated(x: Term, axis: int, block: Size, length: Size) -> Term:
    """Each entry along `axis` `block` times, up to `length` in all."""
    before, count, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    copies = x.reshape(*before, count, 1, *after).broadcast(*before, count, block, *after)
    return copies.reshape(*with_size(x.shape, axis, count * block)).slice(axis, 0, length)


@onnx_import(
    "com.microsoft.GatherBlockQuantized",
    attributes={"bits": int, "block_size": int, "gather_axis": int, "quantize_axis": int},
)
def gather_block_quantized(node: Node) -> Value:
    data, indices, scales = Term(node[0]), Term(node[1]).cast(I64), Term(node[2])
    rank, bits = len(data.shape), node.attribute("bits", 4) if data.dtype == U8 else 8
    axis = normalize_axis(node.attribute("gather_axis", 0), rank)
    blocked = normalize_axis(node.attribute("quantize_axis", 1), rank)
    require(bits in (2, 4, 8), f"codes of {bits} bits are not supported")
    require(bits == 8 or axis < blocked == rank - 1, "packed codes must have their blocks along the last axis")
    require(spec_of(data).is_static, "the data must have fixed sizes")
    shape = with_size(data.shape, rank - 1, data.shape[-1] * (8 // bits))
    block: int = node.attribute("block_size", 128) or spec_of(data).static_shape[blocked]
    require(block > 0, "block_size must be positive")
    blocks = with_size(shape, blocked, ceildiv(shape[blocked], block))
    fits = len(scales.shape) == rank and not never_equal(scales.shape[blocked], blocks[blocked])
    require(fits, f"the scales must have the shape {list(blocks)}")

    size = shape[axis]
    is_inside = (indices >= -size) & (indices < size)
    indices = (indices + size).where(indices < 0, indices).where(is_inside, 0)

    def of_each_code(table: Term, bits: int = 8) -> Term:
        """The scales or zero points of the codes that are picked."""
        table = table.broadcast(*with_size(blocks, rank - 1, ceildiv(blocks[-1], 8 // bits)))
        picked = nn.build_unpacked(table.take(indices / block if axis == blocked else indices, axis), bits).cast(F32)
        if axis == blocked:
            return picked
        return _repeated(picked, blocked + (len(indices.shape) - 1) * (blocked > axis), block, shape[blocked])

    steps = nn.build_unpacked(data.take(indices, axis), bits).cast(F32)
    if node.optional(3):
        require(not is_float(data.dtype), "codes that are floats have no zero points")
        steps -= of_each_code(Term(node[3]), bits)
    elif data.dtype == U8:
        steps -= 2 ** (bits - 1)
    is_inside = is_inside.reshape(*indices.shape, *[1] * (rank - 1 - axis))
    return (steps * of_each_code(scales)).where(is_inside, 0).cast(scales.dtype)
