"""A child works, whatever the parent's other threads were doing at the fork."""

import multiprocessing
import runpy
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import netwright as nw
from netwright.codegen.llvm.jit import llvm
from netwright.runtime.allocators import CountingAllocator
from netwright.support import locks
from tests.helpers import onnx_model

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def works_in_a_child(action):
    child = multiprocessing.get_context("fork").Process(target=action, daemon=True)
    child.start()
    child.join(60)
    return child.exitcode == 0


@contextmanager
def held_by_a_thread(lock, work):
    def hold():
        with lock:
            has_it.set()
            work()

    has_it, thread = threading.Event(), threading.Thread(target=hold)
    thread.start()
    has_it.wait()
    yield
    thread.join()


@pytest.mark.parametrize("make", [locks.Lock, locks.delaying_forks, lambda: llvm.ffi.lib._lock])
def test_a_fork_waits_for_work_in_progress(make):
    done = []
    with held_by_a_thread(make(), lambda: done.append(time.sleep(0.05))):
        assert works_in_a_child(done.pop)


def test_a_fork_goes_past_a_thread_that_waits_for_it(monkeypatch):
    monkeypatch.setattr(locks, "_STALL_SECONDS", 0.05)
    lock, forked = locks.Lock(), threading.Event()
    with held_by_a_thread(lock, forked.wait):
        works = works_in_a_child(lock.__enter__)
        forked.set()
    assert works


@pytest.mark.parametrize("backend", ["numpy", "native"])
def test_a_fork_while_another_thread_compiles(backend):
    model = nw.compile(onnx_model("float[n,1] x", "t = Tanh(x) y = Squeeze(t)", "float[] y"), backend, threads=1)

    def run(rows):
        assert model.run({"x": np.ones((rows, 1), np.float32)})["y"].shape == (rows,)

    thread = threading.Thread(target=lambda: [run(rows) for rows in range(2, 10)])
    thread.start()
    for _ in range(3):
        assert works_in_a_child(lambda: run(200))
    thread.join()


@pytest.mark.parametrize("is_alone", [False, True])
def test_a_fork_waits_for_a_run(is_alone, tmp_path):
    """OpenBLAS would hang the parent, if it forked in the middle of a product on several threads."""

    class Slow(CountingAllocator):
        def allocate(self, size):
            has_begun.set()
            done.append(time.sleep(0.05))
            return super().allocate(size)

    has_begun, done = threading.Event(), []
    model = nw.compile(onnx_model("float[3,3] x", "y = MatMul(x, x)"))
    if is_alone:
        model.save(tmp_path / "net")
        model = SimpleNamespace(**runpy.run_path(str(tmp_path / "net/__init__.py")))
    model.context.host = Slow()
    (thread := threading.Thread(target=model.run, args=[{"x": np.ones((3, 3), np.float32)}])).start()
    has_begun.wait()
    assert works_in_a_child(done.pop)
    thread.join()
