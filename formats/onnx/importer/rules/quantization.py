"""real = (code - zero_point) * scale, with one pair for the tensor, for each index of an axis, or for each block.

The nodes are kept, since runtimes look for them to compute on the codes.
"""

from collections.abc import Sequence

from netwright.dialects import nn
from netwright.dialects.nn.base import require_shape
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.graphs import import_standard_body
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.casts import converted
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import ceildiv
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, F64, I32, DType, bit_width, is_float, numpy_dtype, widened


def zero_point(node: Node, index: int) -> Value | None:
    """Input `index`, unless it is absent or known to be all zeros."""
    value = node.optional(index)
    return None if value is None or (value in node.known and not node.known[value].any()) else value


def quantized(node: Node, steps: Value, zero: Value | None, to: DType) -> Value:
    """The codes for `steps`, which are real values over their scale."""
    require(1 < bit_width(to) <= (8 if is_float(to) else 16), f"cannot quantise to {to.name}")
    wide = widened(spec_of(steps).dtype)
    steps = Term(steps).cast(wide) if is_float(to) else nn.RoundOp(Term(steps).cast(wide))
    if zero is not None:
        steps = nn.AddOp(steps, Term(zero).cast(wide))
    return converted(node, steps, to) if is_float(to) else Term(steps).saturated(to)


def along_axis(parameter: Value, x: Value, axis: int) -> Value:
    """A scalar, or a vector with an entry for each index of `axis`, shaped to broadcast over `x`."""
    if spec_of(parameter).count == 1:
        return Term(parameter).reshape()
    shape = spec_of(x).shape
    axis = normalize_axis(axis, len(shape))
    require_shape("a scale or zero point", spec_of(parameter), (shape[axis],))
    return Term(parameter).broadcast(shape[axis]).reshape(*with_size((1,) * len(shape), axis, shape[axis])[axis:])


def _spread(node: Node, parameter: Value, dtype: DType) -> Value:
    """A scale or zero point as `dtype`, shaped to broadcast over the node's input."""
    x, axis, block = node.spec(), node.attribute("axis", 1), node.attribute("block_size", 0)
    require(block >= 0, "block_size must not be negative")
    parameter = Term(parameter).cast(dtype)
    if not block or spec_of(parameter).count == 1:
        return along_axis(parameter, node[0], axis)
    axis = normalize_axis(axis, x.rank)
    blocks = with_size(x.shape, axis, ceildiv(x.shape[axis], block))
    require_shape("a scale or zero point", spec_of(parameter), blocks)
    owners = nn.DivOp(nn.IotaOp(shape=[x.shape[axis]]), Term.of(block))
    return nn.GatherOp(Term(parameter).broadcast(*blocks), owners, axis=axis)


@onnx_import("com.microsoft.QuantizeLinear", attributes={"axis": int}, keep=True)
@onnx_import("QuantizeLinear", keep=True)
def quantize_linear(node: Node) -> Value:
    has_zero = node.optional(2) is not None
    to = node.type_attribute("output_dtype", node.spec(2).dtype if has_zero else numpy_dtype("uint8"))
    require(not has_zero or node.spec(2).dtype == to, "output_dtype is not the type of the zero point")
    precision = node.type_attribute("precision", widened(node.spec(1).dtype))
    # Neither an integer nor a bare exponent could hold the quotient.
    precision = F64 if not is_float(precision) else F32 if bit_width(precision) < 16 else precision
    steps = nn.DivOp(Term(node[0]).cast(precision), _spread(node, node[1], precision))
    zero = zero_point(node, 2)
    return quantized(node, steps, None if zero is None else _spread(node, zero, F32), to)


@onnx_import("com.microsoft.DequantizeLinear", attributes={"axis": int}, keep=True)
@onnx_import("DequantizeLinear", keep=True)
def dequantize_linear(node: Node) -> Value:
    to = node.type_attribute("output_dtype", node.spec(1).dtype)
    require(is_float(to) and bit_width(to) >= 16, f"cannot dequantise to {to.name}; state an output_dtype")
    steps: Value = node[0]
    if (zero := zero_point(node, 2)) is not None:
        exact = F64 if node.spec().dtype == I32 else F32
        steps = nn.SubOp(Term(steps).cast(exact), _spread(node, zero, exact))
    return Term(nn.MulOp(Term(steps).cast(widened(to)), _spread(node, node[1], widened(to)))).cast(to)


@onnx_import("DynamicQuantizeLinear", keep=True)
def dynamic_quantize_linear(node: Node) -> Sequence[Value]:
    return import_standard_body(node)
