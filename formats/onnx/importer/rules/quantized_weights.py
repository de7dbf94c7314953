"""ONNX Runtime's layers that take and give floats, and whose weights are codes."""

from dataclasses import replace

import onnx

from netwright.dialects import nn
from netwright.dialects.nn.base import require_rank, require_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.fused import plus_optional
from netwright.formats.onnx.importer.rules.integer_layers import matrix_sums
from netwright.formats.onnx.importer.rules.products import matrix_product
from netwright.formats.onnx.importer.rules.quantization import zero_point
from netwright.formats.onnx.importer.rules.recurrent import recurrent
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import Size, ceildiv, product
from netwright.runtime.arrays import F32, I8, U8

_LEAST_PEAK = 2.0**-118
"""127 over this is finite."""
_INT8_ACTIVATIONS = 4
"""The `accuracy_level` that allows them."""


def _unpacked(packed: Term, bits: int, rows: Size, length: Size) -> Term:
    """The first `length` codes of each row."""
    require(packed.dtype == U8, "packed codes must be bytes")
    return nn.build_unpacked(packed.reshape(rows, product(packed.shape) // rows), bits).slice(1, 0, length)


def _rounded_by_blocks(x: Term, blocks: Size, block: int) -> tuple[Term, Term]:
    """i8 codes, and for each block the scale that makes its largest 127."""
    pieces = x.reshape(*x.shape[:-1], blocks, block)
    peak = abs(pieces).apply(nn.ReduceMaxOp, axes=[-1], keep_dims=True).apply(nn.MaxOp, _LEAST_PEAK)
    codes = (pieces * (127 / peak)).apply(nn.RoundOp).cast(I8)
    return codes.reshape(*x.shape), (peak / 127).reshape(*x.shape[:-1], blocks)


@onnx_import(
    "com.microsoft.MatMulNBits",
    attributes={"K": int, "N": int, "bits": int, "block_size": int, "accuracy_level": int, "weight_prepacked": int},
    keep=True,
)
def matmul_n_bits(node: Node) -> Value:
    depth, columns, block, bits = *map(node.attribute, ("K", "N", "block_size")), node.attribute("bits", 4)
    require(bits in (2, 4, 8), f"codes of {bits} bits are not supported")
    require(min(depth, columns, block) > 0, "K, N and block_size must be positive")
    require(not node.attribute("weight_prepacked", 0), "prepacked weights are not supported")
    blocks = ceildiv(depth, block)
    require(block * bits % 8 == 0, "a block must fill whole bytes")
    x, scales = Term(node[0]).widened(), Term(node[2]).reshape(columns, blocks)
    if node.optional(3) is None:
        zeros = Term.of(2 ** (bits - 1), U8)
    elif node.spec(3).dtype == U8:
        zeros = _unpacked(Term(node[3]), bits, columns, blocks)
    else:
        zeros = Term(node[3]).reshape(columns, blocks)
    if node.optional(4):
        owners = Term(node[4]).slice(0, 0, depth)
        zeros, scales = (each.cast(F32).broadcast(columns, blocks).take(owners, 1) for each in (zeros, scales))
        y = matrix_product(x, ((_unpacked(Term(node[1]), bits, columns, depth).cast(F32) - zeros) * scales).mT)
    else:
        require_rank("A", node.spec(), 1)
        require_size(x.shape[-1], depth, f"K is {depth}, but A has {x.shape[-1]} columns")
        rows, x_scales = x.reshape(*(x.shape[:-1] or [1]), depth), None
        if padding := -depth % block:
            rows = rows.apply(nn.ConcatOp, Term.of(0, x.dtype).broadcast(*rows.shape[:-1], padding), axis=-1)
        if node.attribute("accuracy_level", 0) == _INT8_ACTIVATIONS:
            rows, x_scales = _rounded_by_blocks(rows, blocks, block)
        codes = Term(node[1]).reshape(columns, blocks, block * bits // 8)
        y = Term(nn.BlockMatMulOp(rows, codes, scales, zeros, x_scales, bits=bits)).reshape(*x.shape[:-1], columns)
    return plus_optional(Term(y), node, 5).cast(node.spec().dtype)


def _dynamic_codes(x: Term) -> tuple[Term, Term, Term]:
    """The bytes, scale and zero point that DynamicQuantizeLinear gives."""
    axes = range(len(x.shape))
    low, high = (
        x.apply(nn.ReduceMinOp, axes=axes).apply(nn.MinOp, 0),
        x.apply(nn.ReduceMaxOp, axes=axes).apply(nn.ReluOp),
    )
    scale = ((high - low) / 255).where(high > low, 1)
    zero = (-low / scale).apply(nn.RoundOp)
    return ((x / scale).apply(nn.RoundOp) + zero).saturated(U8), scale, zero.saturated(U8)


@onnx_import("com.microsoft.DynamicQuantizeMatMul", attributes={}, keep=True)
def dynamic_quantize_matmul(node: Node) -> Value:
    codes, scale, zero = _dynamic_codes(Term(node[0]))
    sums = Term(matrix_sums(node, codes, zero.value, node[1], zero_point(node, 3)))
    return plus_optional(sums.cast(F32) * (scale * Term(node[2])), node, 4)


@onnx_import("com.microsoft.MatMulIntegerToFloat", attributes={})
def matmul_integer_to_float(node: Node) -> Value:
    sums = Term(matrix_sums(node, node[0], zero_point(node, 4), node[1], zero_point(node, 5)))
    y = sums.cast(F32) * (Term(node[2]).widened() * Term(node[3]).widened())
    return plus_optional(y, node, 6).cast(node.spec(2).dtype)


@onnx_import(
    "com.microsoft.DynamicQuantizeLSTM",
    attributes={
        "hidden_size": int,
        "input_forget": int,
        "clip": float,
        "direction": str,
        "activations": list[str],
        "activation_alpha": list[float],
        "activation_beta": list[float],
    },
    keep=True,
)
def dynamic_quantize_lstm(node: Node) -> list[Value]:
    """An LSTM whose weights are transposed codes, and which rounds to bytes what it multiplies them by."""

    def weight(index: int, first: int) -> Value:
        require(node.spec(index).rank == 3, "W and R must have rank 3")
        count = node.spec(index).shape[0]
        scale, zero = (
            Term(node[i]).cast(F32).reshape(count, 1, node.spec(i).count // count) for i in (first, first + 1)
        )
        return ((Term(node[index]).cast(F32) - zero) * scale).mT

    def rounded(x: Term) -> Term:
        codes, scale, zero = _dynamic_codes(x)
        return (codes.cast(F32) - zero.cast(F32)) * scale

    proto = onnx.NodeProto(
        op_type="LSTM", name=node.proto.name, output=node.proto.output, attribute=node.proto.attribute
    )
    inputs = [node[0], *node.emit([weight(1, 8), weight(2, 10)]), *node.inputs[3:8]]
    return recurrent(replace(node, proto=proto, inputs=inputs), rounded)
