"""Gradients through calls, branches, loops and sequences."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import netwright as nw
from netwright.formats.onnx.exporter import export
from netwright.ir.calls import keep_only
from netwright.ir.functions import entry_function
from netwright.testing import assert_close
from tests import oracle
from tests.autodiff.gradient_cases import assert_matches_differences, inputs_for, with_cotangents
from tests.helpers import after

MODELS = ["recurrence", "no_trips", "nested", "growing", "uneven_branches", "until_large", "sequences"]


@cache
def all_models():
    return nw.load(Path(__file__).with_name("control_flow.mlir"))


@cache
def differentiated(name):
    module = all_models().clone()
    keep_only(entry_function(module, name), module)
    return module, nw.grad(module, of="*")


@pytest.mark.parametrize("name", MODELS)
def test_it_matches_finite_differences_on_the_back_ends(name, tmp_path):
    module, gradient = differentiated(name)
    nw.save(gradient, tmp_path / "gradient.mlir")
    reference, compiled = nw.compile(nw.load(tmp_path / "gradient.mlir"), "reference"), nw.compile(gradient)
    for trips in (0, 4):
        inputs, cotangents = inputs_for(module, {"N": trips})
        expected = reference.run(given := with_cotangents(inputs, cotangents))
        assert_matches_differences(module, expected, inputs, cotangents)
        for output, found in compiled.run(given).items():
            assert_close(found, expected[output], output)


@pytest.mark.parametrize("name", ["recurrence", "nested"])
def test_it_exports(name):
    module, gradient = differentiated(name)
    session = oracle.session(export(gradient, 18).whole())
    for trips in (0, 4):
        given = with_cotangents(*inputs_for(module, {"N": trips}))
        expected = nw.compile(gradient, "reference").run(given)
        for (output, wanted), found in zip(expected.items(), session.run(None, given), strict=True):
            assert_close(found, wanted, output)


@pytest.mark.parametrize("name", ["recurrence", "growing", "uneven_branches", "until_large"])
def test_second_derivatives(name):
    module, gradient = differentiated(name)
    first = with_cotangents(*inputs_for(module, {"N": 3}))
    # The gradient of x under a name of its own, and the others out of the way.
    renamed = nw.training.with_loss(gradient, lambda tensors: {"dx": tensors["x.grad"]})
    inputs, cotangents = inputs_for(renamed, given=first)
    found = nw.compile(nw.grad(renamed), "reference").run(with_cotangents(inputs, cotangents))
    assert_matches_differences(renamed, found, inputs, cotangents)


def test_a_weight_of_a_function_that_is_called_twice_is_one_weight():
    module, gradient = differentiated("two_layers")
    found = nw.compile(gradient).run({"x": [1, 10], "output0.grad": [1, 1]})
    assert (found["x.grad"].tolist(), found["w.grad"].tolist()) == ([4, 9], [4, 60])
    changed = nw.training.with_weights(module, {"w": [1, 2]})
    assert list(nw.training.weights(changed)) == ["w"]
    assert nw.compile(changed).run({"x": [1, 1]})["output0"].tolist() == [1, 4]


def test_a_public_callee_is_differentiated_too():
    module = differentiated("two_layers")[0].clone()
    entry_function(module, "layer").sym_visibility = None
    both = after("differentiate{wrt=w}", module)
    for entry, expected in (("layer", [1, 10]), ("two_layers", [4, 60])):
        found = nw.compile(both, "reference", entry=entry).run({"x": [1, 10], "output0.grad": [1, 1]})
        assert found["w.grad"].tolist() == expected


def test_effects_happen_once(capsys):
    found = nw.compile(differentiated("effects")[1]).run({"x": [1, 1], "output0.grad": [1, 1]})
    assert capsys.readouterr().out.count("trip") == 3
    np.testing.assert_allclose(found["x.grad"], found["output0"])


@pytest.mark.parametrize(("x", "slope"), [(-1, 1), (0, 1), (2, 0.25)])
def test_a_branch_that_is_not_taken_adds_no_nan(x, slope):
    assert nw.compile(differentiated("guarded_root")[1], "reference").run({"x": x})["x.grad"] == pytest.approx(slope)
