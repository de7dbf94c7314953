"""Convolution and pooling: reductions over the taps of a window on a padded input."""

from netwright.dialects import nn
from netwright.dialects.nn.windows import Window
from netwright.ir.sizes import product
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import I64
from netwright.transforms.lower.builder import MAXIMUM, SUM, LoopBuilder, Reduction, lowering
from netwright.transforms.lower.scalars import Loop, Position, SizeValue, Tensor


def _slide(
    b: LoopBuilder, x: Tensor, windows: list[Window], fill: float
) -> tuple[Tensor, list[Loop], list[Loop], list[Position]]:
    """`x` padded on its last axes, the loops over positions and over taps, and where they read."""
    for window in windows:
        b.sizes.assume_at_least(window.taps, 1)
        b.sizes.assume_at_least(window.count, 1)
    outer = [0] * (x.spec.rank - len(windows))
    before, after = [w.before for w in windows], [w.after + w.overhang for w in windows]
    padded = b.pad(x, [*outer, *before], [*outer, *after], fill)
    positions, taps = b.loops(w.count for w in windows), b.loops(w.taps for w in windows)
    reads = [position * w.stride + tap * w.dilation for position, tap, w in zip(positions, taps, windows)]
    return padded, positions, taps, reads


@lowering
def lower_conv(b: LoopBuilder, op: nn.ConvOp, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    (batch, channels, *_), (filters, depth, *ksize) = x.shape, weight.shape
    b.sizes.assume_equal(channels, depth * op.groups)
    padded, positions, taps, reads = _slide(b, x, op.windows, 0)
    group = [Loop(op.groups)] if op.groups > 1 else []
    n, f, c = b.loops([batch, filters // op.groups, depth])
    image = b.reshape(padded, [batch, *(g.extent for g in group), depth, *padded.shape[2:]])
    kernel = b.reshape(weight, [*(g.extent for g in group), f.extent, depth, *ksize])
    y = b.reduce(SUM, [n, *group, f, *positions], [c, *taps], kernel[*group, f, c, *taps] * image[n, *group, c, *reads])
    y = b.reshape(y, [batch, filters, *(position.extent for position in positions)])
    if bias is None:
        return y
    loops = b.loops(y.shape)
    return b.compute(loops, y[*loops] + bias[loops[1]])


def _reduce_windows(b: LoopBuilder, reduction: Reduction, x: Tensor, windows: list[Window]) -> Tensor:
    padded, positions, taps, reads = _slide(b, x, windows, reduction.neutral(x.dtype))
    outer = b.loops(x.shape[: -len(windows)])
    return b.reduce(reduction, [*outer, *positions], taps, padded[*outer, *reads])


@lowering
def lower_pool(b: LoopBuilder, op: nn.Pool1dOp | nn.Pool2dOp | nn.Pool3dOp, x: Tensor) -> Tensor:
    reduction = SUM if op.kind == "avg" else MAXIMUM
    if op.global_pooling:
        n, c, *taps = b.loops(x.shape)
        y = b.reduce(reduction, [n, c, *b.loops(1 for _ in taps)], taps, x[n, c, *taps])
        counted = [Window(size, size) for size in x.shape[2:]]
    else:
        y = _reduce_windows(b, reduction, x, op.windows)
        counted = op.counted_windows()
    if op.kind == "max":
        return y
    loops = b.loops(y.shape)
    if all(w.before == w.after == w.overhang == 0 for w in counted):
        count = SizeValue(I64, product(w.taps for w in counted)).cast(x.dtype)
    else:
        ones = b.full(TensorSpec(x.dtype, tuple(w.length for w in counted)), 1)
        counts = _reduce_windows(b, SUM, ones, counted)
        count = counts[*loops[2:]]
    return b.compute(loops, y[*loops] / count)
