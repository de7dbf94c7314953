"""The parts around an unknown op are checked on stand-in values."""

import onnx
import pytest

import netwright as nw
from netwright.checking import Baseline, NothingCompared, ResultsDiffer
from netwright.checking.sources import SourceBaseline
from netwright.formats.onnx.importer.model import OnnxModel
from tests.helpers import netwright, normal, onnx_model


def model(nodes, types="float[N, 3] u", inputs="float[N, 3] x", outputs="float[?, ?] y", opset=18, **constants):
    source = onnx_model(inputs, nodes, outputs, opset, **constants)
    source.opset_import.add(domain="my", version=1)
    source.graph.value_info.extend(onnx.parser.parse_graph(f"g ({types}) => () {{}}").input)
    return source


def mismatch(original, changed):
    baseline = Baseline(nw.load(original, keep_nodes=False), stands_in=True)
    assert baseline.mismatch(nw.optimize(original)) is None
    return str(baseline.mismatch(nw.load(changed, keep_nodes=False)))


AROUND = "a = Sigmoid(x) u = my.Op<k = 1>(a) y = Exp(u)"
BRANCH = """s = ReduceMin<keepdims = 0>(x) c = Greater(s, far) y = If(c)<
    then_branch = t () => (float[N, 3] p) <float[N, 3] u> { a = Sigmoid(x) u = my.Op<k = 1>(a) p = Exp(u) },
    else_branch = e () => (float[N, 3] q) { q = Neg(x) }>"""
LOOP = """y = Loop(three, , x)<body = b (int64 i, bool c, float[N, 3] s) => (bool go, float[N, 3] p) <float[N, 3] u> {
    go = Identity(c) a = Sigmoid(s) u = my.Op<k = 1>(a) e = Exp(u) p = Add(e, s) }>"""


@pytest.mark.parametrize("nodes", [AROUND, BRANCH, LOOP], ids=["plain", "branch", "loop"])
@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("Sigmoid", "Sin", "operand 0 of node 'u'"),
        ("Exp", "Abs", "output 'y'"),
        ("k = 1", "k = 2", "the original does not run this my.Op"),
        ("my.Op<k = 1>", "Neg", "the changed model does not run this my.Op"),
    ],
)
def test_faults_around_an_unknown_op(nodes, right, wrong, message):
    original, changed = (model(text, far=50.0, three=3) for text in (nodes, nodes.replace(right, wrong)))
    assert message in mismatch(original, changed)


def test_ops_that_change_places_keep_their_results():
    first, second, types = "a = Neg(x) u = my.Op(a)", "v = my.Op(x)", "float[N, 3] u, float[N, 3] v"
    original = model(f"{first} {second} y = Sub(u, v)", types)
    assert mismatch(original, model(f"{second} {first} y = Sub(u, v)", types)) == "None"
    assert "output 'y'" in mismatch(original, model(f"{second} {first} y = Sub(v, u)", types))


def test_a_stand_in_suits_the_ops_after_it():
    nodes, table = "u = my.Op(x) r = Gather(table, u) y = MatMul(r, w)", [[[1.0, 2.0]]] * 3
    source = model(f"v = my.Other(x) z = MatMul(v, w) {nodes}", "int64[?] u, float[?, ?] v", table=table, w=[[1.0]] * 2)
    baseline = Baseline(nw.load(source), stands_in=True)
    assert {sample.calls[0].results[0].shape[1] for sample in baseline.samples} == {2}
    assert baseline.summary().endswith("with stand-in results for my.Op, my.Other")
    with pytest.raises(NothingCompared, match="unsupported ops"):
        Baseline(nw.load(source))


@pytest.mark.parametrize("types", ["float[N, 3] u", "float[1] unrelated"], ids=["typed", "untyped"])
def test_the_command_checks_them(types, tmp_path):
    onnx.save(model("i = Identity(x) u = my.Op(i) y = Exp(u)", types), tmp_path / "in.onnx")
    status, out, err = netwright("optimize", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert (status, err, "with stand-in results for my.Op" in out) == (0, "", True)
    assert [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node] == ["Op", "Exp"]


def verdict(original, changed, **options):
    return SourceBaseline(OnnxModel(original), lambda: OnnxModel(original), {}, {}, **options).check(OnnxModel(changed))


def test_nodes_after_an_untyped_result_run_on_a_guess():
    """Softmax flattens from its axis on before opset 13, so the same text is another op."""
    nodes, shapes = "u = my.Op(x) p = MatMul(u, w) y = Softmax<axis = 1>(p)", ("float[1] other", "float[N, 2, 3] x")
    old, new = (model(nodes, *shapes, "y", opset, w=normal(7, 4)) for opset in (11, 13))
    with pytest.raises(ResultsDiffer, match="output 'y'"):
        verdict(old, new, guesses=True)


@pytest.mark.parametrize(
    "nodes",
    [
        "u = my.Op(x) s = Softmax<axis = 0>(u) y = Unsqueeze<axes = [0]>(s)",
        """y = If(c)<then_branch = t () => (p) { u = my.Op(x) p = ReduceSum<axes = [0]>(u) },
                     else_branch = e () => (q) { q = Neg(x) }>""",
    ],
    ids=["plain", "branch"],
)
@pytest.mark.parametrize(("opset", "options"), [(11, ["--opset", "21"]), (12, [])])
def test_the_opset_is_raised_after_an_untyped_result(nodes, opset, options, tmp_path):
    onnx.save(model(nodes, "float[1] other", "float[N, 3] x, bool c", "float[] y", opset), tmp_path / "in.onnx")
    status, out, err = netwright("optimize", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *options)
    assert (status, err, "with stand-in results for my.Op" in out) == (0, "", True)


def test_a_branch_with_an_untyped_result_is_compared_as_written():
    original = model(BRANCH.replace("<float[N, 3] u>", "").replace("float[N, 3] p", "p"), "float[1] other", far=0.0)
    changed = onnx.parser.parse_model(onnx.printer.to_text(original).replace("Exp", "Abs"))
    assert "agree" in verdict(original, original)
    with pytest.raises(NothingCompared, match="does not run this If"):
        verdict(original, changed)


def test_strings_get_stand_ins(tmp_path):
    nodes = "t = StringNormalizer(s) n = Cast<to = 1>(t) i = Identity(x) y = Add(n, i)"
    onnx.save(model(nodes, "float[1] other", "string[3] s, float[3] x", "float[3] y"), tmp_path / "in.onnx")
    status, out, err = netwright("optimize", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert (status, err, "stand-in results for StringNormalizer" in out) == (0, "", True)
