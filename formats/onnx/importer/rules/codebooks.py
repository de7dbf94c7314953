"""ONNX Runtime's MatMulBnb4, whose weights are the 4-bit floats of bitsandbytes."""

import numpy as np

from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.products import matrix_product
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import ceildiv
from netwright.runtime.arrays import F32, I64

_FLOAT4 = np.array([0, 1 / 16, 8, 12, 4, 6, 2, 3]) / 12
_NORMAL_BELOW = [-1, -0.6961928, -0.52507305, -0.3949175, -0.28444138, -0.18477343, -0.091050036, 0]
_NORMAL_ABOVE = [0.0795803, 0.1609302, 0.2461123, 0.33791524, 0.44070983, 0.562617, 0.72295684, 1]
_LEVELS = {0: [*_FLOAT4, *-_FLOAT4], 1: _NORMAL_BELOW + _NORMAL_ABOVE}


@onnx_import(
    "com.microsoft.MatMulBnb4",
    attributes=dict.fromkeys(["K", "N", "block_size", "quant_type", "transB", "training_mode"], int),
)
def matmul_bnb4(node: Node) -> Value:
    """The blocks run through the rows of the N x K weight. A byte holds its first code in its highest bits."""
    depth, columns, block, kind = map(node.attribute, ("K", "N", "block_size", "quant_type"))
    require(min(depth, columns, block) > 0, "K, N and block_size must be positive")
    require(kind in _LEVELS, "quant_type must be 0 or 1")
    require(node.spec(1).dtype.name == "uint8", "packed codes must be bytes")
    count, levels = depth * columns, np.array(_LEVELS[kind], F32)
    pairs = Term.of(np.stack([levels.repeat(16), np.tile(levels, 16)], 1))
    steps = pairs.take(Term(node[1]).cast(I64), 0).reshape(2 * ceildiv(count, 2)).slice(0, 0, count)
    scales = Term(node[2]).widened().reshape(ceildiv(count, block)).take(Term.iota(count) / block, 0)
    weight = (steps * scales).reshape(columns, depth)
    y = matrix_product(Term(node[0]).widened(), weight.mT if node.attribute("transB", 1) else weight)
    return Term(y).cast(node.spec().dtype)
