"""Threads share NumPy's element-wise work, and change nothing but the time."""

import multiprocessing
import pickle
import runpy
import threading
import time

import numpy as np
import pytest

import netwright as nw
from netwright.runtime.workers import in_threads
from tests import oracle
from tests.helpers import assert_same_bits, normal, onnx_model

NODES = """
    positive = Relu(x)
    wide = Conv(positive, expand, bias)
    clipped = Clip(wide, low, high)
    filtered = Conv <group = 48, pads = [1, 1, 1, 1]> (clipped, depthwise)
    y = Gelu(filtered)
"""


@pytest.fixture(scope="module")
def source():
    weights = {"expand": normal(48, 16, 1, 1), "bias": normal(48), "depthwise": normal(48, 1, 3, 3)}
    return onnx_model("float[N, 16, 121, 110] x", NODES, opset=20, low=0.0, high=6.0, **weights)


@pytest.mark.parametrize("batch", [1, 2])
def test_any_number_of_threads_gives_the_same_bits(source, batch):
    alone, shared = (nw.compile(source, threads=threads) for threads in (1, 3))
    inputs = {"x": normal(batch, 16, 121, 110)}
    assert shared.source.count("    in_parts(") >= 4
    oracle.assert_agrees(shared, oracle.session(source), inputs)
    assert_same_bits(shared.run(inputs)["y"], alone.run(inputs)["y"])


def test_pickles_and_folders_use_threads(source, tmp_path, monkeypatch):
    model, inputs = nw.compile(source, threads=3), {"x": normal(1, 16, 121, 110)}
    model.save(tmp_path / "model")
    assert pickle.loads(pickle.dumps(model))._program.names["in_parts"].args == (3,)
    assert nw.compile(tmp_path / "model", threads=4)._program.names["in_parts"].args == (4,)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)
    package = runpy.run_path(str(tmp_path / "model/__init__.py"))
    assert_same_bits(package["run"](inputs)["y"], model.run(inputs)["y"])


def in_two_threads(in_caller, in_worker):
    caller, both = threading.current_thread(), threading.Barrier(2, timeout=30)

    def step(part):
        both.wait()
        (in_caller if threading.current_thread() is caller else in_worker)(part)

    in_threads(2, step, 2**20, np.zeros((2, 1)))


def test_a_worker_has_the_callers_error_state_and_hands_back_its_error():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        in_two_threads(len, np.reciprocal)


def test_an_interrupt_waits_for_the_worker():
    def interrupt(_):
        raise KeyboardInterrupt

    finished = []
    with pytest.raises(KeyboardInterrupt):
        in_two_threads(interrupt, lambda _: finished.append(time.sleep(0.05)))
    assert finished


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_its_own_workers():
    in_two_threads(len, len)
    (child := multiprocessing.get_context("fork").Process(target=in_two_threads, args=(len, len))).start()
    child.join()
    assert child.exitcode == 0
