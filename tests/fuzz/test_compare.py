"""The comparison excuses what rounding explains, element by element, and nothing else."""

import numpy as np
import onnx
import pytest

from netwright.dialects import nn
from tests.fuzz.compare import Judge
from tests.fuzz.runtime import in_onnx_runtime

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


def judge_of(text, **inputs):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> {text}')
    return Judge(model, inputs, in_onnx_runtime(model)(inputs))


@pytest.mark.parametrize(("result", "passes"), [(20000, True), (np.inf, False), (21000, False)])
def test_an_overflow_inside_a_node_of_f16_is_no_excuse(result, passes):
    graph = "g (float16[1, 4] x) => (float16[1, 1] y) { y = Gemm<alpha = 0.125, transB = 1>(x, x) }"
    judge = judge_of(graph, x=np.full((1, 4), 200, np.float16))
    assert (judge.fault({"y": np.float16([[result]])}) is None) == passes


def test_an_overflow_between_nodes_of_f16_is_one():
    judge = judge_of("g (float16[1] x) => (float16[1] y) { p = Mul(x, x) y = Sqrt(p) }", x=np.float16([300]))
    assert judge.fault({"y": np.float16([np.inf])}) is judge.fault({"y": np.float16([300])}) is None


def test_a_reference_that_is_wrong_in_f16_does_not_excuse_itself(monkeypatch):
    monkeypatch.setattr(nn.SqrtOp, "WIDENS", False)
    monkeypatch.setattr(nn.SqrtOp, "evaluate", lambda op, x: np.sqrt(x) * (x.dtype != np.float16))
    judge = judge_of("g (float16[1] x) => (float16[1] y) { y = Sqrt(x) }", x=np.float16([4]))
    assert "is 0.0 at [0], not 2.0" in judge.fault({"y": np.float16([0])})


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([np.float32([1]), np.float32([1])], None),
        ([np.float32([1]), np.float32([2])], "y[1] is 2.0 at [0], not 1.0"),
        ([np.float32([1])], "y is [float32[1]], not [float32[1], float32[1]]"),
        (None, "y is None, not [float32[1], float32[1]]"),
    ],
)
def test_a_sequence_is_held_to_its_length_and_elements(result, message):
    judge = judge_of("g (float[1] x) => (seq(float[1]) y) { y = SequenceConstruct(x, x) }", x=np.float32([1]))
    fault = judge.fault({"y": result})
    assert (fault and fault.partition(":")[0]) == message
