"""The models of tests/cases, each a trap for an optimiser, against ONNX Runtime."""

import itertools
from pathlib import Path

import onnx
import pytest

import netwright as nw
from netwright.runtime.samples import random_inputs
from tests import oracle
from tests.helpers import BACKENDS

FOLDER = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize("backend", [*BACKENDS, "native"])
@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.onnxtxt")))
def test_agrees(name, backend):
    path = FOLDER / f"{name}.onnxtxt"
    model, session = nw.compile(path, backend), oracle.session(onnx.parser.parse_model(path.read_text()))
    names = model.signature.size_names
    for seed, sizes in enumerate(itertools.product(range(1, 6), repeat=len(names))):
        oracle.assert_agrees(model, session, random_inputs(model.signature, dims=dict(zip(names, sizes)), seed=seed))


def test_folding_does_not_blow_up_the_file(tmp_path):
    nw.save(nw.optimize(FOLDER / "fold-blows-up-file.onnxtxt"), tmp_path / "out.mlir")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 10_000
