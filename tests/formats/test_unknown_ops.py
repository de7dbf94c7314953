"""Functions that a model defines, and ops that nothing defines."""

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.dialects.nn import opaque
from tests import oracle
from tests.helpers import BACKENDS, normal, op_names, reparsed, unregistering

HEADER = '<ir_version: 10, opset_import: ["" : 18, "my" : 1]>\n'
FUNCTION = '<domain: "my", opset_import: ["" : 18, "my" : 1]>\n'


def model(text):
    return onnx.parser.parse_model(HEADER + text)


@pytest.mark.parametrize("backend", BACKENDS)
def test_local_functions_nest_and_pass_attributes_on(backend):
    source = model(
        "g (float[N,3] x) => (float[N,3] y, float[N,3] z) { y = my.Outer<slope = 0.5>(x) z = my.Outer(x, x) }"
        f"{FUNCTION} Outer<slope: float = 0.25>(a, low) => (b) {{ c = my.Inner<k: float = @slope>(a) b = Clip(c) }}"
        f"{FUNCTION} Inner<k>(a) => (b) {{ b = LeakyRelu<alpha: float = @k>(a) }}"
    )
    oracle.assert_agrees(nw.compile(source, backend), oracle.session(source), {"x": normal(2, 3)})


def test_a_function_that_calls_itself_is_refused():
    source = model(f"g (float[2] x) => (float[2] y) {{ y = my.F(x) }} {FUNCTION} F(a) => (b) {{ b = my.F(a) }}")
    with pytest.raises(nw.NetwrightError, match="calls itself"):
        nw.load(source)


TYPED = """g (float[N,2] x) => (float[N,2] y) <float[N,2] b, float[2,2] w = {1, 2, 3, 4}, float[2] c = {1, -1}>
{ a = Identity(x) b = my.Scale<by = 3.0>(a) p = MatMul(b, w) y = Add(p, c) }"""
UNTYPED = "g (float[N,2] x) => (float[N,2] y) { a = my.Scale<by = 3.0>(x) b = Relu(a) y = my.Blur(b) }"


@pytest.fixture
def register():
    with unregistering():
        yield opaque.opaque_kernel


def scale_by(x, by):
    return x * by


def too_short(x, by):
    return x[1:]


def test_passes_work_around_an_unknown_op():
    optimized = reparsed(nw.optimize(model(TYPED)))
    assert [name for name in op_names(optimized) if name.startswith("nn.") and name != "nn.constant"] == [
        "nn.opaque",
        "nn.fc",
    ]


@pytest.mark.parametrize("backend", BACKENDS)
def test_one_error_lists_every_missing_op(backend):
    module = reparsed(nw.optimize(model(UNTYPED)))
    with pytest.raises(nw.NetwrightError, match=r"unsupported ops: my.Blur, my.Scale$"):
        nw.compile(module, backend)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_registered_kernel_runs(register, backend):
    register("my.Scale")(scale_by)
    x = np.float32([[1, 0], [0, 1]])
    assert nw.compile(reparsed(nw.load(model(TYPED))), backend).run({"x": x})["y"].tolist() == [[4, 5], [10, 11]]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_kernel_may_bring_its_inference(register, backend):
    source = model(UNTYPED.replace("my.Blur", "Neg"))
    register("my.Scale")(scale_by)
    with pytest.raises(nw.NetwrightError, match=r"does not state the result types of my.Scale"):
        nw.compile(source, backend)
    register("my.Scale", infer=lambda x, by: x)(scale_by)
    assert nw.compile(source, backend).run({"x": [[1.0, -1.0]]})["y"].tolist() == [[-3, 0]]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_result_of_another_shape_than_stated_is_refused(register, backend):
    register("my.Scale")(too_short)
    with pytest.raises(nw.NetwrightError, match=r"node 'b'.*gave the shape"):
        nw.compile(model(TYPED), backend).run({"x": normal(3, 2)})
