"""Gradients of convolution and pooling, which are worked out with the channels first."""

import math
import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np

from netwright.autodiff.gradient import Gradients, Term, gradient
from netwright.dialects import nn
from netwright.dialects.nn.transposed_convolution import overlap_add
from netwright.dialects.nn.windows import Window
from netwright.ir.sizes import Size, maximum, product, static_shape
from netwright.rewrite.patterns import ensure
from netwright.rewrite.replacements import inverse


def _reach(window: Window) -> Size:
    """How far the last position goes past the data. It is negative where a stride leaves the end unread."""
    return (window.count - 1) * window.stride + window.span - window.before - window.length


def _swap_first_axes(x: Term) -> Term:
    return x.transpose(1, 0, *range(2, len(x.shape)))


def _conv_dweight(op: nn.ConvOp, dy: Term, x: Term) -> Term:
    """A convolution of x by dy, in which the batch is summed over, and strides and dilations change roles."""
    (batch, _, *lengths), (filters, depth, *taps), windows = x.shape, op.nchw_shape(1), op.windows
    by_group = x.reshape(batch, op.groups, depth, *lengths).transpose(2, 1, 0, *range(3, 3 + len(lengths)))
    sums = by_group.reshape(depth, op.groups * batch, *lengths).apply(
        nn.ConvOp,
        _swap_first_axes(dy),
        strides=op.dilations,
        dilations=op.strides,
        pads=op.pads,
        groups=op.groups,
    )
    return _swap_first_axes(sums.apply(nn.SliceOp, starts=[0] * (2 + len(windows)), sizes=[depth, filters, *taps]))


@gradient
def conv(op: nn.ConvOp, dy: Term, x: Term, weight: Term, *addends: Term) -> Gradients:
    ensure(not op.has_epilogue, "it has an epilogue")
    ensure(static_shape(op.nchw_shape(1)[2:]), "the size of its window is symbolic")
    order, weight_order = op.nchw_order(), op.nchw_order(1)
    dy, x, weight = dy.transpose(*order), x.transpose(*order), weight.transpose(*weight_order)
    pads = [*(window.before for window in op.windows), *map(_reach, op.windows)]
    dx = dy.apply(nn.ConvTransposeOp, weight, strides=op.strides, dilations=op.dilations, pads=pads, groups=op.groups)
    dbias = dy.sum([0, *range(2, len(order))], keep_dims=False)
    return dx.transpose(*inverse(order)), _conv_dweight(op, dy, x).transpose(*inverse(weight_order)), dbias


def _along(vector: Term, axis: int, rank: int) -> Term:
    return vector.reshape(*vector.shape, *[1] * (rank - axis - 1))


def _average_blocks(op: nn.PoolOp, dy: Term) -> Term:
    counts = []
    for axis, w in enumerate(op.counted_windows(), 2):
        seen = Term.iota(w.count, 1) * w.stride + Term.iota(w.taps) * w.dilation - w.before
        counts.append(_along(seen.is_between(0, w.length - 1).cast(dy.dtype).sum([1], False), axis, len(dy.shape)))
    shares, (batch, channels, *cells) = dy / reduce(operator.mul, counts), dy.shape
    return shares.reshape(batch, channels, *[1] * len(cells), *cells).broadcast(batch, channels, *op.ksize, *cells)


def _maximum_blocks(op: nn.PoolOp, dy: Term, x: Term, y: Term) -> Term:
    (batch, channels, *cells), windows = dy.shape, op.windows
    low, high = [0, 0, *(w.before for w in windows)], [0, 0, *(maximum(_reach(w), 0) for w in windows)]
    # NaN equals nothing, so that the padding never wins.
    padded = x.apply(nn.PadOp, math.nan, low=low, high=high)
    blocks, left = [], dy
    for tap in np.ndindex(op.ksize):
        starts = [0, 0, *(index * w.dilation for index, w in zip(tap, windows))]
        seen = padded.apply(nn.SliceOp, starts=starts, sizes=dy.shape, steps=[1, 1, *(w.stride for w in windows)])
        blocks.append(left.where(seen == y, 0).reshape(batch, channels, 1, *cells))
        left = left.where(seen != y, 0)
    return blocks[0].apply(nn.ConcatOp, *blocks[1:], axis=2).reshape(batch, channels, *op.ksize, *cells)


def _adaptive(kind: str, cells: Sequence[int], dy: Term, x: Term, axis: int = 2) -> Term:
    """The axes are pooled one by one, from the last. Gives the gradient of `x` pooled over those after `axis`."""
    rank, length, count = len(x.shape), x.shape[axis], cells[axis - 2]
    before, after = dy.shape[:axis], dy.shape[axis + 1 :]
    cell, position = Term.iota(count, 1, 1), Term.iota(length, 1)
    takes = ((position + 1) * count > cell * length) & (position * count < (cell + 1) * length)
    shares = dy.reshape(product(before), count, 1, product(after))
    if kind == "avg":
        shares /= takes.cast(dy.dtype).sum([1])
    else:
        rows = x.reshape(product(before), 1, 1, product(x.shape[axis:]))
        for later in reversed(range(axis + 1, rank)):
            rows = rows.reshape(product(x.shape[:later]), 1, x.shape[later], product(dy.shape[later + 1 :]))
            ksize = [cells[later - 2], product(dy.shape[later + 1 :])]
            rows = rows.apply(nn.Pool2dOp, kind="max", adaptive=True, ksize=ksize)
        seen = rows.reshape(product(before), 1, length, product(after)).where(takes, -math.inf)
        takes &= seen == seen.apply(nn.ReduceMaxOp, axes=[2], keep_dims=True)
        takes = position == position.where(takes, length).apply(nn.ReduceMinOp, axes=[2], keep_dims=True)
    dx = shares.where(takes, 0).sum([1]).reshape(*before, length, *after)
    return dx if axis == rank - 1 else _adaptive(kind, cells, dx, x, axis + 1)


@gradient
def pool(op: nn.PoolOp, dy: Term, x: Term) -> Gradients:
    """Of the elements that tie for a maximum, the first gets it all."""
    order = op.nchw_order()
    dy, x, y = (term.transpose(*order) for term in (dy, x, Term(op)))
    if op.global_pooling and op.kind == "avg":
        dx = (dy / product(x.shape[2:])).broadcast(*x.shape)
    elif op.global_pooling or op.adaptive:
        dx = _adaptive(op.kind, (1,) * op.SPATIAL_RANK if op.global_pooling else op.ksize, dy, x)
    else:
        blocks = _average_blocks(op, dy) if op.kind == "avg" else _maximum_blocks(op, dy, x, y)
        dx = overlap_add(blocks, op.windows)
    return dx.transpose(*inverse(order))
