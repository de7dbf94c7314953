"""`netwright bench`, profiles and progress. Nothing here depends on how long anything takes."""

import io
import re
import sys
from contextlib import redirect_stderr

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.tools import peer, timing
from netwright.tools.progress import progress
from tests.helpers import netwright, normal, onnx_model


def network():
    nodes = "p = MatMul(x, w) g = Gather(p, i) y = Add(g, z)"
    model = onnx_model("float[N,64] x, int64[K] i, float[M,1] z", nodes, w=normal(64, 256))
    for node, name in zip(model.graph.node, ("/layer/MatMul", "/pick", "two\nlines")):
        node.name = name
    return model


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "PAUSE", 0)
    onnx.save(network(), tmp_path / "net.onnx")
    return tmp_path / "net.onnx"


def figures(text):
    rows = (re.split(r"  +", line) for line in text.splitlines())
    return {label: cells for label, *cells in rows}


def test_latency_and_memory_beside_onnx_runtime(path):
    status, out, _ = netwright("bench", path, "--dim", "N=1000", "--rounds", "1")
    table = figures(out)
    assert (status, out.split()[:3]) == (0, ["Netwright", "ONNX", "Runtime"])
    assert [float(cell) > 0 for cell in table["median latency, ms"]] == [True, True]
    assert 1.0 <= float(table["peak memory of one run, MB"][0]) <= 1.3  # The product has 1000 * 256 floats.
    if sys.platform == "linux":
        assert [float(cell) > 10 for cell in table["peak memory of the process, MB"]] == [True, True]


def test_without_onnx_runtime_and_on_a_folder(path, monkeypatch):
    monkeypatch.setattr(peer, "is_installed", lambda: False)
    monkeypatch.setattr(timing, "peak_resident", lambda prepare, inputs: None)
    nw.compile(path).save(folder := path.with_name("net"))
    for model in (path, folder):
        status, out, _ = netwright("bench", model, "--rounds", "1")
        assert (status, "ONNX" in out, len(figures(out)["median latency, ms"])) == (0, False, 1)


def test_a_folder_has_a_profile_only_with_its_graph(path):
    model, folder = nw.compile(path, dims={"N": 2, "M": 2, "K": 2}), path.with_name("net")
    model.save(folder)
    status, _, err = netwright("bench", folder, "--profile")
    assert (status, "a profile needs the graph" in err) == (1, True)
    with pytest.raises(nw.NetwrightError, match="no graph to keep"):
        nw.compile(folder).save(folder, keep_graph=True)
    model.save(folder, keep_graph=True)
    assert "/layer/MatMul" in netwright("bench", folder, "--profile").out


def test_the_profile_names_nodes(path):
    status, out, _ = netwright("bench", path, "--profile", "--rounds", "1")
    table = figures(out)
    assert (status, table["/layer/MatMul"][0], table["all"][1]) == (0, "matmul", "100.0%")
    assert {"/pick", r"two\nlines"} <= table.keys()


@pytest.mark.parametrize("rows", [2, 1])
def test_the_profile_counts_operations_even_after_a_failed_guard(rows):
    ops = nw.compile(network()).profile({"x": normal(5, 64), "i": [0, 1], "z": normal(rows, 1)}, runs=2)
    assert {op.node: op.operations for op in ops if op.operations} == {
        "/layer/MatMul": 2 * 5 * 64 * 256,
        "two\nlines": 2 * 256,
    }
    assert all(op.seconds > 0 for op in ops)


def test_the_profile_counts_a_native_kernel_whose_sums_have_another_type_than_its_result():
    nodes = "p = MatMulInteger(x, w) y = Cast <to = 1> (p)"
    model = nw.compile(onnx_model("uint8[N,64] x", nodes, w=np.ones((64, 32), np.int8)), "native")
    counts = [sum(op.operations for op in model.profile({"x": np.ones((n, 64), np.uint8)}, runs=1)) for n in (5, 10)]
    assert 0 < 2 * counts[0] == counts[1]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_on_a_terminal(is_terminal, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    with redirect_stderr(stream), progress("outer", total=2) as advance:
        advance("[/node]")
        with progress("inner"):
            pass
    shown = stream.getvalue()
    assert all(text in shown for text in ("outer", "inner", "[/node]")) if is_terminal else shown == ""
