"""Forms that are there to avoid a cliff in time or memory give the right numbers, and do avoid it."""

import tracemalloc

import numpy as np
import pytest

import netwright as nw
from netwright.codegen.python.helpers import from_half, to_half
from netwright.testing import assert_close
from netwright.tools import peer
from tests.helpers import assert_same_bits, normal, onnx_model
from tests.native.test_results import Guarded

draw = np.random.default_rng(0)


def check(source, *cases, megabytes=None):
    oracle, memory = peer.runner(source.SerializeToString(), 1, optimize=False), Guarded(at_end=True)
    for backend in ("numpy", "native"):
        model = nw.compile(source, backend)
        for inputs in cases:
            guarded = {name: memory.copy(x) for name, x in inputs.items()}
            tracemalloc.start()
            outputs, (_, peak) = model.run(guarded), tracemalloc.get_traced_memory()
            tracemalloc.stop()
            assert megabytes is None or peak < megabytes * 2**20
            for actual, expected in zip(outputs.values(), oracle(inputs), strict=True):
                assert_close(actual, expected)


def test_einsum_takes_no_outer_product_first():
    source = onnx_model(
        "float[I, 16] a, float[K, 16] b, float[16, 16] c", 'y = Einsum <equation = "ij,kl,jl->ik"> (a, b, c)'
    )
    check(source, {"a": normal(90, 16), "b": normal(70, 16), "c": normal(16, 16)}, megabytes=1)


@pytest.mark.parametrize(
    ("shape", "weight", "attributes"),
    [
        ((1, 1, 9000), (1, 1, 256), "strides = [1]"),
        ((2, 4, 9000), (4, 2, 200), "strides = [3], group = 2, pads = [5, 9]"),
        ((2, 1, 40, 300), (2, 1, 9, 11), "strides = [2, 5]"),
        ((1, 20, 30, 40), (3, 20, 8, 8), "dilations = [1, 2]"),
    ],
)
def test_long_windows_are_not_copied_whole(shape, weight, attributes):
    sizes = ", ".join(["N", str(shape[1]), *"HW"[: len(shape) - 2]])
    source = onnx_model(f"float[{sizes}] x", f"y = Conv <{attributes}> (x, w)", w=normal(*weight) / 16)
    check(source, {"x": normal(*shape)}, megabytes=2)


@pytest.mark.parametrize(
    ("taps", "attributes"), [((4, 3), "strides = [2, 3], pads = [1, 0, 2, 1]"), ((16,), "strides = [8], pads = [4, 4]")]
)
def test_depthwise_transposed_convolution(taps, attributes):
    nodes, sizes = f"y = ConvTranspose <group = 9, {attributes}> (x, w, b)", ", ".join("HW"[: len(taps)])
    source = onnx_model(f"float[N, 9, {sizes}] x", nodes, w=normal(9, 1, *taps), b=normal(9))
    check(source, *({"x": normal(2, 9, *size[: len(taps)])} for size in [(1, 1), (5, 7)]))


@pytest.mark.parametrize(("left", "right", "depth"), [("uint8", "int8", "K"), ("int8", "uint8", 601)])
def test_integer_product_of_two_inputs(left, right, depth):
    def codes(name, *shape):
        return np.asarray(draw.integers(0, 256, shape, np.uint8).view(name))

    inputs = f"{left}[2, M, {depth}] a, {right}[{depth}, N] b, {left} p, {right}[N] q"
    source = onnx_model(inputs, "y = MatMulInteger(a, b, p, q)")
    for backend in ("numpy", "native"):
        model = nw.compile(source, backend)
        for m, k, n in [(7, 601, 70), (1, 601, 1), *[(3, 8, 5), (2, 0, 2)] * (depth == "K")]:
            a, b, p, q = codes(left, 2, m, k), codes(right, k, n), codes(left), codes(right, n)
            y = model.run({"a": a, "b": b, "p": p, "q": q})["y"]
            np.testing.assert_array_equal(y, (a.astype("i4") - p) @ (b.astype("i4") - q))


def test_rows_that_leave_a_long_remainder():
    source = onnx_model("float[3, N] x", "a = ReduceMax(x, last) b = ReduceSum(x, last)", "a, b", last=[1])
    check(source, *({"x": normal(3, n)} for n in (7, 8, 49, 128, 255)))


def test_large_pools():
    window = "kernel_shape = [5, 7], strides = [2, 1], pads = [2, 3, 1, 0], ceil_mode = 1"
    source = onnx_model("float[1, 3, H, W] x", f"a = MaxPool <{window}> (x) b = AveragePool <{window}> (x)", "a, b")
    check(source, *({"x": normal(1, 3, *size)} for size in [(2, 4), (13, 21)]))


def test_short_rows_and_strides():
    nodes = """a = ReduceMax(x, last) b = ReduceSum(x, last) c = Slice(x, first, end, middle, four)
        d = MaxPool <kernel_shape = [3], strides = [2]> (z) e = AveragePool <kernel_shape = [2], strides = [4]> (z)"""
    constants = {"last": [2], "first": [0], "end": [9999], "middle": [1], "four": [4]}
    source = onnx_model("float[2, N, 3] x, float[1, 2, N] z", nodes, "a, b, c, d, e", **constants)
    check(source, *({"x": normal(2, n, 3), "z": normal(1, 2, n)} for n in (3, 130, 257, 1023)))


@pytest.mark.parametrize("largest", [0x7C00, 0x8000])
def test_halves_convert_as_numpy_does(largest):
    halves = np.arange(2**16, dtype=np.uint16)
    halves = halves[halves % 0x8000 < largest].view(np.float16)
    with np.errstate(all="ignore"):
        assert_same_bits(from_half(halves), wide := halves.astype(np.float32))
        ties = np.float32([*(wide[1:0x7C00] + wide[:0x7BFF]) / 2, 65520, 1e-40])
        x = np.concatenate([wide, ties, -ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
        assert_same_bits(to_half(x), x.astype(np.float16))


@pytest.mark.parametrize("odd", [1, 0, np.inf, 1e-30])
def test_remainders_of_floats_are_exact(odd):
    x, y = normal(999) * np.float32(10) ** draw.integers(-3, 6, 999).astype("f4"), normal(999, seed=1)
    x[:99], y[-1] = (y[:99] * np.arange(-50, 49)).astype("f4"), odd
    model = nw.compile(onnx_model("float[N] x, float[N] y", "z = Mod <fmod = 1> (x, y)", "z"))
    with np.errstate(all="ignore"):
        assert_same_bits(model.run({"x": x, "y": y})["z"], np.fmod(x, y))
