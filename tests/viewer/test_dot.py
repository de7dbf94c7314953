"""`-t dot`, as two versions of Graphviz draw it."""

import re
import shutil
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

import pygraphviz
import pytest

from tests.helpers import netwright_opt
from tests.viewer.models import CLASSIFIER, LIT, NAMES, PLACED, REGIONS, save_named_model


def by_wheel(text):
    return pygraphviz.AGraph(string=text).draw(format="svg", prog="dot")


def by_program(text):
    if not shutil.which("dot"):
        pytest.skip("Graphviz's dot is not on PATH")
    done = subprocess.run(["dot", "-Tsvg"], input=text.encode(), capture_output=True, check=True)
    assert done.stderr == b""
    return done.stdout


class Drawing(NamedTuple):
    nodes: list
    """The lines of text in each."""
    edges: set
    frames: dict


def drawn(*arguments, stdin="", engine=by_wheel, key=lambda lines: lines[0]):
    status, out, err = netwright_opt(*arguments, "-t", "dot", stdin=stdin)
    assert (status, err) == (0, "")
    groups = defaultdict(list)
    for group in ElementTree.fromstring(engine(out)).iterfind(".//{*}g/{*}g"):
        groups[group.get("class")].append(group)
    nodes = {group.findtext("{*}title"): lines_of(group) for group in groups["node"]}
    styles = {None: "solid", "5,2": "dashed", "1,5": "dotted"}
    edges = {
        (*(key(nodes[end]) for end in edge.findtext("{*}title").split("->")), styles[path.get("stroke-dasharray")])
        for edge in groups["edge"]
        for path in edge.iterfind("{*}path")
    }
    frames = {
        lines_of(frame)[0]: {key(lines_of(node)) for node in groups["node"] if encloses(frame, node)}
        for frame in groups["cluster"]
    }
    return Drawing(list(nodes.values()), edges, frames)


def lines_of(group):
    return [text.text for text in group.iterfind("{*}text")]


def encloses(frame, node):
    numbers = [float(number) for number in re.findall(r"-?[0-9.]+", frame.find("{*}path").get("d"))]
    xs, ys, text = numbers[::2], numbers[1::2], node.find("{*}text")
    return min(xs) < float(text.get("x")) < max(xs) and min(ys) < float(text.get("y")) < max(ys)


def title_or_port(lines):
    return lines[1] if lines[0] in ("input", "output") else lines[0]


@pytest.mark.parametrize("engine", [by_wheel, by_program])
def test_control_edges_are_dashed_and_regions_are_framed(engine):
    drawing = drawn(stdin=REGIONS, engine=engine, key=title_or_port)
    chains = {
        "dashed": ["nn.assert nn.neg", "nn.relu ctrl.node nn.print"],
        "dotted": ["nn.add carried"],
        "solid": [
            "c nn.assert",
            "x nn.print",
            "x nn.neg nn.relu nn.exp nn.if carried nn.add nn.loop output0",
            "nn.relu nn.tanh nn.if",
            "c nn.if",
            "rows nn.slice nn.add",
            "z argument nn.abs kept.node output0",
        ],
    }
    split = [(chain.split(), style) for style in chains for chain in chains[style]]
    assert drawing.edges == {(*pair, style) for names, style in split for pair in pairwise(names)}
    assert drawing.frames.pop("@main") >= {"c", "nn.assert", "nn.exp", "nn.loop"}
    assert drawing.frames == {
        "ctrl.node": {"nn.neg", "nn.relu"},
        "nn.if": {"nn.exp", "nn.tanh", "nn.if"},
        "then": {"nn.exp"},
        "otherwise": {"nn.tanh"},
        "nn.loop": {"carried", "nn.slice", "nn.add", "nn.loop"},
        "@other": {"z", "argument", "nn.abs", "kept.node", "output0"},
        "kept.node": {"argument", "nn.abs", "kept.node"},
    }


def test_a_box_has_its_name_constants_shape_and_place():
    nodes = drawn(CLASSIFIER, "-p", "optimize,select-kernels").nodes
    assert [lines[0] for lines in nodes if lines[0] == "nn.constant"] == []
    assert ["nn.fc", "scores", "weight f32[6, 3], bias f32[3]", "f32[batch, 3]", "host/f32/any"] in nodes
    assert ["nn.pow", "squares", "rhs = 2.0", "f32[batch, 6]"] in drawn(CLASSIFIER).nodes


BRANCHES = """
func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %a = nn.matmul %x, %x loc("a")
  %b = nn.matmul %a, %x loc("b")
  %t = nn.reshape %a {shape = [8, 8]} loc("a")
  %c = nn.matmul %t, %t loc("c")
  %d = nn.matmul %b, %c loc("d")
  return %d : tensor<8x8xf32>
}
"""
NATIVE = "select-kernels{places=x86,host},convert-nn-to-linalg,bufferize,outline-kernels,tile-kernels,vectorize"


