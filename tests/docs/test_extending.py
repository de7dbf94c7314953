"""docs/extending.md quotes the example as it is, and its other code works."""

import re
from pathlib import Path

import onnx
import pytest

import netwright as nw
from netwright import extend
from tests.helpers import after, onnx_model, op_names, parse

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?:<!-- quotes (\S+) -->\n)?```\w+\n(.*?)\n```", PAGE, re.DOTALL)


@pytest.fixture
def page(tmp_path):
    (file := tmp_path / "page.py").write_text("\n".join(code for source, code in BLOCKS if not source))
    with extend.load_plugin(file):
        yield


def test_the_quotations_are_true():
    quoted = [(ROOT / "examples/plugin" / source, code) for source, code in BLOCKS if source]
    assert len(quoted) == PAGE.count("<!-- quotes") > 0
    assert [code for file, code in quoted if code not in file.read_text()] == []


def test_the_pass_with_an_option(page):
    model = onnx_model("float[2] x", "y = Add(c, x)", c=1e-4)
    assert "nn.add" in op_names(after("drop-small-addends", model))
    assert "nn.add" not in op_names(after("drop-small-addends{below=0.001}", model))


def test_the_custom_node_goes_out_and_comes_back(page, tmp_path):
    model = onnx_model("float[N] x", "a = com.example.Scale<by=3.0>(x) y = Neg(a)")
    model.opset_import.add(domain="com.example", version=2)
    module = nw.load(model)
    assert "my.scale" in op_names(module)
    nw.save(module, tmp_path / "out.onnx")
    saved = onnx.load(tmp_path / "out.onnx")
    assert [node.op_type for node in saved.graph.node] == ["Scale", "Neg"]
    assert {entry.domain: entry.version for entry in saved.opset_import}["com.example"] == 2
    assert nw.compile(saved, "reference").run({"x": [1.0, 2]})["y"].tolist() == [-3, -6]


def test_the_op_of_another_dialect_runs_and_has_a_gradient(page):
    vector = "tensor<2xf32>"
    module = parse(f"func.func @main(%x: {vector}) -> {vector} {{ %y = math.absf %x : {vector} return %y : {vector} }}")
    outputs = nw.compile(nw.grad(module)).run({"x": [-2, 3], "output0.grad": [1, 1]})
    assert [array.tolist() for array in outputs.values()] == [[2, 3], [-1, 1]]


def test_the_protocols_promise_only_what_is_there():
    from netwright.formats.onnx.exporter.writer import GraphWriter
    from netwright.formats.onnx.importer.node import Node

    node = Node(onnx.NodeProto(), 18, [], None)
    for protocol, real in (extend.OnnxNode, node), (extend.OnnxWriter, GraphWriter(18, 18, {})):
        assert {name for name in vars(protocol) if not name.startswith("_")} <= set(dir(real))
