"""What the ONNX rules of a plugin can say, as ours do."""

import onnx
import pytest

import netwright as nw
from netwright.dialects import nn
from netwright.extend import Term, onnx_export, onnx_import
from tests.helpers import onnx_model, op_names, unregistering


@pytest.fixture(autouse=True)
def _unregistering():
    with unregistering():
        yield


@pytest.fixture
def written(tmp_path):
    def op_types(model):
        nw.save(nw.optimize(model), tmp_path / "out.onnx")
        return [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node]

    return op_types


def test_a_rule_for_a_base_class_is_asked_before_ours(written):
    @onnx_export
    def rule(w, op: nn.ElementwiseOp):
        return w.node("Max", op.x, nn.constant_like(0, op.x)) if isinstance(op, nn.ReluOp) else None

    assert written(onnx_model("float[2] x", "r = Relu(x) y = Tanh(r)")) == ["Max", "Tanh"]


@pytest.mark.parametrize(
    ("keep", "expected"),
    [(None, ["Softsign"]), (False, ["Abs", "Add", "Div"]), (lambda node, ops: len(ops) > 9, ["Abs", "Add", "Div"])],
)
def test_a_rule_says_whether_its_node_is_kept(keep, expected, written):
    onnx_import("Softsign", keep=keep)(lambda node: Term(node[0]) / (abs(Term(node[0])) + 1))
    assert written(onnx_model("float[2] x", "y = Softsign(x)")) == expected


def test_attributes_stand_in_for_a_schema():
    onnx_import("Scaled", "Times", attributes={"by": float})(lambda node: Term(node[0]) * node.attribute("by"))
    model = nw.compile(onnx_model("float[1] x", "a = Scaled<by=2.0>(x) y = Times<by=3.0>(a)"))
    assert model.run({"x": [1.0]})["y"].tolist() == [6]
    other = onnx_model("float[1] x", "y = Times<by=3.0, plus=1.0>(x)")
    assert "nn.opaque" in op_names(nw.load(other))
    with pytest.raises(nw.NetwrightError, match="no attribute 'plus'"):
        nw.compile(other)
    with pytest.raises(nw.NetwrightError, match="'by' must be int, float"):
        onnx_import("Times", attributes={"by": bool})


def test_a_sequence_reaches_only_a_rule_that_takes_one():
    model = onnx_model("float[1] x", "s = SequenceConstruct(x, x) y = Count(s)")
    onnx_import("Count")(lambda node: nn.SequenceLengthOp(node[0]))
    with pytest.raises(nw.NetwrightError, match="'s' must be a tensor"):
        nw.load(model)
    onnx_import("Count", takes_containers=True)(lambda node: nn.SequenceLengthOp(node[0]))
    assert nw.compile(model).run({"x": [1.0]})["y"] == 2
