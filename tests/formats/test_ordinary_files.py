"""Files as people have them give the right results, in every command and in the API."""

import os
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.testing import assert_close
from netwright.text.printer import module_text
from tests import oracle
from tests.helpers import assert_same_bits, netwright, netwright_opt, normal, onnx_model

X, W = normal(3, 20), normal(20, 10)
Y = np.tanh(X @ W)


def network():
    return onnx_model("float[N,20] x", "p = MatMul(x, w) y = Tanh(p)", "float[N,10] y", w=W)


TEXTS = {
    "mlir": lambda: f"// é\n{module_text(nw.load(network()))}",
    "onnxtxt": lambda: f"# é\n{onnx.printer.to_text(network())}\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)


def assert_runs(model, *options, stdin=b""):
    outcome = netwright("run", model, *(options or ["--input", "x=x.npy"]), "-o", "y.npy", stdin=stdin)
    assert outcome == (0, "y: float32[3, 10]\n", "")
    assert_close(np.load("y.npy"), Y)


def assert_works_everywhere(model, stdin=b""):
    assert_runs(model, stdin=stdin)
    assert netwright_opt(model, "-o", "oütput 1.MLIR", stdin=stdin).status == 0
    assert netwright("optimize", model, "-o", "oütput 2.ONNX", stdin=stdin).status == 0
    assert netwright("compile", model, "-o", "oütput 3", stdin=stdin).status == 0
    assert netwright("equal", model, "oütput 1.MLIR", stdin=stdin).status == 0
    assert "nothing to reduce" in netwright("reduce", model, "-p", "cse", "-o", "test.mlir", stdin=stdin).err
    assert "matmul" in netwright("bench", model, "--profile", "--rounds", 1, stdin=stdin).out
    for output in ("oütput 1.MLIR", "oütput 2.ONNX", "oütput 3"):
        assert_close(nw.compile(output).run({"x": X})["y"], Y)


@pytest.mark.parametrize(("format", "end"), [("mlir", "\r\n"), ("onnxtxt", "\r")])
def test_text_with_a_bom_other_line_ends_tabs_and_no_last_newline(format, end):
    text = "\ufeff" + TEXTS[format]().rstrip().replace("\n", end).replace("  ", "\t")
    (path := Path(f"mön modèle.{format.upper()}")).write_bytes(text.encode())
    (assert_works_everywhere if format == "mlir" else assert_runs)(path)


@pytest.mark.parametrize("format", ["onnx", *TEXTS])
def test_pipes_are_told_by_their_contents(format):
    data = network().SerializeToString() if format == "onnx" else ("\ufeff" + TEXTS[format]()).encode()
    assert_works_everywhere("-", data) if format == "onnx" else assert_runs("-", stdin=data)
    readers = []
    for content in (data, Path("x.npy").read_bytes()):
        reader, writer = os.pipe()
        os.write(writer, content)
        os.close(writer)
        readers.append(reader)
    assert_runs(f"/dev/fd/{readers[0]}", "--input", f"x=/dev/fd/{readers[1]}")
    list(map(os.close, readers))


def test_a_file_name_that_is_not_utf8():
    nw.save(network(), name := os.fsdecode(b"caf\xe9.mlir"))
    assert_works_everywhere(name)


def out_of_order(graph):
    graph.node.reverse()


def unused_initializers(graph):
    graph.initializer.append(onnx.helper.make_tensor("labels", onnx.TensorProto.STRING, [1], [b"cat"]))
    graph.initializer.append(onnx.numpy_helper.from_array(normal(99), "spare"))


def stale_shapes(graph):
    graph.value_info.append(onnx.helper.make_tensor_value_info("p", onnx.TensorProto.INT64, [3, 4, 5]))
    graph.output[0].type.tensor_type.shape.dim[1].dim_value = 77


def no_shapes_and_unnamed_sizes(graph):
    graph.output[0].ClearField("type")
    graph.input[0].type.tensor_type.shape.dim[0].Clear()


@pytest.mark.parametrize("change", [out_of_order, unused_initializers, stale_shapes, no_shapes_and_unnamed_sizes])
def test_untidy_onnx(change):
    change((model := network()).graph)
    assert not any(node.name for node in model.graph.node)
    onnx.save(model, "a.onnx")
    assert_runs("a.onnx")
    assert netwright("optimize", "a.onnx", "-o", "b.onnx").status == 0
    assert_close(oracle.session(onnx.load("b.onnx")).run(None, {"x": X})[0], Y)


@pytest.mark.parametrize("save", [np.save, np.savez_compressed])
def test_arrays_in_fortran_order_and_big_endian(save):
    onnx.save(network(), "a.onnx")
    with open("my ärray.NPY", "wb") as file:
        save(file, np.asfortranarray(X.astype(">f4")))
    before = Path("my ärray.NPY").read_bytes()
    assert_runs("a.onnx", "--input", "x=my ärray.NPY")
    assert Path("my ärray.NPY").read_bytes() == before


@pytest.mark.parametrize(("code", "dtype"), [(16, ml_dtypes.bfloat16), (19, ml_dtypes.float8_e5m2)])
def test_types_that_npy_has_no_name_for_go_out_and_in_again(code, dtype):
    onnx.save(narrow := onnx_model("float[N,20] x", f"y = Cast<to={code}>(x)", opset=21), "narrow.onnx")
    narrow.graph.input[0].type.tensor_type.elem_type, narrow.graph.node[0].attribute[0].i = code, 1
    onnx.save(narrow, "widen.onnx")
    assert netwright("run", "narrow.onnx", "--input", "x=x.npy", "-o", "a.npz").status == 0
    assert netwright("run", "widen.onnx", "--input", "x=a.npz", "-o", "b.npy").status == 0
    assert_same_bits(np.load("b.npy"), X.astype(dtype).astype(np.float32))


def save_with_weights_apart(path):
    if path.suffix == ".mlir":
        return nw.save(network(), path)
    onnx.save(network(), path, save_as_external_data=True, location="model.data", size_threshold=0)


@pytest.mark.parametrize(("name", "is_shared"), [("model.mlir", False), ("model.onnx", True)])
def test_a_model_in_a_hugging_face_cache(name, is_shared):
    repository = Path("hub/models--a--b")
    for path in (snapshot := repository / "snapshots/0123/onnx", repository / "blobs", Path("hub/blobs/ab")):
        path.mkdir(parents=True)
    save_with_weights_apart(snapshot / name)
    for index, file in enumerate(list(snapshot.iterdir())):
        blob = file.rename(repository / f"blobs/{index}")
        file.symlink_to(f"../../../blobs/{index}")
        if is_shared and file.name != name:
            blob.rename(f"hub/blobs/ab/{index}")
            blob.symlink_to(f"../../blobs/ab/{index}")
    Path(f"my-{name}").symlink_to(snapshot / name)
    assert_runs(snapshot / name)
    assert_runs(f"my-{name}")
    blobs = {path: path.read_bytes() for path in Path("hub").glob("**/blobs/**/*") if path.is_file()}
    assert netwright("optimize", snapshot / name, "-o", snapshot / name).status == 0
    assert_runs(snapshot / name)
    assert all(path.read_bytes() == data for path, data in blobs.items())


def test_external_data_in_a_subfolder_behind_a_link_or_with_a_hard_link():
    Path("data").mkdir()
    onnx.save(network(), "a.onnx", save_as_external_data=True, location="data/w", size_threshold=0)
    shutil.move("data/w", "real")
    os.link("real", "twin")
    Path("data/w").symlink_to("../real")
    assert_runs("a.onnx")


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.bfloat16, np.bool_, np.int64])
def test_external_data_of_any_type(dtype):
    w = (np.arange(15).reshape(3, 5) % 7).astype(dtype)
    model = onnx_model("", "y = Cast<to=1>(w)", opset=21, w=w)
    onnx.save(model, "a.onnx", save_as_external_data=True, size_threshold=0)
    assert_same_bits(nw.compile("a.onnx").run({})["y"], w.astype(np.float32))