@pytest.mark.parametrize("pipeline", ["convert-nn-to-linalg", "lower", "lower-to-loops", NATIVE])
def test_every_level_has_the_edges_of_the_graph(pipeline):
    edges = drawn("-p", f"canonicalize,{pipeline}", stdin=BRANCHES, key=lambda lines: lines[:2][-1]).edges
    between = {(source, target) for source, target, _ in edges if source != target}
    assert between == {*map(tuple, ["xa", "xb", "ab", "ac", "bd", "cd"]), ("d", "output0")}


def test_a_kernel_is_the_source_of_the_buffers_that_it_fills():
    text = """
    !row = memref<8xf32>
    func.func @main(%x: !row) -> (!row, !row, !row) {
      %copy = memref.alloc() : !row
      %a = memref.alloc() : !row
      %b = memref.alloc() : !row
      linalg.copy ins(%x : !row) outs(%copy : !row) loc("copy")
      func.call @fills(%copy, %a, %b) : (!row, !row, !row) -> () loc("fills")
      func.call @prints(%b) : (!row) -> () loc("prints")
      return %copy, %a, %b : !row, !row, !row
    }
    func.func private @fills(!row, !row, !row) attributes {nw.kernel = "winograd_conv"}
    func.func private @prints(!row) attributes {nw.kernel = "show"}
    """
    edges = {" ".join(edge[:2]) for edge in drawn(stdin=text, key=lambda lines: lines[:2][-1]).edges}
    assert edges == {"x copy", "copy fills", "copy output0", "fills output1", "fills output2", "fills prints"}


def test_data_flows_through_a_branch_to_another_block():
    text = """func.func @main(%x: f32) -> f32 {
      cf.br ^next(%x : f32)
    ^next(%y: f32):
      return %y : f32
    }"""
    assert drawn(stdin=text).edges == {("input", "cf.br", "solid"), ("cf.br", "output", "solid")}


def test_lowered_regions_stay_framed():
    frames = drawn("-p", "lower", stdin=REGIONS).frames
    assert frames["true"] == frames["false"] == {"linalg.generic"}
    assert frames["scf.for"] >= {"carried", "linalg.generic", "scf.for"}


@pytest.mark.parametrize("engine", [by_wheel, by_program])
def test_names_stay_text(engine, tmp_path):
    drawing = drawn(save_named_model(tmp_path / "m.onnx"), engine=engine, key=lambda lines: tuple(lines[:2]))
    assert len(drawing.nodes) == 3 * len(NAMES)
    assert drawing.edges == {
        edge
        for name in NAMES.values()
        for edge in [(("input", name), ("nn.neg", name), "solid"), (("nn.neg", name), ("output", f"-{name}"), "solid")]
    }


def test_the_name_of_a_function_stays_text():
    text = r'func.func @"<b>\\N&\22"(%x: f32) { return } func.func @g(%x: f32) { return }'
    assert drawn(stdin=text).frames.keys() == {r'@<b>\N&"', "@g"}


def test_needs_no_engine(monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    monkeypatch.setenv("PATH", "")
    status, out, _ = netwright_opt("-t", "dot", stdin="builtin.module {}")
    assert status == 0
    assert out.startswith("digraph {")


def test_ops_are_coloured_by_their_place():
    graph = pygraphviz.AGraph(string=netwright_opt(*PLACED, "-t", "dot").out)
    fills = defaultdict(set)
    for node in graph.nodes():
        fills[node.attr["fillcolor"]].add(node.attr["label"].partition("\\n")[0])
    assert sorted(fills.values(), key=sorted) == [
        {"func.call", "nw.to_device", "nw.to_host", "nn.exp", "nn.add", "vm"},
        {"host", "nn.relu"},
        {"input", "output"},
    ]
    assert {each.graph_attr["label"] for each in graph.subgraphs()} == {
        "@main",
        "private @vm_part on vm/any/any",
        "places",
    }


def test_an_op_takes_the_place_of_its_function_and_shows_its_own_type():
    vector = "tensor<?xf32, #nn.sizes<N>>"
    text = f"""func.func @main(%x: {vector}) attributes {{nw.place = "npu"}} {{
      %pair = "kv.pack"(%x, %x) : ({vector}, {vector}) -> !kv.pair<{vector}>
      return
    }}"""
    nodes = drawn("-", "--load", LIT / "extend/Inputs/cache_dialect.py", stdin=text).nodes
    assert ["kv.pack", "!kv.pair<f32[N]>", "npu"] in nodes
