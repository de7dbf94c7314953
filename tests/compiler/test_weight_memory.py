"""A weight is in memory once, however it was merged, transposed and packed, and the kept graph is still whole."""

import gc
import pickle
import tracemalloc

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.formats import loading
from netwright.formats.onnx.large_files import read_with_weights_apart
from netwright.formats.onnx.protos import split_weights
from netwright.ir.constants import Constant
from netwright.testing import assert_close
from tests.helpers import assert_same_bits, normal, onnx_model

WIDTH = 1000
WEIGHTS = {name: normal(WIDTH, WIDTH, seed=seed) / 30 for seed, name in enumerate("qkvo")}
NODES = """a = MatMul(x, q) b = MatMul(x, k) c = Mul(a, b) d = Gemm<transB = 1>(c, v) e = Tanh(d) f = MatMul(e, o)
           y = Add(f, z)"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "model.onnx"
    onnx.save(onnx_model(f"float[N,{WIDTH}] x, float[M,1] z", NODES, **WEIGHTS), path)
    return path


@pytest.mark.parametrize("backend", ["numpy", "native"])
def test_a_model_holds_each_weight_once_and_can_still_recompile(path, backend, monkeypatch):
    monkeypatch.setattr(loading, "LARGE_FILE", 0)
    nw.compile(onnx_model("float[N,2] x", "y = MatMul(x, w)", w=normal(2, 2)), backend)
    tracemalloc.start()
    try:
        model = nw.compile(path, backend)
        gc.collect()
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (held < 1.25 * path.stat().st_size, peak < 1.9 * path.stat().st_size) == (True, True)
    x, z, (q, k, v, o) = normal(3, WIDTH), normal(1, 1), WEIGHTS.values()
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert_close(each.run({"x": x, "z": z})["y"], np.tanh((x @ q * (x @ k)) @ v.T) @ o + z)
    assert nw.equal(model.graph(), nw.load(path, keep_nodes=False))


def test_codes_are_held_once_although_they_are_repacked_twice():
    def held():
        gc.collect()
        return sum(x.nbytes for x in gc.get_objects() if type(x) is Constant and not x.is_released)

    before, codes = held(), np.random.default_rng(0).integers(0, 256, (2048, 16, 16), np.uint8)
    node = "y = com.microsoft.MatMulNBits <K = 512, N = 2048, bits = 4, block_size = 32> (x, w, s)"
    model = nw.compile(onnx_model("float[M, 512] x", node, w=codes, s=normal(2048, 16)), "native")
    assert codes.nbytes < held() - before < 2 * codes.nbytes
    assert model.graph() is not None


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
def test_a_released_constant_comes_back_with_its_bits(dtype):
    def arrange(array):
        return np.pad(array.T, [(1, 2), (0, 3)])

    bits = np.random.default_rng(0).integers(0, 256, (1024, 512 * np.dtype(dtype).itemsize), np.uint8)
    first, twin = Constant(bits.view(dtype).copy()), Constant(bits.view(dtype))
    first.release(second := Constant(arrange(first.array)), arrange)
    second.release(Constant(second.array[::-1]), np.flipud)
    assert (first.is_released, second.is_released, hash(first)) == (True, True, hash(twin))
    assert_same_bits(first.array, twin.array)
    assert (first == twin, second.is_released) == (True, True)


def test_a_file_read_in_pieces_is_the_same_or_is_left_to_the_parser(path, tmp_path):
    with path.open("rb") as file:
        (model, weights), (whole, wanted) = read_with_weights_apart(file), split_weights(onnx.load(path))
    assert (model, list(weights)) == (whole, list(wanted))
    for name in wanted:
        assert_same_bits(weights[name], wanted[name])
    for damaged in (path.read_bytes()[:-5000], b"\x3f" + path.read_bytes(), b"\xff" * 20):
        (tmp_path / "bad.onnx").write_bytes(damaged)
        with (tmp_path / "bad.onnx").open("rb") as file:
            assert read_with_weights_apart(file) is None
