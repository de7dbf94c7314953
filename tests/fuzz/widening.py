"""A graph of f16 as ONNX Runtime computes it: each node in f32, with a cast of its operands and results.

The comparison asks this graph what rounding and overflow explain. So a fault in how Netwright computes an op in f16
cannot excuse itself.
"""

import itertools

import onnx
from onnx import TensorProto, helper

from netwright.ir.locations import where
from tests.fuzz.builder import all_nodes

_IN_F16 = "in f16"
_UNCHANGED = ("Cast", "Constant", "Identity", "If", "Loop", "Scan", "Shape", "Size", "Optional")


def widened_model(model):
    """Each node also gets a name of its own."""
    model = onnx.shape_inference.infer_shapes(model)
    _widen(model.graph, set(), itertools.count())
    return model


def has_f16_nodes(widened):
    return any(_IN_F16 in node.name for node in all_nodes(widened.graph.node))


def stands_for_f16(op):
    return _IN_F16 in (where(op) or "")


def _widen(graph, narrow, numbers):
    infos = *graph.input, *graph.value_info, *graph.output
    narrow = narrow | {info.name for info in infos if info.type.tensor_type.elem_type == TensorProto.FLOAT16}
    narrow |= {tensor.name for tensor in graph.initializer if tensor.data_type == TensorProto.FLOAT16}
    nodes = []
    for node in graph.node:
        node.name = f"node {next(numbers)}"
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _widen(attribute.g, narrow, numbers)
        if node.op_type == "SequenceMap" and any(_IN_F16 in inner.name for inner in node.attribute[0].g.node):
            node.name += f" {_IN_F16}"  # All ops of its body get this name.
        stays = node.op_type.startswith(_UNCHANGED) or "Sequence" in node.op_type
        nodes += [node] if stays or narrow.isdisjoint(node.input) else _between_casts(node, narrow)
    del graph.node[:], graph.value_info[:]
    graph.node.extend(nodes)


def _between_casts(node, narrow):
    node.name += f" {_IN_F16}"
    wide = {name: f"{name} of {node.name}" for name in (*node.input, *node.output) if name in narrow}

    def cast(source, target, type):
        return helper.make_node("Cast", [source], [target], f"cast of {wide.get(source, source)}", to=type)

    before = [cast(name, wide[name], TensorProto.FLOAT) for name in wide if name in node.input]
    after = [cast(wide[name], name, TensorProto.FLOAT16) for name in wide if name in node.output]
    for names in (node.input, node.output):
        names[:] = [wide.get(name, name) for name in names]
    return [*before, node, *after]
