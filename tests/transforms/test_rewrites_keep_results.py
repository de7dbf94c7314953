"""Results that hang on a last bit, a NaN or the width of a type are the same after optimising."""

import numpy as np
import onnx.reference
import pytest

from netwright.formats.onnx.exporter import export
from tests import oracle
from tests.formats.test_export import assert_same_results, op_types, optimized
from tests.helpers import assert_same_bits, normal, onnx_model, parse


def assert_identical(original, x, opset=None):
    got, wanted = (oracle.session(each).run(None, {"x": x})[0] for each in (optimized(original, opset), original))
    assert_same_bits(got, wanted)


SCALED = {
    "chain": "a = Mul(x, pi) b = Mul(a, up)",
    "quotient": "a = Div(x, third) b = Mul(a, up)",
    "input": "a = Mul(x, up) b = MatMul(a, row)",
    "output": "a = MatMul(x, row) b = Mul(a, up)",
    "alpha": "a = Mul(x, up) t = Transpose(x) b = MatMul(t, a)",
}
MAGNIFIED = {
    "sin": "y = Sin(b)",
    "far": "c = Add(b, pi) d = Transpose(c) y = Cos(d)",
    "kept": "y = Mod<fmod=1>(b, pi)",
    "floor": "c = Mul(b, b) y = Floor(c)",
}


@pytest.mark.parametrize(("scaled", "magnified"), [*((x, "sin") for x in SCALED), *(("chain", x) for x in MAGNIFIED)])
def test_arithmetic_keeps_its_order_where_the_last_bit_shows(scaled, magnified):
    nodes = f"{SCALED[scaled]} {MAGNIFIED[magnified]}"
    original = onnx_model("float[64, 1] x", nodes, pi=np.pi, up=300.7, third=1 / 3, row=normal(1, 3))
    assert_identical(original, normal(64, 1) * 10)


def test_a_scale_that_prevents_an_overflow_stays_before_the_product():
    original = onnx_model("float[1, 1] x", "a = Mul(x, down) y = MatMul(a, x)", down=1e-25)
    assert_identical(original, np.array([[1e25]], np.float32))


def test_a_shift_before_a_large_scale_keeps_its_digits():
    nodes = "a = Sub(x, mean) b = Div(a, spread) y = MatMul(b, w)"
    original, x = onnx_model("float[5, 8] x", nodes, mean=10.0, spread=1e-4, w=normal(8, 3)), 10 + normal(5, 8) / 1e4
    assert_same_results(optimized(original), original, {"x": x})


@pytest.mark.parametrize("op_type", ["ArgMax", "ArgMin"])
def test_the_index_of_an_extreme_stays_beside_a_nan(op_type):
    x = np.array([[1, np.nan, 3], [np.nan, 2, 1], [3, 1, np.nan]], np.float32)
    assert_identical(onnx_model("float[n, c] x", f"y = {op_type}<axis=1>(x)"), x)


@pytest.mark.parametrize("centring", ["m = ReduceMean(x, last) d = Sub(x, m)", "d = Identity(x)"])
def test_a_norm_of_f64_keeps_its_digits(centring):
    nodes = f"{centring} s = Mul(d, d) v = ReduceMean(s, last) e = Add(v, eps) r = Sqrt(e) y = Div(d, r)"
    original, x = onnx_model("double[1, 3] x", nodes, last=[-1], eps=np.float64(2**-10)), 1e9 + np.arange(3.0)[None]
    got, wanted = (
        onnx.reference.ReferenceEvaluator(m).run(None, {"x": x}) for m in (optimized(original, 23), original)
    )
    np.testing.assert_allclose(got, wanted, rtol=1e-14)


def test_a_norm_that_came_as_a_node_of_f64_stays_one():
    original = onnx_model("double[2, 3] x, double[3] g", "y = LayerNormalization(x, g)")
    assert op_types(optimized(original)) == ["LayerNormalization"]


def test_a_cast_to_four_bits_rounds_toward_zero():
    module = parse("""func.func @main(%x: tensor<4xf32> {nw.name = "x"}) -> tensor<4xf32> {
      %codes = nn.cast %x {to = i4}
      %y = nn.cast %codes {to = f32}
      return %y : tensor<4xf32>
    }""")
    x = np.array([1.7, -2.6, 0.5, 3.5], np.float32)
    assert oracle.session(export(module, 21).whole()).run(None, {"x": x})[0].tolist() == [1, -2, 0, 3]
