"""The public API keeps its contract."""

import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import onnx
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import netwright as nw
from netwright import onnx_backend
from netwright.dialects import nn
from netwright.testing import assert_close, assert_same_numbers
from netwright.text.printer import module_text
from netwright.transforms import parse_pipeline
from tests import oracle
from tests.helpers import BACKENDS, after, assert_same_bits, netwright_opt, normal, onnx_model, op_names, parse

both_backends = pytest.mark.parametrize("backend", BACKENDS)
LAYER = onnx_model("float[N,4] x", "p = MatMul(x, w) q = Add(p, b) y = Tanh(q)", w=normal(4, 3), b=normal(3))
SUM = onnx_model("float[N,2] a, float[M,2] b", "y = Add(a, b)")


def layer(x):
    return np.tanh(x @ normal(4, 3) + normal(3))


def python(code):
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_every_kind_of_source(tmp_path):
    onnx.save(LAYER, tmp_path / "a.onnx")
    (tmp_path / "a.onnxtxt").write_text(onnx.printer.to_text(LAYER))
    nw.save(nw.load(LAYER), str(tmp_path / "a.mlir"))
    for source in (LAYER, nw.load(LAYER), str(tmp_path / "a.onnx"), tmp_path / "a.onnxtxt", tmp_path / "a.mlir"):
        assert_close(nw.compile(source).run({"x": normal(2, 4)})["y"], layer(normal(2, 4)))


def test_run_passes_and_to_text_agree_with_netwright_opt(tmp_path):
    onnx.save(LAYER, path := tmp_path / "a.onnx")
    module, before = nw.load(path, keep_nodes=False), netwright_opt(path).out
    after_passes = netwright_opt(path, "-p", "fuse-fc,dce").out
    assert "nn.fc" in after_passes and "nn.fc" not in before
    for source, passes in [(path, "fuse-fc,dce"), (module, parse_pipeline("fuse-fc,dce"))]:
        assert nw.to_text(nw.run_passes(source, passes)) == after_passes
    assert nw.to_text(module) == nw.to_text(LAYER) == before


def test_arguments_are_unchanged(tmp_path):
    module = nw.load(LAYER)
    before = module_text(module)
    assert "nn.fc" in op_names(nw.optimize(module))
    nw.save(module, tmp_path / "a.mlir")
    for backend in BACKENDS:
        nw.compile(module, backend).run({"x": normal(2, 4)})
    assert module_text(module) == before


@both_backends
@pytest.mark.parametrize("size", ["N", "3"])
def test_outputs_are_in_order_and_share_nothing(backend, size):
    nodes = """z = Identity(x) flat = Reshape(x, last) turned = Transpose(x) weight = Identity(w) given = Identity(d)
        t = Tanh(x) twin = Tanh(x) again = Identity(t) part = Slice(t, zero, last) a = Mul(t, w) shape = Shape(x)"""
    names = ["z", "flat", "turned", "weight", "given", "t", "twin", "again", "part", "a", "shape", "x"]
    proto = onnx_model(
        f"float[{size},100] x, float[2] d", nodes, ", ".join(names), w=normal(100), d=normal(2), last=[-1], zero=[0]
    )
    model, x = nw.compile(proto, backend), normal(3, 100)
    first = model.run({"x": x})
    assert list(first) == names
    kept = {name: array.copy() for name, array in first.items()}
    second = model.run({"x": -x})
    for a, b in itertools.combinations([x, *first.values(), *second.values()], 2):
        assert not np.shares_memory(a, b)
    for array in second.values():
        array[...] = 7
    for name, array in model.run({"x": x}).items():
        assert_same_bits(array, kept[name])
        assert_same_bits(first[name], kept[name])
    assert_same_bits(x, normal(3, 100))


@both_backends
def test_inputs_in_any_layout(backend):
    model, x = nw.compile(LAYER, backend), normal(3, 4)
    fixed = np.broadcast_to(x[0], (3, 4))
    for value in (np.asfortranarray(x), x[::-1, ::-1], fixed, x.astype(">f4"), x.astype(np.float16), x.tolist(), x[:0]):
        assert_close(model.run({"x": value})["y"], layer(np.array(value, np.float32)))
    assert x.flags.writeable
    assert_same_bits(x, normal(3, 4))


@both_backends
def test_scalars_are_arrays(backend):
    (y,) = nw.compile(onnx_model("float x", "y = Neg(x)"), backend).run({"x": 2}).values()
    assert isinstance(y, np.ndarray)
    assert_same_bits(y, np.array(-2, np.float32))


