"""What evaluating an op takes, told from its sizes. A few bytes can ask for a window of 10^8 taps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation

from netwright.dialects.nn.attention import AttentionOp
from netwright.dialects.nn.convolution import ConvolutionOp
from netwright.dialects.nn.fc import FcOp
from netwright.dialects.nn.matrices import DeterminantOp, MatMulOp
from netwright.dialects.nn.movement import MovementOp
from netwright.dialects.nn.pooling import PoolOp
from netwright.dialects.nn.quantized import BlockMatMulOp, IntegerMatMulOp
from netwright.dialects.nn.roi_align import RoiAlignOp
from netwright.dialects.nn.transposed_convolution import ConvTransposeOp
from netwright.ir.sizes import Size, product
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Array

_PRODUCTS_PER_ELEMENT = 32
"""How many terms a matrix product adds up in the time that an elementwise op takes for one element."""


class Cost(NamedTuple):
    largest: int
    """The elements of the largest array that is made."""
    elements: int
    """Those that are read or written, as often as they are."""
    steps: int = 1
    """The turns of a loop in Python."""


def _number(size: Size) -> int:
    """A size that comes from data counts as 1."""
    return size if isinstance(size, int) else 1


def cost_of(op: Operation, operands: Sequence[Array]) -> Cost:
    """For an op whose sizes are literal."""
    made = sum(_number(spec_of(result).count) for result in op.results if isinstance(result.type, TensorType))
    read = 0 if isinstance(op, MovementOp) else sum(x.size for x in operands if isinstance(x, np.ndarray))
    scratch, products, steps = _inner_work(op, operands, made)
    return Cost(max(made, scratch), steps * (made + read) + scratch + products // _PRODUCTS_PER_ELEMENT, steps)


def _inner_work(op: Operation, operands: Sequence[Array], made: int) -> tuple[int, int, int]:
    """The elements of temporary arrays, the terms of matrix products, and the passes over the result."""
    if isinstance(op, PoolOp) and (op.adaptive or op.global_pooling):
        return 0, 0, max(sum(op.ksize) * op.adaptive, 1)
    if isinstance(op, ConvolutionOp | PoolOp):
        lengths = (w.before + w.length + w.after + w.overhang for w in op.windows)
        padded, taps = product([*op.nchw_shape()[:2], *lengths]), product(w.taps for w in op.windows)
        products = made * _number(product(op.nchw_shape(1)[1:])) if isinstance(op, ConvolutionOp) else 0
        return _number(padded), products, _number(taps)
    if isinstance(op, ConvTransposeOp):
        x, weight = operands[:2]
        return 0, x.size * math.prod(weight.shape[1:]), math.prod(weight.shape[2:])
    if isinstance(op, BlockMatMulOp):
        return operands[1].size * 8 // op.bits, made * operands[0].shape[-1], 1
    if isinstance(op, MatMulOp | FcOp | IntegerMatMulOp):
        return 0, made * operands[1].shape[-2], 1
    if isinstance(op, AttentionOp):
        query, key, value = operands[:3]
        scores = _number(product(spec_of(op).shape[:-1])) * key.shape[-2]
        return scores, scores * (query.shape[-1] + value.shape[-1]), 1
    if isinstance(op, DeterminantOp):
        return 0, operands[0].size * operands[0].shape[-1], 1
    if isinstance(op, RoiAlignOp):
        x, boxes = operands[:2]
        extents = np.nan_to_num(boxes[:, 2:] - boxes[:, :2]).max(0, initial=0).tolist()
        samples = [bins * op.samples or bins + int(extent) for bins, extent in zip(op.bins[::-1], extents)]
        scratch = 4 * x.shape[1] * math.prod(samples)
        return scratch, _PRODUCTS_PER_ELEMENT * len(boxes) * scratch, 1
    return 0, 0, 1


def is_cheap(op: Operation, operands: Sequence[Array]) -> bool:
    """Whether to evaluate the op at compile time: it takes a millisecond, or is in proportion to its data."""
    cost, data = cost_of(op, operands), sum(x.size for x in operands if isinstance(x, np.ndarray))
    return cost.largest <= 2**16 + 256 * data and cost.elements <= 2**20 + 4096 * data and cost.steps <= 256 + data
