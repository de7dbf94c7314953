"""The faster forms that lowering and the emitter use keep an op's meaning, for large, infinite and NaN inputs too."""

import math

import numpy as np
import pytest

import netwright as nw
from netwright.testing import assert_close
from tests import oracle
from tests.helpers import normal, onnx_model, parse

SPECIAL = np.array([np.nan, np.inf, -np.inf, 3e38, -3e38, 1e20, -1e20, 1e4, -1e4, 30, -30, 0, 1e-30], np.float32)


def both(module, **inputs):
    """The outputs on NumPy, each with the reference back end's."""
    return zip(*(nw.compile(module, backend).run(inputs).values() for backend in ("numpy", "reference")))


@pytest.mark.parametrize("form", ["none", "tanh"])
def test_gelu(form):
    model = onnx_model("float[N] x", f'y = Gelu <approximate = "{form}"> (x)', opset=20)
    x = np.linspace(-14, 14, 70_001, dtype=np.float32)
    wide = x.astype(np.float64)
    if form == "tanh":
        step = np.tanh(math.sqrt(2 / math.pi) * (wide + 0.044715 * wide**3))
    else:
        step = np.vectorize(math.erf)(wide / math.sqrt(2))
    np.testing.assert_allclose(nw.compile(model).run({"x": x})["y"], wide / 2 * (1 + step), rtol=4e-7, atol=4e-7)
    for actual, expected in both(model, x=SPECIAL):
        np.testing.assert_allclose(actual, expected, rtol=4e-7)


def test_clips():
    nodes = "a = Relu(x) b = Clip(x, low, high) c = Clip(x, high, low) d = Min(x, high) e = Max(x, nan) f = Min(a, x)"
    model = onnx_model("float[N] x", nodes, "a, b, c, d, e, f", low=-1.0, high=6.0, nan=math.nan)
    for actual, expected in both(model, x=SPECIAL):
        np.testing.assert_array_equal(actual, expected)


def test_a_long_sum_stays_accurate():
    model = onnx_model("float[1, N] x", "y = ReduceSum(x, axes)", axes=[1])
    total = nw.compile(model).run({"x": np.full((1, 4_000_000), 0.1, np.float32)})["y"]
    np.testing.assert_allclose(total, 400_000, rtol=1e-6)


@pytest.mark.parametrize("mask_type", ["f32", "i1"])
@pytest.mark.parametrize("zero_rows", ["none", "masked", "nan"])
def test_attention(mask_type, zero_rows):
    rows, keys = "tensor<3x4x2xf32>", "tensor<3x?x2xf32, #nn.sizes<T>>"
    module = parse(f"""
        func.func @main(%q: {rows}, %k: {keys}, %v: {keys}, %m: tensor<4x?x{mask_type}, #nn.sizes<T>>) -> {rows} {{
          %y = nn.attention %q, %k, %v, %m {{scale = 0.5, zero_rows = "{zero_rows}"}}
          return %y : {rows}
        }}""")
    q, k, v, seen = normal(3, 4, 2), normal(3, 5, 2), normal(3, 5, 2, seed=1), normal(4, 5) > 0
    q[1, 1], q[1, 2], q[0, 3], v[2, 0, 0], seen[0], seen[1:, 1] = np.nan, np.inf, 1e30, np.inf, False, True
    mask = seen if mask_type == "i1" else np.where(seen, 0, -np.inf).astype(np.float32)
    for count in (5, 0):
        for actual, expected in both(module, q=q, k=k[:, :count], v=v[:, :count], m=mask[:, :count]):
            assert_close(actual, expected)


@pytest.mark.parametrize(
    "window", ["pads = [1, 1, 1, 1]", "strides = [2, 2], pads = [0, 1, 2, 0]", "dilations = [1, 2]"]
)
def test_a_depthwise_block_on_an_image(window):
    nodes = f"a = Conv(x, expand, b) r = Clip(a, low, high) y = Conv <group = 24, {window}> (r, w, b)"
    weights = {"expand": normal(24, 3, 1, 1), "w": normal(24, 1, 3, 3), "b": normal(24), "low": 0.0, "high": 6.0}
    model = onnx_model("float[N, 3, H, W] x", nodes, **weights)
    compiled, session = nw.compile(model), oracle.session(model)
    assert "np.einsum" in compiled.source
    for shape in [(2, 3, 9, 7), (1, 3, 3, 5)]:
        oracle.assert_agrees(compiled, session, {"x": normal(*shape)})


@pytest.mark.parametrize("backend", ["reference", "numpy"])
def test_minus_infinity_to_the_power_of_a_half(backend):
    model = onnx_model("float[N] x, float given", "a = Pow(x, half) b = Pow(x, given)", "a, b", half=0.5)
    for y in nw.compile(model, backend).run({"x": [-np.inf, np.inf, 4, -4], "given": 0.5}).values():
        np.testing.assert_array_equal(y, [np.inf, np.inf, 2, np.nan])


def test_silu():
    model = parse("func.func @f(%x: tensor<13xf32>) -> tensor<13xf32> { %y = nn.silu %x  return %y : tensor<13xf32> }")
    for actual, expected in both(model, x=SPECIAL):
        np.testing.assert_allclose(actual, expected, rtol=4e-7)


@pytest.mark.parametrize("batch", [0, 1, 3])
def test_many_rows_meet_a_small_matrix(batch):
    weight, x = normal(40, 50), normal(batch, 601, 40)
    compiled = nw.compile(onnx_model("float[N, 601, 40] x", "y = MatMul(x, w)", w=weight))
    assert "multiply_rows(" in compiled.source
    assert_close(compiled.run({"x": x})["y"], x @ weight)
