"""gelu(x) = x/2 * (1 + erf(x / sqrt(2))), and its approximation x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3)))."""

import math

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.products import is_polynomial, scalar_in
from netwright.rewrite.matchers.subexpressions import as_gate
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, operand_and_other, pattern, producer
from netwright.runtime.arrays import F32, Array

_SLOPE = math.sqrt(2 / math.pi)
_MOST_STEPS = 64
_ARITHMETIC: dict[type, np.ufunc] = {nn.AddOp: np.add, nn.MulOp: np.multiply, nn.DivOp: np.divide}


def _sampled(value: SSAValue, samples: dict[SSAValue, Array]) -> Array:
    """`value` as arithmetic on numbers and on what has `samples` already. Anything else is NaN."""
    if value not in samples:
        ensure(len(samples) < _MOST_STEPS, "the formula is too long")
        samples[value] = np.array(scalar_in(value), float)
        if isinstance(op := value.owner, nn.BinaryOp) and type(op) in _ARITHMETIC:
            samples[value] = _ARITHMETIC[type(op)](_sampled(op.lhs, samples), _sampled(op.rhs, samples))
    return samples[value]


@pattern(exact=False)
def rational_approximation_is_erf(root: nn.ClipOp) -> Replacement:
    """clip(z * P(z^2) / Q(z^2), -1, 1) with z = clip(x, -4, 4), which is how torch-mlir writes erf in f32."""
    numerator = producer(producer(root.x, nn.DivOp).lhs, nn.MulOp)
    inner = producer(operand_and_other(numerator, nn.ClipOp)[0], nn.ClipOp)
    limits = list(map(scalar_in, (root.low, root.high, inner.low, inner.high)))
    ensure(limits == [-1, 1, -4, 4] and spec_of(root).dtype == F32, "the limits are not those of erf in f32")
    ensure(spec_of(root) == spec_of(inner.x), "a constant raises the rank")
    points = np.linspace(-4, 4, 1024)
    with np.errstate(all="ignore"):
        is_erf = np.allclose(_sampled(root.x, {inner.result: points}), nn.erf(points), rtol=5e-7, atol=0)
    ensure(is_erf, "the quotient is not erf, up to rounding")
    return nn.ErfOp(inner.x)


@pattern(exact=False)
def erf_gate_is_gelu(root: nn.MulOp | nn.DivOp) -> Replacement:
    x, erf, offset, slope = as_gate(root, nn.ErfOp)
    ensure(offset == slope == 0.5, "the gate is not (1 + erf) / 2")
    ensure(is_polynomial(erf.x, x, {1: math.sqrt(0.5)}), "the argument of erf is not x / sqrt(2)")
    return nn.GeluOp(x)


@pattern(exact=False)
def erfc_gate_is_gelu(root: nn.MulOp | nn.DivOp) -> Replacement:
    """1 + erf(z) = erfc(-z), as JAX writes it."""
    x, erfc, offset, slope = as_gate(root, nn.ErfcOp)
    ensure((offset, slope) == (0, 0.5), "the gate is not erfc / 2")
    ensure(is_polynomial(erfc.x, x, {1: -math.sqrt(0.5)}), "the argument of erfc is not -x / sqrt(2)")
    return nn.GeluOp(x)


@pattern(exact=False)
def tanh_gate_is_gelu(root: nn.MulOp | nn.DivOp) -> Replacement:
    x, tanh, offset, slope = as_gate(root, nn.TanhOp)
    ensure(offset == slope == 0.5, "the gate is not (1 + tanh) / 2")
    is_cubic = is_polynomial(tanh.x, x, {1: _SLOPE, 3: _SLOPE * 0.044715})
    ensure(is_cubic, "the argument of tanh is not sqrt(2/pi) * (x + 0.044715 x^3)")
    return nn.GeluOp(x, approximate="tanh")


@define_pass("fuse-gelu")
class FuseGelu(PatternPass):
    """Recognise GELU, in its erf and tanh forms, from its pieces."""

    def patterns(self) -> list[Pattern]:
        return [rational_approximation_is_erf, erf_gate_is_gelu, erfc_gate_is_gelu, tanh_gate_is_gelu]
