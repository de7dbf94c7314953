"""The classic image classifiers that the onnx package carries, against ONNX Runtime."""

from pathlib import Path

import onnx
import pytest

import netwright as nw
from netwright.runtime.samples import random_inputs
from tests import oracle
from tests.helpers import one_in

FOLDER = Path(onnx.__file__).parent / "backend/test/data/light"
NAMES = "bvlc_alexnet inception_v2 resnet50 shufflenet squeezenet"
"""The other four have no op that these lack."""


def before_last_softmax(model):
    """Most of these models have logits so large that rounding decides their softmax."""
    last = model.graph.node[-1]
    if last.op_type == "Softmax":
        model.graph.output[0].name = last.input[0]
        model.graph.node.pop()
    return model


@pytest.mark.parametrize("name", one_in(5, NAMES.split()))
def test_agrees(name):
    model = before_last_softmax(onnx.load(FOLDER / f"light_{name}.onnx"))
    compiled = nw.compile(model)
    oracle.assert_agrees(compiled, oracle.session(model), random_inputs(compiled.signature))
