"""hard_swish(x) = x * clip(x/6 + 1/2, 0, 1) = x/h * clip(h/6 * x + h/2, 0, h) for any h > 0, usually 1 or 6."""

from netwright.dialects import nn
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.products import is_close, is_polynomial
from netwright.rewrite.matchers.subexpressions import as_gate
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern, scalar


@pattern(exact=False)
def clipped_gate_is_hard_swish(root: nn.MulOp | nn.DivOp) -> Replacement:
    x, clip, offset, slope = as_gate(root, nn.ClipOp)
    low, high = scalar(clip.low, "the lower bound"), scalar(clip.high, "the upper bound")
    ensure(offset == low == 0 < high and is_close(slope * high, 1, x), "the gate does not run from 0 to 1")
    ensure(is_polynomial(clip.x, x, {0: high / 2, 1: high / 6}), "the gate does not open between -3 and 3")
    return nn.HardSwishOp(x)


@define_pass("fuse-hard-swish")
class FuseHardSwish(PatternPass):
    """Recognise hard-swish from its pieces."""

    def patterns(self) -> list[Pattern]:
        return [clipped_gate_is_hard_swish]
