"""Matrix products and convolutions of quantised codes."""

from dataclasses import replace

from netwright.dialects import nn
from netwright.dialects.nn.base import require_rank
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.products import matrix_product
from netwright.formats.onnx.importer.rules.quantization import along_axis, quantized, zero_point
from netwright.formats.onnx.importer.rules.windows import conv_params
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, F64, I32, bit_width, is_float


def _zero_of(codes: Value, zero: Value | None) -> Value:
    dtype = spec_of(codes).dtype
    require(bit_width(dtype) == 8, f"expected codes of 8 bits, but got {dtype.name}")
    require(zero is None or spec_of(zero).dtype == dtype, "a zero point must have the type of its codes")
    return nn.constant(0, dtype) if zero is None else zero


def _requantized(node: Node, sums: Value, x_scale: Value, weight_scale: Value) -> Value:
    require(node.spec(6).count == node.spec(7).count == 1, "the output must have one scale and one zero point")
    y_scale, y_zero = Term(node[6]).reshape(), Term(node[7]).reshape()
    factor = Term(x_scale).cast(F32) * Term(weight_scale).cast(F32) / y_scale.cast(F32)
    steps = (Term(sums).cast(F32) * factor).broadcast(*spec_of(sums).shape)
    return quantized(node, steps, y_zero, node.spec(7).dtype)


def _per_line(parameter: Value, matrix: Value, axis: int) -> Value:
    """A parameter for the rows (axis -2) or columns (axis -1), shaped to broadcast over `matrix`."""
    spec = spec_of(parameter)
    if spec.rank <= 1 or spec.count == 1:
        return along_axis(parameter, matrix, axis)
    require(spec.shape[-1 if axis == -2 else -2] == 1, "a scale or zero point must not vary along the summed axis")
    return parameter


def matrix_sums(node: Node, a: Value, a_zero: Value | None, b: Value, b_zero: Value | None) -> Value:
    """In i32, or in f64 if the codes are floats."""
    require_rank("B", spec_of(b), 1)
    a_zero = _zero_of(a, None if a_zero is None else _per_line(a_zero, a, -2))
    b_zero = _zero_of(b, None if b_zero is None else _per_line(b_zero, b, -1))

    def multiply(lhs: Value, rhs: Value) -> Value:
        if not any(is_float(spec_of(codes).dtype) for codes in (lhs, rhs)):
            return nn.IntegerMatMulOp(lhs, rhs, a_zero, b_zero)
        return (Term(lhs).cast(F64) - Term(a_zero).cast(F64)) @ (Term(rhs).cast(F64) - Term(b_zero).cast(F64))

    return matrix_product(a, b, multiply=multiply)


@onnx_import("MatMulInteger", keep=True)
def matmul_integer(node: Node) -> Value:
    return Term(matrix_sums(node, node[0], zero_point(node, 2), node[1], zero_point(node, 3))).cast(I32)


@onnx_import("QLinearMatMul")
def qlinear_matmul(node: Node) -> Value:
    a, b = node[0], node[3]
    sums = matrix_sums(node, a, zero_point(node, 2), b, zero_point(node, 5))
    return _requantized(node, sums, _per_line(node[1], a, -2), _per_line(node[4], b, -1))


def _window_sums(node: Node, x: Value, x_zero: Value | None, w: Value, w_zero: Value | None) -> Value:
    if w_zero is not None and spec_of(w_zero).count == 1:
        w_zero = Term(w_zero).reshape()
    zeros = _zero_of(x, None if x_zero is None else Term(x_zero).reshape()), _zero_of(w, w_zero)
    return nn.IntegerConvOp(x, w, *zeros, **conv_params(replace(node, inputs=node.emit([x, w]))))


@onnx_import("ConvInteger", keep=True)
def conv_integer(node: Node) -> Value:
    return _window_sums(node, node[0], zero_point(node, 2), node[1], zero_point(node, 3))


@onnx_import("QLinearConv")
def qlinear_conv(node: Node) -> Value:
    sums = _window_sums(node, node[0], zero_point(node, 2), node[3], zero_point(node, 5))
    if bias := node.optional(8):
        sums = nn.AddOp(sums, along_axis(bias, sums, 1))
    return _requantized(node, sums, Term(node[1]).reshape(), along_axis(node[4], sums, 1))
