"""gelu(x) = x/2 * (1 + erf(x / sqrt(2))), and its approximation x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 x^3)))."""

import math

from netwright.dialects import nn
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.products import is_polynomial
from netwright.rewrite.matchers.subexpressions import as_gate
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern

_SLOPE = math.sqrt(2 / math.pi)


@pattern
def erf_gate_is_gelu(root: nn.MulOp | nn.DivOp) -> Replacement:
    x, erf, offset, slope = as_gate(root, nn.ErfOp)
    ensure(offset == slope == 0.5, "the gate is not (1 + erf) / 2")
    ensure(is_polynomial(erf.x, x, {1: math.sqrt(0.5)}), "the argument of erf is not x / sqrt(2)")
    return nn.GeluOp(x)


@pattern
def erfc_gate_is_gelu(root: nn.MulOp | nn.DivOp) -> Replacement:
    """1 + erf(z) = erfc(-z), as JAX writes it."""
    x, erfc, offset, slope = as_gate(root, nn.ErfcOp)
    ensure((offset, slope) == (0, 0.5), "the gate is not erfc / 2")
    ensure(is_polynomial(erfc.x, x, {1: -math.sqrt(0.5)}), "the argument of erfc is not -x / sqrt(2)")
    return nn.GeluOp(x)


@pattern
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
        return [erf_gate_is_gelu, erfc_gate_is_gelu, tanh_gate_is_gelu]
