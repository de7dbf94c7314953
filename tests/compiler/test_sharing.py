"""One compiled model, in several threads and processes."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import netwright as nw
from netwright import ops
from netwright.extend import load_plugin
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.context import Context
from netwright.testing import assert_close
from tests.helpers import BACKENDS, after, normal, onnx_model, reparsed

KINDS = [*BACKENDS, "deferred", "deferred on reference", "folder", "lowered"]
W, V = normal(32, 64), normal(64, 8)


def network(deferred=False):
    nodes = "p = MatMul(x, w) r = Relu(p) q = MatMul(r, v) s = Add(q, z) y = ReduceSum(s, axes)"
    if deferred:
        return onnx_model("float[N,32] x, float[M,1] z, int64[1] axes", nodes, w=W, v=V)
    return onnx_model("float[N,32] x, float[M,1] z", nodes, w=W, v=V, axes=[1])


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharing") / "net"
    models = {backend: nw.compile(network(), backend, threads=1) for backend in BACKENDS}
    models["numpy"].save(folder)
    return models | {
        "deferred": nw.compile(network(deferred=True)),
        "deferred on reference": nw.compile(network(deferred=True), "reference"),
        "folder": nw.compile(folder),
        "lowered": nw.compile(after("lower", network())),
    }


def case(kind, number):
    """Every fourth case broadcasts, and so fails a guard."""
    rows, axis = 40 + number % 3, number % 2 if "deferred" in kind else 1
    x, z = normal(rows, 32, seed=number), normal(1 if number % 4 == 3 and kind != "lowered" else rows, 1, seed=number)
    inputs = {"x": x, "z": z} | ({"axes": [axis]} if "deferred" in kind else {})
    return inputs, (np.maximum(x @ W, 0) @ V + z).sum(axis, keepdims=True)


def check_map(pool, model, kind, count):
    inputs, wanted = zip(*(case(kind, number) for number in range(count)))
    for outputs, y in zip(list(pool.map(model.run, inputs)), wanted, strict=True):
        assert_close(outputs["y"], y)


@pytest.fixture
def hasty_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("kind", KINDS)
def test_threads(models, kind, hasty_switching):
    with ThreadPoolExecutor(4) as pool:
        check_map(pool, models[kind], kind, 24)


def test_threads_compile_at_once(hasty_switching):
    def compiled_and_run(number):
        return nw.compile(network()).run(case("numpy", number)[0])["y"]

    with ThreadPoolExecutor(4) as pool:
        for number, y in enumerate(pool.map(compiled_and_run, range(4))):
            assert_close(y, case("numpy", number)[1])


def test_overlapping_runs_have_an_arena_each():
    class Meeting(CountingAllocator):
        def allocate(self, size):
            barrier.wait(30)
            return super().allocate(size)

    barrier, arenas = threading.Barrier(3), CountingAllocator(Context().device)
    model = nw.compile(network(), context=Context(Meeting(), arenas))
    inputs, wanted = zip(*(case("numpy", number) for number in range(0, 72, 12)))
    with ThreadPoolExecutor(3) as pool:
        for outputs, y in zip(pool.map(model.run, inputs), wanted):
            assert_close(outputs["y"], y)
    assert arenas.peak >= 3 * 40 * 64 * 4


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_process_pool(models):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        for kind in KINDS:
            check_map(pool, models[kind], kind, 4)
        with pytest.raises(nw.NetwrightError, match="input 'x': no array was given"):
            pool.submit(models["numpy"].run, {}).result()


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_can_be_copied(models, kind):
    twice = copy.deepcopy(pickle.loads(pickle.dumps(models[kind])))
    assert twice.options.threads == models[kind].options.threads
    for inputs, y in (case(kind, 0), case(kind, 3)):
        assert_close(twice.run(inputs)["y"], y)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", ["onnx", "mlir"])
def test_errors_of_a_copy_name_the_same_place(backend, level):
    model, messages = nw.compile(network() if level == "onnx" else reparsed(nw.load(network())), backend), set()
    for each in (model, copy.deepcopy(model)):
        with pytest.raises(nw.NetwrightError, match="do not broadcast") as error:
            each.run({"x": normal(3, 32), "z": normal(2, 1)})
        messages.add(str(error.value))
    assert len(messages) == 1


def test_a_deep_graph_is_pickled():
    def deep(x):
        for _ in range(500):
            x = ops.relu(x)
        return x

    model = pickle.loads(pickle.dumps(nw.compile(nw.trace(deep, nw.tensor("f32", 2)), "reference")))
    assert model.run({"x": [-1.0, 2.0]})["output0"].tolist() == [0, 2]


def test_a_weight_of_both_the_code_and_the_graph_is_pickled_once():
    weight, inputs = normal(256, 256), {"x": normal(256, 256), "z": normal(1, 256)}
    types = (nw.tensor("f32", size, 256) for size in "NM")
    data = pickle.dumps(nw.compile(nw.trace(lambda x, z: x * weight + z, *types)))
    assert len(data) < 1.1 * weight.nbytes
    assert_close(pickle.loads(data).run(inputs)["output0"], inputs["x"] * weight + inputs["z"])


def test_unpickling_and_running_import_no_compiler(models):
    code = "import pickle, sys; model, x = pickle.load(sys.stdin.buffer); model.run(x); sys.exit('xdsl' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], input=pickle.dumps((models["numpy"], case("", 0)[0])), check=True)


def test_a_new_process_finds_the_plugin_that_a_pickle_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("NETWRIGHT_PLUGINS", "twice")
    plugin = (
        "from netwright.extend import opaque_kernel\n@opaque_kernel('my.Twice', lambda x: x)\ndef f(x): return 2 * x"
    )
    (tmp_path / "twice.py").write_text(plugin)
    (info := tmp_path / "twice-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: twice\nVersion: 1")
    (info / "entry_points.txt").write_text("[netwright.plugins]\ntwice = twice")
    nodes = "t = my.Twice(x) s = Add(t, z) y = ReduceSum(s, axes)"
    staged = onnx_model("float[N] x, float[M] z, int64[1] axes", nodes)
    guarded = onnx_model("float[N] x, float[M] z", nodes, axes=[0])
    inputs = {"x": [1, 2], "z": [1]}
    with load_plugin(tmp_path / "twice.py"):
        for source, given in (staged, inputs | {"axes": [0]}), (guarded, inputs):
            source.opset_import.add(domain="my", version=1)
            data = pickle.dumps((nw.compile(source), given))
            code = "import pickle, sys; model, x = pickle.load(sys.stdin.buffer); print(model.run(x)['y'])"
            assert subprocess.check_output([sys.executable, "-c", code], input=data, cwd=tmp_path).strip() == b"[8.]"


def test_a_dropped_model_is_freed_at_once(models):
    model = pickle.loads(pickle.dumps(models["numpy"]))
    model.run(case("", 0)[0])
    allocator = weakref.ref(model.context.device)
    del model
    assert allocator() is None


def test_a_counting_context_starts_again_in_the_copy():
    model = nw.compile(network(), context=Context.using(CountingAllocator()))
    model.run(case("", 0)[0])
    context = copy.deepcopy(model).context
    assert (context.host is context.device, context.host.peak) == (True, 0)
