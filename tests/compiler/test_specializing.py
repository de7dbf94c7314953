"""What is compiled as a model runs: versions for failed guards, and stages for ranks and axes from data."""

import itertools
from unittest import mock

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException

import netwright as nw
from netwright.compiler import code_generation
from netwright.formats.onnx.exporter import export
from tests import oracle
from tests.helpers import BACKENDS, normal, onnx_model

SQUEEZE_OR_NOT = """s = ReduceSum<keepdims=0>({x}) c = Greater(s, zero)
    {y} = If(c) <then_branch = p () => (a) {{ a = Squeeze({x}, first) }},
                 else_branch = q () => (b) {{ b = Neg({x}) }}>"""


def compilations(model, samples):
    with mock.patch.object(code_generation, "generate", wraps=code_generation.generate) as generate:
        for inputs in samples:
            model.run(inputs)
    return generate.call_count


def test_one_version_serves_a_pattern_of_broadcasts():
    source = onnx_model("float[b,s] x, float[mb,s] mask", "a = Add(x, mask) y = Softmax(a)")
    samples = [{"x": normal(2, n), "mask": normal(1, n, seed=1)} for n in range(2, 20)]
    model = nw.compile(source)
    assert compilations(model, samples) == 1
    oracle.assert_agrees(model, oracle.session(source), samples[-1])


def test_stages_do_not_compile_for_every_size():
    model = nw.compile(onnx_model("float[n,1] x", "t = Tanh(x) s = Squeeze(t) y = Exp(s)"))
    assert compilations(model, [{"x": normal(n, 1)} for n in range(2, 20)]) <= 4
    assert model.run({"x": normal(1, 1)})["y"].shape == ()
    assert {step.node for step in model.profile({"x": normal(5, 1)}, runs=1)} >= {"t", "y"}


def test_axes_of_one_name_are_compiled_as_equal_and_may_still_differ():
    nodes = "a = Add(x, z) n = Shape<end=1>(z) t = Concat<axis=0>(n, rest) y = Reshape(a, t)"
    source = onnx_model("float[n,8] x, float[n,8] z", nodes, rest=[-1, 4])
    model = nw.compile(source)
    assert "//" not in model.source.partition("def main")[2]
    for rows in (3, 3), (3, 1), (1, 3):
        oracle.assert_agrees(model, oracle.session(source), {"x": normal(rows[0], 8), "z": normal(rows[1], 8, seed=1)})
    with pytest.raises(nw.NetwrightError, match="do not broadcast"):
        model.run({"x": normal(2, 8), "z": normal(3, 8)})


STEPPED = {
    "scan": f"""y = Scan(x) <num_scan_inputs=1, scan_input_directions=[1], scan_output_axes=[1],
        body = g (row) => (float[1,K] z) {{ {SQUEEZE_OR_NOT.format(x="row", y="r")} z = Flatten<axis=0>(r) }}>""",
    "loop": f"""y = Loop(three, "") <body = g (int64 i, bool go) => (bool on, z) {{
        on = Identity(go) row = Gather(x, i) {SQUEEZE_OR_NOT.format(x="row", y="r")} z = Flatten<axis=0>(r) }}>""",
    "map": """rows = SplitToSequence<keepdims=0>(x)
        all = SequenceMap(rows) <body = g (float[] row) => (float[] z) { n = Squeeze(row) z = Flatten<axis=0>(n) }>
        y = ConcatFromSequence<axis=0>(all)""",
}


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", STEPPED)
def test_control_flow_is_stepped_through(name, backend):
    source = onnx_model("float[3,N,K] x", STEPPED[name], "float[] y", zero=0.0, first=[0], three=3)
    for model in nw.compile(source, backend), nw.compile(nw.optimize(source), backend):
        for seed in range(3):
            oracle.assert_agrees(model, oracle.session(source), {"x": normal(3, 1, seed + 1, seed=seed)})


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_wrong_branch_is_refused_when_it_runs(backend):
    nodes = "y = If(c) <then_branch = p () => (a) { a = Reshape(x, four) }, else_branch = q () => (b) { b = Neg(x) }>"
    model = nw.compile(onnx_model("float[3] x, bool c", nodes, four=[4]), backend)
    assert model.run({"x": [1, 2, 3], "c": False})["y"].tolist() == [-1, -2, -3]
    with pytest.raises(nw.NetwrightError, match=r"node 'a'.*the input has 3 elements"):
        model.run({"x": [1, 2, 3], "c": True})


