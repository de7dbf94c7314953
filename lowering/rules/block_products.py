"""Products with a weight of short codes, which stays packed.

In native code, one step of the sum takes a chunk of a block. For each column it reads a few words of codes, the scale,
and the zero point unless all are the same. These are one array, so that a product of one row reads a single stream.
Within a word, plane p is bits [p * bits, (p + 1) * bits) of each byte, and holds four consecutive codes.
"""

import math
from functools import reduce
from itertools import product
from operator import add

import numpy as np

from netwright.dialects import nn
from netwright.ir.constants import Constant
from netwright.ir.types import spec_of
from netwright.loops.builder import SUM, LoopBuilder
from netwright.loops.scalars import LoopTensor, Scalar, ScalarLiteral
from netwright.lowering.interface import lowering, native_lowering
from netwright.lowering.rules.integer_products import has_signed_activations
from netwright.runtime.arrays import F32, I32, Array, numpy_dtype
from netwright.runtime.kernels.layers import block_matmul

LONGEST_CHUNK = 32
"""In codes. A step is unrolled, so a longer one takes longer to compile."""
_EACH_BYTE = 0x01010101
_U32 = numpy_dtype("uint32")


def _has_constant_words(op: nn.BlockMatMulOp) -> bool:
    codes, *others = map(nn.constant_array, op.operands[1:4])
    return codes is not None and codes.size > 0 and codes.shape[-1] % 4 == 0 and all(x is not None for x in others)


def _in_planes(codes: Array, bits: int) -> Array:
    """The words of `codes`, each with its codes in another order."""
    words, planes = codes.view(_U32), 8 // bits
    if planes == 1:
        return words
    moved = (
        (words >> bits * (4 * plane + byte) & 2**bits - 1) << 8 * byte + bits * plane
        for plane, byte in product(range(planes), range(4))
    )
    return np.asarray(reduce(np.bitwise_or, moved))


def _codes_of(steps: Array, length: int, bits: int) -> Array:
    """The inverse of `_in_planes` and `_steps`."""
    words, planes = np.ascontiguousarray(steps[:, :, :length].transpose(3, 0, 1, 2)), 8 // bits
    moved = (
        (words >> 8 * byte + bits * plane & 2**bits - 1) << bits * (4 * plane + byte)
        for plane, byte in product(range(planes), range(4))
    )
    return np.asarray(reduce(np.bitwise_or, moved)).reshape(*words.shape[:2], -1).view(np.uint8)


def _steps(words: Array, per_block: list[Array], length: int) -> LoopTensor:
    """Blocks x chunks x the words of a step x columns."""
    chunks = words.reshape(*words.shape[:2], -1, length).transpose(1, 2, 3, 0)
    others = (np.broadcast_to(x.T[:, None, None].view(_U32), (*chunks.shape[:2], 1, len(words))) for x in per_block)
    return LoopTensor.of(np.concatenate([chunks, *others], 2))


@lowering(place="host")
def call_block_matmul(
    b: LoopBuilder,
    op: nn.BlockMatMulOp,
    x: LoopTensor,
    codes: LoopTensor,
    scales: LoopTensor,
    zeros: LoopTensor,
    *x_scales: LoopTensor | None,
) -> LoopTensor:
    return b.call(block_matmul, [x, codes, scales, zeros, *filter(None, x_scales)], spec_of(op), bits=op.bits)[0]


@native_lowering(_has_constant_words)
def lower_block_matmul(
    b: LoopBuilder,
    op: nn.BlockMatMulOp,
    x: LoopTensor,
    codes: LoopTensor,
    scales: LoopTensor,
    zeros: LoopTensor,
    x_scales: LoopTensor | None = None,
) -> LoopTensor:
    bits, planes, words = op.bits, 8 // op.bits, _in_planes(codes.array, op.bits)
    zero_points = np.broadcast_to(zeros.array.astype(F32), words.shape[:2])
    is_signed = x_scales is not None and has_signed_activations(op)
    if is_signed and bits == 8:
        words, zero_points = words ^ 128 * _EACH_BYTE, zero_points - 128
    is_uniform = (zero_points == zero_points.flat[0]).all()
    length = math.gcd(words.shape[-1], LONGEST_CHUNK // (4 * planes))
    steps = _steps(words, [scales.array.astype(F32), *[zero_points] * (not is_uniform)], length)
    if op.codes.has_one_use() and isinstance(codes.source, Constant) and isinstance(steps.source, Constant):
        flipped = np.uint8(128 * (is_signed and bits == 8))
        codes.source.release_with_inverse(steps.source, lambda array: _codes_of(array, length, bits) ^ flipped)

    rows, (block, chunk, _, column) = b.loops(x.shape[:-1]), b.loops(steps.shape)
    x = b.reshape(x, [*x.shape[:-1], block.extent, chunk.extent, 4 * planes * length])
    here = [*rows, block, chunk]
    read = [steps[block, chunk, index, column] for index in range(length + 2 - is_uniform)]
    scale = read[length].bitcast(F32)
    zero = ScalarLiteral(F32, zero_points.flat[0]) if is_uniform else read[-1].bitcast(F32)

    def field(word: Scalar, shift: int, mask: int) -> Scalar:
        return (word >> shift if shift else word) & word.like(mask)

    if x_scales is None:
        places = product(read[:length], range(planes), range(4))
        weights = (field(word, 8 * byte + bits * plane, 2**bits - 1).cast(I32) for word, plane, byte in places)
        term = reduce(add, (x[*here, k] * ((w.cast(F32) - zero) * scale) for k, w in enumerate(weights)))
    else:
        (k,), x_words = b.loops(x.shape[-1:]), b.words(x)
        x_sums = b.reduce(SUM, here, [k], x[*here, k].cast(F32) * (zero if is_uniform else 1))[*here]
        dot: Scalar = ScalarLiteral(I32, 0)
        for index, (word, plane) in enumerate(product(read[:length], range(planes))):
            four = field(word, bits * plane, (2**bits - 1) * _EACH_BYTE) if planes > 1 else word
            dot = dot.plus_dot(four, x_words[*here, index], signed=is_signed, small=planes > 1)
        term = (dot.cast(F32) - (x_sums if is_uniform else x_sums * zero)) * (scale * x_scales[*rows, block])
    return b.reduce(SUM, [*rows, column], [block, chunk], term)
