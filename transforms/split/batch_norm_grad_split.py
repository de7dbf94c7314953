"""batch_norm_grad = (x_backprop, scale_shift_backprop). The halves are independent, so an unused one is dead."""

from netwright.dialects import nn
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, pattern


@pattern(exact=False)
def batch_gradient_has_two_halves(grad: nn.BatchNormGradOp) -> Replacement:
    x_half = nn.BatchNormXBackpropOp(*grad.operands, **grad.params)
    params_half = nn.BatchNormScaleShiftBackpropOp(grad.x, grad.dy, grad.variance, grad.mean, epsilon=grad.epsilon)
    return [x_half.dx, *params_half.results]


@define_pass("batch-norm-grad-split")
class BatchNormGradSplit(PatternPass):
    """Split the gradient of batch norm into one op for dx and one for dscale and dshift."""

    def patterns(self) -> list[Pattern]:
        return [batch_gradient_has_two_halves]
