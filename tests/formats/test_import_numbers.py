"""The import rules for element-wise maths, casts and quantisation, on both back ends."""

from pathlib import Path

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import netwright as nw
from netwright.dialects import nn
from netwright.formats.onnx.importer.rules.packed import _FORMATS
from netwright.testing import assert_close
from tests.formats.import_cases import SIZES, SPECIAL, X3, Cases, check, each
from tests.helpers import BACKENDS, assert_same_bits, onnx_model

CASES = Cases()
case = CASES.add


def codes(dtype, *shape):
    return np.random.default_rng(shape).integers(-60, 60, shape).astype(dtype)


def results(model, **inputs):
    return [nw.compile(model, backend).run(inputs)["y"] for backend in BACKENDS]


UNARY = "Round Sign IsInf Atan Asinh Softplus Elu Selu Celu<alpha=2.0> Shrink<bias=0.3> ThresholdedRelu"
case("float[9] x", *each(f"{op}(x)" for op in UNARY.split()), opset=12, feed={"x": SPECIAL})
case(X3, *each(["Tan(x)", "Softsign(x)", "Mean(x, x, x)", "LogSoftmax(x)", "LogSoftmax<axis=2>(x)"]), opset=8)
case("int32[N,4] a, int32[4] b", *each(["Sign(a)", "BitwiseNot(a)", *(f"Bitwise{op}(a, b)" for op in ("And", "Or"))]))
case("uint8[N,4] a", *each(f'BitShift<direction="{way}">(a, b)' for way in ("LEFT", "RIGHT")), b=np.uint8([0, 1, 3, 7]))
case("uint8[N,4] x", *each(["Sign(x)", "Shrink<lambd=3.5, bias=2.0>(x)"]))
case("float[N,1] a, float[M] b", "y = Mod<fmod=1>(a, b)")
SUMS = [f"Reduce{name}" for name in ("L1", "L2", "SumSquare", "LogSum", "LogSumExp")]
case(X3, *each(f"{op}<axes=[0, -1], keepdims=0>(x)" for op in SUMS), opset=11, sizes=[*SIZES, (0, 2)])
case(X3, *each(f"{op}(x)" for op in SUMS))
case(X3, "y, mask = Dropout(x, ratio, training)", "y, mask", ratio=0.0, training=True)
case(X3, "y, scale, zero = DynamicQuantizeLinear(x)", "y, scale, zero", opset=11)
for form, shape, opset in [("", (), 10), ("<axis=-1>", (4,), 13), ("<axis=1, block_size=3>", (2, 2), 21)]:
    pair = f"q = QuantizeLinear{form}(x, s, z) y = DequantizeLinear{form}(q, s, z)"
    parameters = {"s": np.float32(codes(int, *shape) % 7 + 1) / 256, "z": codes("i1", *shape)}
    case("float[2,4] x" if opset == 21 else X3, pair, "q, y", opset, **parameters)
ZEROS = {"xz": np.uint8(7), "wz": np.uint8([1, 2, 3]), "yz": np.uint8(100)}
SCALES = {"xs": 0.5, "ws": [0.25, 0.125, 0.5], "ys": 512.0}
OPERANDS = "(x, xs, xz, w, ws, wz, ys, yz"
nodes = each(["MatMulInteger(x, w, xz, wz)", f"QLinearMatMul{OPERANDS})"])
case("uint8[N,M,4] x", *nodes, opset=10, w=codes("u1", 4, 3), **ZEROS, **SCALES)
case("uint8[N,M] x, uint8[M,3] w", "y = MatMulInteger(x, w)")
nodes = each(["ConvInteger<pads=[1, 1, 0, 1]>(x, w, xz, xz)", f"QLinearConv<pads=[1, 1, 1, 0]>{OPERANDS}, b)"])
weights = {"w": codes("u1", 3, 2, 2, 2), "b": codes("i4", 3)}
case("uint8[1,2,N,M] x", *nodes, opset=10, **weights, **ZEROS | {"wz": np.uint8([9, 9, 9])}, **SCALES)


@pytest.mark.parametrize(("model", "sizes", "feed"), CASES)
def test_agrees(model, sizes, feed):
    check(model, sizes, feed)


