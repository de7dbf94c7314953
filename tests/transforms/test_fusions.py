"""Fused ops against ONNX Runtime, and under other kernels."""

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.eager import OpDescription
from netwright.runtime.scope import Scope
from netwright.runtime.tensor import Tensor
from netwright.testing import assert_close
from tests.helpers import BACKENDS, after, normal, onnx_model, op_names
from tests.oracle import assert_agrees, session

X = "float[N,2,S,4] x"
KEEP = np.array([[1, 0, 1], [0, 0, 0], [1, 1, 1]], bool)


@pytest.mark.parametrize(
    ("node", "fused"),
    [
        ("HardSwish(x)", "nn.hard_swish"),
        ("Swish(x)", "nn.silu"),
        ("Swish<alpha = 2.0>(x)", "nn.sigmoid"),
        ("RMSNormalization<axis = -2, epsilon = 0.5>(x, gamma)", "nn.rms_norm"),
        ("Attention(x, x, x)", "nn.attention"),
        ("Attention<is_causal = 1, scale = 0.3>(x, x, x)", "nn.attention"),
        ("Attention(x, x, x, keep)", "nn.attention"),
    ],
)
def test_onnx_ops_become_fused_ops(node, fused):
    model = onnx_model(X, f"y = {node}", "float[N,2,S,4] y", opset=24, gamma=normal(4), keep=KEEP)
    assert fused in op_names(nw.optimize(nw.load(model)))
    for backend in BACKENDS:
        assert_agrees(nw.compile(model, backend), session(model), {"x": 3 * normal(2, 2, 3, 4)})


@pytest.mark.parametrize(
    ("params", "hidden_row", "nan_row"),
    [
        ({}, np.nan, np.nan),
        ({"fill": -1e30}, 2, np.nan),
        ({"zero_rows": "masked"}, 0, np.nan),
        ({"zero_rows": "nan"}, 0, 0),
    ],
)
@pytest.mark.parametrize("backend", BACKENDS)
def test_rows_without_weights(backend, params, hidden_row, nan_row):
    q, k, v = np.float32([[[1], [1], [np.nan]], [[0], [np.nan], [0]], [[1], [3], [2]]])
    module = nw.trace(lambda *inputs: ops.attention(*inputs, **params), q, k, v, KEEP)
    model = nw.compile(module, backend)
    (y,) = model.run({input.name: x for input, x in zip(model.signature.inputs, (q, k, v, KEEP))}).values()
    assert_close(y, np.float32([[1.5], [hidden_row], [nan_row]]))


def test_an_epilogue_follows_its_layer_to_another_precision():
    x, w = normal(3, 4), normal(4, 4)
    module = nw.trace(lambda x: ops.fc(x, ops.constant(w), x, has_residual=True, activation="clip", high=1.0), x)
    placed = after("select-kernels{places=host/f16,host}", module)
    (fc,) = (op for op in placed.walk() if op.name == "nn.fc")
    assert "f16" in str(fc.residual.type)
    (y,) = nw.compile(placed).run({"x": x}).values()
    assert_close(y, np.minimum(x @ w + x, 1), tolerance=1e-2)


def test_an_eager_fc_takes_a_residual_without_a_bias():
    scope, x, w = Scope(), normal(3, 4), normal(4, 4)
    scope["x"], scope["w"] = Tensor(x), Tensor(w)
    inputs = {"x": "x", "weight": "w", "residual": "x"}
    OpDescription("nn.fc", inputs, {"result": "y"}, {"has_residual": True, "activation": "relu"}).attach(scope).run()
    assert_close(scope["y"].numpy(), np.maximum(x @ w + x, 0))
