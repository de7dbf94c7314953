"""Ops that ONNX defines by other ops: the model's own functions, and the function bodies of the standard."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import onnx
from xdsl.ir import SSAValue

from netwright.ir.types import spec_of
from netwright.runtime.errors import NetwrightError

OLDEST_OPSET = 7
"""An older model is accepted only for ops that did not change before this one."""


def domain_of(proto: onnx.NodeProto | onnx.FunctionProto | onnx.OperatorSetIdProto) -> str:
    return "" if proto.domain == "ai.onnx" else str(proto.domain)


def schema_of(node: onnx.NodeProto, opset: int) -> onnx.defs.OpSchema | None:
    try:
        return onnx.defs.get_schema(node.op_type, opset, domain_of(node))
    except onnx.defs.SchemaError:
        return None


def check_against_schema(node: onnx.NodeProto, schema: onnx.defs.OpSchema, opset: int) -> None:
    """A rule would ignore an attribute that it does not know, and so might give a wrong result."""
    if not schema.domain and opset < OLDEST_OPSET:
        oldest = schema_of(node, OLDEST_OPSET)
        if oldest is None or oldest.since_version > opset:
            raise NetwrightError(f"opset {opset} is not supported for this op, only {OLDEST_OPSET} and up")
    if len(node.input) > schema.max_input:
        raise NetwrightError(f"the op takes at most {schema.max_input} inputs in opset {opset}")
    if node.attribute:
        check_attributes(node, attribute_types(schema), opset)


def attribute_types(schema: onnx.defs.OpSchema) -> dict[str, int]:
    return {name: attribute.type.value for name, attribute in schema.attributes.items()}  # type: ignore[attr-defined]


def check_attributes(node: onnx.NodeProto, types: Mapping[str, int], opset: int) -> None:
    for attribute in node.attribute:
        if attribute.name not in types:
            raise NetwrightError(f"the op has no attribute {attribute.name!r} in opset {opset}")
        if attribute.type != types[attribute.name]:
            kind = onnx.AttributeProto.AttributeType.Name(types[attribute.name])
            raise NetwrightError(f"the attribute {attribute.name!r} must be of type {kind}")


def standard_body(
    node: onnx.NodeProto, schema: onnx.defs.OpSchema, opset: int, inputs: Sequence[SSAValue | None]
) -> onnx.FunctionProto | None:
    """The standard's own definition of `node`, with the schema's defaults as those of its attributes."""
    source: Any = schema
    if versions := source.context_dependent_function_opset_versions:
        types = [_type_proto(value).SerializeToString() for value in inputs]
        try:
            body = source.get_context_dependent_function_with_opset_version(
                _nearest(versions, opset), node.SerializeToString(), types
            )
        except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, RuntimeError, ValueError) as error:
            raise NetwrightError(str(error)) from None
        if not body:
            raise NetwrightError("the standard does not define the op for these inputs and attributes")
    elif versions := source.function_opset_versions:
        body = source.get_function_with_opset_version(_nearest(versions, opset))
    else:
        return None
    function = onnx.FunctionProto.FromString(body)
    defaults = (attribute.default_value for attribute in schema.attributes.values())
    function.attribute_proto.extend(default for default in defaults if default.name)
    return function


def _nearest(versions: Sequence[int], opset: int) -> int:
    return max((version for version in versions if version <= opset), default=min(versions))


def _type_proto(value: SSAValue | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    spec = spec_of(value)
    shape = [size if isinstance(size, int) else str(size) for size in spec.shape]
    return onnx.helper.make_tensor_type_proto(onnx.helper.np_dtype_to_tensor_dtype(spec.dtype), shape)


def instantiate(function: onnx.FunctionProto, call: onnx.NodeProto) -> list[onnx.NodeProto]:
    """The function's nodes, with the call's attributes in the place of references to them."""
    given = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
    copy = onnx.FunctionProto()
    copy.CopyFrom(function)
    for node in list(all_nodes(copy.node)):
        for attribute in [attribute for attribute in node.attribute if attribute.ref_attr_name]:
            if attribute.ref_attr_name in given:
                name = attribute.name
                attribute.CopyFrom(given[attribute.ref_attr_name])
                attribute.name = name
            else:
                node.attribute.remove(attribute)
    return list(copy.node)


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    """In an order that does not depend on that of the attributes."""
    holders = (attribute for attribute in node.attribute if attribute.HasField("g") or attribute.graphs)
    for attribute in sorted(holders, key=lambda attribute: attribute.name):
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def all_nodes(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph.node)


def op_counts(model: onnx.ModelProto) -> Counter[str]:
    """Subgraphs included."""
    return Counter(node.op_type for node in all_nodes(model.graph.node))


def called_functions(
    nodes: Sequence[onnx.NodeProto], functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
) -> list[onnx.FunctionProto]:
    """Those of `functions` that `nodes` call, directly or not."""
    called, pending = set(), [nodes]
    for body in pending:
        for key in ((domain_of(node), node.op_type, node.overload) for node in all_nodes(body)):
            if key in functions and key not in called:
                called.add(key)
                pending.append(functions[key].node)
    return [function for key, function in functions.items() if key in called]


def captured_names(node: onnx.NodeProto) -> list[str]:
    """The outer values that the subgraphs of `node` read."""
    names: list[str] = []
    for graph in subgraphs(node):
        own = {value.name for value in (*graph.input, *graph.initializer)}  # type: ignore[attr-defined]
        own.update(name for inner in graph.node for name in inner.output)
        read = [name for inner in graph.node for name in (*inner.input, *captured_names(inner))]
        names += [name for name in (*read, *(output.name for output in graph.output)) if name and name not in own]
    return list(dict.fromkeys(names))
