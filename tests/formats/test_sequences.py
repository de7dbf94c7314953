"""Sequences and optionals, as inputs, as outputs, and through branches and loops."""

import pickle

import numpy as np
import pytest

import netwright as nw
from netwright.formats.onnx.exporter import export
from netwright.formats.onnx.nodes import op_counts
from tests import oracle
from tests.helpers import BACKENDS, after, netwright, normal, onnx_model, op_names, reparsed

RAGGED = [normal(2, 3), normal(1, 3), normal(4, 3)]
APPEND = onnx_model("seq(float[N,3]) s, float[M,3] x", "n = Neg(x) y = SequenceInsert(s, n)", "seq(float[N,3]) y")
DEFAULTED = onnx_model(
    "optional(float[N]) maybe, float[N] x",
    """has = OptionalHasElement(maybe)
    y = If(has) <then_branch = t () => (optional(float[N]) a) {
                    v = OptionalGetElement(maybe) w = Add(v, x) a = Optional(w) },
                 else_branch = e () => (optional(float[N]) b) { b = Identity(maybe) }>""",
    "optional(float[N]) y",
)
CASES = {
    "append": (APPEND, [{"s": RAGGED, "x": normal(5, 3)}, {"s": [], "x": normal(1, 3)}]),
    "optional": (DEFAULTED, [{"maybe": normal(2), "x": normal(2, seed=1)}, {"x": normal(2)}]),
    "mixed ranks": (
        onnx_model("seq(float[]) s, int64 i", "a = SequenceAt(s, i) y = Softmax(a)", "float[] y"),
        [{"s": [normal(2), normal(3, 2)], "i": np.array(i)} for i in (0, -1)],
    ),
    "map": (
        onnx_model(
            "seq(float[N,3]) s, float[3] b",
            "y = SequenceMap(s, b) <body = f (float[N,3] x, float[3] c) => (float[N,3] z) { z = Add(x, c) }>",
            "seq(float[N,3]) y",
        ),
        [{"s": RAGGED, "b": normal(3)}],
    ),
    "split by data": (
        onnx_model("int32[N] x, int64[K] n", "s = SplitToSequence(x, n) y = SequenceErase(s)", "seq(int32[M]) y"),
        [{"x": np.arange(6, dtype=np.int32), "n": np.array(sizes)} for sizes in ([1, 0, 2, 3], [6])],
    ),
    "grows in a loop": (
        onnx_model(
            "float[2] x, int64 n",
            """s = SequenceConstruct(x)
            t = Loop(n, "", s) <body = b (int64 i, bool c, seq(float[K]) old) => (bool d, seq(float[K]) new) {
                d = Identity(c) last = SequenceAt(old, i)
                more = Concat<axis=0>(last, x) new = SequenceInsert(old, more) }>
            y = ConcatFromSequence<axis=0>(t)""",
            "float[M] y",
        ),
        [{"x": normal(2), "n": np.array(n)} for n in (0, 3)],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_runs_and_optimises(name):
    source, samples = CASES[name]
    original, optimized = oracle.session(source), nw.optimize(source)
    written = oracle.session(export(optimized).whole())
    models = [*(nw.compile(source, backend) for backend in [*BACKENDS, "native"]), nw.compile(reparsed(optimized))]
    for inputs in samples:
        for model in [*models, pickle.loads(pickle.dumps(models[1]))]:
            oracle.assert_agrees(model, original, inputs)
        oracle.assert_same(written.run(None, inputs)[0], original.run(None, inputs)[0])


@pytest.mark.parametrize("name", ["append", "optional"])
def test_a_folder_and_lowered_ir_take_them(name, tmp_path):
    source, samples = CASES[name]
    nw.compile(source).save(tmp_path / "model")
    for model in nw.compile(tmp_path / "model"), nw.compile(reparsed(after("lower", source))):
        for inputs in samples:
            oracle.assert_agrees(model, oracle.session(source), inputs)


@pytest.mark.parametrize("backend", BACKENDS)
def test_outputs_share_memory_with_nothing(backend):
    model = onnx_model("seq(float[N,3]) s", "y = Identity(s) z = Identity(s)", "seq(float[N,3]) y, seq(float[N,3]) z")
    y, z = nw.compile(model, backend).run({"s": RAGGED}).values()
    assert not any(np.shares_memory(a, b) for a, b in [(y[0], z[0]), (y[0], RAGGED[0]), (z[0], RAGGED[0])])


@pytest.mark.parametrize("backend", BACKENDS)
def test_unsigned_elements_keep_their_type(backend):
    model = onnx_model("seq(uint8[N]) s", "a = SequenceAt(s, first) h = Div(a, a) y = SequenceInsert(s, h)", first=0)
    y = nw.compile(model, backend).run({"s": [np.uint8([200, 7])]})["y"]
    assert [(x.dtype, x.tolist()) for x in y] == [(np.uint8, [200, 7]), (np.uint8, [1, 1])]


def test_a_sequence_of_known_tensors_leaves_no_op():
    nodes = "s = SplitToSequence(x) t = SequenceErase(s) y = ConcatFromSequence<axis=1>(t)"
    optimized = nw.optimize(onnx_model("float[3,N] x", nodes))
    assert not [name for name in op_names(optimized) if "sequence" in name]


def test_a_sequence_that_is_needed_is_written_as_it_came():
    model = onnx_model("float[6,N] x, int64 i", "s = SplitToSequence<keepdims=0>(x) y = SequenceAt(s, i)")
    assert op_counts(export(nw.optimize(model)).model) == op_counts(model)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("nodes", "inputs", "message"),
    [
        ("y = SequenceAt(s, i)", {"s": RAGGED, "i": 3}, "position 3 is out of range for a sequence of 3 tensors"),
        ("y = SequenceAt(s, i)", {"s": normal(2, 3), "i": 0}, "input 's': expected a list of arrays"),
        ("y = SequenceAt(s, i)", {"i": 0}, "input 's': no sequence was given"),
        ("y = ConcatFromSequence<axis=1>(s)", {"s": RAGGED, "i": 0}, "cannot be joined along axis 1"),
        ("y = Neg(s)", {}, "the input 's' must be a tensor"),
    ],
)
def test_errors(backend, nodes, inputs, message):
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(onnx_model("seq(float[N,3]) s, int64 i", nodes), backend).run(inputs)


def test_the_command_numbers_the_tensors(tmp_path):
    nw.save(APPEND, model := tmp_path / "model.onnx")
    np.savez(given := tmp_path / "s.npz", **{f"s[{index}]": x for index, x in enumerate(RAGGED)})
    outcome = netwright("run", model, "--input", f"s={given}", "-o", tmp_path / "y.npz")
    assert outcome.out == "y: sequence(float32[2, 3], float32[1, 3], float32[4, 3], float32[2, 3])\n", outcome.err
    assert np.array_equal(np.load(tmp_path / "y.npz")["y[2]"], RAGGED[2])
