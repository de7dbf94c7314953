"""Whether a model that Netwright cannot take is at fault itself. In doubt it is not: runtimes forgive much."""

import math
import subprocess
import sys
from collections import ChainMap
from collections.abc import Collection
from contextlib import suppress

import onnx

from netwright.formats.onnx.functions import FunctionKey, function_key, functions_of
from netwright.formats.onnx.importer.model import OnnxModel
from netwright.formats.onnx.importer.size_limits import check_no_recursion
from netwright.formats.onnx.importer.wellformed import check_wellformed
from netwright.formats.onnx.nodes import domain_of, opsets_of, sorted_nodes, subgraphs
from netwright.formats.onnx.protos import dtype_of_code, tensor_array
from netwright.formats.onnx.schemas import NEWEST_OPSET, attribute_types, check_attributes, schema_of
from netwright.ir.op import require
from netwright.support.errors import NetwrightError

_SMALL = 256
"""Inference gets the values of initializers with at most this many elements."""
_FAILS = 3
_INFERENCE = f"""
import sys, onnx
try:
    onnx.shape_inference.infer_shapes(sys.stdin.buffer.read(), check_type=True, strict_mode=True)
except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError):
    sys.exit({_FAILS})
"""


def is_invalid(source: OnnxModel) -> bool:
    try:
        _check_file(source)
        outline = _outline(source)
    except NetwrightError:
        return True
    # On a broken model, ONNX's inference may end the process that it runs in.
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [sys.executable, "-P", "-c", _INFERENCE]
        done = subprocess.run(command, input=outline.SerializeToString(), capture_output=True, timeout=60, check=False)
        return done.returncode == _FAILS
    return False


def _check_file(source: OnnxModel) -> None:
    model = source.proto
    check_wellformed(model)
    check_no_recursion(model.graph, functions_of(model))
    require(model.graph.output and model.opset_import, "the file is cut off")
    is_newer = opsets_of(model).get("", 0) > NEWEST_OPSET
    require(model.ir_version <= onnx.IR_VERSION and not is_newer, "the file is newer than ONNX")
    for tensor in model.graph.initializer:
        try:
            dtype_of_code(tensor.data_type)
        except NetwrightError:
            continue
        tensor_array(tensor, source.folder, source.weights)


def _outline(source: OnnxModel) -> onnx.ModelProto:
    """The main graph in order, without its stated types and weights. Nodes with subgraphs become unknown ops."""
    model, graph = source.proto, source.proto.graph
    inputs = {info.name: info for info in graph.input}
    require(len(inputs) == len(graph.input), "two inputs have one name")
    constants = []
    for tensor in graph.initializer:
        is_small = math.prod(tensor.dims) <= _SMALL and not tensor.data_location
        if tensor.name not in inputs and is_small:
            constants.append(tensor)
        elif tensor.name not in inputs:
            inputs[tensor.name] = onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
    for sparse in graph.sparse_initializer:
        name = sparse.values.name
        inputs[name] = onnx.helper.make_tensor_value_info(name, sparse.values.data_type, sparse.dims)

    given = dict.fromkeys([*inputs, *(tensor.name for tensor in constants)])
    defined = given.keys() | {name for node in graph.node for name in node.output}
    require(all(output.name in defined for output in graph.output), "an output is never defined")
    opsets, local = opsets_of(model), functions_of(model)
    nodes = [_node(node, opsets, local) for node in sorted_nodes(graph.node, ChainMap(given))]
    imports = [onnx.helper.make_opsetid(*entry) for entry in ({"unknown": 1} | opsets).items()]
    outline = onnx.GraphProto(name="outline", node=nodes, input=inputs.values(), initializer=constants)
    return onnx.ModelProto(ir_version=onnx.IR_VERSION, opset_import=imports, graph=outline)


def _node(node: onnx.NodeProto, opsets: dict[str, int], local: Collection[FunctionKey]) -> onnx.NodeProto:
    domain = domain_of(node)
    schema = schema_of(node, opsets.get(domain, 0)) if function_key(node) not in local else None
    if schema is None or any(subgraphs(node)):
        return onnx.NodeProto(op_type="Unknown", domain="unknown", input=node.input, output=node.output)
    copy = onnx.NodeProto(op_type=node.op_type, domain=domain, input=node.input, output=node.output)
    copy.attribute.extend(attribute for attribute in node.attribute if not attribute.name.startswith("__"))
    check_attributes(copy, attribute_types(schema), opsets[domain])
    given = {attribute.name for attribute in copy.attribute}
    require(all(name in given for name, each in schema.attributes.items() if each.required), "an attribute is missing")
    require(schema.min_input <= len(node.input) <= schema.max_input, "the number of inputs is wrong")
    return copy
