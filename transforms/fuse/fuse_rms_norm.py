"""rms_norm(x, gamma) = x / sqrt(mean(x^2) + epsilon) * gamma.

The quotient becomes an RMS norm with gamma = 1, which then takes in the casts around it and the product.
"""

from netwright.dialects import nn
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.norms import Rescaling, like_gamma, norm_and_parameter
from netwright.rewrite.matchers.subexpressions import without_casts
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, pattern


@pattern(exact=False)
def rescaling_last_axes_is_rms_norm(root: nn.MulOp | nn.DivOp) -> Replacement:
    rescaling = Rescaling.match(root.result)
    return nn.RmsNormOp(rescaling.d, rescaling.gamma(root), **rescaling.params)


@pattern(exact=False)
def rms_norm_widens_by_itself(cast: nn.CastOp) -> Replacement:
    return without_casts(cast, nn.RmsNormOp)


@pattern(exact=False)
def factor_is_gamma_of_rms_norm(mul: nn.MulOp) -> Replacement:
    norm, gamma = norm_and_parameter(mul, nn.RmsNormOp)
    ensure(nn.is_filled_with(norm.gamma, 1), "the RMS norm has a scale already")
    return norm.rebuilt(norm.x, like_gamma(gamma, norm))


@define_pass("fuse-rms-norm")
class FuseRmsNorm(PatternPass):
    """Recognise RMS normalisation from its pieces."""

    def patterns(self) -> list[Pattern]:
        return [rescaling_last_axes_is_rms_norm, rms_norm_widens_by_itself, factor_is_gamma_of_rms_norm]
