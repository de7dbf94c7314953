"""Reductions over sliding windows: pools, running totals, and the gradient of a pool."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.nn.windows import Window
from netwright.ir.op import require
from netwright.ir.sizes import Shape, always_less, maximum, product
from netwright.lowering.stablehlo.converter import HloNode, converts
from netwright.lowering.stablehlo.indexing import Blocks, scattered
from netwright.lowering.stablehlo.movement import padded
from netwright.lowering.stablehlo.reductions import Reducer, in_turn, literal
from netwright.lowering.stablehlo.values import joined, other_axes, rearranged, sliced, strided
from netwright.runtime.arrays import is_float, is_storage_type
from netwright.support import limits

_POOLS = nn.Pool1dOp, nn.Pool2dOp, nn.Pool3dOp


def _windows(node: HloNode, shape: Shape) -> list[Window]:
    rank = len(shape)
    taps, strides, dilations = (
        node.positive(f"window_{name}", rank) for name in ("dimensions", "strides", "dilations")
    )
    pads = node.ints("padding", 2 * rank, 0)
    steps = map(literal, strides), map(literal, dilations)
    return [Window(*fields) for fields in zip(shape, taps, *steps, pads[::2], pads[1::2])]


def _moves(window: Window) -> bool:
    return (window.taps, window.stride, window.before, window.after) != (1, 1, 0, 0)


def _with_padding(x: Term, value: Term, windows: Sequence[Window]) -> Term:
    return padded(x, value, [window.before for window in windows], [window.after for window in windows])


def _running(reducer: Reducer, inputs: Sequence[Term], axis: int) -> list[Term]:
    """The total of each element and all before it. Each step doubles the number that a total covers."""
    x = inputs[0]
    if reducer.kind in ("add", "multiply") and not is_storage_type(x.dtype):
        return reducer.finish([x.apply(nn.CumulativeOp, axis=axis, reduction=reducer.kind[:3])])
    length, covered, axes = x.shape[axis], 1, range(len(x.shape))
    if not isinstance(length, int):
        return [rearranged(y, [axis, *other_axes(len(axes), [axis])], axes) for y in in_turn(reducer, inputs, axis)[1]]
    while covered < length:
        longer = reducer(*([x.slice(axis, start, length - covered) for x in inputs] for start in (0, covered)))
        inputs = [joined([x.slice(axis, 0, covered), y], axis) for x, y in zip(inputs, longer)]
        covered *= 2
    return reducer.finish(inputs)


def _pooled(reducer: Reducer, x: Term, windows: Sequence[Window]) -> Term:
    rank, moving = len(windows), [axis for axis, window in enumerate(windows) if _moves(window)]
    # A pool of images stays one, even if it moves along only one of their axes.
    for usual in (range(2, rank), range(1, rank - 1)):
        if len(usual) <= len(_POOLS) and set(moving) <= set(usual):
            moving = list(usual)
            break
    still, own = [axis for axis in range(rank) if axis not in moving], [windows[axis] for axis in moving]
    x = x.transpose(*still, *moving)
    leading = x.shape[: len(still)]
    x = x.reshape(*(leading if len(still) == 2 else (1, product(leading))), *x.shape[len(still) :])
    y = (-x if reducer.kind == "minimum" else x).apply(
        _POOLS[len(moving) - 1],
        kind="avg" if reducer.kind == "add" else "max",
        ksize=[window.taps for window in own],
        strides=[window.stride for window in own],
        dilations=[window.dilation for window in own],
        pads=[window.before for window in own] + [window.after for window in own],
        exclusive=reducer.kind != "add",
    )
    if reducer.kind != "maximum":
        y = y * math.prod(literal(window.taps) for window in own) if reducer.kind == "add" else -y
    return rearranged(y.reshape(*leading, *y.shape[2:]), [*still, *moving], range(rank))


def _is_a_pool(reducer: Reducer, x: Term, moving: Sequence[Window]) -> bool:
    kinds = ("maximum", "minimum", "add") if x.dtype.itemsize > 2 else ("maximum", "minimum")
    is_plain = all(w.dilation == 1 and pad in range(literal(w.taps)) for w in moving for pad in (w.before, w.after))
    is_usual = is_float(x.dtype) and not is_storage_type(x.dtype) and 0 < len(moving) <= len(_POOLS)
    return is_usual and is_plain and reducer.kind in kinds and reducer.starts_neutral


@converts("reduce_window")
def reduce_window(node: HloNode, *operands: Term) -> list[Term]:
    reducer, inputs = Reducer.of(node, operands)
    zeros = (0,) * len(inputs[0].shape)
    gaps = [literal(spacing) - 1 for spacing in node.positive("base_dilations", len(zeros))]
    inputs = [padded(x, value, zeros, zeros, gaps) for x, value in zip(inputs, reducer.initial)]
    windows = _windows(node, inputs[0].shape)
    counts = [maximum(window.count, 0) for window in windows]
    if 0 in counts:
        return [value.broadcast(*counts) for value in reducer.initial]
    moving = {axis: window for axis, window in enumerate(windows) if _moves(window)}
    if len(moving) == 1:
        ((axis, window),) = moving.items()
        length = window.length
        if window == Window(length, length, before=length - 1):
            return _running(reducer, inputs, axis)
        if window == Window(length, length, after=length - 1):
            totals = _running(reducer, [x.reversed(axis) for x in inputs], axis)
            return [total.reversed(axis) for total in totals]
    if _is_a_pool(reducer, inputs[0], list(moving.values())):
        return [_pooled(reducer, inputs[0], windows)]
    inputs = [_with_padding(x, value, windows) for x, value in zip(inputs, reducer.initial)]
    for axis, w in reversed(moving.items()):
        limits.PARTS.check(literal(w.taps))
        starts = range(0, literal(w.span), w.dilation)
        inputs = reduce(reducer, [[strided(x, axis, start, w.count, w.stride) for x in inputs] for start in starts])
    return reducer.finish(inputs)


@converts("select_and_scatter")
def select_and_scatter(node: HloNode, x: Term, source: Term, initial: Term) -> Term:
    """Each window chooses one of its elements, and never the padding."""
    windows, (select, combine) = _windows(node, x.shape), node.op.regions
    require(source.shape == tuple(maximum(w.count, 0) for w in windows), "the source needs an element for each window")
    if 0 in source.shape:
        return initial.broadcast(*x.shape)
    values = _with_padding(x, Term.of(0, x.dtype), windows)
    positions = _with_padding(Term.iota(*x.shape), Term.of(-1), windows)
    limits.PARTS.check(math.prod(taps := [literal(window.taps) for window in windows]))
    (best, chosen), *others = (
        [sliced(each, starts, source.shape, [window.stride for window in windows]) for each in (values, positions)]
        for starts in np.ndindex(*taps)
    )
    for value, position in others:
        (stays,) = node.converter.map(select, best, value)
        stays = (stays & (chosen >= 0)) | (position < 0) if any(w.before or w.after for w in windows) else stays
        best, chosen = best.where(stays, value), chosen.where(stays, position)
    flat, blocks = initial.broadcast(product(x.shape)), Blocks(source.shape, (1,), {0: chosen})
    in_range = [0] * all(always_less(pad, w.taps) for w in windows for pad in (w.before, w.after))
    (y,) = scattered(node.converter, blocks, [flat], [source], blocks.batch_labels, combine, in_range=in_range)
    return y.reshape(*x.shape)