@pytest.mark.parametrize(
    ("type", "value", "fits"),
    [
        ("uint8", [0, 255], True),
        ("uint8", [256], False),
        ("uint8", [-1], False),
        ("uint64", [-1], False),
        ("int8", [-128], True),
        ("int8", [128], False),
        ("int64", [2**63], False),
        ("int64", [], True),
        ("int64", [0.5], False),
        ("int64", np.int32([1]), True),
        ("int32", np.int64([1]), False),
        ("float", np.float64([1]), False),
        ("float", [1e300], False),
        ("float", [np.inf], True),
        ("float", ["1"], False),
        ("float", [[1], [1, 2]], False),
        ("double", np.int64([2**53 + 1]), False),
        ("bool", [2], False),
    ],
    ids=str,
)
def test_input_is_converted_only_without_loss(type, value, fits):
    model = nw.compile(onnx_model(f"{type}[N] x", "y = Identity(x)"), "reference")
    if fits:
        assert model.run({"x": value})["y"].tolist() == list(value)
    else:
        with pytest.raises(nw.NetwrightError, match="input 'x'"):
            model.run({"x": value})


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@both_backends
@pytest.mark.parametrize(("threads", "expected"), [(1, 1), (2, 2), (None, 3)])
def test_threads_limit_blas_during_a_run(backend, threads, expected, monkeypatch):
    model, seen, matmul = nw.compile(LAYER, backend, threads), [], np.matmul

    def spy(*args, **kwargs):
        seen.append(blas_threads())
        return matmul(*args, **kwargs)

    monkeypatch.setattr(np, "matmul", spy)
    monkeypatch.setattr(nn.MatMulOp, "evaluate", staticmethod(spy))
    monkeypatch.setattr("netwright.runtime.threads._quota", lambda: None)
    with threadpool_limits(3, "blas"):
        model.run({"x": normal(2, 4)})
        assert seen == [{expected}]
        assert blas_threads() == {3}


def test_one_model_serves_several_threads():
    model, inputs = nw.compile(LAYER), [normal(2000, 4, seed=seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        for x, outputs in zip(inputs, pool.map(lambda x: model.run({"x": x}), inputs)):
            assert_close(outputs["y"], layer(x))


@both_backends
def test_size_of_one_broadcasts(backend):
    model = nw.compile(SUM, backend)
    for n, m in [(3, 3), (1, 3), (3, 1), (1, 1), (0, 1), (1, 4), (3, 3)]:
        a, b = normal(n, 2), normal(m, 2, seed=1)
        assert_same_bits(model.run({"a": a, "b": b})["y"], a + b)


def test_lowered_code_refuses_sizes_that_fail_its_guard():
    with pytest.raises(nw.NetwrightError, match="'N': 2, 'M': 3"):
        nw.compile(after("lower", SUM)).run({"a": normal(2, 2), "b": normal(3, 2)})


@both_backends
@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"a": normal(2, 2), "b": normal(3, 2)}, r"node 'y'.*do not broadcast \(with N = 2, M = 3\)"),
        ({"a": normal(2, 3), "b": normal(2, 2)}, r"input 'a': expected the shape \[N, 2\], but got \[2, 3\]"),
        ({"a": normal(2, 2), "b": normal(2)}, r"input 'b': expected the shape \[M, 2\], but got \[2\]"),
        ({"a": normal(2, 2)}, "input 'b': no array was given"),
        ({"c": normal(2, 2)}, "unknown input 'c'"),
        ([normal(2, 2)], "must be a dict"),
    ],
)
def test_bad_inputs(backend, inputs, message):
    with pytest.raises(nw.NetwrightError, match=message):
        nw.compile(SUM, backend).run(inputs)


