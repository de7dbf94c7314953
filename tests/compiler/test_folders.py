"""Compiled folders: written whole, run with NumPy alone, and opened by Netwright."""

import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

import netwright as nw
from netwright.compiler import folder_writer
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.weights import parity
from netwright.testing import assert_close
from tests import oracle
from tests.helpers import assert_same_bits, netwright, normal, onnx_model

FIXTURES = Path(__file__).parents[1] / "fixtures"


def network(seed=0):
    """With odd-sized weights, a default, a kernel that can fail, and a guard that N = M."""
    return onnx_model(
        "float[N,5] x, float[M,1] z, int64[K] i, float[1] scale",
        "p = MatMul(x, w) r = Relu(p) q = MatMul(r, v) s = Add(q, z) y = Mul(s, scale) picked = Gather(y, i)",
        "y, picked",
        w=normal(5, 21, seed=seed),
        v=normal(21, 7, seed=seed),
        scale=[2.0],
    )


INPUTS = {"x": normal(3, 5), "z": normal(3, 1), "i": np.array([2, 0])}
BROADCASTING = INPUTS | {"z": normal(1, 1)}


def expected(inputs, seed=0):
    y = np.maximum(inputs["x"] @ normal(5, 21, seed=seed), 0) @ normal(21, 7, seed=seed) + inputs["z"]
    y = y * inputs.get("scale", np.float32(2))
    return {"y": y, "picked": y[inputs["i"]]}


def assert_computes(model, inputs=INPUTS, seed=0):
    outputs = model.run(inputs)
    assert list(outputs) == ["y", "picked"]
    for name, wanted in expected(inputs, seed).items():
        assert_close(np.asarray(outputs[name]), wanted)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def models():
    return [nw.compile(network(seed)) for seed in range(2)]


@pytest.fixture
def folder(models, tmp_path):
    models[0].save(tmp_path / "net")
    return tmp_path / "net"


@pytest.fixture
def imported(monkeypatch):
    packages = []

    def import_folder(path):
        monkeypatch.syspath_prepend(path.parent)
        packages.append(path.name)
        return importlib.import_module(path.name)

    yield import_folder
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]


