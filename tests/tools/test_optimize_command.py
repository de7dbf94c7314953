"""`netwright optimize`."""

import operator
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.dialects import nn
from netwright.formats.onnx.exporter import files
from netwright.formats.onnx.exporter.rules import elementwise
from netwright.formats.onnx.exporter.writer import GraphWriter
from tests.helpers import netwright, netwright_opt, normal, onnx_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nodes = "i = Identity(x) p = MatMul(i, w) s = Sigmoid(p) y = Mul(p, s)"
    onnx.save(onnx_model("float[N, 99] x", nodes, "float[N, 77] y", w=normal(99, 77)), "in.onnx")


def written(*options):
    status, out, err = netwright("optimize", "in.onnx", "-o", "out.onnx", *options)
    assert (status, err) == (0, "")
    return onnx.load("out.onnx"), [line.split() for line in out.splitlines()]


def test_netwright_opt_writes_onnx_too():
    onnx.save(onnx_model("float[2] x", "i = Identity(x) y = LeakyRelu(i)"), "in.onnx")
    assert netwright_opt("in.onnx", "-p", "optimize", "-o", "out.onnx").status == 0
    assert "kept.node" not in netwright_opt("in.onnx").out
    for options in (["-p", "lower"], ["-t", "numpy"]):
        assert netwright_opt("in.onnx", *options, "-o", "out.onnx").status == 1
    assert [node.op_type for node in onnx.load("out.onnx").graph.node] == ["LeakyRelu"]


def listing():
    return sorted(path.name for path in Path().iterdir())


def test_it_counts_and_checks():
    _, lines = written("--opset", "24")
    assert ["Identity", "1", "0"] in lines
    assert lines[-3:-1] == [["Swish", "0", "1"], ["total", "4", "2"]]
    assert lines[-1][:3] == ["the", "results", "agree"]
    assert listing() == ["in.onnx", "out.onnx"]


@pytest.mark.parametrize("name", ["fuse-silu", "fuse"])
def test_skip(name):
    assert written("--opset", "24", "--skip", name, "--no-check")[1][-1] == ["total", "4", "3"]


def test_dim():
    model, _ = written("--dim", "N=5")
    assert [x.type.tensor_type.shape.dim[0].dim_value for x in (*model.graph.input, *model.graph.output)] == [5, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o out.onnx --skip fuse-sliu", "did you mean 'fuse-silu'"),
        ("-o out.onnx --dim M=2", "unknown size 'M'"),
        ("-o out.onnx --opset 14", "cannot be lowered"),
        ("-o out.mlir --opset 18", "only an ONNX file has an opset"),
        ("-o out.bin", "suffix"),
        ("-o missing/out.onnx", "missing/out.onnx: error: cannot write"),
    ],
)
def test_refusals(options, message):
    status, _, err = netwright("optimize", "in.onnx", *options.split())
    assert (status, message in err, listing()) == (1, True, ["in.onnx"])


@pytest.fixture
def wrong_export(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("reproducers")))
    monkeypatch.setitem(elementwise._DIRECT, nn.SigmoidOp, "Tanh")


def test_a_wrong_result_replaces_nothing(wrong_export):
    Path("out.onnx").write_text("precious")
    status, _, err = netwright("optimize", "in.onnx", "-o", "out.onnx")
    assert (status, "the results differ: output 'y'" in err) == (1, True)
    assert "this is a fault in Netwright" in err and list(Path(tempfile.gettempdir()).rglob("in.onnx"))
    assert (Path("out.onnx").read_text(), listing()) == ("precious", ["in.onnx", "out.onnx"])
    assert written("--no-check")[0].graph.node[1].op_type == "Tanh"


@pytest.mark.parametrize("options", [[], ["--input", "axes=axes.npy"]])
def test_a_model_that_needs_bound_inputs_is_checked(options, wrong_export):
    np.save("axes.npy", np.array([-1]))
    for op_type, status in (("Relu", 0), ("Sigmoid", 1)):
        nodes = f"s = {op_type}(x) y = ReduceSum(s, axes)"
        onnx.save(onnx_model("float[N, 3] x, int64[1] axes", nodes, "float[?, ?] y"), "in.onnx")
        outcome = netwright("optimize", "in.onnx", "-o", "out.onnx", *options)
        assert outcome.status == status
        assert "results differ" in outcome.err if status else "results agree" in outcome.out


