"""DequantizePacked: the block formats of GGUF. Those with large codebooks, TQ1_0 and NVFP4 are refused.

Every value here is a matrix with a row for each block.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.base import require_shape
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.sizes import product
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, I8, I64, Array, numpy_dtype
from netwright.support.errors import Unsupported

_NONLINEAR_LEVELS = np.array([-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113], F32)
_DOUBLED_FLOAT4 = np.array([0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12], F32)
_HALVED_POWERS = (2.0 ** np.arange(-128, 128)).astype(F32)


@dataclass(frozen=True)
class _Format:
    elements: int
    fields: tuple[int, ...]
    """The bytes of each field of a block."""
    decode: Callable[..., Value]


_FORMATS: dict[str, _Format] = {}


def _format(elements: int, *fields: int) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    """Register a function from the fields of the blocks to their elements, under its own name."""

    def register(decode: Callable[..., Value]) -> Callable[..., Value]:
        _FORMATS[f"gguf:{decode.__name__}"] = _Format(elements, fields, decode)
        return decode

    return register


@onnx_import("DequantizePacked", keep=True)
def dequantize_packed(node: Node) -> Value:
    name, shape = node.attribute("format"), node.attribute("shape")
    if name not in _FORMATS:
        raise Unsupported(f"the format {name!r} is not supported")
    layout = _FORMATS[name]
    is_aligned = shape and min(shape) >= 0 and shape[-1] % layout.elements == 0
    require(is_aligned, f"the shape {shape} does not end in whole blocks of {layout.elements} elements")
    require(node.spec().dtype.name == "uint8", "x must hold bytes")
    count, block_bytes = product(shape) // layout.elements, sum(layout.fields)
    require_shape("x", node.spec(), (count * block_bytes,))
    values = layout.decode(*_split(Term(node[0]).reshape(count, block_bytes), *layout.fields))
    return Term(values).reshape(*shape).cast(node.type_attribute("output_dtype", F32))


def _split(x: Value, *widths: int) -> list[Value]:
    return [Term(x).slice(1, sum(widths[:index]), width) for index, width in enumerate(widths)]


def _float(field: Value) -> Value:
    """A little-endian float of 2 or 4 bytes."""
    width = spec_of(field).shape[1]
    assert isinstance(width, int)
    word = numpy_dtype(f"uint{8 * width}")
    placed = nn.ShiftLeftOp(Term(field).cast(word), nn.constant(8 * np.arange(width), word))
    bits = nn.ReduceSumOp(placed, axes=[1], keep_dims=True)
    return Term(nn.BitcastOp(bits, to=numpy_dtype(f"float{8 * width}"))).cast(F32)


def _bits(x: Value, start: int | Array, count: int) -> Value:
    return nn.AndOp(nn.ShiftRightOp(x, nn.constant_like(start, x)), nn.constant_like(2**count - 1, x))


def _codes(field: Value, bits: int, run: int) -> Value:
    """Each `run` bytes give all their lowest `bits` bits, then all the next ones, and so on."""
    blocks, width = spec_of(field).shape
    runs = Term(field).reshape(blocks, width // run, 1, run)
    return Term(_bits(runs, np.arange(0, 8, bits)[:, None], bits)).reshape(blocks, width * 8 // bits)


def _joined(low: Value, high: Value, low_bits: int = 4) -> Value:
    return nn.OrOp(low, nn.ShiftLeftOp(high, nn.constant_like(low_bits, high)))


def _minus(codes: Value, offset: int) -> Value:
    return nn.SubOp(Term(codes).cast(F32), nn.constant(offset, F32))


def _looked_up(table: Array, codes: Value) -> Value:
    return nn.GatherOp(nn.constant(table), Term(codes).cast(I64), axis=0)


def _by_group(kind: type[nn.BinaryOp], values: Value, operands: Value) -> Value:
    """Each column of `operands` meets an equal share of the columns of `values`."""
    (blocks, width), groups = spec_of(values).shape, spec_of(operands).shape[1]
    grouped = Term(values).cast(F32).reshape(blocks, groups, width // groups)
    return Term(kind(grouped, Term(operands).reshape(blocks, groups, 1))).reshape(blocks, width)


def _scaled(values: Value, scales: Value) -> Value:
    return _by_group(nn.MulOp, values, scales)


def _scaled_with_minima(codes: Value, scales: Value, minima: Value, unit: Value, minimum_unit: Value) -> Value:
    return _by_group(nn.SubOp, _scaled(codes, _scaled(scales, _float(unit))), _scaled(minima, _float(minimum_unit)))


def _six_bit_pairs(field: Value) -> tuple[Value, Value]:
    """Eight scales and eight minima. The last four of each borrow the top bits of the first four bytes."""
    *firsts, nibbles = _split(field, 4, 4, 4)
    scales, minima = (
        nn.ConcatOp(_bits(first, 0, 6), _joined(_bits(nibbles, start, 4), _bits(first, 6, 2)), axis=1)
        for first, start in zip(firsts, (0, 4))
    )
    return scales, minima


@_format(128, 2, 16)
def q1_0(unit: Value, codes: Value) -> Value:
    return _scaled(_looked_up(np.array([-1, 1], F32), _codes(codes, 1, 1)), _float(unit))


@_format(64, 2, 16)
def q2_0(unit: Value, codes: Value) -> Value:
    return _scaled(_minus(_codes(codes, 2, 1), 1), _float(unit))


@_format(256, 64, 2)
def tq2_0(codes: Value, unit: Value) -> Value:
    return _scaled(_minus(_codes(codes, 2, 32), 1), _float(unit))


@_format(32, 2, 16)
def q4_0(unit: Value, codes: Value) -> Value:
    return _scaled(_minus(_codes(codes, 4, 16), 8), _float(unit))


@_format(32, 2, 2, 16)
def q4_1(unit: Value, minimum: Value, codes: Value) -> Value:
    return nn.AddOp(_scaled(_codes(codes, 4, 16), _float(unit)), _float(minimum))


@_format(32, 2, 4, 16)
def q5_0(unit: Value, high: Value, low: Value) -> Value:
    return _scaled(_minus(_joined(_codes(low, 4, 16), _codes(high, 1, 1)), 16), _float(unit))


@_format(32, 2, 2, 4, 16)
def q5_1(unit: Value, minimum: Value, high: Value, low: Value) -> Value:
    return nn.AddOp(_scaled(_joined(_codes(low, 4, 16), _codes(high, 1, 1)), _float(unit)), _float(minimum))


@_format(32, 2, 32)
def q8_0(unit: Value, codes: Value) -> Value:
    return _scaled(Term(codes).cast(I8), _float(unit))


@_format(32, 2, 2, 32)
def q8_1(unit: Value, cached_sum: Value, codes: Value) -> Value:
    return q8_0(unit, codes)


@_format(256, 4, 256, 32)
def q8_k(unit: Value, codes: Value, cached_sums: Value) -> Value:
    return q8_0(unit, codes)


@_format(256, 16, 64, 2, 2)
def q2_k(pairs: Value, codes: Value, unit: Value, minimum_unit: Value) -> Value:
    return _scaled_with_minima(_codes(codes, 2, 32), _bits(pairs, 0, 4), _bits(pairs, 4, 4), unit, minimum_unit)


@_format(256, 32, 64, 8, 4, 2)
def q3_k(high: Value, low: Value, low_scales: Value, high_scales: Value, unit: Value) -> Value:
    scales = _minus(_joined(_codes(low_scales, 4, 8), _codes(high_scales, 2, 4)), 32)
    return _scaled(_minus(_joined(_codes(low, 2, 32), _codes(high, 1, 32), 2), 4), _scaled(scales, _float(unit)))


@_format(256, 2, 2, 12, 128)
def q4_k(unit: Value, minimum_unit: Value, pairs: Value, codes: Value) -> Value:
    return _scaled_with_minima(_codes(codes, 4, 32), *_six_bit_pairs(pairs), unit, minimum_unit)


@_format(256, 2, 2, 12, 32, 128)
def q5_k(unit: Value, minimum_unit: Value, pairs: Value, high: Value, low: Value) -> Value:
    codes = _joined(_codes(low, 4, 32), _codes(high, 1, 32))
    return _scaled_with_minima(codes, *_six_bit_pairs(pairs), unit, minimum_unit)


@_format(256, 128, 64, 16, 2)
def q6_k(low: Value, high: Value, scales: Value, unit: Value) -> Value:
    return _scaled(_minus(_joined(_codes(low, 4, 64), _codes(high, 2, 32)), 32), q8_0(unit, scales))


@_format(32, 2, 16)
def iq4_nl(unit: Value, codes: Value) -> Value:
    return _scaled(_looked_up(_NONLINEAR_LEVELS, _codes(codes, 4, 16)), _float(unit))


@_format(256, 2, 2, 4, 128)
def iq4_xs(unit: Value, high_scales: Value, low_scales: Value, codes: Value) -> Value:
    scales = _minus(_joined(_codes(low_scales, 4, 1), _codes(high_scales, 2, 1)), 32)
    return _scaled(_looked_up(_NONLINEAR_LEVELS, _codes(codes, 4, 16)), _scaled(scales, _float(unit)))


@_format(32, 1, 16)
def mxfp4(exponent: Value, codes: Value) -> Value:
    # The largest power itself would overflow f32.
    return _scaled(_looked_up(_DOUBLED_FLOAT4, _codes(codes, 4, 16)), _looked_up(_HALVED_POWERS, exponent))
