"""The comparison excuses what rounding explains, element by element, and nothing else."""

import numpy as np
import onnx
import pytest

from tests.fuzz.compare import Judge
from tests.fuzz.stages import in_onnx_runtime

LOWEST = np.finfo(np.float32).min
CANCELLATION = "big = Add(x, z) y = Sub(big, z)"
EDGE = "p = Mul(x, z) y = Floor(p)"
UNDERFLOW = "p = Mul(x, z) y = Log(p)"
MASKED = "s = Add(x, z) y = Softmax(s)"


@pytest.mark.parametrize(
    ("body", "x", "z", "result", "passes"),
    [
        (CANCELLATION, [0.3, 0.7], [1e6, 1], [0.3, 0.7], True),
        (CANCELLATION, [0.3, 0.7], [1e6, 1], [0.3, 0.701], False),
        (EDGE, [0.1, 0.15], [10, 10], [0, 1], True),
        (EDGE, [0.1, 0.15], [10, 10], [1, 0], False),
        (MASKED, [1, 2], [LOWEST, LOWEST], [0.5, 0.5], True),
        (MASKED, [1, 2], [LOWEST, LOWEST], [0.269, 0.731], False),
        (UNDERFLOW, [1e-20, 1], [1e-20, 1], [-np.inf, 0], True),
        (UNDERFLOW, [1e-15, 1], [1e-15, 1], [-np.inf, 0], False),
        ("y = Mul(x, z)", [np.inf, 1], [0, 1], [np.nan, 1], True),
        ("y = Mul(x, z)", [np.inf, 1], [0, 1], [0, 1], False),
        ("y = Mul(x, z)", [np.inf, 1], [1, 1], [-np.inf, 1], False),
        ("y = Mul(x, z)", [np.inf, 1], [1, 1], [np.inf, np.nan], False),
    ],
)
def test_judgement(body, x, z, result, passes):
    header = '<ir_version: 8, opset_import: ["" : 17]> g (float[2] x, float[2] z) => (float[2] y)'
    model = onnx.parser.parse_model(f"{header} {{ {body} }}")
    inputs = {"x": np.float32(x), "z": np.float32(z)}
    judge = Judge(model, inputs, in_onnx_runtime(model)(inputs))
    assert (judge.fault({"y": np.float32(result)}) is None) == passes
