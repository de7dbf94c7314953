"""`netwright view`: what the page holds, and what happens when something fails."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.rewrite.pass_manager import flatten
from netwright.tools.viewer import layout
from netwright.tools.viewer.steps import Recorder
from netwright.transforms import parse_pipeline
from tests.helpers import netwright, onnx_model, parse
from tests.viewer.models import CLASSIFIER, REGIONS

DEAD = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %dead = nn.exp %x
  %y = nn.relu %x
  return %y : tensor<2xf32>
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def view(*arguments, stdin=DEAD):
    return netwright("view", *(arguments or ["-"]), "-o", "page.html", stdin=stdin)


def page_data():
    return json.loads(re.search(r'type="application/json">(.*?)</script>', Path("page.html").read_text())[1])


def steps_of(module, pipeline):
    recorder = Recorder(module)
    for step in flatten(parse_pipeline(pipeline)):
        recorder.run(step)
    return recorder.steps


def changes(step):
    return sorted((node.status, node.card.title) for node in step.picture.nodes if node.status != "same")


def test_each_step_tells_what_its_pass_changed():
    first, folded, idle, fused = steps_of(nw.load(CLASSIFIER, keep_nodes=False), "fold-batch-norm,fuse-silu,fuse-fc")
    assert changes(first) == []
    assert changes(folded) == [("changed", "nn.conv"), ("removed", "nn.batch_norm")]
    assert idle.picture is None
    assert changes(fused) == [("added", "nn.fc")] * 2 + [("removed", "nn.add")] * 2 + [("removed", "nn.matmul")] * 2

    titles = {node.id: node.card.title for node in folded.picture.nodes}
    links = {(titles[a], titles[b]): status for (a, b, _), status in folded.picture.links.items() if status != "same"}
    assert links == {
        ("nn.conv", "nn.batch_norm"): "removed",
        ("nn.batch_norm", "nn.relu"): "removed",
        ("nn.conv", "nn.relu"): "added",
    }
    before = [line.text for line in folded.lines if line.status != "added"]
    assert before == [line.text for line in first.lines]
    for node in fused.picture.nodes:
        line = fused.lines[node.lines[0]]
        assert node.card.family == "port" or (f" = {node.card.title} " in line.text and line.status == node.status)


def test_a_control_edge_that_goes_is_a_change():
    _, pruned = steps_of(parse(REGIONS), "prune-control-edges")
    statuses = [status for link, status in pruned.picture.links.items() if link.kind == "control"]
    assert sorted(statuses) == ["added", "removed", "removed", "removed"]


def test_a_loop_says_what_it_carries_gives_and_reads():
    text = """func.func @main(%x: tensor<2xf32>, %w: tensor<2xf32>) -> (tensor<2xf32>, tensor<3x2xf32>) {
      %half = nn.constant 0.5 : tensor<f32>
      %pa, %qa, %all = nn.loop %x, %w {trips = [3], counter = [i]} body(%p: tensor<2xf32>, %q: tensor<2xf32>) {
        %sum = nn.add %p, %w
        %less = nn.mul %q, %half
        nn.yield %less, %sum, %sum
      }
      return %pa, %all : tensor<2xf32>, tensor<3x2xf32>
    }"""
    first, lowered = steps_of(parse(text), "convert-nn-to-linalg")
    (flow,) = (node.card.flow for node in first.picture.nodes if node.card.flow)
    assert [re.sub(r"_\d+", "", line) for line in flow] == [
        "carries %p: first %x, then %less",
        "carries %q: first %w, then %sum",
        "gives %pa: the last %less",
        "gives %qa: the last %sum",
        "gives %all: every %sum",
        "reads %w, %half = 0.5",
    ]
    values = {node.id: node.values[0].partition("_")[0] for node in first.picture.nodes if node.values}
    carried = {(values[link.source], values[link.target]) for link in first.picture.links if link.kind == "carried"}
    assert carried == {("%less", "%p"), ("%sum", "%q")}
    (loop,) = (node for node in lowered.picture.result().nodes if node.card.title == "scf.for")
    assert [line.split()[0] for line in loop.card.flow] == ["carries"] * 3 + ["gives"] * 3 + ["reads"]


def test_long_sizes_get_an_alias():
    type = f"tensor<?xf32, #nn.sizes<{'n' * 80}>>"
    (step,) = steps_of(parse(f"func.func @main(%x: {type}) {{ return }}"), "")
    alias, _, sizes = step.lines[-1].text.partition(" = ")
    assert sizes in type and f"tensor<?xf32, {alias}>" in step.lines[1].text


def test_only_a_lowering_counts_as_rebuilt():
    _, dce, lowered = steps_of(parse(DEAD), "dce,convert-nn-to-linalg")
    assert (dce.picture.is_rebuilt, lowered.picture.is_rebuilt) == (False, True)


@pytest.mark.parametrize("pipeline", ["", "convert-nn-to-linalg"])
def test_holds_no_weights(pipeline):
    large, small = np.full((3, 2000), 0.4321, np.float32), np.array([0.4321, 1, 2], np.float32)
    model = onnx_model("float[3] x", "a = Add(x, small) b = Add(a, default) y = MatMul(b, large)", large=large)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(small, name) for name in ("small", "default"))
    model.graph.input.append(onnx.helper.make_tensor_value_info("default", onnx.TensorProto.FLOAT, [3]))
    onnx.save(model, "m.onnx")
    assert view("m.onnx", "-p", pipeline) == (0, "", "")
    texts = json.dumps([page_data()["texts"], page_data()["cards"]])
    assert "f32[3, 2000]" in texts
    assert "0.432" not in texts


def test_holds_no_weights_of_other_dialects():
    numbers = ", ".join(["0.4321"] * 30 + ["1.0"])
    text = f"""func.func @main() attributes {{list = [{numbers}], text = "{numbers}"}} {{
      %w = arith.constant dense<[{numbers}]> : tensor<31xf32>
      return
    }}"""
    lines = "\n".join(line.text for line in steps_of(parse(text), "")[0].lines)
    assert "tensor<31xf32>" in lines
    assert "4.32" not in lines
    assert lines.count("0.4321") <= 5


def test_takes_the_shared_flags():
    assert view("-", "-p", "remove-asserts,select-kernels", "--places", "x86,host").status == 0
    assert any(card["place"].startswith("x86") for card in page_data()["cards"])
    status, _, err = view("-", "-p", "dce", "--inference")
    assert status == 1
    assert "--inference does nothing" in err


def test_a_pass_that_fails_leaves_the_steps_before_it():
    status, _, err = view("-", "-p", "dce,bufferize,cse")
    assert status == 1
    assert err.startswith("note: page.html has the steps before bufferize, which failed\n")
    _, dce, failed = page_data()["steps"]
    assert dce["counts"]["removed"] == 1
    assert failed["error"].partition(": ")[2] in err


def test_so_does_one_that_crashes():
    Path("crash.py").write_text(
        "from dataclasses import dataclass\nfrom xdsl.passes import ModulePass\n"
        "@dataclass(frozen=True)\nclass Crash(ModulePass):\n"
        "    name = 'crash-in-view'\n    def apply(self, ctx, op): 1 / 0\n"
    )
    status, _, err = view("-", "--load", "crash.py", "-p", "crash-in-view")
    assert status == 1
    assert "crash.py:6" in err
    assert page_data()["steps"][1]["error"].startswith("ZeroDivisionError")


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("MOST_NODES", 3, "This graph is too large for Graphviz"),
        ("_ENGINE", "raise SystemExit('no rank')", "Graphviz failed on this graph (no rank)"),
    ],
)
def test_a_graph_that_graphviz_cannot_lay_out_becomes_a_column(monkeypatch, name, value, reason):
    monkeypatch.setattr(layout, name, value)
    status, _, err = view()
    assert status == 0
    assert err.startswith(f"note: input: {reason}, so its ops are in one column")
    drawing = page_data()["steps"][0]["result"]
    assert (len(drawing["nodes"]), len(drawing["links"])) == (4, 3)
    for (_, _, top, _, height), (_, _, next_top, _, _) in zip(drawing["nodes"], drawing["nodes"][1:]):
        assert top + height < next_top


def test_graphviz_runs_out_of_time_only_once(monkeypatch):
    monkeypatch.setattr(layout, "_ENGINE", "import time; time.sleep(60)")
    first, second = view("-", "-p", "select-kernels", "--layout-seconds", "1").err.splitlines()
    assert first.startswith("note: input: Graphviz did not finish")
    assert second.startswith("note: select-kernels: This graph is too large")


def test_long_edges_count_towards_the_size_of_a_graph(monkeypatch):
    def ladder(reach):
        adds = "\n".join(f"%v{n + 1} = nn.add %v{n}, %v{max(n - reach, 0)}" for n in range(60))
        return f"func.func @main(%v0: tensor<2xf32>) {{ {adds} return }}"

    monkeypatch.setattr(layout, "MOST_CELLS", 500)
    assert view(stdin=ladder(1)).err == ""
    assert "too large" in view(stdin=ladder(30)).err


def test_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    status, _, err = view()
    assert status == 1
    assert 'pip install ".[view]"' in err
    assert list(Path().iterdir()) == []


def test_bad_input_loses_nothing():
    Path("page.html").write_text("old")
    Path("m.mlir").write_text(DEAD)
    assert view(stdin="nonsense").status == view("-", "-p", "no-such-pass").status == 1
    assert "would replace the model" in netwright("view", "m.mlir", "-o", "m.mlir").err
    assert "cannot write" in netwright("view", "m.mlir", "-o", "missing/page.html").err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"page.html": "old", "m.mlir": DEAD}
