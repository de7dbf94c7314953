"""The ops that ONNX Runtime's quantiser writes in operator form: a standard op between dequantising and quantising."""

import onnx

from netwright.dialects import nn
from netwright.dialects.nn.base import require_rank
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.graphs import import_as
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.integer_layers import matrix_sums
from netwright.formats.onnx.importer.rules.quantization import along_axis, quantized, zero_point
from netwright.formats.onnx.interfaces import onnx_import
from netwright.formats.onnx.schemas import attribute_types, check_attributes
from netwright.ir.op import Value, require
from netwright.runtime.arrays import F32, I32, DType

_UNARY = ("Sigmoid", "LeakyRelu", "Softmax", "AveragePool", "GlobalAveragePool")


def _real(node: Node, index: int) -> Value:
    """Input `index`, by the scale and the zero point that follow it."""
    steps, zero = Term(node[index]).cast(F32), zero_point(node, index + 2)
    if zero is not None:
        steps = steps - Term(zero).reshape().cast(F32)
    return steps * Term(node[index + 1]).reshape()


def _codes(node: Node, real: Value, index: int, dtype: DType) -> Value:
    """`real`, by the scale in input `index` and the zero point that follows it."""
    zero = zero_point(node, index + 1)
    return quantized(node, real / Term(node[index]).reshape(), None if zero is None else Term(zero).reshape(), dtype)


def _check_attributes(node: Node, standard: str) -> None:
    """ONNX has no schema of these ops. They take the attributes of the `standard` one, and two more."""
    own = dict.fromkeys(["channels_last", "opset"], "INT")
    check_attributes(node.proto, attribute_types(onnx.defs.get_schema(standard)) | own, node.opset)


def _standard_op(node: Node, x: Value, *others: Value | None, kind: str = "") -> Value:
    kind = kind or node.proto.op_type.removeprefix("QLinear")
    _check_attributes(node, kind)
    opset = node.attribute("opset", 13)
    if not node.attribute("channels_last", node.proto.op_type.startswith("Nhwc")):
        return import_as(node, kind, [x, *others], opset)[0]
    require_rank("the input", node.spec(), 3)
    rank = node.spec().rank
    (y,) = import_as(node, kind, [Term(x).transpose(0, rank - 1, *range(1, rank - 1)), *others], opset)
    return Term(y).transpose(0, *range(2, rank), 1)


@onnx_import("com.microsoft.QLinearConv")
def conv(node: Node) -> Value:
    return _standard_op(node, node[0], *node.inputs[1:], kind="QLinearConv")


@onnx_import("com.microsoft.NhwcMaxPool")
def max_pool(node: Node) -> Value:
    return _standard_op(node, node[0], kind="MaxPool")


@onnx_import(*(f"com.microsoft.QLinear{kind}" for kind in _UNARY))
def unary(node: Node) -> Value:
    return _codes(node, _standard_op(node, _real(node, 0)), 3, node.spec().dtype)


@onnx_import("com.microsoft.QLinearAdd", "com.microsoft.QLinearMul")
def binary(node: Node) -> Value:
    return _codes(node, _standard_op(node, _real(node, 0), _real(node, 3)), 6, node.spec().dtype)


@onnx_import("com.microsoft.QLinearWhere")
def where(node: Node) -> Value:
    return _codes(node, nn.SelectOp(node[0], _real(node, 1), _real(node, 4)), 7, node.spec(1).dtype)


@onnx_import("com.microsoft.QLinearConcat")
def concat(node: Node) -> Value:
    parts = (_real(node, index) for index in range(2, len(node.inputs), 3))
    return _codes(node, _standard_op(node, *parts), 0, node.spec(2).dtype)


@onnx_import("com.microsoft.QGemm")
def gemm(node: Node) -> Value:
    _check_attributes(node, "Gemm")
    require(node.attribute("beta", 1.0) == 1, "beta is not supported")
    a, b = (
        nn.TransposeOp(node[index], perm=[1, 0]) if node.attribute(flag, 0) else node[index]
        for index, flag in ((0, "transA"), (3, "transB"))
    )
    sums = Term(matrix_sums(node, a, zero_point(node, 2), b, zero_point(node, 5))).cast(I32)
    if bias := node.optional(6):
        sums += bias
    scale = Term(node[1]).reshape() * along_axis(node[4], sums, 1)
    real = nn.MulOp(sums.cast(F32), nn.MulOp(scale, nn.constant(node.attribute("alpha", 1.0), F32)))
    return _codes(node, real, 7, node.spec(8).dtype) if node.optional(7) else real
