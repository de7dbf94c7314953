"""conv((x - p) * s, (w - q) * t) = integer_conv(x, w, p, q) * (s * t), and the same for a matrix product.

The sums are exact, so a result differs only by the rounding of floats, though that may move a later code by one.
Where only the weight is codes, the product becomes an `nn.block_matmul`, which does not round its input.
"""

import math

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.quantization import Dequantized, build_real, dequantized, with_one_scale
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, constant, ensure, pattern, private_producer, scalar
from netwright.runtime.arrays import F32, F64, I8, U8, Array, bit_width, extremes, is_unsigned

SHORTEST_BLOCK = 16
"""Shorter ones would take more memory for their scales than for their codes."""


def _per_output(parameter: Array, shape: tuple[int, ...], axis: int) -> Array:
    whole = np.moveaxis(np.broadcast_to(parameter, shape), axis, -1)
    first: Array = whole[(0,) * (whole.ndim - 1)]
    is_plainly_so = all(stride == 0 for stride in whole.strides[:-1])
    ensure(is_plainly_so or (whole == first).all(), "a scale or zero point of the weight varies along a summed axis")
    return first


def _normal(factor: Array) -> Array:
    sizes, info = abs(factor), np.finfo(F32)
    ensure(((sizes == 0) | ((info.tiny <= sizes) & (sizes <= info.max))).all(), "a joint scale is out of range")
    return factor.astype(F32)


def _integer_operands(x: Dequantized, weight: Dequantized, axis: int) -> tuple[list[Value], Array]:
    """Those of the integer op, and the scale of each of its outputs, which lie along `axis` of the weight."""
    codes = weight.constant_codes()
    ensure(codes.size, "the weight is empty")
    zero, scale = (_per_output(each, codes.shape, axis) for each in (weight.zero, weight.scale))
    ensure(codes.size // len(zero) * nn.LARGEST_STEP**2 < 2**31, "a sum could overflow")
    factor, dtype = _normal(x.scale.astype(F64) * scale), U8 if is_unsigned(codes.dtype) else I8
    arrays = codes.astype(dtype, copy=False), x.zero.astype(x.dtype), zero.astype(dtype)
    return [x.build_codes(), *map(nn.constant, arrays)], factor


@pattern
def layer_of_codes_is_its_parts(op: nn.ConvOp | nn.FcOp) -> Replacement:
    ensure(op.has_epilogue or isinstance(op, nn.FcOp), "the layer has no parts")
    if isinstance(op, nn.ConvOp):
        with_one_scale(op.x)
    dequantized(op.weight).constant_codes()
    parts = op.decompose()
    assert parts is not None
    return Term(parts).broadcast(*spec_of(op).shape)


@pattern
def convolution_of_codes_is_an_integer_one(op: nn.ConvOp) -> Replacement:
    ensure(not op.has_epilogue, "the convolution has an epilogue")
    operands, factor = _integer_operands(with_one_scale(op.x), dequantized(op.weight), op.nchw_order(1)[0])
    sums = nn.IntegerConvOp(*operands, **{name: getattr(op, name) for name in nn.ConvolutionOp.PARAMS})
    shape = (len(factor), *[1] * (spec_of(op).rank - 1 - op.nchw_order()[1]))
    y = Term(sums).cast(F32) * factor.reshape(shape)
    if op.bias is None:
        return y
    bias = nn.constant_array(op.bias)
    return y + (Term(op.bias).reshape(*shape) if bias is None else bias.reshape(shape))


@pattern
def product_of_codes_is_an_integer_one(op: nn.MatMulOp) -> Replacement:
    ensure(spec_of(op.rhs).rank == 2, "the weight is a batch of matrices")
    operands, factor = _integer_operands(with_one_scale(op.lhs), dequantized(op.rhs), 1)
    return Term(nn.IntegerMatMulOp(*operands)).cast(F32) * factor


@pattern
def weight_of_codes_stays_packed(op: nn.MatMulOp) -> Replacement:
    ensure(spec_of(op.rhs).rank == 2, "the weight is a batch of matrices")
    weight = dequantized(op.rhs)
    codes, bits, lowest = weight.constant_codes(), bit_width(weight.dtype), int(extremes(weight.dtype)[0])
    zero, scale = (np.broadcast_to(each, codes.shape) for each in (weight.zero, weight.scale))
    changes = np.flatnonzero(((zero[1:] != zero[:-1]) | (scale[1:] != scale[:-1])).any(1)) + 1
    block = math.gcd(len(codes), *changes.tolist())
    ensure(codes.size and block % SHORTEST_BLOCK == 0, f"the blocks are not a multiple of {SHORTEST_BLOCK} codes long")
    by_bytes = (codes.astype(np.int16) - lowest).astype(U8).T.reshape(codes.shape[1], -1, block * bits // 8, 8 // bits)
    packed = sum(by_bytes[..., index] << index * bits for index in range(8 // bits))
    zeros = (zero[::block].T - lowest).astype(U8)
    return nn.BlockMatMulOp(op.lhs, *map(nn.constant, (packed, scale[::block].T, zeros)), bits=bits)


def _scaled_sums(value: SSAValue) -> tuple[SSAValue, Array, Array | None, bool]:
    """For relu(float(integer product) * factor + bias): the cast, the two constants, and whether there is a relu."""
    bias, has_relu = None, isinstance(value.owner, nn.ReluOp)
    if has_relu:
        value = private_producer(value, nn.ReluOp).x
    if isinstance(value.owner, nn.AddOp):
        value, addend = private_producer(value, nn.AddOp).operands
        bias = constant(addend, "the bias")
    floats, factor = private_producer(value, nn.MulOp).operands
    is_sums = isinstance(cast := floats.owner, nn.CastOp) and isinstance(
        cast.x.owner, nn.IntegerConvOp | nn.IntegerMatMulOp
    )
    ensure(is_sums and spec_of(floats).dtype == F32, "what is scaled is no integer product")
    return floats, constant(factor, "the scale"), bias, has_relu


@pattern
def requantising_needs_no_division(op: nn.DivOp) -> Replacement:
    ensure(isinstance(op.result.get_user_of_unique_use(), nn.RoundOp), "the quotient is not just rounded")
    floats, factor, bias, has_relu = _scaled_sums(op.lhs)
    step = scalar(op.rhs, "the output's scale")
    ensure(0 < step < math.inf and spec_of(op) == spec_of(op.lhs), "the output's scale is no positive scalar")
    factors, offsets = (_normal(each.astype(F64) / step) for each in (factor, np.zeros(()) if bias is None else bias))
    y = Term(floats) * factors if bias is None else Term(floats) * factors + offsets
    return nn.ReluOp(y) if has_relu else y


@pattern
def largest_value_has_the_largest_code(op: nn.PoolOp) -> Replacement:
    ensure(op.kind == "max", "the pool takes averages")
    x = with_one_scale(op.x)
    ensure(x.scale > 0, "the scale is not positive")
    is_plain = not (op.global_pooling or op.adaptive) and all(w.dilation == 1 for w in op.windows)
    ensure(is_plain, "a window may hold no element, and then gives -inf")
    return build_real(op.rebuilt(x.build_codes()), x)


@define_pass("fuse-quantized")
class FuseQuantized(PatternPass):
    """Turn convolutions and matrix products of dequantised codes into products of the codes, for native code."""

    def patterns(self) -> list[Pattern]:
        return [
            layer_of_codes_is_its_parts,
            convolution_of_codes_is_an_integer_one,
            product_of_codes_is_an_integer_one,
            weight_of_codes_stays_packed,
            requantising_needs_no_division,
            largest_value_has_the_largest_code,
        ]
