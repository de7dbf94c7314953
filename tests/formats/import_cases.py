"""Small ONNX models that every back end must run as ONNX Runtime does."""

import numpy as np
import pytest

import netwright as nw
from netwright.ir.functions import entry_function, signature_of
from netwright.runtime.samples import random_inputs
from tests import oracle
from tests.helpers import BACKENDS, onnx_model

SIZES = ((1, 1), (2, 5), (4, 3))
X, X3, IMAGE = "float[N,M] x", "float[N,M,4] x", "float[2,4,N,M] x"
SPECIAL = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -2.5, 30.0, -200.0]


class Cases(list):
    """The parameters of a test that calls `check`."""

    def __init__(self, opset=18):
        self.opset = opset

    def add(self, inputs, nodes, outputs="y", opset=None, sizes=SIZES, feed=None, **constants):
        """`sizes` gives values to N and M. Inputs that `feed` leaves out are random."""
        model = onnx_model(inputs, nodes, outputs, opset or self.opset, **constants)
        self.append(pytest.param(model, sizes, feed, id=f"{len(self)}-{nodes[:70]}"))


def samples(module, sizes, feed):
    signature = signature_of(entry_function(module))
    given = {i.name: np.array(feed[i.name], i.dtype) for i in signature.inputs if i.name in feed}
    choices = {tuple(pair for pair in zip("NM", choice) if pair[0] in signature.size_names) for choice in sizes}
    for choice in sorted(choices):
        inputs = random_inputs(signature, given, dict(choice))
        for name, array in inputs.items():
            if array.dtype.kind in "iu":  # Never zero, so that they can divide.
                numbers = [-9, -4, -2, 1, 3, 4, 11] if array.dtype.kind == "i" else [1, 3, 4, 11, 130, 250]
                inputs[name] = (
                    np.random.default_rng(list(name.encode())).choice(numbers, array.shape).astype(array.dtype)
                )
        yield given | inputs


def check(model, sizes=SIZES, feed=None):
    module, session = nw.load(model), oracle.session(model)
    compiled = [nw.compile(module, backend) for backend in BACKENDS]
    for inputs in samples(module, sizes, feed or {}):
        for each in compiled:
            oracle.assert_agrees(each, session, inputs)


def each(calls):
    """The nodes and the outputs of a graph with one output for each of `calls`."""
    calls = list(calls)
    return " ".join(f"y{i} = {call}" for i, call in enumerate(calls)), ", ".join(f"y{i}" for i in range(len(calls)))
