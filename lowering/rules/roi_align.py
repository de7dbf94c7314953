"""RoiAlign in native code. A library kernel checks the boxes, and finds the pixels and weights of their bins."""

from netwright.dialects import nn
from netwright.ir.sizes import symbol
from netwright.ir.types import TensorSpec, spec_of
from netwright.loops.builder import MAXIMUM, SUM, LoopBuilder
from netwright.loops.procedures import Memory, Procedure, call_procedure, integer
from netwright.loops.scalars import LoopTensor, ScalarLiteral
from netwright.lowering.interface import native_lowering
from netwright.lowering.rules.indexing import is_worth_compiling
from netwright.runtime.arrays import I64
from netwright.runtime.kernels import layers

TAPS = symbol("taps")
"""Only the procedure reads this size."""
CHANNELS_AT_ONCE = 8
"""They share the work of finding each pixel. Those past the end repeat the last."""


def _roi_align(
    p: Procedure,
    y: Memory,
    x: Memory,
    images: Memory,
    pixels: Memory,
    weights: Memory,
    starts: Memory,
    samples: Memory,
    kind: str,
) -> None:
    (boxes, channels, rows, columns), reduction = y.shape, SUM if kind == "avg" else MAXIMUM
    with p.tasks(boxes) as box, p.loop(channels, step=CHANNELS_AT_ONCE) as first:
        image, planes = images[box], [(first + n).minimum(channels - 1) for n in range(CHANNELS_AT_ONCE)]
        with p.loop(rows) as row, p.loop(columns) as column:
            totals = [p.variable(ScalarLiteral(x.dtype, reduction.neutral(x.dtype))) for _ in planes]
            down, across = ((starts[box, bin + 1], starts[box, bin]) for bin in (row, rows + column))
            with p.loop(*down) as i, p.loop(*across) as j:
                weight, pixel = weights[i] * weights[j], (pixels[i], pixels[j])
                for total, plane in zip(totals, planes):
                    total.value = reduction.combine(total.value, x[image, plane, *pixel] * weight)
            has_taps = integer(0) < (down[0] - down[1]).minimum(across[0] - across[1])
            for total, plane in zip(totals, planes):
                y[box, plane, row, column] = has_taps.select(
                    total.value / samples[box] if kind == "avg" else total.value, 0
                )


@native_lowering(is_worth_compiling)
def roi_align_in_loops(
    b: LoopBuilder, op: nn.RoiAlignOp, x: LoopTensor, boxes: LoopTensor, images: LoopTensor
) -> LoopTensor:
    (count,) = images.shape
    specs = [TensorSpec(I64, (TAPS,)), x.spec.with_shape([TAPS]), TensorSpec(I64, (count, sum(op.bins) + 1))]
    specs.append(x.spec.with_shape([count]))
    taps = b.call_allocating(layers.roi_taps, [x, boxes, images], specs, {"bins": op.bins, "samples": op.samples})
    return call_procedure(
        b, _roi_align, [b.empty(spec_of(op))], x, images, *map(LoopTensor, specs, taps), kind=op.kind
    )[0]