def test_moved_folders_run_side_by_side_where_there_is_only_numpy(models, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (site / part.name).symlink_to(part)
    for seed, model in enumerate(models):
        model.save(tmp_path / "before")
        (tmp_path / "before").rename(site / f"net{seed}")
    np.savez(tmp_path / "inputs.npz", **INPUTS)
    code = f"""
import sys
sys.path.append({str(site)!r})
from importlib.util import find_spec
assert not any(map(find_spec, ["netwright", "xdsl", "safetensors", "ml_dtypes", "onnx", "threadpoolctl"]))
import numpy as np, net0, net1
for net in (net0, net1):
    net.verify()
    np.savez(net.__name__, **net.run(dict(np.load("inputs.npz"))))
"""
    subprocess.run([sys.executable, "-I", "-S", "-c", code], check=True, cwd=tmp_path)
    for seed in range(2):
        for name, wanted in expected(INPUTS, seed).items():
            assert_close(np.load(tmp_path / f"net{seed}.npz")[name], wanted)


def test_a_folder_of_format_1_still_opens():
    """Never write this fixture again: it stands for the folders that users have, less the files that we never read."""
    model = nw.compile(FIXTURES / "format_1")
    for inputs in (INPUTS, BROADCASTING, INPUTS | {"scale": np.float32([3])}):
        assert_computes(model, inputs)
    with pytest.raises(nw.NetwrightError, match="node 'picked'"):
        model.run(INPUTS | {"i": [3]})


def test_a_folder_of_format_1_is_saved_as_a_package(tmp_path, imported):
    shutil.copytree(FIXTURES / "format_1", old := tmp_path / "old")
    nw.compile(old).save(old)
    assert_computes(imported(old))


def test_a_folder_carries_only_what_it_uses(tmp_path, imported):
    nw.compile(nw.trace(lambda x: x + 1, nw.tensor("f32", "N"))).save(folder := tmp_path / "plus")
    assert sum(len(file.read_text().splitlines()) for file in folder.rglob("*.py")) < 200
    package = imported(folder)
    package.verify()
    package.context.device.clear()
    package.context.host = counter = CountingAllocator()
    assert (package.run({"x": [1, 2]})["output0"].tolist(), counter.peak) == ([2, 3], 8)
    (x,), outputs = package.signature.inputs, package.signature.outputs
    assert (x.name, x.dtype, x.shape, x.default, outputs) == ("x", np.float32, ("N",), None, ("output0",))


def test_sequences_and_optionals(tmp_path, imported):
    inputs = "seq(float[2]) s, optional(float[2]) o, int64 i"
    nw.compile(onnx_model(inputs, "y = SequenceAt(s, i) has = OptionalHasElement(o)", "y, has")).save(tmp_path / "s")
    package = imported(tmp_path / "s")
    outputs = package.run({"s": [[1, 2], [3, 4]], "i": 1})
    assert (outputs["y"].tolist(), outputs["has"]) == ([3, 4], False)
    with pytest.raises(package.NetwrightError, match="input 's': expected a list of arrays, but got int"):
        package.run({"s": 1, "i": 1})


def test_defaults_and_conversions(folder, imported):
    for model in (imported(folder), nw.compile(folder)):
        assert_computes(model)
        assert_computes(model, INPUTS | {"scale": np.float32([3]), "i": [1]})


@pytest.mark.parametrize(
    "inputs",
    [
        [1],
        {},
        INPUTS | {"other": 1},
        INPUTS | {"x": normal(3, 4)},
        INPUTS | {"x": np.ones((3, 5))},
        INPUTS | {"i": [7]},
    ],
)
def test_bad_inputs_get_the_errors_of_the_model(models, folder, imported, inputs):
    with pytest.raises(nw.NetwrightError) as wanted:
        models[0].run(inputs)
    package = imported(folder)
    with pytest.raises(package.NetwrightError) as got:
        package.run(inputs)
    assert str(got.value) == str(wanted.value)


def test_a_failed_guard_is_an_error_alone_and_recompiles_with_netwright(models, folder, imported):
    package, message = imported(folder), r"the compiled code needs .*, but the inputs have .*'M': 1"
    with pytest.raises(package.NetwrightError, match=message):
        package.run(BROADCASTING)
    model = nw.compile(folder)
    models[1].save(folder, keep_graph=False)
    assert_computes(model, BROADCASTING)  # It needs nothing more of its folder.
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(folder).run(BROADCASTING)


def test_a_graph_with_many_weights_of_its_own_is_kept_only_on_request(folder, monkeypatch):
    monkeypatch.setattr(folder_writer, "CHEAP_GRAPH_BYTES", 0)
    nodes = "v = Neg(w) p = MatMul(x, v) y = Add(p, z)"
    model = nw.compile(onnx_model("float[N,5] x, float[M,1] z", nodes, w=normal(5, 21)), inference=True)
    model.save(folder)
    assert not (folder / "graph.mlir").exists()
    model.save(folder, keep_graph=True)
    opened, x, z = nw.compile(folder), normal(3, 5), normal(1, 1)
    assert opened.options.inference
    assert_close(opened.run({"x": x, "z": z})["y"], z - x @ normal(5, 21))


def test_weights_are_aligned_and_plain_safetensors(folder):
    scope = nw.compile(folder).scope
    weights = [scope[name].numpy() for name in scope.names()]
    assert len(weights) >= 2
    for weight in weights:
        assert weight.ctypes.data % 64 == 0
        assert any(np.array_equal(weight, stored) for stored in load_file(folder / "weights.safetensors").values())


def test_odd_types_and_names(tmp_path, imported):
    nodes = "b = Cast<to=16>(x) s = Add(b, w) y = Add(u, k)"
    weights = {"w": normal(99).astype("bfloat16"), "k": np.arange(99, dtype=np.uint8)}
    source = onnx_model("float[99] x, uint8 u", nodes, "s, y", **weights)
    name = '"""\n{é}\\\' # \r\u2028'
    source.graph.input[0].name = source.graph.node[0].input[0] = source.graph.node[1].name = name
    model, inputs = nw.compile(source), {name: normal(99), "u": np.uint8(200)}
    model.save(tmp_path / "odd")
    for opened in (imported(tmp_path / "odd"), nw.compile(tmp_path / "odd")):
        for got, wanted in zip(opened.run(inputs).values(), model.run(inputs).values(), strict=True):
            assert_same_bits(got, wanted)


def edit_manifest(folder, **changes):
    path = folder / "netwright.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def cut(path, length):
    path.write_bytes(path.read_bytes()[:length])


WEIGHTS = "weights.safetensors"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda net, other: (net / WEIGHTS).unlink(), "weights.safetensors: cannot read the file: No such file"),
        (lambda net, other: cut(net / WEIGHTS, -1), "weights.safetensors: the .*file is cut off"),
        (lambda net, other: cut(net / WEIGHTS, 20), "weights.safetensors: the .*file is cut off"),
        (lambda net, other: cut(net / WEIGHTS, 0), "weights.safetensors: the .*file is cut off"),
        (lambda net, other: shutil.copy(other / WEIGHTS, net), "it was saved with another model"),
        (lambda net, other: shutil.copy(other / "model.py", net), "model.py: .* belongs to another model"),
        (lambda net, other: cut(net / "model.py", -100), "model.py: the file is .*cut off"),
        (lambda net, other: cut(net / "graph.mlir", -100), "graph.mlir: the file is .*cut off"),
        (lambda net, other: cut(net / "netwright.json", -9), "netwright.json: the file is (damaged|.*cut off)"),
        (lambda net, other: edit_manifest(net, weights=None), "netwright.json: .* is not one of Netwright's"),
        (lambda net, other: (net / "netwright.json").unlink(), "it has no netwright.json|json: the file is missing"),
    ],
)
def test_damage_gets_a_clear_error(models, folder, imported, damage, message):
    models[1].save(other := folder.with_name("other"))
    damage(folder, other)
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(folder)
    with pytest.raises(Exception, match=message) as error:
        imported(folder)
    assert error.typename == "NetwrightError"


