"""The gradient of layer norm, whole and in two independent halves.

With N the normalised axes and P the axes before `begin_params_axis`:

    r = (variance + epsilon)^(-1/2)     h = (x - mean) * r     g = dy * gamma
    dx = r * (g - mean_N(g) - h * mean_N(g * h))     dgamma = sum_P(dy * h)     dbeta = sum_P(dy)
"""

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.irdl import opt_result_def

from netwright.dialects.nn.base import FLOATS, require_shape
from netwright.dialects.nn.normalization import LayerNormFamilyOp
from netwright.dialects.nn.reductions import mean
from netwright.dialects.nn.terms import Term
from netwright.ir.definition import define_op, operand, result
from netwright.ir.op import Value, require
from netwright.ir.params import Flag, Sizes
from netwright.ir.types import TensorSpec
from netwright.runtime.arrays import Array


class _GradientOp(LayerNormFamilyOp):
    def check(self, x: TensorSpec, **operands: TensorSpec) -> None:
        FLOATS.check(x, *operands.values())
        statistics = self.statistics_spec(x)
        expected = {"dy": x, "h": x, "variance": statistics, "mean": statistics, "gamma": self.params_spec(x)}
        for name, spec in operands.items():
            require_shape(name, spec, expected[name].shape)

    def evaluate_h(self, x: Array, variance: Array, centre: Array) -> Array:
        return np.asarray((x - centre) / np.sqrt(variance + self.epsilon))

    def evaluate_dx(self, h: Array, dy: Array, variance: Array, gamma: Array) -> Array:
        g, axes = dy * gamma, self.norm_axes
        return np.asarray((g - mean(g, axes) - h * mean(g * h, axes)) / np.sqrt(variance + self.epsilon))

    def evaluate_dparams(self, h: Array, dy: Array) -> tuple[Array, Array]:
        # A long sum across rows is not pairwise in NumPy, so the oracle takes it in f64.
        axes = tuple(range(self.begin_params_axis))
        return np.asarray(np.sum(dy * h, axes, np.float64)), np.asarray(np.sum(dy, axes, np.float64))

    def build_h(self, x: Value, variance: Value, centre: Value) -> tuple[Term, Term]:
        """h and r."""
        r = 1 / self.deviation(variance)
        return (Term(x) - centre) * r, r

    def build_dx(self, h: Term, r: Term, dy: Value, gamma: Value) -> Term:
        g, axes = Term(dy) * gamma, self.norm_axes
        return (g - g.mean(axes) - h * (g * h).mean(axes)) * r

    def build_dparams(self, h: Value, dy: Value) -> list[Term]:
        return [terms.sum(range(self.begin_params_axis), keep_dims=False) for terms in (Term(h) * dy, Term(dy))]


class _InputGradientOp(_GradientOp):
    x = operand()
    dy = operand()
    variance = operand()
    mean = operand()
    gamma = operand()

    def check_operands(self, x: TensorSpec, *others: TensorSpec) -> None:
        self.check(x, **dict(zip(("dy", "variance", "mean", "gamma"), others)))


@define_op("nn.layer_norm_grad")
class LayerNormGradOp(_InputGradientOp):
    """The gradients of `nn.layer_norm`: dx, dgamma and dbeta."""

    dx = result()
    dgamma = result()
    dbeta = result()

    def infer(self, x: TensorSpec, *others: TensorSpec) -> list[TensorSpec]:
        self.check_operands(x, *others)
        return [x, self.params_spec(x), self.params_spec(x)]

    def evaluate(self, x: Array, dy: Array, variance: Array, centre: Array, gamma: Array) -> tuple[Array, ...]:
        h = self.evaluate_h(x, variance, centre)
        return self.evaluate_dx(h, dy, variance, gamma), *self.evaluate_dparams(h, dy)

    def decompose(self) -> list[Term]:
        h, r = self.build_h(self.x, self.variance, self.mean)
        return [self.build_dx(h, r, self.dy, self.gamma), *self.build_dparams(h, self.dy)]


@define_op("nn.layer_norm_x_backprop")
class LayerNormXBackpropOp(_InputGradientOp):
    """dx alone. With `share_normalized` it also gives h, the normalised x."""

    share_normalized = Flag(default=False)
    dx = result()
    h = opt_result_def(TensorType)

    def infer(self, x: TensorSpec, *others: TensorSpec) -> list[TensorSpec]:
        self.check_operands(x, *others)
        return [x, x] if self.share_normalized else [x]

    def evaluate(self, x: Array, dy: Array, variance: Array, centre: Array, gamma: Array) -> tuple[Array, ...]:
        h = self.evaluate_h(x, variance, centre)
        return (self.evaluate_dx(h, dy, variance, gamma), h)[: len(self.results)]

    def decompose(self) -> list[Term]:
        h, r = self.build_h(self.x, self.variance, self.mean)
        return [self.build_dx(h, r, self.dy, self.gamma), h][: len(self.results)]


@define_op("nn.layer_norm_beta_gamma_backprop")
class LayerNormBetaGammaBackpropOp(_GradientOp):
    """dgamma and dbeta, from (x, dy, variance, mean), or with `share_normalized` from (dy, h)."""

    first = operand()
    others = operand(variadic=True)
    shape_gamma = Sizes()
    share_normalized = Flag(default=False)
    dgamma = result()
    dbeta = result()

    def infer(self, first: TensorSpec, *others: TensorSpec) -> list[TensorSpec]:
        names = ("dy", "h") if self.share_normalized else ("x", "dy", "variance", "mean")
        count = 1 + len(others)
        require(count == len(names), f"expected the operands ({', '.join(names)}), but got {count}")
        self.check(first, **dict(zip(names[1:], others)))
        params = self.params_spec(first)
        require(self.shape_gamma == params.shape, f"shape_gamma must be {list(params.shape)}")
        return [params, params]

    def evaluate(self, *operands: Array) -> tuple[Array, Array]:
        if self.share_normalized:
            return self.evaluate_dparams(operands[1], operands[0])
        x, dy, variance, centre = operands
        return self.evaluate_dparams(self.evaluate_h(x, variance, centre), dy)

    def decompose(self) -> list[Term]:
        if self.share_normalized:
            return self.build_dparams(self.operands[1], self.operands[0])
        x, dy, variance, centre = self.operands
        return self.build_dparams(self.build_h(x, variance, centre)[0], dy)
