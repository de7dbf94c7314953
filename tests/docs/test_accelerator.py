"""examples/accelerator gives the right numbers, and its tutorial is true. CI also runs its lit tests."""

import re
import subprocess
import sys
import tomllib

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.extend import load_plugin
from netwright.testing import assert_close
from tests import oracle
from tests.docs.pages import ROOT, Reader, blocks
from tests.helpers import after, netwright_opt, normal, onnx_model, op_names

EXAMPLE = ROOT / "examples/accelerator"
PLACES = "mxu,host"
TOLERANCE = 3e-3
"""A few roundings to f16. The target itself states more, for deep models."""


@pytest.fixture(scope="module", autouse=True)
def unit(tmp_path_factory):
    """The example is loaded here, and is installed for other processes."""
    site, project = tmp_path_factory.mktemp("site"), tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    (info := site / "netwright_mxu-0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    (info / "entry_points.txt").write_text(
        f"[netwright.plugins]\nmxu = {project['entry-points']['netwright.plugins']['mxu']}"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", f"{site}:{EXAMPLE}")
        patch.setenv("NETWRIGHT_PLUGINS", "mxu")
        patch.syspath_prepend(EXAMPLE)
        with load_plugin(EXAMPLE / "netwright_mxu.py") as plugin:
            yield plugin.module.mxu_simulator.UNIT


def weight(*shape, seed=0):
    return normal(*shape, seed=seed) / np.float32(np.prod(shape[1:]) ** 0.5)


def transformer_layer(type="float"):
    dtype = np.float16 if type == "float16" else np.float32
    return onnx_model(
        f"{type}[B,S,48] x",
        """q = MatMul(x, wq) k = MatMul(x, wk) split_q = Reshape(q, heads) split_k = Reshape(k, heads)
        query = Transpose<perm=[0,2,1,3]>(split_q) key = Transpose<perm=[0,2,3,1]>(split_k)
        scores = MatMul(query, key) weights = Softmax(scores) mixed = MatMul(weights, query)
        turned = Transpose<perm=[0,2,1,3]>(mixed) joined = Reshape(turned, rows)
        product = MatMul(joined, wo) biased = Add(product, bias) hidden = Tanh(biased) y = Add(hidden, x)""",
        **{name: (weight(48, 48, seed=seed) / 2).astype(dtype) for seed, name in enumerate(("wq", "wk", "wo"))},
        bias=normal(48).astype(dtype),
        heads=[0, 0, 2, 24],
        rows=[0, 0, 48],
    )


def cnn():
    return onnx_model(
        "float[N,3,H,W] x",
        """a = Conv<strides=[2,2], pads=[1,1,1,1]>(x, stem, bias) b = Relu(a) c = Conv<pads=[1,0,1,2]>(b, block)
        d = Add(c, b) e = Relu(d) f = Conv<group=40>(e, depthwise) g = GlobalAveragePool(f) h = Flatten(g)
        y = Gemm<transB=1>(h, head)""",
        stem=weight(40, 3, 3, 3),
        bias=normal(40),
        block=weight(40, 40, 3, 3),
        depthwise=weight(40, 1, 1, 1),
        head=weight(10, 40),
    )


def test_the_tutorial_shows_what_happens(tmp_path, monkeypatch):
    page, source = ROOT / "docs/accelerator.md", (EXAMPLE / "netwright_mxu.py").read_text()
    assert [block.text for block in blocks(page) if block.language == "python" and block.text not in source] == []
    monkeypatch.chdir(tmp_path)
    Reader(page).follow({"mlir", "console"})


def test_it_is_short_and_uses_only_the_public_module():
    text = "".join(file.read_text() for file in EXAMPLE.glob("*.py"))
    assert set(re.findall(r"(?:from|import) (netwright\S*)", text)) == {"netwright.extend"}
    assert len(list(filter(None, text.splitlines()))) <= 300


@pytest.mark.parametrize("type", ["float", "float16"])
def test_a_transformer_layer_at_any_length(type, unit):
    source = transformer_layer(type)
    optimized = nw.optimize(source)
    assert "nn.attention" in op_names(optimized)
    on_host = after(f"partition{{places={PLACES}}}", optimized).body.block.first_op
    assert not {"nn.attention", "nn.matmul", "nn.fc"} & set(op_names(on_host))
    model, session = nw.compile(source, places=PLACES), oracle.session(source)
    for shape in (1, 1), (2, 33), (1, 140):
        before, x = unit.cycles, normal(*shape, 48).astype(np.float16 if type == "float16" else np.float32)
        oracle.assert_agrees(model, session, {"x": x}, TOLERANCE)
        assert unit.cycles > before
    assert model.run({"x": x[:0]})["y"].shape == (0, 140, 48)


@pytest.mark.parametrize("backend", ["numpy", "native"])
def test_a_cnn_at_any_size(backend, unit):
    model, before = nw.compile(cnn(), backend, places=PLACES), unit.cycles
    for shape in (1, 3, 4, 5), (2, 3, 23, 16):
        oracle.assert_agrees(model, oracle.session(cnn()), {"x": normal(*shape)}, TOLERANCE)
    assert unit.cycles > before


def test_a_model_that_is_partitioned_already_gets_no_new_ops_on_the_unit():
    source = onnx_model("float[4,8] x", "y = Gemm(x, a) z = Gemm(x, b)", "y, z", a=weight(8, 3), b=weight(8, 5))
    parts = after(f"fuse-fc,partition{{places={PLACES}}}", source)
    assert "nn.slice" in op_names(after("optimize", parts))
    oracle.assert_agrees(nw.compile(parts), oracle.session(source), {"x": normal(4, 8)}, TOLERANCE)


@pytest.mark.parametrize(
    ("node", "x", "w"),
    [
        ("MatMulInteger(x, w, zero, zero)", (3, 64), (64, 2)),
        ("MatMulInteger(x, w)", (2, 3, 64), (64,)),
        ("MatMulInteger(w, x, zero)", (64, 300), (300, 64)),
        ("ConvInteger<pads=[1,1,1,1]>(x, w, zero)", (1, 8, 4, 4), (2, 8, 3, 3)),
    ],
)
def test_the_sums_of_a_quantised_model_stay_exact(node, x, w):
    codes = np.random.default_rng(0).integers(128, 256, 20000, np.uint8)
    source = onnx_model(f"uint8{list(x)} x", f"y = {node}", w=np.resize(codes, w), zero=np.uint8(3))
    oracle.assert_agrees(nw.compile(source, places=PLACES), oracle.session(source), {"x": np.resize(codes, x)})


def test_depths_that_differ_within_a_tile_are_an_error():
    model = nw.compile(onnx_model("float[2,K] a, float[L,2] b", "y = MatMul(a, b)"), places=PLACES)
    with pytest.raises(nw.NetwrightError):
        model.run({"a": normal(2, 3), "b": normal(4, 2)})


def test_the_checker_finds_a_fault_of_the_simulator(unit, monkeypatch):
    command = ROOT / "examples/detector.onnxtxt", "-p", f"optimize,lower{{places={PLACES}}}", "--verify-numerics"
    matmul = unit.matmul
    monkeypatch.setattr(unit, "matmul", lambda *tiles, relu, block: matmul(*tiles, relu=False, block=block))
    assert "pass 'generate-code' changed the results" in netwright_opt(*command).err


def test_a_compiled_folder_needs_only_the_simulator(tmp_path):
    onnx.save(cnn(), tmp_path / "in.onnx")
    nw.compile(tmp_path / "in.onnx", places=PLACES).save(tmp_path / "compiled")
    np.save(tmp_path / "x.npy", x := normal(1, 3, 8, 8))
    code = """import sys; sys.modules.update(netwright=None, xdsl=None)
import compiled, mxu_simulator, numpy as np
np.save("y.npy", compiled.run({"x": np.load("x.npy")})["y"]); assert mxu_simulator.UNIT.cycles"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert_close(np.load(tmp_path / "y.npy"), oracle.session(cnn()).run(None, {"x": x})[0], tolerance=TOLERANCE)
