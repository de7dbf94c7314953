"""What protobuf lets through and ONNX does not, in any graph or function of a model."""

from collections.abc import Iterable

import onnx

from netwright.formats.onnx.nodes import node_name
from netwright.support.errors import NetwrightError, errors_at


def check_wellformed(model: onnx.ModelProto) -> None:
    _check_opsets(model.opset_import)
    _check_graph(model.graph, in_function=False)
    for function in model.functions:
        _check_names(function.name, function.domain, function.overload, *function.input, *function.output)
        with errors_at(f"function {function.name!r}"):
            _check_opsets(function.opset_import)
            _check_attributes(function.attribute_proto, in_function=False)
            _check_nodes(function.node, in_function=True)


def _check_names(*names: str | bytes) -> None:
    """Protobuf gives bytes for a string that is not UTF-8."""
    for name in names:
        if not isinstance(name, str):
            raise NetwrightError(f"the file is damaged: the name {name!r} is not UTF-8")


def _check_opsets(entries: Iterable[onnx.OperatorSetIdProto]) -> None:
    for entry in entries:
        _check_names(entry.domain)
        if not 0 <= entry.version < 2**31:
            raise NetwrightError(f"there is no opset {entry.version}")


def _check_graph(graph: onnx.GraphProto, in_function: bool) -> None:
    for info in (*graph.input, *graph.output, *graph.value_info):
        _check_names(info.name, *(dim.dim_param for dim in info.type.tensor_type.shape.dim))
    _check_names(*(tensor.name for tensor in graph.initializer))
    _check_nodes(graph.node, in_function)


def _check_nodes(nodes: Iterable[onnx.NodeProto], in_function: bool) -> None:
    for node in nodes:
        _check_names(node.name, node.domain, node.op_type, node.overload, *node.input, *node.output)
        if node.attribute:
            with errors_at(f"node {node_name(node)!r} ({node.op_type})"):
                _check_attributes(node.attribute, in_function)


def _check_attributes(attributes: Iterable[onnx.AttributeProto], in_function: bool) -> None:
    seen = set()
    for attribute in attributes:
        name = attribute.name
        _check_names(name, attribute.ref_attr_name)
        if name in seen:
            raise NetwrightError(f"the attribute {name!r} is given twice")
        if attribute.ref_attr_name and not in_function:
            raise NetwrightError(f"the attribute {name!r} refers to that of a function, but is in none")
        seen.add(name)
        for graph in (attribute.g, *attribute.graphs) if attribute.HasField("g") else attribute.graphs:
            _check_graph(graph, in_function)
