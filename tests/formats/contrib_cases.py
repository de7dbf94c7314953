"""Models of one node in ONNX Runtime's domain, which must run as they do there."""

import os

import onnx
import pytest

import netwright as nw
from netwright.formats.onnx.exporter import export
from netwright.testing import assert_close
from tests import oracle

_WAYS = ["reference", "standard", pytest.param("numpy", marks=pytest.mark.exhaustive)]
every_way = pytest.mark.parametrize("way", _WAYS + ["native"] * bool(os.environ.get("TEST_NATIVE")))
"""On each back end, and as standard ops in ONNX Runtime. Native code takes minutes, and runs only on request."""


def node_model(kind, inputs, runs, outputs, constants, **attributes):
    """One node. `inputs` has - for those left out, and an axis is symbolic where `runs` differ in it."""

    def declared(name):
        dtype, sizes = runs[0][name].dtype, zip(*(run[name].shape for run in runs))
        shape = [each[0] if len(set(each)) == 1 else "n" + "_".join(map(str, each)) for each in sizes]
        return onnx.helper.make_tensor_value_info(name, onnx.helper.np_dtype_to_tensor_dtype(dtype), shape)

    names = [[name.strip("-") for name in text.split()] for text in (inputs, outputs)]
    node = onnx.helper.make_node(kind, *names, domain="com.microsoft", **attributes)
    weights = [onnx.numpy_helper.from_array(array, name) for name, array in constants.items() if name in names[0]]
    # ONNX Runtime infers no type for scores.
    types = {"scores": onnx.helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, None)}
    results = [onnx.ValueInfoProto(name=name, type=types.get(name)) for name in names[1] if name]
    graph = onnx.helper.make_graph([node], "g", list(map(declared, runs[0])), results, weights)
    opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)


def _runner(model, way):
    if way != "standard":
        compiled = nw.compile(model, way)
        return lambda run: compiled.run(run).values()
    standard = export(nw.load(model, keep_nodes=False)).whole()
    assert {node.domain for node in standard.graph.node} == {""}
    session = oracle.session(standard, reuse_buffers=False)
    return lambda run: session.run(None, run)


def check(way, kind, inputs, runs, outputs, constants, defined=lambda run, name, y: y, **attributes):
    """`defined` clears what the op leaves open."""
    runs = [{name: x for name, x in run.items() if name in inputs.split()} for run in runs]
    model = node_model(kind, inputs, runs, outputs, constants, **attributes)
    ours, session = _runner(model, way), oracle.session(model)
    for run in runs:
        for output, *pair in zip(model.graph.output, ours(run), session.run(None, run), strict=True):
            assert_close(*(defined(run, output.name, y.copy()) for y in pair), output.name)
