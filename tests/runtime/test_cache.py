"""A cache gives what feeding the outputs back by hand does, and grows in place."""

import copy
import pickle

import numpy as np
import pytest

import netwright as nw
from netwright import NetwrightError
from netwright.runtime.allocators import CountingAllocator
from netwright.runtime.context import Context
from tests.helpers import normal, onnx_model

INPUTS = "float[B, P, 2] past, float[B, S, 2] new, float[N] scale, int64 at"
NODES = "present = Concat <axis = 1> (past, new) row = Gather <axis = 1> (present, at) y = Mul(row, scale)"
MODEL = onnx_model(INPUTS, NODES, "y, present")
EMPTY = {"past": np.zeros((3, 0, 2), np.float32)}
TEXT = normal(3, 200, 2)


def step(model, cache, start, stop, **others):
    inputs = {"new": TEXT[:, start:stop], "scale": [1.0, 1.0], "at": start // 2} | (others if start else EMPTY | others)
    outputs = model.run(inputs, cache)
    assert list(outputs) == ["y"]
    np.testing.assert_array_equal(outputs["y"], TEXT[:, start // 2])


@pytest.fixture(scope="module")
def model():
    return nw.compile(MODEL)


@pytest.fixture
def cache(model):
    step(model, cache := nw.Cache({"present": "past"}), 0, 4)
    step(model, cache, 4, 5)
    return cache


@pytest.mark.parametrize("backend", ["reference", "numpy", "native", "folder"])
def test_it_grows_in_place(backend, tmp_path):
    counter, cache = CountingAllocator(), nw.Cache({"present": "past"})
    if backend == "folder":
        nw.compile(MODEL).save(tmp_path / "model")
    source = (tmp_path / "model", "numpy") if backend == "folder" else (MODEL, backend)
    model = nw.compile(*source, context=Context(host=counter))
    step(model, cache, 0, 5)
    for start in range(5, 200):
        step(model, cache, start, start + 1)
    np.testing.assert_array_equal(cache["past"], TEXT)
    assert counter.allocations - 196 == (196 if backend == "reference" else 4)


def test_the_first_inputs_are_not_changed(model):
    room, cache = np.zeros((1, 9, 2), np.float32), nw.Cache({"present": "past"})
    inputs = {"new": np.ones((1, 1, 2), np.float32), "scale": [1.0, 1.0], "at": 0}
    model.run({"past": room[:, :2], **inputs}, cache)
    model.run(inputs, cache)
    assert cache["past"][0, :, 0].tolist() == [0, 0, 1, 1] and not room.any()


@pytest.mark.parametrize("fork", [nw.Cache.copy, copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_its_own_way(model, cache, fork):
    other = fork(cache)
    step(model, cache, 5, 7)
    step(model, other, 5, 6, new=TEXT[:, :1])
    cache["past"][...] = 0
    np.testing.assert_array_equal(cache["past"], TEXT[:, :7])
    np.testing.assert_array_equal(other["past"], TEXT[:, [0, 1, 2, 3, 4, 0]])


def test_a_run_that_fails_changes_nothing(model, cache):
    for wrong in ({"at": 999}, {"new": np.ones((2, 1, 2), np.float32)}):
        with pytest.raises(NetwrightError):
            step(model, cache, 5, 190, **wrong)
    step(model, cache, 5, 6)
    np.testing.assert_array_equal(cache["past"], TEXT[:, :6])


def test_other_versions_and_models_go_on_from_it(model, cache):
    step(model, cache, 5, 6, scale=[1.0])  # This fails a guard.
    step(model, cache, 6, 7)
    step(nw.compile(MODEL, "reference"), cache, 7, 8)
    step(model, cache, 8, 9)
    np.testing.assert_array_equal(cache["past"], TEXT[:, :9])


def test_an_output_may_feed_another_input_than_it_grew_from():
    nodes = "x = Concat <axis = 0> (a, new) y = Concat <axis = 0> (b, new)"
    model = nw.compile(onnx_model("float[A] a, float[B] b, float[1] new", nodes, "x, y"))
    cache = nw.Cache({"x": "b", "y": "a"})
    model.run({"a": [1], "b": [2], "new": [3]}, cache)
    model.run({"new": [4]}, cache)
    assert (cache["a"].tolist(), cache["b"].tolist()) == ([1, 3, 4], [2, 3, 4])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nw.Cache(["present"]), "a cache takes a dict"),
        (lambda: nw.Cache({"present": "past", "y": "past"}), "two outputs feed the input 'past'"),
        (lambda: nw.Cache({"past": "present"}), "unknown output 'past'"),
        (lambda: nw.Cache({"present": "passed"}), "unknown input 'passed'"),
        (lambda: nw.Cache({"present": "past"})["past"], "unknown cached input 'past'"),
        (lambda: {"present": "past"}, "the cache must be an nw.Cache"),
    ],
)
def test_mistakes_are_named(model, make, message):
    with pytest.raises(NetwrightError, match=message):
        step(model, make(), 0, 1)


def test_one_run_at_a_time(model, cache):
    class Reentering:
        def __array__(self, *_, **__):
            step(model, cache, 5, 6)

    with pytest.raises(NetwrightError, match="another run is using this cache"):
        step(model, cache, 5, 6, new=Reentering())
