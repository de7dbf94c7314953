"""The op of examples/plugin gets all that ours do. CI also installs that plugin and runs its lit tests."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright import ops
from netwright.extend import load_plugin, nn
from netwright.testing import assert_close
from netwright.text.printer import module_text
from tests import oracle
from tests.autodiff.gradient_cases import assert_matches_differences
from tests.helpers import after, netwright, netwright_opt, normal, onnx_model, op_names

EXAMPLE = Path(__file__).parents[2] / "examples/plugin/netwright_rope.py"
INPUTS = {"x": normal(2, 5, 32), "cos": normal(5, 32), "sin": normal(5, 32, seed=1)}


def llama():
    """As PyTorch exports `x * cos + rotate_half(x) * sin`, with a weight."""
    return onnx_model(
        "float[B,S,32] x, float[S,32] cos, float[S,32] sin",
        """q = MatMul(x, w) low = Slice(q, zero, half, last) high = Slice(q, half, end, last) minus = Neg(high)
        turned = Concat<axis=-1>(minus, low) a = Mul(q, cos) b = Mul(turned, sin) [rope] y = Add(a, b)""",
        w=normal(32, 32),
        **{"zero": [0], "half": [16], "end": [2**63 - 1], "last": [-1]},
    )


def assert_right(model, inputs=INPUTS):
    oracle.assert_agrees(model, oracle.session(llama()), inputs)


@pytest.fixture
def rope():
    with load_plugin(EXAMPLE) as plugin:
        yield plugin.module


@pytest.fixture
def fused(rope):
    module = nw.optimize(llama())
    assert op_names(module)[2:] == ["nn.constant", "nn.matmul", "rope.rotate", "func.return"]
    return module


def test_it_is_short_and_uses_only_the_public_module():
    text = EXAMPLE.read_text()
    assert set(re.findall(r"(?:from|import) (netwright\S*)", text)) == {"netwright.extend"}
    assert len(text.splitlines()) <= 150
    assert len(re.search(r"@pattern\n.*?\n\n", text, re.DOTALL)[0].strip().splitlines()) <= 20


@pytest.mark.parametrize("backend", ["reference", "numpy", "native"])
def test_every_back_end(fused, backend):
    model = nw.compile(fused, backend)
    assert_right(model)
    assert_right(model, INPUTS | {"cos": normal(1, 32), "sin": normal(1, 32)} | {"x": normal(3, 1, 32)})


def test_the_host_calls_the_kernel_and_native_code_does_not(fused):
    assert "call @rope_rotate" in module_text(after("lower", fused))
    assert "call @rope_rotate" not in module_text(after("lower{cpu=avx2}", fused))


def test_scalar_loops(fused):
    loops = after("lower-to-loops{places=host/f64,host}", fused)
    assert "scf.for" in op_names(loops)
    assert_right(nw.compile(loops), {name: array[..., :2, :] for name, array in INPUTS.items()})


@pytest.mark.parametrize("backend", ["reference", "numpy", "native"])
def test_sizes_that_are_known_to_agree_only_at_run_time(rope, backend):
    types = [nw.tensor("f32", size, 4) for size in "NMM"]
    model = nw.compile(nw.trace(lambda x, cos, sin: ops.apply(rope.RotateOp, x, cos, sin), *types), backend)
    (y,) = model.run({"x": [[1.0, 2, 3, 4]], "cos": np.zeros((2, 4), "f"), "sin": np.ones((2, 4), "f")}).values()
    assert y.tolist() == [[-3, -4, 1, 2]] * 2
    with pytest.raises(nw.NetwrightError):
        model.run({"x": normal(3, 4), "cos": normal(2, 4), "sin": normal(2, 4)})


def test_constants_fold(rope):
    tables = [1.0, 2, 3, 4], [0.0] * 4, [1.0] * 4
    module = nw.optimize(nw.trace(lambda: ops.apply(rope.RotateOp, *map(ops.constant, tables))))
    (folded,) = (op for op in module.walk() if op.name.startswith(("nn.", "rope.")))
    assert nn.constant_array(folded).tolist() == [-3, -4, 1, 2]


def test_saving_and_loading(fused, tmp_path):
    nw.save(fused, tmp_path / "model.mlir")
    assert nw.equal(tmp_path / "model.mlir", fused)


@pytest.mark.parametrize(
    ("pipeline", "error"),
    [("optimize", "the dialect 'rope' of the op 'rope.rotate' is unknown"), ("optimize,lower", "'rope_rotate'")],
)
def test_a_file_that_needs_the_plugin_says_so(pipeline, error, tmp_path):
    onnx.save(llama(), tmp_path / "in.onnx")
    saved = tmp_path / "model.mlir"
    assert netwright_opt(tmp_path / "in.onnx", "--load", EXAMPLE, "-p", pipeline, "-o", saved).status == 0
    assert netwright("run", saved, "--load", EXAMPLE).status == 0
    outcome = netwright("run", saved)
    assert outcome.status == 1 and re.search(f"model.mlir:\\d+.*{error}; if a plugin defines it", outcome.err)


def test_export_needs_no_plugin_to_run(fused, tmp_path):
    nw.save(fused, tmp_path / "out.onnx")
    assert {node.domain for node in onnx.load(tmp_path / "out.onnx").graph.node} == {""}
    assert_close(*(oracle.session(model).run(None, INPUTS)[0] for model in (tmp_path / "out.onnx", llama())))


def test_a_compiled_folder_stands_alone(tmp_path):
    onnx.save(llama(), tmp_path / "in.onnx")
    assert netwright("compile", tmp_path / "in.onnx", "--load", EXAMPLE, "-o", tmp_path / "compiled").status == 0
    assert any("def rope_rotate" in file.read_text() for file in (tmp_path / "compiled").glob("*.py"))
    assert_right(nw.compile(tmp_path / "compiled"))
    np.savez(tmp_path / "inputs.npz", **INPUTS)
    code = """import sys; sys.modules.update(netwright=None, xdsl=None)
