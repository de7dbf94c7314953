"""Composite ops that have a faster form than their decomposition."""

import math

from xdsl.dialects.math import ErfOp, ExpOp

from netwright.dialects import nn
from netwright.dialects.nn.activations import GELU_CUBIC, GELU_SLOPE
from netwright.loops.builder import LoopBuilder
from netwright.loops.scalars import LoopTensor, Scalar
from netwright.lowering.interface import lowering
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
def lower_silu(b: LoopBuilder, op: nn.SiluOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    return b.compute(loops, x[*loops] / ((-x[*loops]).apply(ExpOp) + 1))


@lowering
def lower_normal_cdf(b: LoopBuilder, op: nn.NormalCdfOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    if x.dtype == F64:
        return b.compute(loops, ((x[*loops] * math.sqrt(0.5)).apply(ErfOp) + 1) * 0.5)
    inverse = _inverse_gate(x[*loops], _ERF_STEP)
    return b.compute(loops, inverse.like(1) / inverse)
