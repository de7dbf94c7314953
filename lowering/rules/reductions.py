"""Reductions and matrix products."""

from netwright.dialects import nn
from netwright.ir.sizes import broadcast_shapes
from netwright.loops.builder import MAXIMUM, MINIMUM, PRODUCT, SUM, LoopBuilder
from netwright.loops.scalars import Loop, LoopTensor
from netwright.lowering.interface import lowering

_REDUCTIONS = {nn.ReduceSumOp: SUM, nn.ReduceProdOp: PRODUCT, nn.ReduceMaxOp: MAXIMUM, nn.ReduceMinOp: MINIMUM}


@lowering
def lower_reduce(
    b: LoopBuilder, op: nn.ReduceSumOp | nn.ReduceProdOp | nn.ReduceMaxOp | nn.ReduceMinOp, x: LoopTensor
) -> LoopTensor:
    loops, axes = b.loops(x.shape), op.axes
    kept = [Loop(1) if axis in axes else loop for axis, loop in enumerate(loops) if op.keep_dims or axis not in axes]
    return b.reduce(_REDUCTIONS[type(op)], kept, [loops[axis] for axis in sorted(axes)], x[*loops])


def matrix_product(b: LoopBuilder, lhs: LoopTensor, rhs: LoopTensor, transposed: bool = False) -> LoopTensor:
    """lhs @ rhs, or lhs @ rhs^T."""
    batch = b.loops(broadcast_shapes(lhs.shape[:-2], rhs.shape[:-2]))
    i, k, j = b.loops([*lhs.shape[-2:], rhs.shape[-2 if transposed else -1]])
    lhs, rhs = (b.stretched(x, batch, inner=2) for x in (lhs, rhs))
    term = lhs.broadcast_over(batch, i, k) * rhs.broadcast_over(batch, *((j, k) if transposed else (k, j)))
    return b.reduce(SUM, [*batch, i, j], [k], term)


@lowering
def lower_matmul(b: LoopBuilder, op: nn.MatMulOp, lhs: LoopTensor, rhs: LoopTensor) -> LoopTensor:
    return matrix_product(b, lhs, rhs)
