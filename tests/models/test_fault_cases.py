"""The models of tests/faults against ONNX Runtime, on the .npz beside each or else on seeded inputs.

Each runs on every back end, and `netwright optimize` writes a file that gives the same.
"""

from pathlib import Path

import numpy as np
import onnx
import pytest

import netwright as nw
from netwright.formats.loading import read_file
from netwright.runtime.samples import random_inputs
from tests import oracle
from tests.helpers import BACKENDS, netwright, one_in

FOLDER = Path(__file__).parents[1] / "faults"
RUN, ALL = (sorted(FOLDER.glob(f"{kind}/*.onnxtxt")) for kind in ("run", "*"))


def samples(path):
    if path.with_suffix(".npz").exists():
        return [dict(np.load(path.with_suffix(".npz")))]
    signature = read_file(path).signature()
    sizes = (dict.fromkeys(signature.size_names, size) for size in (2, 1, 3, 4))
    return [random_inputs(signature, dims=dims, seed=seed) for seed, dims in enumerate(sizes)]


def original(path):
    return oracle.session(onnx.parser.parse_model(path.read_text()))


@pytest.mark.parametrize("backend", [*BACKENDS, "native"])
@pytest.mark.parametrize("path", RUN, ids=lambda path: path.stem)
def test_runs(path, backend):
    model, session = nw.compile(path, backend), original(path)
    for inputs in samples(path):
        oracle.assert_agrees(model, session, inputs)


@pytest.mark.parametrize("path", one_in(4, ALL), ids=lambda path: path.stem)
def test_optimizes(path, tmp_path):
    outcome = netwright("optimize", path, "-o", tmp_path / "out.onnx")
    assert (outcome.status, "the results agree" in outcome.out) == (0, True), outcome.err
    before, after = original(path), oracle.session(tmp_path / "out.onnx")
    for inputs in samples(path):
        for actual, expected in zip(after.run(None, inputs), before.run(None, inputs), strict=True):
            oracle.assert_same(actual, expected)
