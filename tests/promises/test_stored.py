"""What an earlier release saved still opens, whole. Never write a fixture again: it stands for what users have."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import pytest
from xdsl.dialects.builtin import ModuleOp

import netwright as nw
from netwright.dialects.nn import NN
from netwright.ir.functions import defined_functions
from netwright.runtime.cpus import CPUS, runs_here
from netwright.testing import assert_close
from tests import oracle

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = sorted(FIXTURES.glob("mlir_format_*/*.mlir"))
load = cache(nw.load)


def recorded(file):
    """For each function, its inputs by name and its outputs in order."""
    runs = defaultdict(lambda: ({}, {}))
    with np.load(file.with_name(f"{file.name.partition('.')[0]}.npz")) as arrays:
        for key, array in arrays.items():
            function, role, name = key.split("/", 2)
            runs[function][role == "out"][name] = array
    return {function: (inputs, list(outputs.values())) for function, (inputs, outputs) in runs.items()}


@pytest.mark.parametrize("file", SAVED, ids=lambda file: f"{file.parent.name}/{file.name}")
def test_a_saved_model_gives_what_it_gave(file):
    module, runs = load(file), recorded(file)
    models = {function.sym_name.data: function for function in defined_functions(module)}
    helpers = [op for op in module.ops if op not in models.values()]
    assert runs
    backend = {"lowered": "numpy", "native": "native"}.get(file.stem.partition(".")[2], "reference")
    if backend == "native" and not runs_here(CPUS["avx2"]):
        pytest.skip("it opens, but this machine has no AVX2")
    for function, (inputs, outputs) in runs.items():
        # Alone, since each compilation verifies the whole module.
        alone = ModuleOp([op.clone() for op in (models[function], *helpers)])
        actual = nw.compile(alone, backend).run(inputs)
        for got, wanted in zip(actual.values(), outputs, strict=True):
            assert_close(got, wanted, function)


def test_a_saved_import_still_exports_as_it_came(tmp_path):
    file = FIXTURES / "mlir_format_1/network.mlir"
    nw.save(load(file), tmp_path / "network.onnx")
    model, (inputs, outputs) = onnx.load(tmp_path / "network.onnx"), recorded(file)["main"]
    assert model.graph.name == "classifier"
    assert_close(*oracle.session(model).run(None, inputs), *outputs)


def test_every_op_is_in_a_fixture():
    stored = {op.name for file in SAVED for op in load(file).walk()}
    wanted = {op.name for op in NN.operations} | {"ctrl.node", "kept.node"}
    assert sorted(wanted - stored) == [], "add a fixture with python -m tests.promises.store"
