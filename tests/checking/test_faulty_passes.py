"""`--verify-numerics` and `netwright reduce`, on passes that are wrong on purpose."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import netwright as nw
import netwright.lowering.rules
from netwright.checking import Miscompiled, verify_numerics
from netwright.checking.cases import Case, CaseDraft, ops_of
from netwright.checking.smaller_cases import smaller_sizes
from netwright.compiler.plugins import load_plugin
from netwright.dialects import nn
from netwright.ir.functions import entry_function
from netwright.lowering.interface import LOWERINGS
from tests.helpers import netwright, netwright_opt, normal, onnx_model, replaced

FAULTS = Path(__file__).with_name("faulty_passes.py")
RIGHT_TANH = LOWERINGS[nn.TanhOp]

GRAPH = """!t = tensor<?x6xf32, #nn.sizes<N>>
func.func @main(%x: !t, %z: !t) -> !t {
  %a = nn.neg %x
  %b = nn.neg %a
  %c = nn.tanh %b
  %d = nn.sub %c, %z
  %e = nn.neg %d
  %f = nn.gelu %e
  %g = nn.neg %f
  %h = nn.neg %g
  %y = nn.mul %h, %c
  func.return %y : !t
}
"""

REGIONS = """!t = tensor<?x6xf32, #nn.sizes<N>>
func.func @main(%x: !t, %c: tensor<i1>) -> !t {
  %t0, %a = ctrl.node { %0 = nn.tanh %x  ctrl.yield %0 }
  %t1, %b = ctrl.node after(%t0) {
    %r = nn.if %c then {
      %l = nn.loop %a {trips = [3], counter = [i]} body(%v: !t) {
        %s = nn.sin %v
        %d = nn.sub %s, %x
        %n = nn.neg %d
        %m = nn.mul %n, %a
        nn.yield %m
      }
      nn.yield %l
    } otherwise {
      %e = nn.exp %a
      nn.yield %e
    }
    ctrl.yield %r
  }
  %y = nn.add %b, %x
  func.return %y : !t
}
"""


def verified(pipeline, *options, text=GRAPH):
    return netwright_opt("--load", FAULTS, "-p", pipeline, "--verify-numerics", *options, stdin=text)


@pytest.mark.parametrize("text", [GRAPH, REGIONS])
def test_right_passes_pass_at_every_level(text):
    outcome = verified("optimize,lower-to-loops", text=text)
    assert outcome.status == 0 and "the results agree on" in outcome.err


def test_the_check_starts_again_after_differentiate():
    outcome = verified("differentiate,optimize,lower")
    assert outcome.status == 0 and "'differentiate' is meant to change the results" in outcome.err
    assert "the results agree" in outcome.err
    assert "pass 'wrong-sign' changed the results" in verified("differentiate,wrong-sign").err


def test_passes_that_change_nothing_are_skipped():
    assert verified("cse,dce,rarely-wrong").err == "note: no pass changed the IR\n"


@pytest.mark.parametrize(
    ("pipeline", "line", "blame"),
    [
        ("cse,wrong-sign,lower", 7, "'wrong-sign' changed the results, when pattern 'negation_enters_a_difference'"),
        ("slightly-wrong", 8, "when pattern 'gelu_is_its_approximation' rewrote 'nn.gelu'"),
        ("swaps-operands", 6, "'swaps-operands' changed the results, first at 'nn.sub'"),
        ("convert-nn-to-linalg,wrong-scalars,bufferize", 6, "when pattern 'DifferenceIsASum' rewrote 'arith.subf'"),
        ("lower-to-loops,wrong-scalars", 6, "'wrong-scalars' changed the results, when pattern 'DifferenceIsASum'"),
        ("convert-nn-to-linalg,bufferize,shares-buffers", r"\d+", "'shares-buffers' changed the results, first at"),
    ],
)
def test_the_pass_the_pattern_and_the_op_are_named(pipeline, line, blame):
    outcome = verified(pipeline)
    assert (outcome.status, outcome.out) == (1, "")
    assert re.match(rf"<stdin>:{line}:\d+: error: .*{blame}.*an error of [\d.]+", outcome.err), outcome.err


@pytest.fixture
def wrong_lowering(monkeypatch):
    def lower_tanh_as_itself(builder, op, x):
        return x

    with replaced(LOWERINGS, nn.TanhOp, lower_tanh_as_itself):
        yield


def test_a_wrong_lowering_is_named_with_its_node_from_python(wrong_lowering):
    model = onnx_model("float[N] x", "a = Exp(x) [squash] b = Tanh(a) y = Neg(b)")
    with pytest.raises(Miscompiled, match=r"first at 'nn.tanh', which '.*lower_tanh_as_itself' lowers") as caught:
        verify_numerics(nw.load(model), "optimize,lower")
    assert (caught.value.step.name, caught.value.where) == ("convert-nn-to-linalg", "node 'squash'")


CEILING = """func.func @main(%x: TYPE) -> TYPE {
  %c = nn.constant 100.0 : tensor<f32>
  %a = nn.abs %x
  %y = nn.min %a, %c
  func.return %y : TYPE
}""".replace("TYPE", "tensor<?xf32, #nn.sizes<N>>")


@pytest.fixture
def large_input(tmp_path):
    np.save(tmp_path / "x.npy", np.float32([500, 1, 2, 3, 4]))
    return f"x={tmp_path / 'x.npy'}"


def test_inputs_sizes_and_tolerances_can_be_given(large_input):
    assert verified("rarely-wrong", text=CEILING).status == 0
    assert "is 500.0 at [0], not 100.0" in verified("rarely-wrong", "--input", large_input, text=CEILING).err
    assert "(N=9, seed 4)" in verified("wrong-sign", "--dim", "N=9", "--seed", 4).err
    assert verified("slightly-wrong", "--tolerance", "f32=0.05").status == 0
    assert "unknown size 'M'" in verified("cse", "--dim", "M=9").err
    assert verified("cse", "--tolerance", "i32=1").status == netwright_opt("--dim", "N=1", stdin=GRAPH).status == 2


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("x = 1\nx.y\n", r"mine.py:2: cannot load the plugin .*: AttributeError"),
        ("\ndef (\n", r"mine.py:2: cannot load the plugin .*: SyntaxError"),
        (
            "from xdsl.passes import ModulePass\nclass P(ModulePass): name = 'cse'",
            "Netwright has the pass 'cse' already",
        ),
    ],
)
def test_a_bad_file_of_passes_is_an_error(source, error, tmp_path):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(nw.NetwrightError, match=error):
        load_plugin(tmp_path / "mine.py")


def test_loaded_passes_are_listed():
    assert re.search(r"wrong-sign +One right pattern", netwright_opt("--load", FAULTS, "--list-passes").out)


def fails(test):
    """Run the test's RUN line, in this process."""
    command = re.match(r"// RUN: netwright-opt (.*)", test.read_text())[1]
    try:
        return netwright_opt(*shlex.split(command.replace("%s", str(test)).replace("%S", str(test.parent)))).status == 1
    except IndexError:
        return True