BROKEN = [("y = Gather(x, i)", "index 7 is out of range"), ("z = Sub(x, x) y = Div(z, z)", "only NaNs")]


@pytest.mark.parametrize(("nodes", "cause"), BROKEN)
def test_a_model_that_cannot_be_checked_is_written_unchanged(nodes, cause):
    onnx.save(onnx_model("float[3] x", f"a = Identity(x) {nodes}", i=[7]), "in.onnx")
    status, out, err = netwright("optimize", "in.onnx", "-o", "out.onnx", "--opset", "18")
    assert (status, "written unchanged" in err, cause in err, "agree" in out) == (0, True, True, False)
    assert Path("out.onnx").read_bytes() == Path("in.onnx").read_bytes()
    assert "Identity" not in [node.op_type for node in written("--no-check")[0].graph.node]


@pytest.mark.parametrize("options", ["-o out.mlir", "-o out.onnx --opset 19", "-o out.onnx --dim N=3"])
def test_what_an_unchanged_model_cannot_honour_is_refused(options):
    onnx.save(onnx_model("float[N] x", BROKEN[1][0]), "in.onnx")
    status, _, err = netwright("optimize", "in.onnx", *options.split())
    assert (status, "only NaNs" in err, "--no-check" in err, listing()) == (1, True, True, ["in.onnx"])


@pytest.fixture
def crashing_export(monkeypatch):
    monkeypatch.setattr(GraphWriter, "compute", operator.truediv)


@pytest.mark.parametrize("output", ["other/out.onnx", "other/out.onnxtxt"])
def test_an_unchanged_model_takes_its_external_data_along(crashing_export, output):
    original = onnx.load("in.onnx")
    onnx.save(onnx.load("in.onnx"), "in.onnx", save_as_external_data=True, location="weights")
    Path("other").mkdir()
    status, _, err = netwright("optimize", "in.onnx", "-o", output)
    assert (status, "written unchanged" in err, "a fault in Netwright" in err) == (0, True, True)
    Path("weights").unlink()
    assert nw.equal(output, original)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ("y = Add(x, w)", "do not broadcast"),
        ("y = Add(x, nothing)", "never defined"),
        ("y = Relu<alpha = 1>(x)", "no attribute 'alpha'"),
        ("y = Concat(x, x)", "'axis' is missing"),
    ],
)
def test_an_invalid_model_is_an_error(nodes, cause):
    onnx.save(onnx_model("float[3] x", nodes, w=[1.0, 2.0]), "in.onnx")
    status, _, err = netwright("optimize", "in.onnx", "-o", "out.onnx")
    assert (status, cause in err, listing()) == (1, True, ["in.onnx"])


def test_wrong_inputs_are_an_error():
    np.save("x.npy", np.zeros(3, np.float32))
    status, _, err = netwright("optimize", "in.onnx", "-o", "out.onnx", "--input", "x=x.npy")
    assert (status, "expected the shape" in err, Path("out.onnx").exists()) == (1, True, False)


def test_external_data_in_place(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_MESSAGE", 10_000)
    for _ in range(2):
        status, out, _ = netwright("optimize", "in.onnx", "-o", "in.onnx")
        assert (status, "results agree" in out, listing()) == (0, True, ["in.onnx", "in.onnx.data"])


def test_ranks_from_data_are_written_as_mlir_too():
    onnx.save(onnx_model("float[N] x, int64[1] axes", "i = Identity(x) y = Unsqueeze(i, axes)"), "in.onnx")
    status, out, _ = netwright("optimize", "in.onnx", "-o", "out.mlir")
    assert (status, "the results agree" in out, "stand-in" in out) == (0, True, False)
    assert nw.compile("out.mlir").run({"x": [1.0, 2.0], "axes": [1]})["y"].tolist() == [[1], [2]]