@pytest.mark.parametrize("op", ["Tan", "Asin", "Acos", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh"])
def test_formulas_keep_their_digits(op):
    sizes = np.float32([0, 1e-30, 1e-4, 0.5, 0.99999, 1, 1.00001, 3, 89.2, 1e6, 3e38, np.inf, np.nan])
    x = np.concatenate([sizes, -sizes])
    with np.errstate(all="ignore"):
        expected = getattr(np, op.lower().replace("a", "arc", op[0] == "A"))(np.float64(x)).astype(np.float32)
    for y in results(onnx_model("float[N] x", f"y = {op}(x)"), x=x):
        np.testing.assert_allclose(y, expected, rtol=1e-6)


def test_floored_remainder_of_zero_has_the_sign_of_the_divisor():
    x, d = np.float32([0, -0.0, 4, -3, 3]), np.float32([-2, 2, -2, np.inf, -2])
    for y in results(onnx_model("float[N] x, float[N] d", "y = Mod(x, d)", opset=28), x=x, d=d):
        assert_same_bits(y, np.float32([-0.0, 0, -0.0, np.inf, -1]))


@pytest.mark.parametrize("depth", [257, 1001, 40001])
def test_integer_sums_are_exact_beyond_the_digits_of_f32(depth):
    x = np.full((1, depth), 255, np.uint8)
    for y in results(onnx_model(f"uint8[1,{depth}] x", "y = MatMulInteger(x, w)", w=x.T), x=x):
        assert_same_bits(y, np.array([[depth * 255 * 255]]).astype(np.int32))


@pytest.mark.parametrize(("mode", "expected"), [("up", [1, 2, 2]), ("down", [1, 1, 1]), ("nearest", [1, 1, 2])])
def test_rounding_to_a_power_of_two(mode, expected):
    model = onnx_model("float[N] x", f'y = Cast<to=24, round_mode="{mode}", saturate=0>(x)', opset=24)
    for y in results(model, x=np.float32([1, 1.25, 1.5, 0, np.inf])):
        np.testing.assert_array_equal(y.astype(np.float32), [*expected, np.nan, np.nan])


def test_a_quantised_weight_stays_quantised():
    module = nw.optimize(Path(__file__).parents[1] / "cases" / "quantize-pair-is-not-identity.onnxtxt")
    arrays = [op.data.array for op in module.walk() if isinstance(op, nn.ConstantOp)]
    assert [array.dtype for array in arrays if array.shape == (4, 3)] == [np.int8]


@pytest.mark.parametrize("name", _FORMATS)
def test_packed_formats(name):
    """ONNX Runtime lacks the op."""
    x = np.random.default_rng(0).integers(256, size=3 * sum(_FORMATS[name].fields), dtype=np.uint8)
    call = f'y = DequantizePacked<format="{name}", shape=[3, {_FORMATS[name].elements}]>(x)'
    model = onnx_model(f"uint8[{x.size}] x", call, opset=29)
    with np.errstate(all="ignore"):
        (expected,) = ReferenceEvaluator(model).run(None, {"x": x})
    for y in results(model, x=x):
        np.testing.assert_array_equal(y, expected)


@pytest.mark.parametrize(
    ("inputs", "nodes"),
    [
        ("float[N,M] x", "y = LogCumSumExp<axis=1>(x)"),
        ("float[N,M] x", "m = Mish(x) y = Swish(m)"),
        ("float[N,M] x", "t = Unsqueeze(x, zero) y = Gemm<transA=1>(t, x)"),
        ("uint8[N,M] x", "y = Pack<bits=3>(x)"),
        ("uint8[N,M] x", "p = Pack<bits=3>(x) s = Shape(x) n = Gather(s, one) y = Unpack<bits=3>(p, n)"),
    ],
)
def test_newest_opset_on_symbolic_sizes(inputs, nodes):
    model = onnx_model(inputs, nodes, opset=29, zero=[0], one=1)
    compiled = [nw.compile(model, backend) for backend in BACKENDS]
    for shape in [(1, 1), (2, 5), (2, 0)]:
        x = (codes(int, *shape) % 8).astype(np.uint8 if "uint8" in inputs else np.float32)
        (expected,) = ReferenceEvaluator(model).run(None, {"x": x})
        for each_model in compiled:
            assert_close(each_model.run({"x": x})["y"], expected)


@pytest.mark.parametrize(
    ("name", "dtype", "opset", "largest"),
    [("float", "f4", 10, 2.0**128 - 2.0**104), ("float16", "f2", 10, np.inf), ("float16", "f2", 13, 65504)],
)
def test_a_bound_that_clip_leaves_out_is_the_largest_number(name, dtype, opset, largest):
    for y in results(onnx_model(f"{name}[2] x", "y = Clip(x)", opset=opset), x=np.array([-np.inf, np.inf], dtype)):
        assert y.tolist() == [-largest, largest]
