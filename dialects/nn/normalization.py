"""Ops that rescale a tensor by its statistics."""

from typing import ClassVar

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import irdl_op_definition, operand_def, result_def

from netwright.dialects.nn.base import FLOATS, PureOp, TensorOp, require_rank, require_shape
from netwright.dialects.nn.elementwise import AddOp, DivOp, ExpOp, MulOp, PowOp, SqrtOp, SubOp
from netwright.dialects.nn.movement import reshape
from netwright.dialects.nn.reductions import ReduceMaxOp, ReduceMeanOp, ReduceSumOp, mean
from netwright.dialects.nn.sources import constant_like, is_filled_with
from netwright.ir.op import Value
from netwright.ir.params import Axis, Float
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array


def softmax(x: Array, axis: int) -> Array:
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return np.asarray(powers / powers.sum(axis, keepdims=True))


@irdl_op_definition
class SoftmaxOp(TensorOp):
    """exp(x) / sum(exp(x)) along `axis`."""

    name = "nn.softmax"
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    axis = Axis()

    def infer(self, x: TensorSpec) -> TensorSpec:
        FLOATS.check(x)
        return x

    def evaluate(self, x: Array) -> object:
        return softmax(x, self.axis)

    def decompose(self) -> Value:
        powers = ExpOp(SubOp(self.x, ReduceMaxOp(self.x, axes=[self.axis], keep_dims=True)))
        return DivOp(powers, ReduceSumOp(powers, axes=[self.axis], keep_dims=True))


class LayerNormFamilyOp(PureOp):
    """Statistics run over the axes from `begin_norm_axis` on; gamma spans those from `begin_params_axis` on."""

    WIDENS: ClassVar[bool] = True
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

    def deviation(self, variance: Value) -> Value:
        return SqrtOp(AddOp(variance, constant_like(self.epsilon, variance)))

    def inverse_deviation(self, variance: Value) -> Value:
        return DivOp(constant_like(1, variance), self.deviation(variance))

    def rescaled(self, x: Value, gamma: Value) -> tuple[Value, Value]:
        """x / sqrt(mean(x^2) + epsilon) * gamma, in the order that ONNX Runtime's fusions recognise, and that mean."""
        mean_square = ReduceMeanOp(PowOp(x, constant_like(2, x)), axes=self.norm_axes, keep_dims=True)
        y = DivOp(x, self.deviation(mean_square))
        return y if is_filled_with(gamma, 1) else MulOp(y, gamma), mean_square


@irdl_op_definition
class LayerNormOp(LayerNormFamilyOp):
    """y = (x - mean) / sqrt(variance + epsilon) * gamma + beta, with the mean and the biased variance."""

    name = "nn.layer_norm"
    x = operand_def(TensorType)
    gamma = operand_def(TensorType)
    beta = operand_def(TensorType)
    y = result_def(TensorType)
    mean = result_def(TensorType)
    variance = result_def(TensorType)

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
        centre = ReduceMeanOp(self.x, axes=self.norm_axes, keep_dims=True)
        y, variance = self.rescaled(SubOp(self.x, centre), self.gamma)
        return [y if is_filled_with(self.beta, 0) else AddOp(y, self.beta), centre, variance]


@irdl_op_definition
class RmsNormOp(LayerNormFamilyOp):
    """y = x / sqrt(mean(x^2) + epsilon) * gamma."""

    name = "nn.rms_norm"
    x = operand_def(TensorType)
    gamma = operand_def(TensorType)
    y = result_def(TensorType)

    def infer(self, x: TensorSpec, gamma: TensorSpec) -> TensorSpec:
        FLOATS.check(x, gamma)
        require_shape("gamma", gamma, self.params_spec(x).shape)
        return x

    def evaluate(self, x: Array, gamma: Array) -> object:
        return x / np.sqrt(mean(x * x, self.norm_axes) + self.epsilon) * gamma

    def decompose(self) -> Value:
        return self.rescaled(self.x, self.gamma)[0]


@irdl_op_definition
class BatchNormOp(TensorOp):
    """(x - mean) / sqrt(variance + epsilon) * scale + shift, with one of each for every channel (axis 1)."""

    name = "nn.batch_norm"
    WIDENS: ClassVar[bool] = True
    x = operand_def(TensorType)
    scale = operand_def(TensorType)
    shift = operand_def(TensorType)
    mean = operand_def(TensorType)
    variance = operand_def(TensorType)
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
        factor = DivOp(self.scale, SqrtOp(AddOp(self.variance, constant_like(self.epsilon, self.x))))
        centre, scale, shift = (along_channels(v, self.x) for v in (self.mean, factor, self.shift))
        return AddOp(MulOp(SubOp(self.x, centre), scale), shift)


def per_channel(vector: Array, x: Array) -> Array:
    """`along_channels` for arrays."""
    return np.expand_dims(vector, tuple(range(1, x.ndim - 1)))


def along_channels(vector: Value, x: Value) -> Value:
    """`vector`, shaped to broadcast along axis 1 of `x`."""
    return reshape(vector, spec_of(vector).shape + (1,) * (spec_of(x).rank - 2))
