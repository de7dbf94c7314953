"""The gradient of layer norm: whole, split, and by finite differences."""

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.testing import assert_close, assert_rewrites, assert_same_numbers
from tests.helpers import BACKENDS, after, normal, op_names

SPLIT, SHARED = "layer-norm-grad-split", "layer-norm-grad-split{share-normalized=true}"
FULL_SIZE = pytest.mark.parametrize(("shape", "axis"), [((1, 64, 112, 112), 1), ((1, 112, 112, 64), -1)])


def attributes(norm_axis, params_axis):
    return {"begin_norm_axis": norm_axis, "begin_params_axis": params_axis, "epsilon": 1e-3}


def operands(shape, norm_axis, params_axis, dtype=np.float32):
    x, dy, gamma = (normal(*s, seed=i).astype(dtype) for i, s in enumerate([shape, shape, shape[params_axis:]]))
    axes = tuple(range(len(shape)))[norm_axis:]
    return {
        "x": x,
        "dy": dy,
        "variance": x.var(axes, keepdims=True),
        "mean": x.mean(axes, keepdims=True),
        "gamma": gamma,
    }


def whole(params):
    return lambda x, dy, variance, mean, gamma: ops.layer_norm_grad(x, dy, variance, mean, gamma, **params)


def finite_differences(inputs, params):
    """Of sum(dy * layer_norm(x, gamma, beta)), in each element of x, gamma and beta."""
    point = {"x": inputs["x"], "gamma": inputs["gamma"], "beta": np.zeros_like(inputs["gamma"])}
    graph = nw.trace(lambda x, gamma, beta: ops.layer_norm(x, gamma, beta, **params)[0], *point.values())
    forward = nw.compile(graph, "reference")

    def loss(name, index, step):
        moved = point[name].copy()
        moved[index] += step
        return (forward.run(point | {name: moved})["output0"] * inputs["dy"]).sum()

    def slopes(name):
        values = [(loss(name, i, 1e-6) - loss(name, i, -1e-6)) / 2e-6 for i in np.ndindex(point[name].shape)]
        return np.reshape(values, point[name].shape)

    return [slopes(name) for name in point]


@pytest.mark.parametrize("axes", [(1, 1), (-1, -1), (1, 2), (2, 1), (0, 0), (0, 2), (2, 0)])
def test_all_forms_agree_with_finite_differences(axes):
    inputs, params = operands((2, 3, 4), *axes, np.float64), attributes(*axes)
    expected, graph = finite_differences(inputs, params), nw.trace(whole(params), *inputs.values())
    for module in (graph, after(SPLIT, graph), after(SHARED, graph)):
        for backend in BACKENDS:
            for got, wanted in zip(nw.compile(module, backend).run(inputs).values(), expected, strict=True):
                assert_close(got, wanted, tolerance=1e-7)


@FULL_SIZE
def test_split_at_full_size(shape, axis):
    inputs, params = operands(shape, axis, axis), attributes(axis, axis)

    def halves(x, dy, variance, mean, gamma):
        dgamma, dbeta = ops.layer_norm_beta_gamma_backprop(x, dy, variance, mean, shape_gamma=gamma.shape, **params)
        return ops.layer_norm_x_backprop(x, dy, variance, mean, gamma, **params), dgamma, dbeta

    split = assert_rewrites(whole(params), SPLIT, halves, *inputs.values(), inputs=inputs)
    assert_same_numbers(split, after("lower", split), inputs=inputs)


@FULL_SIZE
def test_shared_split_at_full_size(shape, axis):
    inputs, params = operands(shape, axis, axis), attributes(axis, axis)

    def halves(x, dy, variance, mean, gamma):
        shared = params | {"share_normalized": True}
        dx, h = ops.layer_norm_x_backprop(x, dy, variance, mean, gamma, **shared)
        return dx, *ops.layer_norm_beta_gamma_backprop(dy, h, shape_gamma=gamma.shape, **shared)

    split = assert_rewrites(whole(params), SHARED, halves, *inputs.values(), inputs=inputs)
    assert_same_numbers(split, after("lower", split), inputs=inputs)


def test_f16_is_summed_in_f32():
    # In f16, a running sum of ones stops at 2048.
    inputs = operands((4096, 2), 1, 1, np.float16) | {"dy": np.ones((4096, 2), np.float16)}
    module = after(SPLIT, nw.trace(whole(attributes(1, 1)), *inputs.values()))
    assert "nn.layer_norm_grad" not in op_names(module)
    for backend in BACKENDS:
        assert nw.compile(module, backend).run(inputs)["output2"].tolist() == [4096, 4096]
