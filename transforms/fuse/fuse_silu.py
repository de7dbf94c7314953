"""silu(x) = x * sigmoid(x) = x / (1 + exp(-x))."""

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.products import as_quotient, is_polynomial
from netwright.rewrite.matchers.subexpressions import as_gate, piece
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, operand_and_other, pattern, scalar


@pattern(exact=False)
def sigmoid_gate_is_silu(root: nn.MulOp) -> Replacement:
    x, sigmoid, offset, slope = as_gate(root, nn.SigmoidOp)
    ensure((offset, slope) == (0, 1), "the sigmoid is scaled or shifted")
    ensure(is_polynomial(sigmoid.x, x, {1: 1}), "the argument of the sigmoid is not x")
    return nn.SiluOp(x)


@pattern(exact=False)
def logistic_quotient_is_silu(root: nn.MulOp | nn.DivOp) -> Replacement:
    numerator, denominator = as_quotient(root.result)
    power, one = operand_and_other(piece(denominator, nn.AddOp), nn.ExpOp)
    ensure(numerator.scale == 1 and len(numerator.factors) == 1, "the numerator is not one tensor")
    (x,) = numerator.factors
    is_logistic = scalar(one, "the addend") == 1 and is_polynomial(piece(power, nn.ExpOp).x, x, {1: -1})
    ensure(is_logistic, "the denominator is not 1 + exp(-x)")
    ensure(spec_of(root) == spec_of(x), "a constant raises the rank")
    return nn.SiluOp(x)


@define_pass("fuse-silu")
class FuseSilu(PatternPass):
    """Recognise SiLU from its pieces."""

    def patterns(self) -> list[Pattern]:
        return [sigmoid_gate_is_silu, logistic_quotient_is_silu]
