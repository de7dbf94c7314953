"""Ops that rescale a tensor by its statistics."""

import numpy as np

from netwright.dialects.nn.base import FLOATS, PureOp, TensorOp, require_rank, require_shape
from netwright.dialects.nn.reductions import ReduceMaxOp, mean
from netwright.dialects.nn.sources import is_filled_with
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import Value
from netwright.ir.params import Axis, Float
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array


def softmax(x: Array, axis: int) -> Array:
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return np.asarray(powers / powers.sum(axis, keepdims=True))


@define_op("nn.softmax")
class SoftmaxOp(TensorOp):
    """exp(x) / sum(exp(x)) along `axis`."""

    WIDENS = True
    x = operand()
    axis = Axis()

    def infer(self, x: TensorSpec) -> TensorSpec:
        FLOATS.check(x)
        return x

    def evaluate(self, x: Array) -> object:
        return softmax(x, self.axis)

    def decompose(self) -> Value:
        powers = (Term(self.x) - ReduceMaxOp(self.x, axes=[self.axis], keep_dims=True)).exp()
        return powers / powers.sum([self.axis])


class LayerNormFamilyOp(PureOp):
    """Statistics run over the axes from `begin_norm_axis` on; gamma spans those from `begin_params_axis` on."""

    WIDENS = True
    begin_norm_axis = Axis()
    begin_params_axis = Axis()
    epsilon = Float(default=1e-5)

    @property
    def norm_axes(self) -> tuple[int, ...]:
        return tuple(range(self.begin_norm_axis, spec_of(self.operands[0]).rank))

    def statistics_spec(self, x: TensorSpec) -> TensorSpec:
        return x.with_shape(x.shape[: self.begin_norm_axis] + (1,) * len(self.norm_axes))

    def params_spec(self, x: TensorSpec) -> TensorSpec:
        return x.with_shape(x.shape[self.begin_params_axis :])

    def deviation(self, variance: Value) -> Term:
        return (Term(variance) + self.epsilon).sqrt()

    def rescaled(self, x: Term, gamma: Value) -> tuple[Term, Term]:
        """x / sqrt(mean(x^2) + epsilon) * gamma, in the order that ONNX Runtime's fusions recognise, and that mean."""
        mean_square = (x**2).mean(self.norm_axes)
        y = x / self.deviation(mean_square)
        return y if is_filled_with(gamma, 1) else y * gamma, mean_square


@define_op("nn.layer_norm")
class LayerNormOp(LayerNormFamilyOp):
    """y = (x - mean) / sqrt(variance + epsilon) * gamma + beta, with the mean and the biased variance."""

    x = operand()
    gamma = operand()
    beta = operand()
    y = result()
    mean = result()
    variance = result()

    def infer(self, x: TensorSpec, gamma: TensorSpec, beta: TensorSpec) -> list[TensorSpec]:
        FLOATS.check(x, gamma, beta)
        require_shape("gamma", gamma, self.params_spec(x).shape)
        require_shape("beta", beta, self.params_spec(x).shape)
        return [x, self.statistics_spec(x), self.statistics_spec(x)]

    def evaluate(self, x: Array, gamma: Array, beta: Array) -> tuple[Array, ...]:
        centre = mean(x, self.norm_axes)
        variance = mean((x - centre) ** 2, self.norm_axes)
        return (x - centre) / np.sqrt(variance + self.epsilon) * gamma + beta, centre, variance

    def decompose(self) -> list[Value]:
        centre = Term(self.x).mean(self.norm_axes)
        y, variance = self.rescaled(self.x - centre, self.gamma)
        return [y if is_filled_with(self.beta, 0) else y + self.beta, centre, variance]


@define_op("nn.rms_norm")
class RmsNormOp(LayerNormFamilyOp):
    """y = x / sqrt(mean(x^2) + epsilon) * gamma."""

    x = operand()
    gamma = operand()
    y = result()

    def infer(self, x: TensorSpec, gamma: TensorSpec) -> TensorSpec:
        FLOATS.check(x, gamma)
        require_shape("gamma", gamma, self.params_spec(x).shape)
        return x

    def evaluate(self, x: Array, gamma: Array) -> object:
        return x / np.sqrt(mean(x * x, self.norm_axes) + self.epsilon) * gamma

    def decompose(self) -> Value:
        return self.rescaled(Term(self.x), self.gamma)[0]


@define_op("nn.batch_norm")
class BatchNormOp(TensorOp):
    """(x - mean) / sqrt(variance + epsilon) * scale + shift, with one of each for every channel (axis 1)."""

    WIDENS = True
    x = operand()
    scale = operand()
    shift = operand()
    mean = operand()
    variance = operand()
    epsilon = Float(default=1e-5)

    def infer(self, x: TensorSpec, *per_channel: TensorSpec) -> TensorSpec:
        FLOATS.check(x, *per_channel)
        require_rank("x", x, 2)
        for name, spec in zip(("scale", "shift", "mean", "variance"), per_channel):
            require_shape(name, spec, x.shape[1:2])
        return x

    def evaluate(self, x: Array, *vectors: Array) -> object:
        scale, shift, centre, variance = (per_channel(vector, x) for vector in vectors)
        return (x - centre) / np.sqrt(variance + self.epsilon) * scale + shift

    def decompose(self) -> Value:
        factor = self.scale / (Term(self.variance) + self.epsilon).sqrt()
        centre, scale, shift = (along_channels(v, self.x) for v in (self.mean, factor, self.shift))
        return (self.x - centre) * scale + shift


def per_channel(vector: Array, x: Array) -> Array:
    """`along_channels` for arrays."""
    return np.expand_dims(vector, tuple(range(1, x.ndim - 1)))


def along_channels(vector: Value, x: Value) -> Term:
    """`vector`, shaped to broadcast along axis 1 of `x`."""
    return Term(vector).reshape(*spec_of(vector).shape, *[1] * (spec_of(x).rank - 2))
