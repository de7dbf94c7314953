"""Stock `xdsl-opt` sees our dialects and passes, and gives right results or a clear error."""

import json

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.text.printer import module_text
from tests.compiler.test_plugins import EXAMPLE, HEAD, ROOT, entry_points_of, install, python
from tests.helpers import after, assert_same_bits, normal, onnx_model, op_names, parse

WEIGHT = np.concatenate([np.float32([-np.inf, np.nan, -0.0, 16777215]), normal(96)])
MODEL = onnx_model("float[100] x", "a = Identity(x) y = Mul(a, w)", w=WEIGHT)
VERSIONED = """
@define_op("my.shift")
class ShiftOp(TensorOp):
    CHECKPOINTS = (Checkpoint("Shift by any amount.", NewAttribute("by", 1)),)
    x = operand()
    by = Int(default=0)
    def infer(self, x): return x
    def evaluate(self, x): return x + self.by
"""
OLD = "func.func @main(%x: tensor<f32>) -> tensor<f32> {\n%y = my.shift %x\nreturn %y : tensor<f32>\n}"
RUNS = {
    "inline": "inline.mlir",
    "passes": "inline.mlir -p nw-canonicalize,nw-dce",
    "lowered": "inline.mlir -p optimize,lower",
    "lowered again": "tensors.mlir -p lower",
    "onnx": "model.onnx -p optimize",
    "beside": "stored.mlir",
    "beside, lowered": "stored_tensors.mlir -p lower",
    "our reader": "stored.mlir -f netwright",
    "plugin": f"{EXAMPLE.parent}/tests/fuse.mlir -p nw-fuse",
    "plugin's pass": f"{EXAMPLE.parent}/tests/fuse.mlir -p fuse-rope",
    "old": "old.mlir",
    "old, generic": "generic.mlir -p nw-dce",
    "old, by our reader": "old.mlir -f netwright",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """Of each run, or its error. One process does all, since the universe is made once."""
    site = tmp_path_factory.mktemp("site")
    install(site, "example", entry_points_of(EXAMPLE.parent))
    install(site, "ours", entry_points_of(ROOT))
    install(site, "others", {"netwright.plugins": {"my": "my"}, "xdsl.universe": {"rival": "rival:U"}})
    (site / "my.py").write_text(HEAD + VERSIONED)
    (site / "rival.py").write_text("from xdsl.universe import Universe\nU = Universe(all_passes={'fuse': None})")
    (site / "old.mlir").write_text(OLD)
    (site / "generic.mlir").write_text(OLD.replace("my.shift %x", '"my.shift"(%x) : (tensor<f32>) -> tensor<f32>'))
    onnx.save(MODEL, site / "model.onnx")
    tensors = after("convert-nn-to-linalg", MODEL)
    for module, inline, stored in (nw.load(MODEL), "inline", "stored"), (tensors, "tensors", "stored_tensors"):
        (site / f"{inline}.mlir").write_text(module_text(module))
        nw.save(module, site / f"{stored}.mlir")
    code = f"""
    import contextlib, io, json, os
    from xdsl.xdsl_opt_main import xDSLOptMain
    os.chdir({str(site)!r})
    outputs = dict()
    for name, words in {RUNS!r}.items():
        with contextlib.redirect_stdout(out := io.StringIO()):
            try:
                xDSLOptMain(args=words.split()).run()
            except Exception as error:
                print("error:", error)
        outputs[name] = out.getvalue()
    print(json.dumps(outputs))
    """
    done = python(site, code, plugins="rope,my")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("run", ["inline", "passes", "lowered", "lowered again", "onnx", "our reader"])
def test_weights_keep_their_bits(outputs, run):
    assert_same_bits(nw.compile(parse(outputs[run])).run({"x": np.ones(100, "f")})["y"], WEIGHT)


def test_passes_run(outputs):
    assert "linalg.generic" in op_names(parse(outputs["lowered"]))
    assert [outputs[run].count("rope.rotate") for run in ("plugin", "plugin's pass")] == [0, 2]
    assert "nn.concat" in outputs["plugin"]


@pytest.mark.parametrize(
    ("run", "error"),
    [
        ("beside", "only Netwright's own parser reads stored weights"),
        ("beside, lowered", "the weights are in a file beside the text"),
        ("old", "only Netwright's own parser reads an op that has several versions"),
        ("old, generic", "'my.shift' was saved at another version"),
    ],
)
def test_what_xdsl_cannot_read_is_refused(outputs, run, error):
    assert outputs[run].startswith("error:") and error in outputs[run]


def test_our_reader_upgrades_ops_and_says_so(outputs):
    assert "{by = 1}" in outputs["old, by our reader"] and "my.shift = 1" in outputs["old, by our reader"]
