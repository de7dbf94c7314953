"""Native products of bytes. Four neighbours along the summed axis are one word, and `simd.dot` multiplies words.

It takes signed weights, and activations that are unsigned on x86 and signed on ARM. Codes of the other kind move by 128
with their zero point. Then sum((x - p) (w - q)) = sum(x w) - q sum(x) - p sum(w - q), and q is 0 wherever w - q fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_

import numpy as np
from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.ir.placement import native_target
from netwright.ir.sizes import Size, ceildiv
from netwright.ir.types import spec_of
from netwright.loops.builder import SUM, LoopBuilder
from netwright.loops.scalars import Loop, LoopTensor, Scalar, ScalarLiteral, SizeValue
from netwright.lowering.interface import lowering, native_lowering
from netwright.lowering.rules.windows import slide
from netwright.runtime.arrays import I8, I32, I64, U8, Array, DType


def has_signed_activations(op: Operation) -> bool:
    return native_target(op) == "arm"


def _has_constant_weight(op: nn.IntegerMatMulOp | nn.IntegerConvOp) -> bool:
    weight, zero = map(nn.constant_array, op.operands[1::2])
    is_one_matrix = isinstance(op, nn.IntegerConvOp) or spec_of(op.rhs).rank == 2
    return weight is not None and zero is not None and weight.size > 0 and is_one_matrix


def _as(b: LoopBuilder, codes: LoopTensor, dtype: DType) -> LoopTensor:
    if codes.dtype == dtype:
        return codes
    if codes.is_constant:
        return LoopTensor.of(np.asarray(codes.array.view(U8) ^ 128).view(dtype))
    loops = b.loops(codes.shape)
    return b.compute(loops, (codes[*loops].cast(U8) ^ ScalarLiteral(U8, 128)).cast(dtype))


def _padded(
    b: LoopBuilder, x: LoopTensor, before: Sequence[Size], after: Sequence[Size], zero: LoopTensor
) -> LoopTensor:
    if zero.is_constant or not any(amount != 0 for amount in (*before, *after)):
        return b.pad(x, before, after, zero[()].literal)
    loops = b.loops(low + size + high for low, size, high in zip(before, x.shape, after))
    return b.place(x, b.compute(loops, zero[()]), before)


def _in_words(weight: Array, axis: int) -> Array:
    """With each four bytes along `axis` as one i32, and zeros to fill the last."""
    rows = np.moveaxis(weight, axis, -1)
    rows = np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, -rows.shape[-1] % 4)])
    return np.moveaxis(np.ascontiguousarray(rows).view(I32), -1, axis)


@dataclass(frozen=True)
class _Product:
    """sum(x w) over the loops `summed`, for a weight with an axis for each of those and of `columns`."""

    b: LoopBuilder
    x: Scalar
    rows: list[Loop]
    summed: list[Loop]
    columns: list[Loop]
    is_signed: bool

    def sums(self, weight: Array, columns: list[Loop]) -> Scalar:
        words = LoopTensor.of(_in_words(weight, len(self.summed) - 1))
        pairs = abs(words.array.view(I8).astype(np.int16)).reshape(-1, 2)
        small = int((pairs[:, 0] + pairs[:, 1]).max()) * nn.LARGEST_STEP < 2**15
        term = ScalarLiteral(I32, 0).plus_dot(self.x, words[*self.summed, *columns], signed=self.is_signed, small=small)
        return self.b.reduce(SUM, [*self.rows, *columns], self.summed, term)[*self.rows, *columns]

    def centred(self, weight: Array, weight_zero: Array, x_zero: Scalar) -> LoopTensor:
        """`weight_zero` broadcasts over the columns."""
        steps, axes = weight.astype(np.int16) - weight_zero, tuple(range(len(self.summed)))
        fits = steps.min() >= -128 and steps.max() < 128
        shift = weight_zero if fits else np.int16(128 * (weight.dtype == U8))
        y = self.sums((weight - shift.astype(np.int16)).astype(I8), self.columns)
        if not fits:
            rest = np.broadcast_to(weight_zero.astype(I32) - shift, weight.shape[len(axes) :])
            ones = np.ones(weight.shape[:-1], I8)
            y -= self.sums(ones, self.columns[:-1]) * LoopTensor.of(rest)[*self.columns]
        totals = steps.sum(axes, I32)
        if x_zero.literal is None:
            y -= x_zero.cast(I32) * LoopTensor.of(totals)[*self.columns]
        elif x_zero.literal:
            y -= LoopTensor.of(totals * np.int32(x_zero.literal))[*self.columns]
        return self.b.compute([*self.rows, *self.columns], y)


@native_lowering(_has_constant_weight)
def lower_integer_matmul(
    b: LoopBuilder, op: nn.IntegerMatMulOp, x: LoopTensor, weight: LoopTensor, x_zero: LoopTensor, zero: LoopTensor
) -> LoopTensor:
    is_signed, (depth, width), unpadded = has_signed_activations(op), weight.array.shape, [0] * (x.spec.rank - 1)
    x, x_zero = (_as(b, codes, I8 if is_signed else U8) for codes in (x, x_zero))
    words = b.words(b.pad(b.reshape(x, [*x.shape[:-1], depth]), [*unpadded, 0], [*unpadded, -depth % 4], 0))
    *rows, k = b.loops(words.shape)
    (row_zero,) = b.elements([*rows, Loop(1)], x_zero)
    product = _Product(b, words[*rows, k], rows, [k], [Loop(width)], is_signed)
    return product.centred(weight.array, zero.array.reshape(-1), row_zero)


@native_lowering(lambda op: nn.constant_array(op.rhs) is None)
def lower_integer_matmul_of_inputs(b: LoopBuilder, op: nn.IntegerMatMulOp, *operands: LoopTensor) -> LoopTensor:
    """The right side is put into words in each run."""
    is_signed, (*batch, i, j) = has_signed_activations(op), b.loops(spec_of(op).shape)
    x, w, x_zero, w_zero = map(partial(_as, b), operands, [I8 if is_signed else U8, I8] * 2)
    x, w, depth = b.stretched(x, batch, inner=2), b.stretched(w, batch, inner=2), Loop(w.shape[-2])
    x_outer, w_outer, k = b.loops(x.shape[:-2]), b.loops(w.shape[:-2]), Loop(ceildiv(depth.extent, 4))
    x_sums = b.reduce(SUM, [*x_outer, i], [depth], x[*x_outer, i, depth].cast(I32))
    w_sums = b.reduce(SUM, [*w_outer, j], [depth], w[*w_outer, depth, j].cast(I32))

    def in_fours(codes: LoopTensor, axis: int) -> LoopTensor:
        zeros = (0,) * codes.spec.rank
        return b.pad(codes, zeros, with_size(zeros, len(zeros) + axis, 4 * k.extent - depth.extent), 0)

    quads = b.reshape(in_fours(w, -2), [*w.shape[:-2], k.extent, 4, j.extent])
    word = reduce(or_, (quads[*w_outer, k, n, j].cast(U8).cast(I32) << 8 * n for n in range(4)))
    lhs = b.words(b.reshape(in_fours(x, -1), [*x.shape[:-1], k.extent, 4])).broadcast_over(batch, i, k, 0)
    rhs = b.compute([*w_outer, k, j], word).broadcast_over(batch, k, j)
    dots = b.reduce(SUM, [*batch, i, j], [k], ScalarLiteral(I32, 0).plus_dot(lhs, rhs, signed=is_signed, small=False))
    p, q = (zero.cast(I32) for zero in b.elements([*batch, i, j], x_zero, w_zero))
    centred = w_sums.broadcast_over(batch, j) - q * SizeValue(I64, depth.extent).cast(I32)
    return b.compute([*batch, i, j], dots[*batch, i, j] - q * x_sums.broadcast_over(batch, i) - p * centred)


@lowering(place="x86/any/nhwc", accepts=_has_constant_weight)
@lowering(place="arm/any/nhwc", accepts=_has_constant_weight)
def lower_integer_conv(
    b: LoopBuilder, op: nn.IntegerConvOp, x: LoopTensor, weight: LoopTensor, x_zero: LoopTensor, zero: LoopTensor
) -> LoopTensor:
    is_signed, (*window, depth, filters) = has_signed_activations(op), weight.array.shape
    x, x_zero = (_as(b, codes, I8 if is_signed else U8) for codes in (x, x_zero))
    group, is_depthwise = [Loop(op.groups)] * (op.groups > 1), op.groups > 1 and depth == 1
    channels = [*(loop.extent for loop in group), *[depth] * (not is_depthwise)]
    x = b.reshape(x, [*x.shape[:-1], *channels])
    before, after, positions, taps, reads = slide(b, x, 1, op.windows)
    after[-1] += 0 if is_depthwise else -depth % 4
    padded, n, k = _padded(b, x, before, after, x_zero), Loop(x.shape[0]), Loop(-(-depth // 4))
    # A depthwise filter has no four neighbours to sum, so its words hold one byte.
    pixel = padded[n, *reads, *group].cast(I32) if is_depthwise else b.words(padded)[n, *reads, *group, k]
    zeros = np.broadcast_to(zero.array, filters)
    is_lone = filters == op.groups and is_depthwise and not (zeros.any() or weight.dtype == U8)
    columns = group if is_lone else [*group, Loop(filters // op.groups)]
    shape = [filters] if len(columns) == 1 else [op.groups, filters // op.groups]
    product = _Product(b, pixel, [n, *positions], [*taps, k], columns, is_signed)
    y = product.centred(weight.array.reshape(*window, depth, *shape), zeros.reshape(shape), x_zero[()])
    return b.reshape(y, spec_of(op).shape)
