"""Changes of element type. `nn.cast` rounds to nearest and overflows; ONNX's other modes are built around it."""

import math

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.interfaces import onnx_import
from netwright.formats.onnx.protos import dtype_of_code
from netwright.ir.op import Value, require
from netwright.runtime.arrays import (
    BOOL,
    F32,
    F64,
    I8,
    I32,
    I64,
    DType,
    bit_width,
    is_float,
    is_storage_type,
    numpy_dtype,
)

_LARGEST_FLOAT8 = {"float8_e4m3fn": 448, "float8_e4m3fnuz": 240, "float8_e5m2": 57344, "float8_e5m2fnuz": 57344}

_F64_FRACTION_BITS, _F64_BIAS = 52, 1023
_E8M0_BIAS, _E8M0_NAN = 127, 255
_CARRIES = {"down": 0, "nearest": 2 ** (_F64_FRACTION_BITS - 1), "up": 2**_F64_FRACTION_BITS - 1}
"""Added to the bits of an f64, this carries into the exponent just when the mode rounds up."""


@onnx_import("Cast")
def cast(node: Node) -> Value:
    return converted(node, node[0], dtype_of_code(node.attribute("to")))


@onnx_import("CastLike")
def cast_like(node: Node) -> Value:
    return converted(node, node[0], node.spec(1).dtype)


@onnx_import("BitCast")
def bit_cast(node: Node) -> Value:
    to = dtype_of_code(node.attribute("to"))
    # To ONNX, a boolean is a byte.
    source, target = (I8 if dtype == BOOL else dtype for dtype in (node.spec().dtype, to))
    return Term(nn.BitcastOp(Term(node[0]).cast(source), to=target)).cast(to)


def converted(node: Node, value: Value, to: DType) -> Value:
    """`value` as `to`, under the node's `saturate` and `round_mode`."""
    x, saturates = Term(value), node.attribute("saturate", 1)
    if x.dtype == to:
        return x
    if to.name == "float8_e8m0fnu":
        return nn.BitcastOp(_exponent_code(x, node.attribute("round_mode", "up"), saturates), to=to)
    if is_float(x.dtype) and is_storage_type(to) and not is_float(to):
        # Unlike wider integers, these are the nearest ones.
        return x.cast(max(F32, x.dtype, key=bit_width)).apply(nn.RoundOp).cast(I64).cast(to)
    rounds_twice = x.dtype == F64 and is_float(to) and (bit_width(to) < 16 or to.name == "bfloat16")
    near = _odd_unless_exact(x) if rounds_twice else x
    if not saturates or to.name not in _LARGEST_FLOAT8:
        return near.cast(to)
    wide, largest = near.cast(F32), _LARGEST_FLOAT8[to.name]
    bounded = wide.clip(-largest, largest)
    # Before opset 24, an infinity overflows to NaN.
    return (wide.where(abs(wide) == math.inf, bounded) if node.opset < 24 and "fnuz" in to.name else bounded).cast(to)


def _odd_unless_exact(x: Term) -> Term:
    """An f64 as one of its two neighbours in f32. The odd one is no tie, and so rounds to fewer bits as `x` would."""
    nearest = x.cast(F32)
    toward_zero = nearest.apply(nn.BitcastOp, to=I32) - (abs(nearest.cast(F64)) > abs(x)).cast(I32)
    return (toward_zero | (nearest.cast(F64) != x).cast(I32)).apply(nn.BitcastOp, to=F32)


def _exponent_code(x: Term, mode: str, saturates: bool) -> Term:
    """The byte that stands for |x|, rounded to a power of two. In f64, every such power is a normal number."""
    require(mode in _CARRIES, f"unknown round_mode {mode!r}")
    magnitude = abs(x.cast(F64))
    bounded = magnitude.clip(2.0**-_E8M0_BIAS, 2.0**_E8M0_BIAS)
    exponent = (bounded.apply(nn.BitcastOp, to=I64) + _CARRIES[mode]).apply(nn.ShiftRightOp, _F64_FRACTION_BITS)
    code: Term = exponent - (_F64_BIAS - _E8M0_BIAS)
    return code.where(bounded == (bounded if saturates else magnitude), _E8M0_NAN).cast(numpy_dtype("uint8"))
