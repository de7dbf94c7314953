"""A depthwise transposed convolution of stride s as one nest: y[q s + p] = sum of x[q - t] w[t s + p].

Channels come last. The decomposition would first write the product of every input with every tap.
"""

from itertools import chain
from typing import Any

import numpy as np

from netwright.dialects import nn
from netwright.ir.sizes import always_at_least
from netwright.ir.types import spec_of
from netwright.loops.builder import SUM, LoopBuilder
from netwright.loops.scalars import LoopTensor
from netwright.lowering.interface import lowering, native_lowering
from netwright.runtime.arrays import F32, F64

FEWEST_CHANNELS = 8


def _has_whole_phases(op: nn.ConvTransposeOp) -> bool:
    weight = nn.constant_array(op.weight)
    if weight is None or weight.dtype not in (F32, F64) or weight.shape[:2] != (op.groups, 1):
        return False
    are_even = all(w.dilation == 1 and w.taps // w.stride * w.stride == w.taps for w in op.windows)
    only_cuts = all(always_at_least(amount, 0) for amount in op.pads)
    # An infinite weight would make NaN of the padding.
    return are_even and only_cuts and op.groups >= FEWEST_CHANNELS and bool(np.isfinite(weight).all())


@lowering(place="host", accepts=_has_whole_phases)
@native_lowering(_has_whole_phases)
def depthwise_by_phases(
    b: LoopBuilder, op: nn.ConvTransposeOp, x: LoopTensor, weight: LoopTensor, bias: LoopTensor | None = None
) -> LoopTensor:
    windows, (n, c, *pixels) = op.windows, b.loops([x.shape[0], op.groups, *x.shape[2:]])
    taps, phases = b.loops(w.taps // w.stride for w in windows), b.loops(w.stride for w in windows)
    margins = [0, *(tap.extent - 1 for tap in taps), 0]
    padded = b.pad(b.compute([n, *pixels, c], x[n, c, *pixels]), margins, margins, 0)
    steps = b.loops(pixel.extent + tap.extent - 1 for pixel, tap in zip(pixels, taps))

    by_phase: list[Any] = list(chain(*zip(taps, phases)))
    kernel = np.moveaxis(weight.array, 0, -1).reshape(*(loop.extent for loop in by_phase), op.groups)
    kernel = np.ascontiguousarray(np.flip(kernel, tuple(range(0, len(by_phase), 2))))
    term = padded[n, *(q * 1 + t * 1 for q, t in zip(steps, taps)), c] * LoopTensor.of(kernel)[*by_phase, c]
    sums = b.reduce(SUM, [n, *chain(*zip(steps, phases)), c], taps, term)

    whole = b.reshape(sums, [n.extent, *(q.extent * p.extent for q, p in zip(steps, phases)), op.groups])
    y = b.slice(whole, [(0, n.extent, 1), *((w.before, w.length, 1) for w in windows), (0, op.groups, 1)])
    kept = b.loops(spec_of(op).shape[2:])
    return b.compute([n, c, *kept], y[n, *kept, c] if bias is None else y[n, *kept, c] + bias[c])
