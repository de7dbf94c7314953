"""StableHLO gives the numbers of XLA and of PyTorch. bench/jax_functions.py tries many more programs."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import netwright as nw
from netwright.dialects import new_context
from netwright.ir.verify import verify
from netwright.text.parser import parse_module
from netwright.text.printer import PrintOptions, module_text
from netwright.tools import cli
from tests import oracle

HERE = Path(__file__).parent
RESULTS = HERE / "programs.npz"
PIECES = (HERE / "programs.mlir").read_text().split("// -----\n")[1:]
PROGRAMS = {piece.partition("\n")[0].removeprefix("// "): piece for piece in PIECES}
BLOCK = {"layer_norm": 2, "attention": 1, "softmax": 0, "tanh": 0}
FOUND = {
    "jax_mlp": {"fc": 1, "softmax": 1},
    "jax_cnn": {"conv": 1, "pool2d": 1, "transpose": 1},
    "jax_block": BLOCK,
    "torch_mlp": {"fc": 2, "softmax": 1},
    "torch_cnn": {"conv": 2, "pool2d": 1, "mul": 0},
    "torch_block": BLOCK | {"clip": 0},
}


def parsed(text):
    verify(module := parse_module(new_context(), text))
    return module


def assert_close(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind == "f":
        tolerance = 2e-5 if expected.itemsize == 4 else 1e-11
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance / 10)
    else:
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("backend", ["reference", pytest.param("numpy", marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gives_the_results_of_xla(name, backend):
    with np.load(RESULTS) as stored:
        arrays = {key.rpartition("/")[2]: stored[key] for key in stored if key.rpartition("/")[0] == name}
    inputs = {key: arrays.pop(key) for key in list(arrays) if key.startswith("arg")}
    outputs = nw.compile(parsed(PROGRAMS[name]), backend).run(inputs)
    assert outputs.keys() == arrays.keys()
    for key, expected in arrays.items():
        assert_close(outputs[key], expected)


@pytest.mark.parametrize("generic", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_prints_and_parses_back(name, generic):
    module = parsed(PROGRAMS[name])
    assert parsed(module_text(module, PrintOptions(generic=generic))).is_structurally_equivalent(module)


@pytest.mark.parametrize("name", FOUND)
def test_a_sample_is_fused_and_runs(name):
    sample, module = np.load(HERE / f"samples/{name}.npz"), nw.optimize(HERE / f"samples/{name}.mlir")
    counts = Counter(op.name.removeprefix("nn.") for op in module.walk())
    assert {kind: counts[kind] for kind in FOUND[name]} == FOUND[name]
    assert_close(nw.compile(module).run({"arg0": sample["x"]})["output0"], sample["y"])


def test_an_export_gets_the_opset_that_its_ops_need(tmp_path):
    x = np.array([[np.nan, -0.0, 1, 0, -1, 7]] * 4, "f")
    nw.save(module := parsed(PROGRAMS["searches at the edges"]), tmp_path / "model.onnx")
    inputs = {"arg0": x, "arg1": np.ones((4, 6), "i")}
    assert_close(oracle.session(tmp_path / "model.onnx").run(None, inputs)[-1], np.array([[0, 5, 2]] * 4, "i"))
    with pytest.raises(nw.NetwrightError, match="opset 18 has no BitCast"):
        nw.save(module, tmp_path / "model.onnx", opset=18)


def test_onnx_runtime_runs_bf16(tmp_path):
    module = parsed("""func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xbf16>
      %1 = stablehlo.multiply %0, %0 : tensor<2xbf16>
      %2 = stablehlo.convert %1 : (tensor<2xbf16>) -> tensor<2xf32>
      return %2 : tensor<2xf32>
    }""")
    nw.save(module, path := tmp_path / "model.onnx")
    assert oracle.session(path).run(None, {"x": np.array([3, 17], "f")})[0].tolist() == [9, 288]


@pytest.mark.parametrize("name", ["jax_cnn", "jax_block", "torch_block"])
def test_onnx_runtime_gives_the_numbers_of_the_producer(name, tmp_path, capsys):
    sample, written = np.load(HERE / f"samples/{name}.npz"), tmp_path / "model.onnx"
    assert cli.main(["optimize", str(HERE / f"samples/{name}.mlir"), "-o", str(written)]) == 0
    assert "unchanged" not in capsys.readouterr().err
    assert_close(*oracle.session(written).run(None, {"arg0": sample["x"]}), sample["y"])
