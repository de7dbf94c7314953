"""The gradient of batch norm, whole and in two independent halves.

With B all axes but that of the channels:

    r = (variance + epsilon)^(-1/2)     h = (x - mean) * r     dscale = sum_B(dy * h)     dshift = sum_B(dy)
    dx = scale * r * dy                                        for given statistics
    dx = scale * r * (dy - mean_B(dy) - h * mean_B(dy * h))    with `training`, for those of x itself
"""

import numpy as np

from netwright.dialects.nn.base import FLOATS, PureOp, require_rank, require_shape
from netwright.dialects.nn.normalization import along_channels, per_channel
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import Value
from netwright.ir.params import Flag, Float
from netwright.ir.sizes import Size, product
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import Array


class _BatchNormGradientOp(PureOp):
    WIDENS = True
    epsilon = Float(default=1e-5)

    @property
    def batch_axes(self) -> tuple[int, ...]:
        return (0, *range(2, spec_of(self.operands[0]).rank))

    @property
    def count(self) -> Size:
        """Of the elements of one channel."""
        return product(spec_of(self.operands[0]).shape[axis] for axis in self.batch_axes)

    def check(self, x: TensorSpec, dy: TensorSpec, *vectors: TensorSpec) -> TensorSpec:
        """Gives the spec of a parameter."""
        FLOATS.check(x, dy, *vectors)
        require_rank("x", x, 2)
        require_shape("dy", dy, x.shape)
        for name, spec in zip(("variance", "mean", "scale"), vectors):
            require_shape(name, spec, x.shape[1:2])
        return x.with_shape(x.shape[1:2])

    def evaluate_h(self, x: Array, variance: Array, mean: Array) -> Array:
        return np.asarray((x - per_channel(mean, x)) / per_channel(np.sqrt(variance + self.epsilon), x))

    def evaluate_dparams(self, h: Array, dy: Array) -> tuple[Array, Array]:
        # A long sum across rows is not pairwise in NumPy, so the oracle takes it in f64.
        axes = self.batch_axes
        return np.asarray(np.sum(dy * h, axes, np.float64)), np.asarray(np.sum(dy, axes, np.float64))

    def build_h(self) -> tuple[Term, Term]:
        """h and r."""
        x, _, variance, mean, *_ = map(Term, self.operands)
        r = 1 / (variance + self.epsilon).sqrt()
        return (x - along_channels(mean, x)) * along_channels(r, x), r

    def build_dparams(self, h: Term) -> list[Term]:
        dy = Term(self.operands[1])
        return [terms.sum(self.batch_axes, keep_dims=False) for terms in (h * dy, dy)]


class _BatchNormInputGradientOp(_BatchNormGradientOp):
    x = operand()
    dy = operand()
    variance = operand()
    mean = operand()
    scale = operand()
    training = Flag(default=False)

    def evaluate_all(self, x: Array, dy: Array, variance: Array, mean: Array, scale: Array) -> tuple[Array, ...]:
        h = self.evaluate_h(x, variance, mean)
        dscale, dshift = self.evaluate_dparams(h, dy)
        if self.training:
            dy = dy - (per_channel(dshift, x) + h * per_channel(dscale, x)) / self.count
        return dy * per_channel(scale / np.sqrt(variance + self.epsilon), x), dscale, dshift

    def build_dx(self, h: Term, r: Term, dparams: list[Term]) -> Term:
        dy = Term(self.dy)
        if self.training:
            count = Term.of(self.count, dy.dtype)
            slope, level = (along_channels(total / count, dy) for total in dparams)
            dy = dy - level - h * slope
        return dy * along_channels(self.scale * r, dy)


@define_op("nn.batch_norm_grad")
class BatchNormGradOp(_BatchNormInputGradientOp):
    """The gradients of `nn.batch_norm`: dx, dscale and dshift.

    With `training`, the mean and the biased variance are those of `x`, and dx includes their change.
    """

    dx = result()
    dscale = result()
    dshift = result()

    def infer(self, x: TensorSpec, *others: TensorSpec) -> list[TensorSpec]:
        params = self.check(x, *others)
        return [x, params, params]

    def evaluate(self, *operands: Array) -> tuple[Array, ...]:
        return self.evaluate_all(*operands)

    def decompose(self) -> list[Term]:
        h, r = self.build_h()
        dparams = self.build_dparams(h)
        return [self.build_dx(h, r, dparams), *dparams]


@define_op("nn.batch_norm_x_backprop")
class BatchNormXBackpropOp(_BatchNormInputGradientOp):
    """The dx of `nn.batch_norm_grad` alone."""

    dx = result()

    def infer(self, x: TensorSpec, *others: TensorSpec) -> TensorSpec:
        self.check(x, *others)
        return x

    def evaluate(self, *operands: Array) -> Array:
        return self.evaluate_all(*operands)[0]

    def decompose(self) -> Value:
        h, r = self.build_h()
        return self.build_dx(h, r, self.build_dparams(h))


@define_op("nn.batch_norm_scale_shift_backprop")
class BatchNormScaleShiftBackpropOp(_BatchNormGradientOp):
    """The dscale and dshift of `nn.batch_norm_grad` alone."""

    x = operand()
    dy = operand()
    variance = operand()
    mean = operand()
    dscale = result()
    dshift = result()

    def infer(self, *operands: TensorSpec) -> list[TensorSpec]:
        return [self.check(*operands)] * 2

    def evaluate(self, x: Array, dy: Array, variance: Array, mean: Array) -> tuple[Array, Array]:
        return self.evaluate_dparams(self.evaluate_h(x, variance, mean), dy)

    def decompose(self) -> list[Term]:
        return self.build_dparams(self.build_h()[0])