import compiled, numpy as np; np.save("y.npy", compiled.run(dict(np.load("inputs.npz")))["y"])"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert_close(np.load(tmp_path / "y.npy"), oracle.session(llama()).run(None, INPUTS)[0])


def test_the_gradient_matches_finite_differences(rope):
    types = nw.tensor("f64", 2, "N", 4), nw.tensor("f64", "N", 4), nw.tensor("f64", 4)
    module = nw.trace(lambda x, cos, sin: {"y": ops.apply(rope.RotateOp, x, cos, sin)}, *types)
    gradients = nw.grad(module)
    assert op_names(gradients).count("rope.rotate") == 2
    inputs = {"x": normal(2, 3, 4), "cos": normal(3, 4), "sin": normal(4)}
    inputs, dy = {name: x.astype(float) for name, x in inputs.items()}, normal(2, 3, 4, seed=1).astype(float)
    assert_matches_differences(module, nw.compile(gradients).run(inputs | {"y.grad": dy}), inputs, {"y": dy})


def rotary(shape, attributes=""):
    node = f"y = com.microsoft.RotaryEmbedding{attributes}(x, positions, cos, sin)"
    model = onnx_model(f"float[{shape}] x, int64[B,S] positions", node, cos=normal(9, 2), sin=normal(9, 2, seed=1))
    model.opset_import.add(domain="com.microsoft", version=1)
    return model


@pytest.mark.parametrize(
    ("model", "x"), [(rotary("B,3,S,4"), normal(2, 3, 5, 4)), (rotary("B,S,12", "<num_heads=3>"), normal(2, 5, 12))]
)
def test_the_custom_op_is_that_of_onnx_runtime(rope, model, x):
    inputs = {"x": x, "positions": np.arange(10).reshape(2, 5) * 4 % 9}
    oracle.assert_agrees(nw.compile(model), oracle.session(model), inputs)


@pytest.mark.parametrize("attribute", ["interleaved=1", "num_heads=2", "rotary_embedding_dim=2"])
def test_its_other_forms_are_refused(rope, attribute):
    with pytest.raises(nw.NetwrightError, match=f"this {attribute.partition('=')[0]} is not supported"):
        nw.load(rotary("B,S,12", f"<{attribute}>"))


def planted(folder, right, wrong):
    assert right in EXAMPLE.read_text()
    (folder / "faulty.py").write_text(EXAMPLE.read_text().replace(right, wrong))
    onnx.save(llama(), folder / "in.onnx")
    return folder / "in.onnx", "--load", folder / "faulty.py"


@pytest.mark.parametrize(
    ("right", "wrong", "blame"),
    [
        ("RotateOp(x, cos, sin)", "RotateOp(x, sin, cos)", "'fuse-rope' changed .* 'turned_halves_are_a_rotation'"),
        ("out += x * cos", "out -= x * cos", "'convert-nn-to-linalg' changed .* 'rope.rotate', which 'rotate_by_lib"),
    ],
)
def test_a_planted_fault_is_blamed(right, wrong, blame, tmp_path):
    outcome = netwright_opt(*planted(tmp_path, right, wrong), "-p", "optimize,lower", "--verify-numerics")
    assert outcome.status == 1 and re.search(f"node 'rope'.*{blame}", outcome.err), outcome.err


def test_the_reducer_writes_a_lit_test_that_fails_until_the_fault_is_mended(tmp_path):
    arguments = planted(tmp_path, "out += x * cos", "out -= x * cos")
    assert netwright("reduce", *arguments, "-o", tmp_path / "test.mlir").status == 0
    assert "nn.matmul" not in (tmp_path / "test.mlir").read_text()
    (tmp_path / "lit.cfg.py").write_text((EXAMPLE.parent / "tests/lit.cfg.py").read_text())
    command = [Path(sysconfig.get_path("scripts")) / "lit", "-v", tmp_path / "test.mlir"]
    assert "changed the results" in subprocess.run(command, capture_output=True, text=True).stdout
    (tmp_path / "faulty.py").write_text(EXAMPLE.read_text())
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_a_near_match_is_explained_in_the_order_that_got_furthest():
    outcome = netwright_opt(
        EXAMPLE.parent / "tests/fuse.mlir", "--load", EXAMPLE, "-p", "fuse-rope", "--explain", "fuse-rope"
    )
    reasons = re.findall("declined 'nn.add': (.*)", outcome.err)
    assert reasons == ["the slices are not halves", "the halves are of another tensor"]
