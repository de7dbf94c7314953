"""The team of threads: shared by callers, asleep when idle, and absent after a fork."""

import multiprocessing
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import netwright as nw
from netwright.codegen.llvm.team import Team
from netwright.codegen.llvm.translation import scheduler_image
from netwright.runtime.cpus import cpu_for, this_target
from tests.helpers import assert_same_bits, normal, onnx_model

SOURCE = onnx_model(
    "float[N, 300] x", "a = MatMul(x, w) b = Tanh(a) c = MatMul(b, w) y = Softmax(c)", w=normal(300, 300)
)
X = {"x": normal(100, 300)}


@pytest.fixture(scope="module")
def expected():
    return nw.compile(SOURCE, "native", threads=1).run(X)["y"]


@pytest.fixture(scope="module")
def model():
    return nw.compile(SOURCE, "native", threads=3)


def test_more_threads_than_cores_give_the_same_bits(expected):
    crowded = nw.compile(SOURCE, "native", threads=16)
    for _ in range(10):
        assert_same_bits(crowded.run(X)["y"], expected)


def test_callers_share_the_team(model, expected):
    with ThreadPoolExecutor(4) as pool:
        for outputs in pool.map(model.run, [X] * 16):
            assert_same_bits(outputs["y"], expected)


def test_idle_workers_go_to_sleep():
    (own := Team(scheduler_image(cpu_for(this_target())), 3)).call(lambda words, _: 0, None)
    sleepers, deadline = own._sleepers, time.monotonic() + 60
    while len(sleepers) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert len(sleepers) == 2


def test_models_share_their_threads(model):
    model.run(X)
    before = threading.active_count()
    pickle.loads(pickle.dumps(model)).run(X)
    assert threading.active_count() <= before


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_another_process(model, expected, method):
    model.run(X)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_same_bits(pool.apply_async(model.run, [X]).get(120)["y"], expected)


def test_a_forked_child_runs_the_parents_model(model, expected):
    model.run(X)
    child = multiprocessing.get_context("fork").Process(target=lambda: assert_same_bits(model.run(X)["y"], expected))
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_pieces_that_llvm_compiles_side_by_side_link_to_the_same_results(expected, monkeypatch):
    for name, value in {"LONG_RUN": 2, "PIECE_CHARACTERS": 1, "default_threads": lambda: 4}.items():
        monkeypatch.setattr(f"netwright.codegen.llvm.translation.{name}", value)
    assert_same_bits(nw.compile(SOURCE, "native").run(X)["y"], expected)


def test_a_new_size_compiles_nothing(model, monkeypatch):
    copy = pickle.loads(pickle.dumps(model))
    monkeypatch.setattr("netwright.codegen.llvm.translation.link", None)
    for rows in (1, 13):
        np.testing.assert_allclose(copy.run({"x": normal(rows, 300)})["y"].sum(1), 1, rtol=1e-5)


def test_a_worker_that_falls_asleep_as_a_call_begins_is_woken():
    leaving, begun, asleep = threading.Event(), threading.Event(), threading.Event()

    class Delayed(list):
        def append(self, sleeper):
            leaving.set()
            begun.wait()
            super().append(sleeper)
            asleep.set()

    def entry(words, _):
        begun.set()
        asleep.wait(60)
        deadline = time.monotonic() + 10
        while own._sleepers and time.monotonic() < deadline:
            time.sleep(0.001)
        return len(own._sleepers)

    own = Team(scheduler_image(cpu_for(this_target())), 2)
    own._sleepers = Delayed(own._sleepers)
    own.call(lambda words, _: 0, None)
    assert leaving.wait(60)
    assert own.call(entry, None) == 0
