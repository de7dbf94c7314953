"""Split the gradient of layer norm in two, and check both the new graph and its numbers."""

import numpy as np

import netwright as nw
from netwright import ops
from netwright.testing import assert_rewrites

AXES = {"begin_norm_axis": 1, "begin_params_axis": 2}


def before(x, dy, variance, mean, gamma):
    return ops.layer_norm_grad(x, dy, variance, mean, gamma, **AXES)


def after(x, dy, variance, mean, gamma):
    dx = ops.layer_norm_x_backprop(x, dy, variance, mean, gamma, **AXES)
    dgamma, dbeta = ops.layer_norm_beta_gamma_backprop(x, dy, variance, mean, shape_gamma=gamma.shape, **AXES)
    return dx, dgamma, dbeta


x, dy = np.random.default_rng(0).standard_normal((2, 4, 3, 8), np.float32)
inputs = {
    "x": x,
    "dy": dy,
    "variance": x.var((1, 2), keepdims=True),
    "mean": x.mean((1, 2), keepdims=True),
    "gamma": np.linspace(0.5, 2, 8, dtype=np.float32),
}
print(nw.to_text(assert_rewrites(before, "layer-norm-grad-split", after, *inputs.values(), inputs=inputs)))