def reduced(tmp_path, source, pipeline, *options):
    """The test's text and its ops."""
    test = tmp_path / "test.mlir"
    model = tmp_path / ("model.mlir" if isinstance(source, str) else "model.onnx")
    model.write_bytes(source.encode() if isinstance(source, str) else source.SerializeToString())
    outcome = netwright("reduce", model, "--load", FAULTS, "-p", pipeline, "-o", test, *options)
    assert outcome.status == 0, outcome.err
    assert fails(test)
    with pytest.MonkeyPatch.context() as patch, replaced(LOWERINGS, nn.TanhOp, RIGHT_TANH):
        patch.setenv("MENDED", "1")
        assert not fails(test)
    return test.read_text(), [op.name for op in ops_of(entry_function(nw.load(test)))]


@pytest.mark.parametrize(
    ("source", "pipeline", "left", "ops"),
    [
        (GRAPH, "cse,wrong-sign,lower", "wrong-sign", ["nn.sub", "nn.neg"]),
        (GRAPH, "cse,crashes", "crashes", ["nn.sub", "nn.neg"]),
        (GRAPH, "uses-too-early", "uses-too-early", ["nn.sub", "nn.neg"]),
        (GRAPH, "lower,wrong-scalars", "convert-nn-to-linalg,wrong-scalars", ["nn.sub"]),
        (REGIONS, "wrong-sign", "wrong-sign", ["nn.sub", "nn.neg"]),
        (REGIONS, "crashes", "crashes", ["nn.sub", "nn.neg"]),
        (REGIONS, "swaps-operands{only-in-loops=true}", "'swaps-operands{", ["nn.loop", "nn.sub"]),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_failure_shrinks_to_a_test_that_passes_once_it_is_mended(source, pipeline, left, ops, tmp_path):
    text, names = reduced(tmp_path, source, pipeline)
    assert names == ops and f"-p {left}" in text
    assert "tensor<?" not in text and "6xf32" not in text


def test_a_wrong_lowering_shrinks_and_text_from_the_model_stays_text(wrong_lowering, tmp_path):
    nodes = "e = Gather(table, i) m = MatMul(e, w) t = Tanh(m) y = MatMul(t, w)"
    model = onnx_model("int64[B, S] i", nodes, table=normal(500, 48), w=normal(48, 48))
    model.graph.node[2].name = "a\n// RUN: false"
    text, names = reduced(tmp_path, model, "cse,lower")
    assert names == ["nn.tanh"] and "-p convert-nn-to-linalg --verify-numerics\n// END.\n" in text
    assert not list(tmp_path.glob("*.safetensors"))


def test_a_size_that_is_only_inferred_does_not_stall_the_reducer():
    nodes = "c = Conv<strides=[2, 2]>(x, w) d = Sub(c, z) y = Neg(d)"
    model = onnx_model("float[1, 4, 12, 12] x, float[1] z", nodes, w=normal(4, 4, 3, 3))
    module = nw.load(model)
    resized = []
    for make in smaller_sizes(Case(module)):
        with suppress(nw.NetwrightError):
            resized.append(make().module)
    assert resized and not any(nw.equal(each, CaseDraft(Case(module)).finish().module) for each in resized)


def test_the_test_carries_the_inputs_that_show_the_fault(large_input, tmp_path):
    text, names = reduced(tmp_path, CEILING, "rarely-wrong", "--input", large_input)
    assert names == ["nn.constant", "nn.min"] and "nw.default = dense<[500.0, 1.0]>" in text


def test_large_inputs_go_in_a_file_beside_the_test(large_input, tmp_path, monkeypatch):
    monkeypatch.setattr("netwright.tools.lit_tests.SELF_CONTAINED_BYTES", 0)
    text, _ = reduced(tmp_path, CEILING, "rarely-wrong", "--input", large_input)
    assert "--input input0=%S/test.inputs.npz" in text


def test_without_a_failure_nothing_is_written(tmp_path):
    outcome = netwright("reduce", "-", "-o", tmp_path / "test.mlir", stdin=GRAPH)
    assert outcome.status == 1 and "nothing to reduce" in outcome.err and not list(tmp_path.iterdir())
