"""Matrix products and convolutions of quantised codes.

The sums run in floats, which BLAS multiplies a hundred times faster than NumPy does integers. They are
still exact: a float type is chosen that holds every partial sum, in whatever order the terms are added.
"""

from dataclasses import dataclass, replace

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.base import require_rank
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.products import matrix_product
from netwright.formats.onnx.importer.rules.quantization import along_axis, quantized, zero_point
from netwright.formats.onnx.importer.rules.windows import conv
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import always_at_least, broadcast_shapes, product
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, F64, I32, I64, Array, DType, bit_width, is_float

_EXACT_IN_F32 = 2**24
_LARGEST_STEP = 255
"""Between two codes of 8 bits."""


@dataclass(frozen=True)
class _Codes:
    values: Value
    zero: Value | None
    """Shaped to broadcast over the values."""

    def __post_init__(self) -> None:
        dtype = spec_of(self.values).dtype
        require(bit_width(dtype) == 8, f"expected codes of 8 bits, but got {dtype.name}")
        require(self.zero is None or spec_of(self.zero).dtype == dtype, "a zero point must have the type of its codes")
        if self.zero is not None:
            broadcast_shapes(spec_of(self.values).shape, spec_of(self.zero).shape)

    def centred(self, dtype: DType) -> Value:
        values = Term(self.values).cast(dtype)
        if self.zero is None:
            return values
        return (values - Term(self.zero).cast(dtype)).broadcast(*spec_of(values).shape)


def _exact_type(node: Node, x: _Codes, weight: _Codes, summed_axes: tuple[int, ...]) -> DType:
    if any(is_float(spec_of(codes.values).dtype) for codes in (x, weight)):
        return F64
    bound = product(spec_of(weight.values).shape[axis] for axis in summed_axes) * _LARGEST_STEP
    values, zero = node.emit([weight.values, nn.constant(0) if weight.zero is None else weight.zero])
    if values in node.known and (zeros := _known_array(node, zero)) is not None:
        steps = np.abs(node.known[values].astype(np.int16) - zeros.astype(np.int16))
        bound = int(steps.sum(summed_axes, I64).max(initial=0))
    return F32 if always_at_least(_EXACT_IN_F32, bound * _LARGEST_STEP) else F64


def _known_array(node: Node, value: SSAValue) -> Array | None:
    """The importer knows a reshaped constant only if it is small."""
    if isinstance(value.owner, nn.ReshapeOp) and value.owner.x in node.known:
        return node.known[value.owner.x].reshape(spec_of(value).static_shape)
    return node.known.get(value)


def _accumulator(sums: Value) -> Value:
    """The sums as i32, which may wrap."""
    return Term(Term(sums).cast(I64) if spec_of(sums).dtype == F64 else sums).cast(I32)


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
    require_rank("B", spec_of(b), 1)
    lhs = _Codes(a, None if a_zero is None else _per_line(a_zero, a, -2))
    rhs = _Codes(b, None if b_zero is None else _per_line(b_zero, b, -1))
    dtype = _exact_type(node, lhs, rhs, (max(spec_of(b).rank - 2, 0),))
    return matrix_product(lhs.centred(dtype), rhs.centred(dtype))


@onnx_import("MatMulInteger")
def matmul_integer(node: Node) -> Value:
    return _accumulator(matrix_sums(node, node[0], zero_point(node, 2), node[1], zero_point(node, 3)))


@onnx_import("QLinearMatMul")
def qlinear_matmul(node: Node) -> Value:
    a, b = node[0], node[3]
    sums = matrix_sums(node, a, zero_point(node, 2), b, zero_point(node, 5))
    if not any(is_float(spec_of(codes).dtype) for codes in (a, b)):
        sums = _accumulator(sums)
    return _requantized(node, sums, _per_line(node[1], a, -2), _per_line(node[4], b, -1))


def _window_sums(node: Node, x: Value, x_zero: Value | None, w: Value, w_zero: Value | None) -> Value:
    image = _Codes(x, None if x_zero is None else Term(x_zero).reshape())
    filters = _Codes(w, None if w_zero is None else along_axis(w_zero, w, 0))
    dtype = _exact_type(node, image, filters, tuple(range(1, spec_of(w).rank)))
    # Padding comes after centring, and so stands for a real 0.
    return _accumulator(conv(replace(node, inputs=node.emit([image.centred(dtype), filters.centred(dtype)]))))


@onnx_import("ConvInteger")
def conv_integer(node: Node) -> Value:
    return _window_sums(node, node[0], zero_point(node, 2), node[1], zero_point(node, 3))


@onnx_import("QLinearConv")
def qlinear_conv(node: Node) -> Value:
    sums = _window_sums(node, node[0], zero_point(node, 2), node[3], zero_point(node, 5))
    if bias := node.optional(8):
        sums = nn.AddOp(sums, along_axis(bias, sums, 1))
    return _requantized(node, sums, Term(node[1]).reshape(), along_axis(node[4], sums, 1))