def test_one_name_is_one_size_only_in_our_own_ir():
    model = onnx_model("float[N,N] x", "y = Neg(x)")
    assert nw.compile(model).signature.inputs[0].shape == ("N", "N")
    assert nw.compile(model).run({"x": normal(2, 3)})["y"].shape == (2, 3)
    assert nw.compile(nw.load(model), dims={"N": 4}).signature.inputs[0].shape == (4, 4)
    with pytest.raises(nw.NetwrightError, match="makes 'N' 3, but an earlier axis made it 2"):
        nw.compile(parse(nw.to_text(model).replace('"N\'2"', "N"))).run({"x": normal(2, 3)})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nw.compile(LAYER, "cuda"), "unknown back end 'cuda'"),
        (lambda: nw.compile(LAYER, threads=0), "threads must be a positive"),
        (lambda: nw.compile(LAYER, entry="other"), "unknown entry function 'other'"),
        (lambda: nw.compile(after("lower", LAYER), "reference"), "lowered IR"),
        (lambda: nw.load(b"bytes"), "expected a path"),
        (lambda: nw.load(onnx.ModelProto()), "not an ONNX model"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(nw.NetwrightError, match=message):
        call()


@both_backends
def test_initializer_can_be_overridden(backend):
    proto = onnx_model("float[3] x, float[3] w", "v = Neg(w) y = Mul(x, v)", w=normal(3, seed=1))
    model, session = nw.compile(nw.optimize(proto), backend), oracle.session(proto)
    for extra in ({}, {"w": normal(3, seed=2)}, {}):
        oracle.assert_agrees(model, session, {"x": normal(3)} | extra)
    with pytest.raises(nw.NetwrightError, match=r"input 'w': expected the shape \[3\]"):
        model.run({"x": normal(3), "w": normal(1)})


def test_runtime_needs_no_xdsl():
    code = """
import importlib, pkgutil, sys, netwright.runtime
for module in pkgutil.iter_modules(netwright.runtime.__path__):
    importlib.import_module(f"netwright.runtime.{module.name}")
print("netwright.runtime.weights" in sys.modules, "xdsl" in sys.modules, "onnx" in sys.modules)
"""
    assert python(code) == "True False False\n"


def test_generated_source_needs_only_numpy():
    nodes = "g = Gather(x, i) e = Erf(g) c = Conv<pads=[1, 1]>(e, w) y = Softmax(c)"
    proto = onnx_model("float[N,2,5] x, int64[M] i, float[3,2,3] w", nodes)
    inputs = {"x": normal(3, 2, 5), "i": np.array([2, -3]), "w": normal(3, 2, 3)}
    code = f"""
import sys
class OnlyNumpy:
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] not in {{"numpy", *sys.stdlib_module_names}}:
            raise ImportError(name)
sys.meta_path.insert(0, OnlyNumpy())
exec({nw.compile(proto).source!r})
print(*main(*(np.array(*pair) for pair in {[(a.tolist(), a.dtype.name) for a in inputs.values()]}))[0].flat)
"""
    assert_close(np.array(python(code).split(), np.float32), oracle.session(proto).run(None, inputs)[0].ravel())


@both_backends
def test_onnx_backend(backend):
    x, prepared = normal(2, 4), onnx_backend.prepare(LAYER, backend=backend)
    for outputs in (prepared.run([x]), prepared.run(x), prepared.run({"x": x}), onnx_backend.run_model(LAYER, [x])):
        assert_close(outputs[0], layer(x))
        assert outputs["y"] is outputs[0]
    node = onnx.helper.make_node("Clip", ["x", "", "high"], ["a/b:0"])
    assert_close(onnx_backend.run_node(node, [x, np.float32(0)], backend=backend)["a/b:0"], np.minimum(x, 0))
    with pytest.raises(nw.NetwrightError, match="takes 1 inputs, but got 2"):
        prepared.run([x, x])
    assert onnx_backend.supports_device("CPU")
    with pytest.raises(nw.NetwrightError, match="only device"):
        onnx_backend.prepare(LAYER, "CUDA")


@pytest.mark.parametrize(
    "actual", [np.float32([1, 2.001]), np.float32([1, np.nan]), np.float64([1, 2]), np.float32([[1, 2]])]
)
def test_assert_close_notices(actual):
    with pytest.raises(AssertionError):
        assert_close(actual, np.float32([1, 2]))


def test_assert_same_numbers_notices():
    difference = onnx_model("float[N,2] a, float[M,2] b", "y = Sub(a, b)")
    assert_same_numbers(nw.load(SUM), after("lower", SUM))
    with pytest.raises(AssertionError, match="output 'y' of @main"):
        assert_same_numbers(nw.load(SUM), after("lower", difference))


def test_overlapping_runs_restore_the_thread_count(monkeypatch, request):
    request.addfinalizer(threadpool_limits(3, "blas").restore_original_limits)
    nw.compile(LAYER, threads=1).run({"x": normal(2, 4)})  # After a run, threadpoolctl obeys other threads again.
    before = blas_threads()
    model, matmul = nw.compile(LAYER, threads=1), np.matmul
    entered, may_leave, seen = [Event(), Event()], [Event(), Event()], []

    def spy(*args, **kwargs):
        index = int(entered[0].is_set())
        seen.append(blas_threads())
        entered[index].set()
        assert may_leave[index].wait(30)
        return matmul(*args, **kwargs)

    monkeypatch.setattr(np, "matmul", spy)
    with ThreadPoolExecutor(2) as pool:
        runs = []
        for event in entered:
            runs.append(pool.submit(model.run, {"x": normal(2, 4)}))
            assert event.wait(30)
        for event, run in zip(may_leave, runs):
            event.set()
            run.result()
    assert seen == [{1}] * 2
    assert blas_threads() == before
