"""ONNX's recurrent layers and loops have gradients for their weights. docs/training.md trains an LSTM."""

import numpy as np
import onnx
import pytest

import netwright as nw
from tests.autodiff.gradient_cases import assert_matches_differences, inputs_for, with_cotangents

PYTORCH = {
    "RNN": [0.3532681, 0.0457724],
    "GRU": [-0.0225306, 0.0501078, 0.0851281, -0.0117457, 0.0184777, 0.0787171],
    "LSTM": [-0.0031936, -0.0071151, -0.0017075, 0.0059768, 0.0005703, 0.0008073, -0.0002533, -0.0032996],
}
"""The gradient of R, as PyTorch gives it in f64 for packed sequences."""


def parsed(text):
    return onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17]>' + text)


def wave(start, *shape):
    return np.sin(start + np.arange(np.prod(shape))).reshape(shape)


@pytest.mark.parametrize(("kind", "backend"), [("RNN", "native"), ("GRU", "reference"), ("LSTM", "reference")])
def test_a_bidirectional_layer_with_lengths_matches_pytorch(kind, backend):
    gates, options = len(PYTORCH[kind]) // 2, ", linear_before_reset = 1" * (kind == "GRU")
    model = parsed(f"""g (float[T, N, 1] x, int32[N] lengths) => (float[T, 2, N, 1] y) {{
        y = {kind} <hidden_size = 1, direction = "bidirectional"{options}> (x, W, R, B, lengths)
    }}""")
    for name, x in {"W": wave(1, 2, gates, 1), "R": wave(2, 2, gates, 1), "B": wave(3, 2, 2 * gates)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(x), name))
    model = nw.training.with_loss(model, lambda tensors: nw.ops.reduce_mean((tensors["y"] - 1) ** 2, axes=range(4)))
    found = nw.compile(nw.grad(model, "R"), backend).run({"x": np.float32(wave(4, 3, 2, 1)), "lengths": [3, 2]})
    np.testing.assert_allclose(found["R.grad"].ravel(), PYTORCH[kind], atol=1e-6)


LOOPS = {
    "scan": """h, y = Scan <num_scan_inputs = 1, body = b (double[2] a, double[2] row) => (double[2] c, double[2] d) {
        p = Mul(a, row) c = Sin(p) d = Mul(c, w) }> (w, x)""",
    "stops_early": """most = Constant <value = int64 {9}> () go = Constant <value = bool {1}> ()
        h, y = Loop <body = b (int64 i, bool on, double[2] a) => (bool more, double[2] c, double[2] d) {
        one = Constant <value = int64 {1}> () more = Less(i, one) row = Gather(x, i) p = Mul(a, row) c = Sin(p)
        d = If <then_branch = t () => (double[2] e) { e = Mul(c, w) },
                else_branch = f () => (double[2] e) { e = Exp(c) }> (more) }> (most, go, w)""",
}


@pytest.mark.parametrize("name", LOOPS)
def test_a_loop_matches_finite_differences(name):
    module = nw.load(parsed(f"g (double[N, 2] x, double[2] w) => (double[2] h, double[?, 2] y) {{ {LOOPS[name]} }}"))
    inputs, cotangents = inputs_for(module)
    found = nw.compile(nw.grad(module)).run(with_cotangents(inputs, cotangents))
    assert_matches_differences(module, found, inputs, cotangents)
