"""`netwright optimize`."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest

from netwright.dialects import nn
from netwright.frontends.onnx.export import EXPORT_RULES, files
from tests.unit.helpers import netwright, netwright_opt, normal, onnx_model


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
    monkeypatch.setitem(EXPORT_RULES, nn.SigmoidOp, [lambda w, op: w.node("Tanh", op.x)])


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


def test_a_model_that_cannot_run_is_written_with_a_warning():
    model = onnx_model("float[2] x", "y = com.example.Twice(x)", "float[2] y")
    model.opset_import.add(domain="com.example", version=1)
    onnx.save(model, "in.onnx")
    status, _, err = netwright("optimize", "in.onnx", "-o", "out.onnx")
    assert (status, err) == (0, "warning: the output is not checked: unsupported op: com.example.Twice\n")
    assert onnx.load("out.onnx").graph.node[0].op_type == "Twice"


@pytest.mark.parametrize("output", ["out.onnx", "out.mlir"])
@pytest.mark.parametrize(
    ("nodes", "cause"), [("y = Gather(x, i)", "index 7 is out of range"), ("z = Sub(x, x) y = Div(z, z)", "only NaNs")]
)
def test_a_broken_model_is_written_only_without_the_check(nodes, cause, output):
    onnx.save(onnx_model("float[3] x", nodes, i=[7]), "in.onnx")
    status, _, err = netwright("optimize", "in.onnx", "-o", output)
    assert (status, cause in err, "--no-check" in err, listing()) == (1, True, True, ["in.onnx"])
    assert netwright("optimize", "in.onnx", "-o", output, "--no-check").status == 0


def test_external_data_in_place(monkeypatch):
    monkeypatch.setattr(files, "LARGEST_MESSAGE", 10_000)
    for _ in range(2):
        status, out, _ = netwright("optimize", "in.onnx", "-o", "in.onnx")
        assert (status, "results agree" in out, listing()) == (0, True, ["in.onnx", "in.onnx.data"])
