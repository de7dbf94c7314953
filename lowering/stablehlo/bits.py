"""Ops on the bits of integers and floats, and the generator of random bits."""

import math
import operator
from functools import partial, reduce

import ml_dtypes
import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import require
from netwright.lowering.stablehlo.converter import HloNode, converts
from netwright.lowering.stablehlo.elementwise import bits_type, function
from netwright.lowering.stablehlo.values import column, joined, stacked
from netwright.runtime.arrays import DType, bit_width, is_float, numpy_dtype
from netwright.support.errors import Unsupported

_U32, _U64 = numpy_dtype("uint32"), numpy_dtype("uint64")


def _as(x: Term, dtype: DType) -> Term:
    return x.apply(nn.BitcastOp, to=dtype) if is_float(x.dtype) or is_float(dtype) else x.cast(dtype)


def _bits(x: Term) -> Term:
    return _as(x, bits_type(x.dtype))


def _left(x: Term, amount: Term | int) -> Term:
    return x.apply(nn.ShiftLeftOp, amount)


def _right(x: Term, amount: Term | int) -> Term:
    return x.apply(nn.ShiftRightOp, amount)


@converts("shift_left", elementwise=True)
def shift_left(node: HloNode, x: Term, amount: Term) -> Term:
    return _left(x, amount)


@converts("shift_right_logical shift_right_arithmetic", elementwise=True)
def shift_right(node: HloNode, x: Term, amount: Term) -> Term:
    dtype = bits_type(x.dtype, "uint" if node.op.name.endswith("logical") else "int")
    return _right(x.cast(dtype), amount.cast(dtype)).cast(x.dtype)


@converts("popcnt", elementwise=True)
def count_ones(node: HloNode, x: Term) -> Term:
    """Each step adds the counts of neighbouring groups of bits."""
    counts, width = _bits(x), bit_width(x.dtype)
    for group in (2**step for step in range(width.bit_length() - 1)):
        mask = (2**width - 1) // (2**group + 1)
        counts = (counts & mask) + (_right(counts, group) & mask)
    return counts.cast(x.dtype)


@converts("count_leading_zeros", elementwise=True)
def count_leading_zeros(node: HloNode, x: Term) -> Term:
    steps = range(bit_width(x.dtype).bit_length() - 1)
    return count_ones(node, ~reduce(lambda bits, step: bits | _right(bits, 2**step), steps, _bits(x))).cast(x.dtype)


@partial(function, "chlo.mulhi")
def _upper_half_of_product(x: Term, y: Term) -> Term:
    if bit_width(x.dtype) > 32:
        raise Unsupported("the op is not supported on 64 bits")
    wide = np.dtype(f"{x.dtype.kind}8")
    return _right(x.cast(wide) * y.cast(wide), bit_width(x.dtype))


@converts("bitcast_convert", elementwise=True)
def bitcast_convert(node: HloNode, x: Term) -> Term:
    """The parts of a wider element lie along the last axis, lowest first."""
    have, want = bit_width(x.dtype), bit_width(node.dtype)
    if have == want:
        return x if x.dtype == node.dtype else _as(x, node.dtype)
    if min(have, want) < 8:
        raise Unsupported("elements of less than a byte cannot change their width")
    bits, dtype = _bits(x), bits_type(node.dtype)
    if have > want:
        return _as(stacked([_right(bits, start).cast(dtype) for start in range(0, have, want)]), node.dtype)
    require(x.shape[-1:] == (want // have,), f"the last axis must have size {want // have}")
    parts = (_left(column(bits, index).cast(dtype), index * have) for index in range(want // have))
    return _as(reduce(operator.or_, parts), node.dtype)


@converts("chlo.next_after", elementwise=True)
def next_after(node: HloNode, x: Term, target: Term) -> Term:
    stepped = _as((_bits(x) + 1).where((x < target) == (x > 0), _bits(x) - 1), x.dtype)
    least = Term(nn.constant(ml_dtypes.finfo(x.dtype).smallest_subnormal))
    moved = stepped.where(x != 0, least.where(target > 0, -least))
    return moved.where((x < target) | (x > target), target.where(x == x, x))


@converts("reduce_precision", elementwise=True)
def reduce_precision(node: HloNode, x: Term) -> Term:
    """Round to even, and then flush what the fewer bits of the exponent cannot hold."""
    require(is_float(x.dtype), "the elements must be floats")
    require(node["exponent_bits"] > 0 and node["mantissa_bits"] >= 0, "the format has too few bits")
    own, y = ml_dtypes.finfo(x.dtype), x
    if (dropped := own.nmant - node["mantissa_bits"]) > 0:
        bits = _bits(x)
        rounded = bits + (_right(bits, dropped) & 1) + (2 ** (dropped - 1) - 1)
        y = _as(_left(_right(rounded, dropped), dropped), x.dtype)
    if node["exponent_bits"] < own.nexp:
        bias = 2 ** (node["exponent_bits"] - 1) - 1
        y = (y * math.inf).where(abs(y) >= 2.0 ** (bias + 1), (y * 0).where(abs(y) < 2.0 ** (1 - bias), y))
    return y.where(x == x, x)


def _halves(x: Term) -> list[Term]:
    return [x.cast(_U32), _right(x, 32).cast(_U32)]


def _philox(key: list[Term], words: list[Term]) -> list[Term]:
    """Philox 4x32, with 10 rounds."""
    for _ in range(10):
        low0, high0 = _halves(words[0].cast(_U64) * 0xD2511F53)
        low1, high1 = _halves(words[2].cast(_U64) * 0xCD9E8D57)
        words = [high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0]
        key = [key[0] + 0x9E3779B9, key[1] + 0xBB67AE85]
    return words


@converts("rng_bit_generator")
def rng_bit_generator(node: HloNode, state: Term) -> list[Term]:
    """The bits that XLA gives on a CPU, where the default is Philox. The state is a key and a counter."""
    if node["rng_algorithm"] == "THREE_FRY":
        raise Unsupported("the algorithm THREE_FRY is not supported")
    require(state.dtype == _U64 and state.shape in ((2,), (3,)), "the state must be 2 or 3 numbers of type ui64")
    key, low, high = (state.slice(0, index, 1) for index in (0, 1, 2 if state.shape == (3,) else 0))
    count, is_wide = math.prod(node.shape), bit_width(node.dtype) == 64
    blocks = -(-count // (2 if is_wide else 4))

    def advanced(steps: Term) -> list[Term]:
        return [low + steps, high + (low + steps < low).cast(_U64)]

    words = _philox(_halves(key), [word for x in advanced(Term.iota(blocks, dtype=_U64)) for word in _halves(x)])
    if is_wide:
        words = [lower.cast(_U64) | _left(upper.cast(_U64), 32) for lower, upper in (words[:2], words[2:])]
    bits = stacked(words).reshape(blocks * len(words)).slice(0, 0, count).reshape(*node.shape)
    following = joined([key, *advanced(Term.of(blocks, _U64))], 0).slice(0, 0, state.shape[0])
    return [following, _as(bits.cast(bits_type(node.dtype)), node.dtype)]
