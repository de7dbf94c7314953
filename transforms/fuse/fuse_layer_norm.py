"""layer_norm(x, gamma, beta) = d / sqrt(mean(d^2) + epsilon) * gamma + beta, where d = x - mean(x).

The quotient becomes a layer norm with gamma = 1 and beta = 0, which then takes in casts, the product and the sum.
A variance of mean(x^2) - mean(x)^2 stays: it cancels where the mean is large, and then gives other numbers.
"""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.matchers.norms import (
    Rescaling,
    centring,
    ensure_shaped_like,
    like_gamma,
    norm_and_parameter,
)
from netwright.rewrite.matchers.subexpressions import piece, without_casts
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Pattern, Replacement, ensure, operand_and_other, pattern, producer


def _centring(rescaling: Rescaling) -> nn.SubOp:
    ensure(centring(rescaling.d)[1] == rescaling.axis, "the mean and the variance run over different axes")
    return producer(rescaling.d, nn.SubOp)


@pattern(exact=False)
def standardizing_last_axes_is_layer_norm(root: nn.MulOp | nn.DivOp) -> Replacement:
    rescaling = Rescaling.match(root.result)
    return nn.LayerNormOp(_centring(rescaling).lhs, rescaling.gamma(root), rescaling.filled(0), **rescaling.params).y


@pattern(exact=False)
def distributed_form_is_layer_norm(add: nn.AddOp) -> Replacement:
    """x * k + (beta - mean * k), where k = gamma / sqrt(variance + epsilon), as TensorFlow writes it."""
    difference, product = operand_and_other(add, nn.SubOp)
    scaled, shift = piece(product, nn.MulOp), piece(difference, nn.SubOp)
    scaled_mean = piece(shift.rhs, nn.MulOp)
    k = scaled.lhs if scaled.lhs in scaled_mean.operands else scaled.rhs
    rescaling = Rescaling.match(k)
    x, mean = _centring(rescaling).operands
    is_distributed = set(scaled.operands) == {x, k} and set(scaled_mean.operands) == {mean, k}
    ensure(is_distributed, "x and its mean are not scaled by the same factor")
    ensure_shaped_like(shift.lhs, rescaling.features, "the addend")
    gamma = rescaling.gamma(add, has_d=False)
    return nn.LayerNormOp(x, gamma, Term(shift.lhs).reshape(*rescaling.features.shape), **rescaling.params).y


@pattern(exact=False)
def layer_norm_widens_by_itself(cast: nn.CastOp) -> Replacement:
    return without_casts(cast, nn.LayerNormOp)


@pattern(exact=False)
def factor_is_gamma(mul: nn.MulOp) -> Replacement:
    norm, gamma = norm_and_parameter(mul, nn.LayerNormOp)
    ensure(nn.is_filled_with(norm.beta, 0), "the layer norm has a shift already")
    ensure(nn.is_filled_with(norm.gamma, 1), "the layer norm has a scale already")
    return norm.rebuilt(norm.x, like_gamma(gamma, norm), norm.beta).y


@pattern(exact=False)
def addend_is_beta(add: nn.AddOp) -> Replacement:
    norm, beta = norm_and_parameter(add, nn.LayerNormOp)
    ensure(nn.is_filled_with(norm.beta, 0), "the layer norm has a shift already")
    return norm.rebuilt(norm.x, norm.gamma, like_gamma(beta, norm)).y


@define_pass("fuse-layer-norm")
class FuseLayerNorm(PatternPass):
    """Recognise layer normalisation from its pieces."""

    def patterns(self) -> list[Pattern]:
        return [
            standardizing_last_axes_is_layer_norm,
            distributed_form_is_layer_norm,
            layer_norm_widens_by_itself,
            factor_is_gamma,
            addend_is_beta,
        ]