def test_an_input_of_unknown_rank_is_optimised_but_not_lowered():
    source = onnx_model("float[] x", "c = Mul(two, two) y = Mul(x, c)", "float[] y", two=2.0)
    assert [node.op_type for node in export(nw.optimize(source)).model.graph.node] == ["Mul"]
    with pytest.raises(nw.NetwrightError, match=r"input 'x'.*ranks must be known"):
        nw.run_passes(source, "lower")


def test_an_unknown_op_is_refused_before_the_first_run():
    with pytest.raises(nw.NetwrightError, match=r"unsupported op: com\.example\.Twice"):
        nw.compile(onnx_model("float[n] x", "s = Squeeze(x) y = com.example.Twice(s)"))


def assert_agrees_wherever_valid(source, samples):
    original, written = oracle.session(source), oracle.session(export(nw.optimize(source)).whole())
    model, valid = nw.compile(source), 0
    for inputs in samples:
        try:
            (expected,) = original.run(None, inputs)
        except (Fail, InvalidArgument, RuntimeException):
            continue
        valid += 1
        for got in model.run(inputs)["y"], written.run(None, inputs)[0]:
            oracle.assert_same(got, expected)
    assert valid > 3


@pytest.mark.parametrize("opset", [13, 18])
@pytest.mark.parametrize(
    "nodes",
    [
        "s = Shape(x) f = Reshape(x, rows) r = MatMul(f, w) y = Reshape(r, s)",
        "s = Shape(x) f = Reshape(x, rows) r = Relu(f) y = Reshape(r, s)",
        "s = Shape(x) m = Gather(s, second) t = Concat<axis=0>(m, rest) r = Reshape(x, t) y = Shape(r)",
        "k = Shape(z) t = Concat<axis=0>(k, rest) r = Reshape(x, t) u = Shape(r) y = Expand(one, u)",
    ],
)
def test_an_entry_of_a_target_that_turns_out_to_be_zero_copies(nodes, opset):
    constants = {"rows": [-1, 2], "second": [1], "rest": [-1], "one": 1.0, "w": normal(2, 2)}
    source = onnx_model("float[N,M,2] x, float[K] z", nodes, opset=opset, **constants)
    sizes = itertools.product((0, 3), (0, 2), (0, 2))
    assert_agrees_wherever_valid(source, [{"x": normal(n, m, 2), "z": normal(k)} for n, m, k in sizes])


def test_an_entry_of_a_target_may_turn_out_to_be_minus_one():
    nodes = "s = Shape(z) d = Sub(s, two) t = Concat<axis=0>(d, two) r = Reshape(x, t) y = Shape(r)"
    source = onnx_model("float[N] x, float[M] z", nodes, two=[2])
    assert_agrees_wherever_valid(source, [{"x": normal(n), "z": normal(m)} for n in (2, 6) for m in (1, 3, 5)])


@pytest.mark.parametrize(
    ("nodes", "pairs"),
    [
        ("y = Reshape(x, t)", [(0, -1), (-1, 2), (3, 4), (-1, 0), (0, 0)]),
        ("y = Slice(x, t, ends)", [(-1, 1), (-(2**63), -2), (2**63 - 1, 0), (1, -9)]),
        ("y = Slice(x, ends, t, axes, back)", [(2**63 - 1, 0), (2**31 - 1, -(2**63)), (-3, 1), (9, -1)]),
        ("p = Concat<axis=0>(t, axes) y = Pad(x, p)", [(-1, 2), (0, -3), (1, 1), (-2, -1)]),
    ],
)
def test_sizes_from_data_may_be_negative_or_endless(nodes, pairs):
    source = onnx_model("float[4,3] x, int64[2] t", nodes, ends=[9, 9], axes=[0, 1], back=[-1, -1])
    assert_agrees_wherever_valid(source, [{"x": normal(4, 3), "t": np.array(pair)} for pair in pairs])
