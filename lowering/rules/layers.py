"""Composite ops that have a faster form than their decomposition."""

import math

from xdsl.dialects.math import AbsFOp, ErfOp, ExpOp

from netwright.dialects import nn
from netwright.dialects.nn.activations import GELU_CUBIC, GELU_SLOPE
from netwright.ir.sizes import broadcast_shapes
from netwright.ir.types import spec_of
from netwright.loops.builder import MAXIMUM, SUM, LoopBuilder
from netwright.loops.scalars import Loop, LoopTensor, Scalar
from netwright.lowering.interface import lowering
from netwright.lowering.rules.reductions import matrix_product
from netwright.runtime.arrays import F64
from netwright.runtime.kernels.arithmetic import ERF_TERMS

_ERF_STEP = [term * 0.5 ** (power + 0.5) for power, term in enumerate(ERF_TERMS)]


def _inverse_gate(x: Scalar, terms: list[float]) -> Scalar:
    """2 / (1 + tanh(u)) = 1 + exp(-2 u), for u = x * P(x^2). The terms of P come lowest first."""
    lowest, *middle, highest = (-2 * term for term in terms)
    square = x * x
    total = square * highest
    for term in reversed(middle):
        total = (total + term) * square
    return ((total + lowest) * x).apply(ExpOp) + 1


@lowering
def lower_gelu(b: LoopBuilder, op: nn.GeluOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    element = x[*loops]
    if op.approximate == "tanh":
        return b.compute(loops, element / _inverse_gate(element, [GELU_SLOPE, GELU_SLOPE * GELU_CUBIC]))
    if x.dtype == F64:
        return b.compute(loops, element * 0.5 * ((element * math.sqrt(0.5)).apply(ErfOp) + 1))
    return b.compute(loops, element / _inverse_gate(element, _ERF_STEP))


@lowering
def lower_normal_cdf(b: LoopBuilder, op: nn.NormalCdfOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    if x.dtype == F64:
        return b.compute(loops, ((x[*loops] * math.sqrt(0.5)).apply(ErfOp) + 1) * 0.5)
    inverse = _inverse_gate(x[*loops], _ERF_STEP)
    return b.compute(loops, inverse.like(1) / inverse)


def _masked_scores(
    b: LoopBuilder, op: nn.AttentionOp, query: LoopTensor, key: LoopTensor, mask: LoopTensor | None
) -> LoopTensor:
    loops = b.loops(query.shape)
    scaled = query if op.scale == 1 else b.compute(loops, query[*loops] * op.scale)
    scores = matrix_product(b, scaled, key, transposed=True)
    if mask is None:
        return scores
    loops = b.loops(broadcast_shapes(scores.shape, mask.shape))
    score, masking = b.elements(loops, scores, mask)
    return b.compute(loops, masking.select(score, op.fill) if op.has_boolean_mask else score + masking)


@lowering
def lower_attention(
    b: LoopBuilder,
    op: nn.AttentionOp,
    query: LoopTensor,
    key: LoopTensor,
    value: LoopTensor,
    mask: LoopTensor | None = None,
) -> LoopTensor:
    """The softmax's division waits until after the second product, and so do the zero rows: it has fewer elements."""
    scores = _masked_scores(b, op, query, key, mask)
    *row, j = every = b.loops(scores.shape)
    largest = b.reduce(MAXIMUM, [*row, Loop(1)], [j], scores[*every])
    powers = b.compute(every, (scores[*every] - largest[*row, 0]).apply(ExpOp))
    total = b.reduce(SUM, [*row, Loop(1)], [j], powers[*every])
    mixed = matrix_product(b, powers, value)

    loops = b.loops(spec_of(op).shape)
    # The total is 1 or more, unless there are no keys.
    y = mixed[*loops] / b.elements(loops, total)[0].maximum(1)
    if op.zero_rows == "none":
        return b.compute(loops, y)
    *batch, t, e = b.loops(value.shape)
    # Zero weights still make NaN of an infinite value.
    nothing = b.reduce(SUM, [*batch, Loop(1), e], [t], value[*batch, t, e] * 0)
    if op.zero_rows == "nan":
        is_kept = b.elements(loops, largest)[0].apply(AbsFOp) < math.inf
    elif op.zero_rows == "empty":
        is_kept = ~b.elements(loops, largest)[0].equals(-math.inf)
    else:
        assert mask is not None
        mask = b.reshape(mask, mask.shape or (1,))
        *row, j = b.loops(mask.shape)
        (most,) = b.elements(loops, b.reduce(MAXIMUM, [*row, Loop(1)], [j], mask[*row, j]))
        is_kept = most if op.has_boolean_mask else ~most.equals(-math.inf)
    return b.compute(loops, is_kept.select(y, b.elements(loops, nothing)[0]))
