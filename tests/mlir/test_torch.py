"""What torch-mlir wrote for programs of `bench/`, beside PyTorch's results."""

from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.testing import assert_close
from netwright.text.printer import PrintOptions, module_text
from tests.helpers import after, parse
from tests.oracle import session

FOLDER = Path(__file__).parent / "torch"
NAMES = sorted(path.stem for path in FOLDER.glob("*.mlir"))


def check(model, name):
    arrays = np.load(FOLDER / f"{name}.npz")
    outputs = model({key: arrays[key] for key in arrays if key.startswith("arg")})
    assert outputs.keys() == {key for key in arrays if key.startswith("output")}
    for key, output in outputs.items():
        assert_close(output, arrays[key])


@pytest.mark.parametrize("name", NAMES)
def test_it_runs_as_a_graph_and_as_loops(name):
    module = nw.load(FOLDER / f"{name}.mlir")
    assert nw.equal(module, parse(module_text(module, PrintOptions(generic=len(name) % 2))))
    check(nw.compile(after("convert-linalg-to-nn{strict=true}", module)).run, name)
    check(nw.compile(after("lower", module)).run, name)


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("stablehlo/*.mlir")))
def test_its_stablehlo_runs(name):
    check(nw.compile(FOLDER / f"stablehlo/{name}.mlir", "reference").run, f"stablehlo/{name}")


def test_its_attention_is_found():
    assert [op.name for op in nw.optimize(FOLDER / "attention.mlir").walk() if "nn." in op.name] == ["nn.attention"]


def test_it_runs_as_machine_code():
    check(nw.compile(FOLDER / "cnn.mlir", "native").run, "cnn")


@pytest.mark.parametrize("name", ["cnn", "embedding", "bincount"])
def test_it_is_written_as_onnx(name, tmp_path):
    nw.save(FOLDER / f"{name}.mlir", path := tmp_path / "model.onnx")
    check(lambda inputs: {"output0": session(onnx.load(path)).run(None, inputs)[0]}, name)


@pytest.mark.parametrize("passes", ["optimize", "lower"])
@pytest.mark.parametrize("index", [-1, 9])
def test_a_gather_is_checked_though_the_file_does_not_check_it(passes, index):
    lines = (FOLDER / "embedding.mlir").read_text().splitlines()
    model = nw.compile(after(passes, parse("\n".join(line for line in lines if "cf.assert" not in line))))
    with pytest.raises(nw.NetwrightError, match=r"negative|out of range"):
        model.run({"arg0": np.full((2, 3), index)})


@pytest.mark.parametrize("passes", ["optimize", "lower"])
def test_an_assert_in_a_body_stops_the_run(passes):
    with pytest.raises(nw.NetwrightError, match="index must be smaller than dim size"):
        nw.compile(after(passes, FOLDER / "embedding.mlir")).run({"arg0": np.full((2, 3), 9)})


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("%y = tensor.extract_slice %x[1] [3] [1] : !any to !three", r"shape \[2\], not \[3\]"),
        ("%one = tensor.extract_slice %x[0] [%n] [1] : !any to !any\n%y = tensor.cast %one : !any to !three", "shape"),
        (
            "%one = tensor.extract_slice %x[0] [%n] [1] : !any to !any\n%out = tensor.empty() : !three\n"
            "%y = linalg.exp ins(%one : !any) outs(%out : !three) -> !three",
            r"shape \[1\], not \[3\]",
        ),
        (
            "%i = arith.constant -1 : index\n%e = tensor.extract %x[%i] : !any\n%y = tensor.splat %e : !three",
            "index -1 is out of range",
        ),
    ],
)
def test_loops_check_what_numpy_would_let_pass(body, cause):
    text = f"""!any = tensor<?xf32> !three = tensor<3xf32>
    func.func @main(%x: !any) -> !three {{
      %n = arith.constant 1 : index
      {body}
      return %y : !three
    }}"""
    with pytest.raises(nw.NetwrightError, match=cause):
        nw.compile(after("lower", parse(text))).run({"x": np.ones(3, "f")})


def with_resource(data, key="w", count=2):
    return f"""func.func @main() -> tensor<{count}xi8> {{
      %w = arith.constant dense_resource<{key}> : tensor<{count}xi8>
      return %w : tensor<{count}xi8>
    }}
    {{-# dialect_resources: {{ builtin: {{ w: "0x01000000{data}" }} }} #-}}"""


def test_two_files_may_use_one_key():
    modules = [parse(with_resource(data)) for data in ("0102", "0304")]
    assert [nw.compile(each).run({})["output0"].tolist() for each in modules] == [[1, 2], [3, 4]]


def test_resources_are_saved_beside_the_text(tmp_path):
    module = parse(with_resource(bytes(range(100)).hex(), count=100))
    nw.save(module, path := tmp_path / "model.mlir")
    assert "dense_resource<stored_" in path.read_text() and len(path.read_text()) < 400
    assert nw.compile(path).run({})["output0"].tolist() == list(range(100))


@pytest.mark.parametrize(
    ("data", "key", "cause"),
    [
        ("0102", "__elided__", "no data for the resource '__elided__'"),
        *((x, "w", "not the 2 bytes") for x in ("01", "01xy", "01  ")),
    ],
)
def test_a_bad_resource_is_refused(data, key, cause):
    with pytest.raises(nw.NetwrightError, match=f":2:.*{cause}"):
        parse(with_resource(data, key))
