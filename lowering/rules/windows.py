"""Convolution and pooling: reductions over the taps of a window on a padded input."""

from collections.abc import Sequence
from typing import TypeVar

from netwright.dialects import nn
from netwright.dialects.nn.windows import Window
from netwright.ir.sizes import Size, always_at_least, ceildiv, maximum, product
from netwright.ir.types import TensorSpec, spec_of
from netwright.loops.builder import MAXIMUM, SUM, LoopBuilder, Reduction
from netwright.loops.scalars import Counter, Loop, LoopTensor, Position, SizeValue, Subscript
from netwright.lowering.interface import lowering
from netwright.runtime import kernels
from netwright.runtime.arrays import I64

_Item = TypeVar("_Item")
MANY_TAPS = 25
"""Of a pool that is faster along one axis after another."""


def _first_spatial_axis(op: nn.WindowOp) -> int:
    return 2 if op.layout == "NCHW" else 1


def slide(
    b: LoopBuilder, x: LoopTensor, first: int, windows: list[Window]
) -> tuple[list[Size], list[Size], list[Loop], list[Loop], list[Position]]:
    """For windows on the axes from `first` on: the padding, the loops over positions and taps, and where they read."""
    before: list[Size] = [0] * x.spec.rank
    after = before.copy()
    for axis, window in enumerate(windows, first):
        b.sizes.assume_at_least(window.taps, 1)
        b.sizes.assume_at_least(window.count, 1)
        before[axis], after[axis] = window.before, window.after + window.overhang
    positions, taps = b.loops(w.count for w in windows), b.loops(w.taps for w in windows)
    reads = [position * w.stride + tap * w.dilation for position, tap, w in zip(positions, taps, windows)]
    return before, after, positions, taps, reads


