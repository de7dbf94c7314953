"""A loop of native ops is one call of native code, and gives what the reference does."""

import numpy as np
import pytest

import netwright as nw
from netwright.testing import assert_close
from tests.helpers import normal, onnx_model


def check(source, cases, python_loops=0):
    native, reference = nw.compile(source, "native", 2), nw.compile(source, "reference")
    main = native.source[native.source.index("def main(") :]
    assert "native('loop_" in main or "native('steps_" in main
    assert main.count(" in range(") + main.count("while True") == python_loops
    for inputs in cases:
        actual, expected = native.run(inputs), reference.run(inputs)
        for name in expected:
            assert_close(actual[name], expected[name])


@pytest.mark.parametrize(
    ("kind", "gates", "states"), [("GRU", 3, "h"), pytest.param("LSTM", 4, "h, c", marks=pytest.mark.exhaustive)]
)
def test_recurrent_layers(kind, gates, states):
    nodes = f'y, {states} = {kind} <hidden_size = 5, direction = "bidirectional"> (x, w, r, b, lengths)'
    weights = {"w": normal(2, gates * 5, 3), "r": normal(2, gates * 5, 5) / 2, "b": normal(2, gates * 10)}
    source = onnx_model("float[T, N, 3] x, int32[N] lengths", nodes, f"y, {states}", **weights)
    sizes = [(7, 3), (1, 1), (0, 2)]
    check(source, ({"x": normal(t, n, 3), "lengths": (t - np.arange(n, dtype="i4")).clip(0)} for t, n in sizes))


def test_carried_values_may_change_places():
    nodes = """a, b, c = Loop(n, "", x, y, z) <body = body (int64 i, bool go, p, q, r) => (on, s, t, u) {
        on = Identity(go) s = Identity(q) t = Tanh(r) u = Sub(p, r)
    }>"""
    source = onnx_model("int64 n, float[5] x, float[5] y, float[5] z", nodes, "a, b, c")
    check(source, ({"n": np.array(n), **{k: normal(5, seed=ord(k)) for k in "xyz"}} for n in (0, 1, 2, 7)))


def test_rows_by_the_counter_are_checked_once():
    nodes = """y = Loop(n, "", first) <body = body (int64 i, bool go, h) => (on, a) {
        on = Identity(go) row = Gather(x, i) s = Add(h, row) a = Sin(s)
    }>"""
    source = onnx_model("int64 n, float[T, N] x, float[N] first", nodes)
    cases = [{"n": np.array(n), "x": normal(t, 3), "first": normal(3)} for n, t in [(0, 0), (2, 4), (4, 4), (5, 4)]]
    check(source, cases[:-1])
    with pytest.raises(nw.NetwrightError, match="index 4 is out of range"):
        nw.compile(source, "native").run(cases[-1])


def test_a_scan_with_a_symbolic_batch():
    nodes = """last, all = Scan(first, x) <num_scan_inputs = 1, body = body (h, row) => (a, b) {
        s = Add(h, row) a = Tanh(s) b = Neg(h)
    }>"""
    source = onnx_model("float[N] first, float[T, N] x", nodes, "last, all")
    check(source, ({"first": normal(n), "x": normal(t, n)} for t, n in [(5, 3), (1, 1), (0, 2)]))


def test_an_early_exit_stacks_its_rows_in_chunks():
    nodes = """last, rows, counts = Loop("", start, x) <body = body (int64 i, bool go, h) => (on, a, b, c) {
        a = Add(h, x) b = Neg(h) c = Mul(i, i) on = Less(i, n)
    }>"""
    source = onnx_model("int64 n, bool start, float[N, 2] x", nodes, "last, rows, counts")
    sizes = [(0, True, 3), (254, True, 3), (255, True, 1), (256, True, 2), (2, True, 140_000), (5, False, 2)]
    check(source, ({"n": np.array(n), "start": np.array(go), "x": normal(k, 2).round()} for n, go, k in sizes), 1)


def test_a_value_that_grows_keeps_its_loop_in_python():
    nodes = """y = Loop(n, "", x) <body = body (int64 i, bool go, h) => (on, a) {
        on = Identity(go) t = Tanh(h) e = Exp(x) a = Concat <axis = 0> (t, e)
    }>"""
    check(onnx_model("int64 n, float[2] x", nodes), [{"n": np.array(3), "x": normal(2)}], 1)
