"""Native code gives NumPy's results, for each description of a CPU, and stays inside its buffers."""

import ctypes
import mmap
from dataclasses import replace

import numpy as np
import pytest

import netwright as nw
from netwright.codegen.python.source import generate
from netwright.compiler.code_generation import remaining_passes
from netwright.compiler.model import Options
from netwright.ir.functions import entry_function
from netwright.ir.placement import native_target
from netwright.rewrite.pass_manager import flatten, run_quickly
from netwright.runtime.context import Context
from netwright.runtime.cpus import CPUS, cpu_for, native_places, this_target
from tests.helpers import after, normal, one_in, onnx_model
from tests.native.graphs import GRAPHS, PLAINEST, assert_agrees_with_numpy, graph


class Guarded:
    """Each block touches a page that may not be touched, with its end or with its start."""

    def __init__(self, at_end):
        self.at_end = at_end

    def allocate(self, size):
        page, length = mmap.PAGESIZE, -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
        memory = np.frombuffer(mmap.mmap(-1, length + 2 * page), np.uint8)
        for start in (0, page + length):
            assert (
                ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + start), ctypes.c_size_t(page), 0) == 0
            )
        start = page + (length - size) * self.at_end
        return memory[start : start + size]

    def release(self, block):
        pass

    def copy(self, array):
        copy = self.allocate(array.nbytes).view(array.dtype).reshape(array.shape)
        copy[...] = array
        return copy


@pytest.mark.parametrize("name", GRAPHS)
def test_odd_sizes_between_guard_pages(name):
    module = graph(name).clone()
    passes = flatten(remaining_passes(module, Options(places=native_places(), cpu=PLAINEST)))
    # Without an arena, every buffer has guards of its own.
    run_quickly(module, [step for step in passes if step.name != "plan-memory"])
    assert not any(native_target(op) for op in module.walk() if op.name == "linalg.generic"), "NumPy would run a nest"
    source = generate(entry_function(module), is_from_graph=True)
    program = source.program(threads=2)
    for memory in (Guarded(at_end=True), Guarded(at_end=False)):
        weights, context = list(map(memory.copy, source.weights)), Context.using(memory)
        assert_agrees_with_numpy(name, lambda x: program.run([*map(memory.copy, x.values())], weights, context))  # noqa: B023


@pytest.mark.parametrize("name", one_in(3, sorted(GRAPHS.keys() - {"convolutions"})))
def test_stored_code_passes_its_checks(name):
    model = nw.compile(after(f"optimize,lower{{cpu={PLAINEST}}}", graph(name)))
    assert_agrees_with_numpy(name, lambda inputs: model.run(inputs).values())


def test_the_tile_of_avx512(monkeypatch):
    """With this machine's instructions, into which LLVM splits the vectors if it must."""
    here = cpu_for(this_target())
    monkeypatch.setitem(CPUS, "wide", replace(CPUS["avx512"], name="wide", target=here.target, features=here.features))
    model = nw.compile(graph("transformer"), "native", cpu="wide")
    assert_agrees_with_numpy("transformer", lambda inputs: model.run(inputs).values())


@pytest.mark.parametrize("name", sorted(GRAPHS.keys() - {"quantized"}))
def test_the_layers_are_placed(name):
    placed = after("optimize,choose-layouts,select-kernels{places=arm,host}", graph(name))
    on_host = {op.name for op in entry_function(placed).body.ops if not native_target(op)}
    assert on_host <= {"nn.constant", "nn.reshape", "func.return"}


def test_nan_wins_every_maximum_and_minimum():
    nodes = "a = Relu(x) b = Max(x, y) c = Min(y, x) d = ReduceMax(x, last) e = ReduceMin(x, first)"
    source = onnx_model("float[70, 70] x, float[70] y", nodes, "a, b, c, d, e", first=[0], last=[1])
    inputs = {"x": np.where(np.eye(70), np.nan, 1).astype(np.float32), "y": np.arange(70, dtype=np.float32) - 5}
    for actual, expected in zip(*(nw.compile(source, b).run(inputs).values() for b in ("native", "reference"))):
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("backend", ["native", "numpy"])
@pytest.mark.parametrize("node", ["y = GlobalAveragePool(x)", "c = Conv(x, w) y = GlobalAveragePool(c)"])
def test_a_long_sum_stays_accurate(node, backend):
    source = onnx_model("float[1, 1, H, W] x", node, w=np.ones((16, 1, 1, 1), np.float32))
    y = nw.compile(source, backend).run({"x": np.full((1, 1, 700, 700), 0.1, np.float32)})["y"]
    np.testing.assert_allclose(y, 0.1, rtol=5e-5)


def test_empty_and_misaligned_inputs():
    model = nw.compile(onnx_model("float[N, K] x, float[K, 3] w", "p = MatMul(x, w) y = Exp(p)"), "native")
    for rows, depth in [(0, 4), (2, 0), (2, 4)]:
        x = np.zeros(4 * rows * depth + 1, np.uint8)[1:].view(np.float32).reshape(rows, depth)
        y = model.run({"x": x, "w": np.ones((3, depth), np.float32).T})["y"]
        np.testing.assert_array_equal(y, np.ones((rows, 3)))


def test_writing_scratch_memory_does_not_count_as_writing_an_input():
    model = nw.compile(onnx_model("float[2, 30, 30] x", "i = ArgMax <axis = -1> (x) y = Cast <to = 1> (i)"), "native")
    x = normal(2, 30, 30)
    np.testing.assert_array_equal(model.run({"x": x})["y"], x.argmax(-1, keepdims=True))
