"""What layer norm and RMS norm share: d / sqrt(mean(d^2) + epsilon) * gamma, with the mean over the last axes."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.op import Value
from netwright.ir.sizes import product
from netwright.ir.types import TensorSpec, spec_of
from netwright.rewrite.matchers.products import Product, as_product, as_quotient, is_close, scalar_in
from netwright.rewrite.matchers.subexpressions import piece, statistic
from netwright.rewrite.patterns import Decline, ensure, operand_and_other, producer, scalar
from netwright.runtime.arrays import F32, F64

_Norm = TypeVar("_Norm", nn.LayerNormOp, nn.RmsNormOp)


def mean_over_last_axes(value: SSAValue) -> tuple[SSAValue, int]:
    """The tensor of which `value` is the mean, or the sum over the count, and the first of those axes."""
    scaled = as_product(value)
    ensure(len(scaled.factors) == 1, "a statistic is not a mean")
    op = statistic(scaled.factors[0], nn.ReduceMeanOp if scaled.scale == 1 else nn.ReduceSumOp)
    x = spec_of(op.x)
    axis = x.rank - len(op.axes)
    ensure(min(op.axes) == axis, "a mean does not run over the last axes")
    count = product(x.shape[axis:])
    is_mean = isinstance(op, nn.ReduceMeanOp) or (isinstance(count, int) and is_close(scaled.scale * count, 1, value))
    ensure(is_mean, "a sum is not divided by the number of its terms")
    return op.x, axis


def centring(value: SSAValue) -> tuple[SSAValue, int]:
    """For value = x - mean(x): x, and the first axis of the mean."""
    centred = producer(value, nn.SubOp)
    x, axis = mean_over_last_axes(centred.rhs)
    ensure(x is centred.lhs, "the mean is of another tensor")
    ensure(x.type == value.type, "a constant raises the rank")
    return x, axis


def _narrowed_from_f64(value: SSAValue) -> SSAValue | None:
    cast = value.owner
    return cast.x if isinstance(cast, nn.CastOp) and (spec_of(cast.x).dtype, cast.to) == (F64, F32) else None


def _narrow_twin(wide: SSAValue, multiplier: Product) -> SSAValue:
    """torch-mlir centres x once in f64 for the variance, and once in f32 for the numerator."""
    cast, axis = centring(wide)
    x = producer(cast, nn.CastOp).x
    for factor in multiplier.factors:
        if isinstance(factor.owner, nn.SubOp) and factor.owner.lhs is x and centring(factor) == (x, axis):
            return factor
    raise Decline("the variance in f64 is not that of the numerator")


def ensure_shaped_like(value: SSAValue, params: TensorSpec, role: str) -> None:
    shape = spec_of(value).shape
    ensure(shape == (1,) * (len(shape) - params.rank) + params.shape, f"{role} is not one value for each feature")


@dataclass(frozen=True)
class Rescaling:
    """multiplier / sqrt(mean(d^2) + epsilon), where the mean runs over the axes from `axis` on."""

    multiplier: Product
    d: SSAValue
    axis: int
    epsilon: float

    @staticmethod
    def match(value: SSAValue) -> "Rescaling":
        multiplier, base = as_quotient(value, 0.5)
        total = piece(base, nn.AddOp)
        spread, epsilon = (total.rhs, total.lhs) if scalar_in(total.lhs) is not None else (total.lhs, total.rhs)
        wide = _narrowed_from_f64(spread)
        squares, axis = mean_over_last_axes(wide or spread)
        square = as_product(squares)
        if not square.factors or square != Product(1, square.factors[:1] * 2):
            raise Decline("the mean under the root is not of a square")
        ensure(spread.has_one_use(), "the mean square has other users")
        ensure(spec_of(squares) == spec_of(square.factors[0]), "a constant raises the rank")
        d = _narrow_twin(square.factors[0], multiplier) if wide else square.factors[0]
        return Rescaling(multiplier, d, axis, scalar(epsilon, "epsilon"))

    @property
    def params(self) -> dict[str, Any]:
        return {"begin_norm_axis": self.axis, "begin_params_axis": self.axis, "epsilon": self.epsilon}

    @property
    def features(self) -> TensorSpec:
        return spec_of(self.d).with_shape(spec_of(self.d).shape[self.axis :])

    def filled(self, number: float) -> Value:
        return nn.constant(np.full(self.features.static_shape, number, self.features.dtype))

    def gamma(self, root: nn.BinaryOp, *, has_d: bool = True) -> Value:
        """What the multiplier holds apart from d. This builds ops, so it comes after all other conditions."""
        if has_d and self.d not in self.multiplier.factors:
            raise Decline("what is squared under the root is not a factor of the numerator")
        rest = self.multiplier.without(self.d) if has_d else self.multiplier
        ensure(spec_of(root) == spec_of(self.d), "a constant or gamma enlarges the result")
        ensure(self.features.is_static, "gamma would have a symbolic size")
        if not rest.factors:
            ensure(abs(rest.scale) <= 1e4, "the scale is too large")
            return self.filled(rest.scale)
        ensure(rest.scale == 1 and len(rest.factors) == 1, "there is more than one factor for gamma")
        ensure_shaped_like(rest.factors[0], self.features, "the factor")
        return Term(rest.factors[0]).reshape(*self.features.shape)


def norm_and_parameter(op: nn.BinaryOp, kind: type[_Norm]) -> tuple[_Norm, SSAValue]:
    """The operands of `op`, if one is a norm and the other is shaped like its gamma."""
    y, other = operand_and_other(op, kind)
    norm = piece(y, kind)
    ensure(y is norm.y, "the operand is a statistic")
    ensure_shaped_like(other, spec_of(norm.gamma), "the other operand")
    ensure(spec_of(op) == spec_of(y), "the other operand enlarges the result")
    return norm, other


def like_gamma(value: SSAValue, norm: nn.LayerNormOp | nn.RmsNormOp) -> Value:
    return Term(value).reshape(*spec_of(norm.gamma).shape)
