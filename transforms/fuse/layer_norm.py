"""layer_norm(x, gamma, beta) = d / sqrt(mean(d^2) + epsilon) * gamma + beta, where d = x - mean(x).

The quotient becomes a layer norm with gamma = 1 and beta = 0, which then takes in the product and the sum.
"""

from dataclasses import dataclass

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.ir.op import Value
from netwright.ir.types import spec_of
from netwright.transforms.driver import PatternPass
from netwright.transforms.patterns import (
    Pattern,
    Replacement,
    constant,
    ensure,
    operand_and_other,
    pattern,
    private_producer,
    producer,
    scalar,
)
from netwright.transforms.products import as_product


@pattern
def standardizing_last_axes_is_layer_norm(div: nn.DivOp) -> Replacement:
    centred = producer(div.lhs, nn.SubOp)
    mean = producer(centred.rhs, nn.ReduceMeanOp)
    spread, epsilon = operand_and_other(producer(producer(div.rhs, nn.SqrtOp).x, nn.AddOp), nn.ReduceMeanOp)
    variance = producer(spread, nn.ReduceMeanOp)
    x = spec_of(centred.lhs)
    axis = x.rank - len(mean.axes)
    params = x.with_shape(x.shape[axis:])

    ensure(mean.x is centred.lhs, "the mean is of another tensor")
    ensure(as_product(variance.x).is_power(div.lhs, 2), "the variance is not the mean square of x - mean")
    ensure(spec_of(div) == x == spec_of(variance.x), "a constant raises the rank")
    over_last_axes = all(op.keep_dims and sorted(op.axes) == list(range(axis, x.rank)) for op in (mean, variance))
    ensure(mean.axes and over_last_axes, "the statistics do not both run over the same last axes")
    ensure(params.is_static, "gamma would have a symbolic size")
    offset = scalar(epsilon, "epsilon")

    gamma, beta = (nn.constant(np.full(params.static_shape, value, x.dtype)) for value in (1, 0))
    return nn.LayerNormOp(centred.lhs, gamma, beta, begin_norm_axis=axis, begin_params_axis=axis, epsilon=offset).y


def _norm_and_parameter(op: nn.BinaryOp) -> tuple[nn.LayerNormOp, SSAValue]:
    """The operands of `op`, if one is a layer norm without a shift and the other is shaped like its gamma."""
    y, other = operand_and_other(op, nn.LayerNormOp)
    norm = private_producer(y, nn.LayerNormOp)
    ensure(y is norm.y, "the operand is a statistic")
    ensure(not constant(norm.beta, "beta").any(), "the layer norm has a shift already")
    shape, wanted = spec_of(other).shape, spec_of(norm.gamma).shape
    fits = shape == (1,) * (len(shape) - len(wanted)) + wanted and spec_of(op) == spec_of(y)
    ensure(fits, "the other operand is not shaped like gamma")
    return norm, other


def _like_gamma(value: SSAValue, norm: nn.LayerNormOp) -> Value:
    return nn.reshape(value, spec_of(norm.gamma).shape)


@pattern
def factor_is_gamma(mul: nn.MulOp) -> Replacement:
    norm, gamma = _norm_and_parameter(mul)
    ensure((constant(norm.gamma, "gamma") == 1).all(), "the layer norm has a scale already")
    return norm.rebuilt(norm.x, _like_gamma(gamma, norm), norm.beta).y


@pattern
def addend_is_beta(add: nn.AddOp) -> Replacement:
    norm, beta = _norm_and_parameter(add)
    return norm.rebuilt(norm.x, norm.gamma, _like_gamma(beta, norm)).y


@dataclass(frozen=True)
class FuseLayerNorm(PatternPass):
    """Recognise layer normalisation from its pieces."""

    name = "fuse-layer-norm"

    def patterns(self) -> list[Pattern]:
        return [standardizing_last_axes_is_layer_norm, factor_is_gamma, addend_is_beta]
