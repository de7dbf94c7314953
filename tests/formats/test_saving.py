"""A model as a small .mlir file, with its weights beside it."""

import os
import resource
import stat

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file, save_file

import netwright as nw
from netwright.dialects import nn
from netwright.runtime.arrays import numpy_dtype
from tests import oracle
from tests.helpers import assert_same_bits, netwright_opt, normal, onnx_model, parse

INPUTS = {"x": normal(3, 200)}


def network(seed=0):
    nodes = "p = MatMul(x, w) q = Add(p, b) y = Mul(q, gain)"
    weights = {"w": normal(200, 100, seed=seed), "b": normal(100), "gain": normal(100, seed=1)}
    return onnx_model("float[N,200] x, float[100] gain", nodes, **weights)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def saved(tmp_path):
    nw.save(nw.load(network()), tmp_path / "model.mlir")
    return tmp_path / "model.mlir", tmp_path / "model.safetensors"


@pytest.mark.parametrize(
    ("external", "pipeline"), [(False, ""), (True, "convert-nn-to-linalg"), (True, "optimize,lower")]
)
def test_saved_pair_runs(external, pipeline, tmp_path):
    source, out = tmp_path / "in.onnx", tmp_path / "out"
    onnx.save(network(), source, save_as_external_data=external, location="in.data", size_threshold=0)
    assert (source.stat().st_size < 1000) == external
    out.mkdir()
    assert netwright_opt(source, "-p", pipeline, "-o", out / "model.mlir") == (0, "", "")
    moved = out.rename(tmp_path / "moved")
    assert sorted(contents(moved)) == ["model.mlir", "model.safetensors"]
    assert (moved / "model.mlir").stat().st_size < 4000
    model = nw.compile(moved / "model.mlir")
    oracle.assert_agrees(model, oracle.session(network()), INPUTS)
    assert_same_bits(model.run(INPUTS)["y"], nw.compile(source).run(INPUTS)["y"])


def test_weights_are_plain_safetensors(saved):
    shapes = [array.shape for array in load_file(saved[1]).values()]
    assert sorted(shapes) == [(100,), (100,), (200, 100)]


def test_small_model_is_one_file(tmp_path):
    nw.save(nw.load(onnx_model("float[2] x", "y = Add(x, w)", w=[1.0, 2.0])), tmp_path / "model.mlir")
    assert list(contents(tmp_path)) == ["model.mlir"]


@pytest.mark.parametrize("name", ["bool", "int8", "uint64", "float16", "bfloat16", "float8_e4m3fn", "int4", "uint2"])
def test_weights_of_any_type_come_back_aligned_and_read_only(name, tmp_path):
    w = (np.arange(2001) % 3).astype(numpy_dtype(name))
    nw.save(onnx_model("", "y = Cast<to=1>(w)", opset=25, w=w), tmp_path / "m.mlir")
    assert (tmp_path / "m.safetensors").exists()
    (array,) = (op.data.array for op in nw.load(tmp_path / "m.mlir").walk() if isinstance(op, nn.ConstantOp))
    assert_same_bits(array, w)
    assert (array.ctypes.data % 64, array.flags.writeable) == (0, False)


def test_saving_over_itself_changes_nothing(saved):
    before = contents(saved[0].parent)
    assert netwright_opt(saved[0], "-o", saved[0]).status == 0
    assert contents(saved[0].parent) == before


def test_weights_that_do_not_fit_on_the_disk(saved):
    module, before = nw.load(network(seed=1)), contents(saved[0].parent)
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, hard))
    try:
        with pytest.raises(nw.NetwrightError, match=r"model.mlir: cannot write the file: File too large"):
            nw.save(module, saved[0])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))
    assert contents(saved[0].parent) == before


def test_missing_weights(saved):
    saved[1].unlink()
    with pytest.raises(nw.NetwrightError, match=r"model.safetensors: cannot read the file: No such file"):
        nw.load(saved[0])


@pytest.mark.parametrize("length", [0, 100, -1])
def test_cut_off_weights(saved, length):
    saved[1].write_bytes(saved[1].read_bytes()[:length])
    with pytest.raises(nw.NetwrightError, match=r"model.safetensors: the weights file is cut off"):
        nw.load(saved[0])


def test_changed_weights(saved):
    data = bytearray(saved[1].read_bytes())
    data[len(data) // 2] ^= 1
    saved[1].write_bytes(data)
    with pytest.raises(nw.NetwrightError, match=r"model.mlir:\d+:\d+: .*model.safetensors has changed"):
        nw.load(saved[0])


def test_weights_of_another_model(saved, tmp_path):
    nw.save(nw.load(network(seed=1)), tmp_path / "other.mlir")
    (tmp_path / "other.safetensors").replace(saved[1])
    with pytest.raises(nw.NetwrightError, match="saved with another model"):
        nw.load(saved[0])


def test_printed_text_without_its_weights_says_what_to_do(saved):
    with pytest.raises(nw.NetwrightError, match=r"names no weights file; write it with -o FILE.mlir"):
        parse(netwright_opt(saved[0]).out)


@pytest.mark.parametrize(
    "write", [lambda path: save_file({"w": normal(2)}, path), lambda path: path.write_text("mine")]
)
def test_foreign_file_is_never_overwritten(saved, write):
    write(saved[1])
    before = contents(saved[0].parent)
    with pytest.raises(nw.NetwrightError, match=r"model.safetensors: .*not Netwright's"):
        nw.save(nw.load(network(seed=1)), saved[0])
    assert contents(saved[0].parent) == before


def test_newer_format_is_refused(saved):
    saved[0].write_text(saved[0].read_text().replace("nw.format = 1", "nw.format = 2"))
    with pytest.raises(nw.NetwrightError, match="has format 2"):
        nw.load(saved[0])


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_damaged_external_data(tmp_path, damage):
    onnx.save(network(), tmp_path / "in.onnx", save_as_external_data=True, location="in.data")
    damage(tmp_path / "in.data")
    with pytest.raises(nw.NetwrightError, match=r"in.onnx: .*cannot read the data of tensor 'w'"):
        nw.load(tmp_path / "in.onnx")


def test_external_data_needs_a_path(tmp_path):
    onnx.save(network(), tmp_path / "in.onnx", save_as_external_data=True, location="in.data")
    with pytest.raises(nw.NetwrightError, match="load the model by its path"):
        nw.load(onnx.load(tmp_path / "in.onnx", load_external_data=False))


@pytest.mark.parametrize("umask", [0o022, 0o007])
def test_new_files_follow_the_umask(tmp_path, umask):
    previous = os.umask(umask)
    try:
        nw.save(nw.load(network()), tmp_path / "model.mlir")
    finally:
        os.umask(previous)
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o666 & ~umask] * 2


def test_replaced_files_keep_their_mode(saved):
    for path in saved:
        path.chmod(0o640)
    nw.save(nw.load(network(seed=1)), saved[0])
    assert [stat.S_IMODE(path.stat().st_mode) for path in saved] == [0o640] * 2
