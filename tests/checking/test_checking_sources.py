"""The check of models that hold sequences or optionals, or whose ranks come from data."""

import pytest

from netwright.checking import ResultsDiffer
from netwright.checking.sources import SourceBaseline
from netwright.formats.onnx.importer.model import OnnxModel
from tests.helpers import normal, onnx_model

BY_SIGN = """s = ReduceMin<keepdims = 0>(x) c = Greater(s, far)
    y = If(c)<then_branch = t () => (p) { a = Sin(x) p = Unsqueeze(a, first) },
              else_branch = e () => (q) { q = Neg(x) }>"""
BY_PRESENCE = """c = OptionalHasElement(o)
    y = If(c)<then_branch = t () => (p) { p = OptionalGetElement(o) }, else_branch = e () => (q) { q = Sin(x) }>"""
PAIR = "a = Sin(x) y = SequenceConstruct(x, a)"
CASES = {
    "rank from data": ("float[N] x", BY_SIGN, "Sin", "Cos", "output 'y'"),
    "axis from an input": ("float[N, 3] x, int64 k", "a = Sin(x) y = CumSum(a, k)", "Sin", "Cos", "output 'y'"),
    "target from an input": ("float[5, 7] x, int64[2] k", "a = Sin(x) y = Reshape(a, k)", "Sin", "Cos", "output 'y'"),
    "unknown rank": ("float[] x", "y = Softmax<axis = -1>(x)", "-1", "1", "output 'y'"),
    "unknown rank and size": ("float[] x", "a = Sin(x) y = MatMul(a, w)", "Sin", "Cos", "output 'y'"),
    "item": ("float[N] x", PAIR, "Sin", "Cos", "item 1 of output 'y'"),
    "length": ("float[N] x", PAIR, "(x, a)", "(x, a, a)", "a sequence of 3, not a sequence of 2"),
    "sequence input": ("seq(float[N]) x", "y = SequenceAt(x, last)", "last", "zero", "output 'y'"),
    "empty optional": ("optional(float[N]) o, float[N] x", BY_PRESENCE, "Sin", "Cos", "output 'y'"),
}


def source(inputs, nodes):
    return OnnxModel(onnx_model(inputs, nodes, far=50.0, first=[0], zero=0, last=-1, w=normal(77, 2)))


@pytest.mark.parametrize(("inputs", "nodes", "right", "wrong", "message"), CASES.values(), ids=CASES)
def test_a_fault_is_found(inputs, nodes, right, wrong, message):
    original = source(inputs, nodes)
    baseline = SourceBaseline(original, lambda: original, {}, {})
    assert baseline.check(original).endswith("of inputs")
    with pytest.raises(ResultsDiffer, match=message):
        baseline.check(source(inputs, nodes.replace(right, wrong)))
