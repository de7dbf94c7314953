"""A loaded model owes nothing to its files, and a load that meets a save gives one whole version."""

import hashlib
import pickle
from itertools import count
from pathlib import Path

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

import netwright as nw
from netwright.support import inputs
from netwright.testing import assert_close
from tests.helpers import netwright, netwright_opt, normal, onnx_model
from tests.support.test_replacing import X, folder, network, save, version_of, weights  # noqa: F401

NAMES = ["m.mlir", "m.onnx", "m"]


def overwrite_all():
    for path in [*filter(Path.is_file, Path().rglob("*"))]:
        path.write_bytes(bytes(path.stat().st_size // 2))


@pytest.mark.parametrize("name", NAMES)
def test_a_model_outlives_its_files(name, save):  # noqa: F811
    save(1, Path(name))
    models = [nw.compile(name), *([nw.compile(name, "reference")] if name != "m" else [])]
    overwrite_all()
    for model in models:
        assert_close(model.run({"x": X})["y"], np.abs(X @ weights(1)))


def test_external_data_of_subgraphs_and_attributes_is_read_at_once():
    branch = "b () => (float[30] r) { r = Identity(inner) }"
    nodes = f"""k = Constant<value = float[1] {{0}}>() i = If(c) <then_branch = {branch}, else_branch = {branch}>
        p = Add(x, i) q = Mul(p, k) y = ReduceSum(q, axes)"""
    source = onnx_model("float[2,30] x, bool c, int64[1] axes", nodes, "float[?,?] y")
    source.graph.node[0].attribute[0].t.CopyFrom(onnx.numpy_helper.from_array(normal(30, seed=1)))
    for attribute in source.graph.node[1].attribute:
        attribute.g.initializer.append(onnx.numpy_helper.from_array(normal(30), "inner"))
    onnx.save(source, "m.onnx", save_as_external_data=True, size_threshold=0, convert_attribute=True)
    model = nw.compile("m.onnx")
    overwrite_all()
    for axis, each in enumerate([model, pickle.loads(pickle.dumps(model))]):
        y = each.run({"x": X, "c": np.True_, "axes": [axis]})["y"]
        assert_close(y, ((X + normal(30)) * normal(30, seed=1)).sum(axis, keepdims=True))


def version_through_opt(path):
    assert netwright_opt(path, "-o", "out.mlir") == (0, "", "")
    return version_of(Path("out.mlir"))


@pytest.mark.parametrize(("name", "load"), [*((name, version_of) for name in NAMES), ("m.mlir", version_through_opt)])
def test_a_save_after_any_file_of_a_load_was_opened(name, load, save, monkeypatch):  # noqa: F811
    def save_at_zero(*_):
        if next(opened) == 0:
            save(1, Path(name))

    monkeypatch.setattr(inputs, "note_read", save_at_zero)
    versions = set()
    for step in (0, 1, 2, 3, 4, 5, 99):
        opened = count(1)
        save(0, Path(name))
        opened = count(-step)
        versions.add(load(Path(name)))
    assert versions == {0, 1}


def with_external_data(**entries):
    Path("w.bin").write_bytes(np.arange(8, dtype=np.float32).tobytes())
    source = onnx_model("", "y = Identity(w)", "float[4] y")
    weight = source.graph.initializer.add(name="w", data_type=1, dims=[4], data_location=1)
    for key, value in {"location": "w.bin", **entries}.items():
        weight.external_data.add(key=key, value=value)
    Path("m.onnx").write_bytes(source.SerializeToString())
    return nw.compile("m.onnx", "reference").run({})["y"].tolist()


def test_external_data_needs_no_length():
    assert with_external_data() == [0, 1, 2, 3]
    assert with_external_data(offset="8") == [2, 3, 4, 5]
    with pytest.raises(nw.NetwrightError, match="it has 32 bytes, not 36"):
        with_external_data(offset="20")


def test_the_checksum_of_external_data():
    of_file, of_tensor, of_other = (hashlib.sha1(np.arange(n, dtype=np.float32)).hexdigest() for n in (8, 4, 7))
    for checksum in (of_file, of_file.upper(), of_tensor):
        assert with_external_data(checksum=checksum) == [0, 1, 2, 3]
    with pytest.raises(nw.NetwrightError, match=r"tensor 'w': w\.bin: the file has changed"):
        with_external_data(checksum=of_other)


def test_unpickled_weights_keep_their_types():
    constants = {"w": normal(99), "k": np.arange(99, dtype=np.int32), "h": normal(99).astype(np.float16)}
    source = onnx_model(
        "float[99] x, int32[99] i, float16[99] g", "a = Add(x, w) b = Add(i, k) c = Add(g, h)", "a, b, c", **constants
    )
    pickle.loads(pickle.dumps(nw.compile(source))).save("m")
    stored = load_file("m/weights.safetensors").values()
    assert {array.dtype.name for array in stored if array.size == 99} == {"float32", "int32", "float16"}


@pytest.mark.parametrize(("name", "file"), [("a=b", "x.npy"), ("a", "b=x.npy"), ("a=b=", "c=d.npy")])
def test_names_and_paths_with_equals_signs(name, file):
    source = onnx_model("float[N] x", "y = Neg(x)")
    source.graph.input[0].name = source.graph.node[0].input[0] = name
    source.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n=1"
    onnx.save(source, "m.onnx")
    np.save(file, normal(3))
    assert netwright("run", "m.onnx", "--input", f"{name}={file}", "-o", "y.npy").status == 0
    assert netwright("compile", "m.onnx", "--constant", f"{name}={file}", "-o", "m").status == 0
    for y in (np.load("y.npy"), nw.compile("m").run({})["y"]):
        assert_close(y, -normal(3))
    assert "float32[5]" in netwright("run", "m.onnx", "--dim", "n=1=5").out
