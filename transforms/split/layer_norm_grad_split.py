"""layer_norm_grad = (x_backprop, beta_gamma_backprop). The halves are independent, so an unused one is dead."""

from netwright.dialects import nn
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern


@pattern(exact=False)
def gradient_has_two_halves(grad: nn.LayerNormGradOp) -> Replacement:
    x_half = nn.LayerNormXBackpropOp(*grad.operands, **grad.params)
    params_half = nn.LayerNormBetaGammaBackpropOp(
        grad.x, grad.dy, grad.variance, grad.mean, shape_gamma=spec_of(grad.dgamma).shape, **grad.params
    )
    return [x_half.dx, *params_half.results]


@pattern(exact=False)
def gradient_halves_share_normalized_x(grad: nn.LayerNormGradOp) -> Replacement:
    ensure(spec_of(grad.dy) == spec_of(grad.x), "x and dy are not known to have the same shape")
    x_half = nn.LayerNormXBackpropOp(*grad.operands, share_normalized=True, **grad.params)
    params_half = nn.LayerNormBetaGammaBackpropOp(
        grad.dy, x_half.h, shape_gamma=spec_of(grad.dgamma).shape, share_normalized=True, **grad.params
    )
    return [x_half.dx, *params_half.results]


@define_pass("layer-norm-grad-split")
class LayerNormGradSplit(PatternPass):
    """Split the gradient of layer norm into one op for dx and one for dgamma and dbeta."""

    share_normalized: bool = False
    """The first op also gives the normalised x, so that the second need not compute it again."""

    def patterns(self) -> list[Pattern]:
        return [gradient_halves_share_normalized_x if self.share_normalized else gradient_has_two_halves]