def test_a_newer_format_is_refused(folder):
    edit_manifest(folder, format=3, inputs=0)
    with pytest.raises(nw.NetwrightError, match=r"format 3, .* a newer release is needed"):
        nw.compile(folder)


def test_a_changed_byte_is_found(folder, imported):
    data = bytearray((folder / WEIGHTS).read_bytes())
    data[-1] ^= 1
    (folder / WEIGHTS).write_bytes(data)
    with pytest.raises(nw.NetwrightError, match="has changed"):
        nw.compile(folder)
    package = imported(folder)
    for use in (package.verify, lambda: package.run(INPUTS)):
        with pytest.raises(package.NetwrightError, match="has changed"):
            use()


def test_the_parity_finds_changes_that_keep_a_sum():
    words = np.random.default_rng(0).integers(1, 2**62, 70_001)
    found = {parity(words)}
    for a, b in [(0, 1), (3, 3 + 512), (5, 5 + 512 * 128), (69_999, 70_000), (9, 70_000)]:
        swapped, shifted = words.copy(), words.copy()
        swapped[[a, b]] = words[[b, a]]
        shifted[[a, b]] += [1, -1]
        found |= {parity(swapped), parity(shifted)}
    assert len(found) == 11


def test_an_earlier_folder_is_replaced_even_if_used_or_damaged(models, folder):
    (folder / "__pycache__").mkdir()
    (folder / "__pycache__/__init__.cpython-311.pyc").touch()
    (folder / WEIGHTS).unlink()
    models[1].save(folder)
    assert_computes(nw.compile(folder), seed=1)
    before = contents(folder)
    nw.compile(folder).save(folder)
    assert (contents(folder), list(folder.parent.iterdir())) == (before, [folder])


@pytest.mark.parametrize("name", ["net/notes.txt", "net/more/mine.py", "plain/model.py", "plain/netwright.json"])
def test_other_files_are_never_replaced(models, folder, name):
    root = folder.parent
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).write_text("mine")
    before = contents(root)
    for target in (root / Path(name).parts[0], root / name):
        with pytest.raises(nw.NetwrightError, match=r"would be lost|this is a file|not one of Netwright's"):
            models[1].save(target)
    assert contents(root) == before


def test_a_failed_write_leaves_the_earlier_folder(models, folder, monkeypatch):
    def fail(*arguments, **keywords):
        raise OSError(28, "No space left on device")

    before = contents(folder)
    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(nw.NetwrightError, match="No space left"):
        models[1].save(folder)
    assert (contents(folder), list(folder.parent.iterdir())) == (before, [folder])


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(network(), "net.onnx")
    np.savez("in.npz", **BROADCASTING)
    Path("net").mkdir()
    assert netwright("compile", "net.onnx", "-o", "net", "--dim", "M=1", "--inference") == (0, "", "")
    assert [input.shape for input in nw.compile("net").signature.inputs] == [("N", 5), (1, 1), ("K",), (1,)]
    inputs = [f"--input={name}=in.npz" for name in BROADCASTING]
    assert netwright("run", "net", *inputs, "--threads", "1", "-o", "out.npz").status == 0
    assert_close(np.load("out.npz")["y"], expected(BROADCASTING)["y"])
    for arguments, message in [
        (["run", "net", "--backend", "reference"], "compiled already"),
        (["run", "net", "--places", "host/f64"], "compiled already"),
        (["compile", "net.onnx", "-o", "new", "--dim", "Q=1"], "unknown size 'Q'"),
        (["compile", "net.onnx", "-o", "."], "the working directory cannot be replaced"),
        (["compile", "net.onnx", "-o", "no/such"], "No such file or directory"),
    ]:
        status, _, err = netwright(*arguments)
        assert (status, message in err) == (1, True), err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.npz", "net", "net.onnx", "out.npz"]


def test_sizes_of_a_module_can_be_fixed():
    module = nw.load(network())
    assert_computes(nw.compile(module, dims={"N": 3, "M": 1}), BROADCASTING)
    assert nw.equal(module, network())


def test_an_input_that_supplies_axes_must_be_made_a_constant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(source := onnx_model("float[N,3] x, int64[1] axes", "y = ReduceSum(x, axes)"), "sum.onnx")
    status, _, err = netwright("compile", "sum.onnx", "-o", "sum")
    assert (status, "fix the value of 'axes' with --constant" in err, Path("sum").exists()) == (1, True, False)
    np.save("axes.npy", [1])
    assert netwright("compile", "sum.onnx", "-o", "sum", "--constant", "axes=axes.npy").status == 0
    model, inputs = nw.compile("sum"), {"x": normal(4, 3), "axes": np.array([1])}
    assert_close(model.run({"x": inputs["x"]})["y"], oracle.session(source).run(None, inputs)[0])
    with pytest.raises(nw.NetwrightError, match="unknown input 'axes'"):
        model.run(inputs)


def test_the_reference_back_end_writes_no_folder(tmp_path):
    with pytest.raises(nw.NetwrightError, match="only a model of the numpy or native back end"):
        nw.compile(network(), "reference").save(tmp_path / "net")
