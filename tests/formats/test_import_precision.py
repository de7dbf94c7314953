"""Nothing overflows or rounds on the way to a result that its type can hold. Python's own numbers say what is right."""

import math
from fractions import Fraction
from itertools import product

import ml_dtypes
import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.formats.onnx.exporter import export
from netwright.testing import assert_close
from tests.helpers import BACKENDS, onnx_model

F16, BF16 = np.float16, ml_dtypes.bfloat16
INTEGERS = [np.int32, np.int64, np.uint64]


def results(nodes, outputs="y", opset=22, constants=None, **inputs):
    """On two back ends, and from the optimised file."""
    model = onnx_model("", nodes, outputs, opset, **(constants or {}))
    for name, array in inputs.items():
        code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, code, array.shape))
    yield from (nw.compile(model, backend).run(inputs) for backend in BACKENDS)
    yield nw.compile(export(nw.optimize(model)).whole(), "reference").run(inputs)


def assert_gives(expected, nodes, **options):
    for found in results(nodes, **options):
        assert found["y"].astype(object if found["y"].dtype.kind in "iu" else float).tolist() == expected


def edges(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return sorted({n for n in (low, low + 1, -7, -1, 0, 1, 2, high // 3, high - 1, high) if n >= low})


@pytest.mark.parametrize("dtype", INTEGERS)
def test_mean_of_integers(dtype):
    rows = list(product(edges(dtype), repeat=3))
    expected = [int(Fraction(sum(row), 3)) for row in rows]
    assert_gives(expected, "y = ReduceMean<axes=[1], keepdims=0>(x)", opset=17, x=np.array(rows, dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_norm_of_integers(dtype):
    limits, generator = np.iinfo(dtype), np.random.default_rng(0)
    spread = generator.integers(limits.min, limits.max, (2000, 3), dtype) >> generator.integers(0, 40, (2000, 1), dtype)
    # The squares of the last add up to one less than a square.
    near_squares = [(2 * n * n, 2 * n, 0) for n in (2**14 + 1, 2**29 + 3, 2**31 - 1)]
    rows = [*product(edges(dtype), repeat=3), *spread.tolist(), *near_squares]
    roots = {tuple(row): math.isqrt(sum(n * n for n in row)) for row in rows}
    roots = {row: root for row, root in roots.items() if root <= limits.max}
    assert_gives([*roots.values()], "y = ReduceL2<axes=[1], keepdims=0>(x)", opset=17, x=np.array([*roots], dtype))


def test_log_of_the_sum_of_powers_of_integers():
    x = np.int64([[2**62 + 1] * 3, [-(2**62) - 3] * 3, [2**63 - 1, -(2**63), 0], [-1, -1, -1], [-5, -900, -900]])
    expected = [2**62 + 2, -(2**62) - 1, 2**63 - 1, 0, -5]
    assert_gives(expected, "y = ReduceLogSumExp<axes=[1], keepdims=0>(x)", opset=17, x=x)


@pytest.mark.parametrize("exponent_type", [np.int64, np.float32])
def test_powers_of_integers(exponent_type):
    pairs = [(3, 39), (-3, 39), (2**62 + 1, 1), (-2, 63), (0, 0), (0, 70), (-1, -3), (-1, 100), (1, -2), (5, -1)]
    x, e = np.int64(pairs).T
    expected = [int(Fraction(base) ** exponent) for base, exponent in pairs]
    assert_gives(expected, "y = Pow(x, e)", x=x.copy(), e=e.astype(exponent_type))
    assert_gives([(2**21 - 1) ** 3], "y = Pow(x, e)", constants={"e": exponent_type(3)}, x=np.int64([2**21 - 1]))


def test_fractional_powers_of_integers():
    assert_gives([3, 100], "y = Pow(x, e)", x=np.int32([10, 10]), e=np.float32([0.5, 2]))


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.uint64])
@pytest.mark.parametrize(("limit", "bias"), [(1.5, 1.5), (0.5, 2.0), (2.0**62, 0.25)])
def test_shrink_of_integers(dtype, limit, bias):
    step = Fraction(bias)
    shrunk = {n: int(n + step if n < -limit else n - step if n > limit else 0) for n in edges(dtype)}
    shrunk = {n: y for n, y in shrunk.items() if y >= np.iinfo(dtype).min}
    assert_gives([*shrunk.values()], f"y = Shrink<lambd={limit:f}, bias={bias}>(x)", x=np.array([*shrunk], dtype))


@pytest.mark.parametrize("bounds", [(2**60, 2**60 + 5, 2), (2**63 - 1, -(2**63), -(2**62)), (5, 5, 1), (0, 9, -1)])
def test_range_of_integers_from_data(bounds):
    nodes = "a = ReduceMax(start) b = ReduceMax(limit) c = ReduceMax(delta) y = Range(a, b, c)"
    data = {name: np.full(300, n) for name, n in zip(("start", "limit", "delta"), bounds)}
    assert_gives(list(range(*bounds)), nodes.replace("Max", "Max<keepdims=0>"), **data)


def test_nearest_sample_of_large_integers():
    assert_gives(
        [[[2**60 + 1]]], 'y = GridSample<mode="nearest">(x, p)', x=np.int64([[[2**60 + 1]]]), p=np.zeros((1, 1, 1))
    )


@pytest.mark.parametrize(("code", "step"), [(16, 2**-7), (17, 2**-3), (19, 2**-2)])
def test_f64_is_rounded_once(code, step):
    tie = 1 + step / 2
    x = np.array([tie + 2**-40, tie, -tie - 2**-40, tie + step - 2**-40, 0])
    assert_gives([1 + step, 1, -1 - step, 1 + step, 0], f"c = Cast<to={code}>(x) y = Cast<to=1>(c)", x=x)


def test_four_bit_integers_are_the_nearest_and_wrap():
    x = np.float32([0.5, 0.7, 1.5, -2.5, 9, 300])
    assert_gives([0, 1, 2, -2, -7, -4], "c = Cast<to=22>(x) y = Cast<to=1>(c)", x=x)


def test_default_attributes_are_f32():
    assert_gives([-float(np.float32(0.01))], "y = LeakyRelu(x)", x=np.array([-1.0]))


def test_window_of_f64():
    expected = 0.5 - 0.5 * np.cos(np.arange(7) * math.tau / 7)
    for found in results("y = HannWindow<output_datatype=11>(n)", constants={"n": 7}):
        assert_close(found["y"], expected, tolerance=1e-15)


LARGE = [[200.0] * 4]
NARROW = [
    ("y = Softmax(x)", {"x": np.zeros(70000)}),
    ("y = Sum(x, x, z)", {"x": [40000], "z": [-60000]}),
    ("y = Gemm<alpha=0.125, transB=1>(x, x)", {"x": LARGE}),
    ("y = Gemm<transB=1>(x, z, c)", {"x": LARGE, "z": [[100] * 4], "c": [-60000]}),
    ("y = Gemm<transB=1, beta=4.0>(x, x, c)", {"x": LARGE, "c": [[-30000]]}),
    ("y = MeanVarianceNormalization<axes=[0]>(x)", {"x": [1000, 1008, 1024]}),
    ("y = LeakyRelu<alpha=0.00000001>(x)", {"x": [-60000]}),
    ("y = HardSigmoid(x)", {"x": [-2.49, -2.4]}),
    ("y = ThresholdedRelu<alpha=0.99999>(x)", {"x": [1]}),
    ("y = Softsign(x)", {"x": [2050, 0.001, 258]}),
    ('y = ScatterElements<reduction="add">(x, i, u)', {"x": [2048], "u": [1] * 64}),
    ("y = NegativeLogLikelihoodLoss(x, i)", {"x": [[-2000]] * 64}),
    ("y = SoftmaxCrossEntropyLoss(x, i)", {"x": [[0, 2000]] * 64}),
]


@pytest.mark.parametrize("dtype", [F16, BF16])
@pytest.mark.parametrize(("nodes", "inputs"), NARROW)
def test_narrow_floats_round_once(nodes, inputs, dtype):
    constants = {"i": np.zeros(64, np.int64)}
    narrow = {name: np.array(values, np.float32).astype(dtype) for name, values in inputs.items()}
    wide = next(results(nodes, constants=constants, **{name: x.astype(np.float32) for name, x in narrow.items()}))["y"]
    assert np.isfinite(wide.astype(dtype)).all()
    assert_gives(wide.astype(dtype).astype(float).tolist(), nodes, constants=constants, **narrow)


def test_quantising_f16_divides_in_f32():
    constants = {"scale": F16(0.017), "zero": np.uint16(0)}
    assert_gives([58829], "y = QuantizeLinear(x, scale, zero)", constants=constants, x=F16([1000]))


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
@pytest.mark.parametrize(("padding", "expected"), [("zeros", [0, 0, 0]), ("border", [2, 1, 2])])
def test_points_far_outside_an_image(mode, padding, expected):
    nodes, p = f'y = GridSample<mode="{mode}", padding_mode="{padding}">(x, p)', [[[np.inf], [-np.inf], [1e30]]]
    assert_gives([[expected]], nodes, x=np.float32([[[1, 2]]]), p=np.float32(p))
