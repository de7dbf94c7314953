"""Running totals in native code."""

from netwright.dialects import nn
from netwright.ir.sizes import product
from netwright.loops.builder import LoopBuilder
from netwright.loops.procedures import Memory, Procedure, call_procedure
from netwright.loops.scalars import LoopTensor
from netwright.lowering.interface import native_lowering
from netwright.lowering.rules.indexing import REDUCTIONS, is_worth_compiling


def _cumulative(p: Procedure, y: Memory, x: Memory, reduction: str) -> None:
    batches, length, width = x.shape
    with p.tasks(batches) as batch:
        with p.when(length.like(0) < length), p.lanes(width) as lane:
            y[batch, 0, lane] = x[batch, 0, lane]
        with p.loop(length, 1) as step, p.lanes(width) as lane:
            y[batch, step, lane] = REDUCTIONS[reduction].combine(y[batch, step - 1, lane], x[batch, step, lane])


def around(b: LoopBuilder, x: LoopTensor, axis: int) -> LoopTensor:
    """`x` with one axis before `axis`, and one after it."""
    return b.reshape(x, [product(x.shape[:axis]), x.shape[axis], product(x.shape[axis + 1 :])])


@native_lowering(is_worth_compiling)
def cumulative_in_loops(b: LoopBuilder, op: nn.CumulativeOp, x: LoopTensor) -> LoopTensor:
    rows = around(b, x, op.axis)
    (y,) = call_procedure(b, _cumulative, [b.empty(rows.spec)], rows, reduction=op.reduction)
    return b.reshape(y, x.shape)
