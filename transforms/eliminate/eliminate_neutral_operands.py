"""x + 0 = x - 0 = x * 1 = x / 1 = x ^ 1 = x, and the same for the bitwise ops, where x has the result's shape."""

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.traits import commutes
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.facts import is_uniformly, uniform
from netwright.rewrite.matchers.signed_zeros import ZeroSigns
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, ensure, pattern
from netwright.runtime.arrays import is_float


def _beside(op: nn.BinaryOp, neutral: float) -> tuple[SSAValue, SSAValue]:
    """The operand that `op` passes on, and then the neutral one."""
    for x, other in [(op.lhs, op.rhs), (op.rhs, op.lhs)][: 1 + commutes(op)]:
        if is_uniformly(other, neutral):
            ensure(spec_of(x) == spec_of(op), "the neutral operand enlarges the other")
            return x, other
    raise Decline(f"no operand is a constant {neutral} where that is neutral")


def _zero_adds_nothing(signs: ZeroSigns) -> Pattern:
    @pattern(exact=True)
    def zero_adds_nothing(op: nn.AddOp | nn.SubOp) -> Replacement:
        x, zero = _beside(op, 0)
        # -0.0 + 0.0 and -0.0 - -0.0 are 0.0.
        if is_float(spec_of(x).dtype) and np.signbit(uniform(zero)) == isinstance(op, nn.SubOp):
            ensure(not signs.may_matter(op.result), "it turns -0.0 into 0.0, and a later op may tell them apart")
        return x

    return zero_adds_nothing


@pattern(exact=True)
def one_scales_nothing(op: nn.MulOp | nn.DivOp | nn.PowOp) -> Replacement:
    return _beside(op, 1)[0]


@pattern(exact=True)
def zero_changes_no_bit(op: nn.OrOp | nn.XorOp | nn.ShiftLeftOp | nn.ShiftRightOp) -> Replacement:
    return _beside(op, 0)[0]


@pattern(exact=True)
def full_mask_keeps_every_bit(op: nn.AndOp) -> Replacement:
    return _beside(op, np.invert(np.zeros((), spec_of(op).dtype)).item())[0]


@pattern(exact=False)
def zero_bias_is_no_bias(op: nn.ConvOp | nn.ConvTransposeOp | nn.FcOp) -> Replacement:
    ensure(op.bias and is_uniformly(op.bias, 0), "there is no bias of zeros")
    return op.rebuilt(*op.operands[:2], *op.operands[3:])


@define_pass("eliminate-neutral-operands")
class EliminateNeutralOperands(PatternPass):
    """Remove additions of 0, products with 1 and the like, unless they broadcast or the sign of a zero may matter."""

    def patterns(self) -> list[Pattern]:
        return [
            _zero_adds_nothing(ZeroSigns()),
            one_scales_nothing,
            zero_changes_no_bit,
            full_mask_keeps_every_bit,
            zero_bias_is_no_bias,
        ]