@lowering
def lower_conv(
    b: LoopBuilder, op: nn.ConvOp, x: LoopTensor, weight: LoopTensor, bias: LoopTensor | None = None
) -> LoopTensor:
    def channels_and_space(channels: Sequence[_Item], space: Sequence[_Item]) -> list[_Item]:
        return [*channels, *space] if op.layout == "NCHW" else [*space, *channels]

    (batch, channels), (filters, depth) = op.nchw_shape(0)[:2], op.nchw_shape(1)[:2]
    b.sizes.assume_equal(channels, depth * op.groups)
    first, windows = _first_spatial_axis(op), op.windows
    before, after, positions, taps, reads = slide(b, x, first, windows)
    padded = b.pad(x, before, after, 0)
    n, f, c = b.loops([batch, filters // op.groups, depth])
    group = [Loop(op.groups)] if op.groups > 1 else []
    # A depthwise convolution has no axes within a group, so that its result needs no reshape.
    features, depths = (group if group and loop.extent == 1 else [*group, loop] for loop in (f, c))
    lengths = padded.shape[first : first + len(windows)]
    image = b.reshape(padded, [batch, *channels_and_space([loop.extent for loop in depths], lengths)])
    pixel: list[Subscript] = channels_and_space(depths, reads)

    summed = channels_and_space([c], taps)
    tap = [*features, *summed] if op.layout == "NCHW" else [*summed, *features]
    kernel = b.reshape(weight, (loop.extent for loop in tap))
    y = b.reduce(SUM, [n, *channels_and_space(features, positions)], summed, kernel[*tap] * image[n, *pixel])
    return add_bias(b, op, b.reshape(y, spec_of(op).shape), bias)


def add_bias(b: LoopBuilder, op: nn.ConvOp, y: LoopTensor, bias: LoopTensor | None) -> LoopTensor:
    if bias is None:
        return y
    loops = b.loops(y.shape)
    return b.compute(loops, y[*loops] + bias[loops[op.nchw_order()[1]]])


def _reduce_windows(
    b: LoopBuilder, reduction: Reduction, x: LoopTensor, first: int, windows: list[Window]
) -> LoopTensor:
    overlap = all(always_at_least(w.taps, 2 * w.stride) for w in windows)
    if len(windows) > 1 and overlap and always_at_least(product(w.taps for w in windows), MANY_TAPS):
        return _reduce_windows(
            b, reduction, _reduce_windows(b, reduction, x, first, windows[:1]), first + 1, windows[1:]
        )
    before, after, positions, taps, reads = slide(b, x, first, windows)
    padded = b.pad(x, before, after, reduction.neutral(x.dtype))
    outer, inner = b.loops(x.shape[:first]), b.loops(x.shape[first + len(windows) :])
    return b.reduce(reduction, [*outer, *positions, *inner], taps, padded[*outer, *reads, *inner])


def _pool_windows(
    b: LoopBuilder, op: nn.PoolOp, x: LoopTensor, windows: list[Window], counted: list[Window]
) -> LoopTensor:
    first = _first_spatial_axis(op)
    y = _reduce_windows(b, SUM if op.kind == "avg" else MAXIMUM, x, first, windows)
    if op.kind == "max":
        return y
    loops = b.loops(y.shape)
    if all(w.before == w.after == w.overhang == 0 for w in counted):
        count = SizeValue(I64, product(w.taps for w in counted)).cast(x.dtype)
    else:
        ones = b.full(TensorSpec(x.dtype, tuple(w.length for w in counted)), 1)
        count = _reduce_windows(b, SUM, ones, 0, counted)[*loops[first : first + len(windows)]]
    return b.compute(loops, y[*loops] / count)


def _pool_globally(b: LoopBuilder, op: nn.PoolOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    n, c, *taps = (loops[axis] for axis in op.nchw_order())
    cells = op.in_layout([n, c, *b.loops(1 for _ in taps)])
    if op.kind == "max":
        return b.reduce(MAXIMUM, cells, taps, x[*loops])
    count = SizeValue(I64, product(tap.extent for tap in taps)).cast(x.dtype)
    return b.compute(cells, b.reduce(SUM, cells, taps, x[*loops])[*cells] / count)


def _pool_adaptive_axis(b: LoopBuilder, kind: str, x: LoopTensor, axis: int, count: int) -> LoopTensor:
    """Cells of uneven size are no affine window: gather each to the longest size, repeating its last element."""
    b.sizes.assume_at_least(x.shape[axis], 1)
    cell, tap = b.loops([count, ceildiv(x.shape[axis], count) + 1])
    length, i = SizeValue(I64, x.shape[axis]), Counter(I64, cell)
    start, end = i * length / count, ((i + 1) * length + (count - 1)) / count
    position = start + Counter(I64, tap)
    indices = b.compute([cell, tap], position.minimum(end - 1))
    cells_spec = x.spec.with_shape([*x.shape[:axis], count, tap.extent, *x.shape[axis + 1 :]])
    (cells,) = b.call(kernels.indexing.gather, [x, indices, axis], cells_spec)

    outer, inner = b.loops(x.shape[:axis]), b.loops(x.shape[axis + 1 :])
    kept, every = [*outer, cell, *inner], [*outer, cell, tap, *inner]
    if kind == "max":
        return b.reduce(MAXIMUM, kept, [tap], cells[*every])
    distinct = b.compute(every, (position < end).select(cells[*every], 0))
    return b.compute(kept, b.reduce(SUM, kept, [tap], distinct[*every])[*kept] / (end - start).cast(x.dtype))


@lowering
def lower_pool(b: LoopBuilder, op: nn.Pool1dOp | nn.Pool2dOp | nn.Pool3dOp, x: LoopTensor) -> LoopTensor:
    if op.global_pooling:
        return _pool_globally(b, op, x)
    if not op.adaptive:
        for window in op.windows:
            b.sizes.assume_at_least(window.span - 1, maximum(window.before, window.after))
        return _pool_windows(b, op, x, op.windows, op.counted_windows())
    pairs = list(zip(op.nchw_shape()[2:], op.ksize))
    even = [Window(n, n // cells, n // cells) for n, cells in pairs if isinstance(n, int) and n and not n % cells]
    if len(even) == len(pairs):
        return _pool_windows(b, op, x, even, even)
    for axis, cells in enumerate(op.ksize, _first_spatial_axis(op)):
        x = _pool_adaptive_axis(b, op.kind, x, axis, cells)
    return x
