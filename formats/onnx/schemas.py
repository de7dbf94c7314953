"""What the standard says of an op: its schema, and the function body that defines it by other ops."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import onnx
from xdsl.ir import SSAValue

from netwright.formats.onnx.nodes import domain_of, subgraphs
from netwright.formats.onnx.protos import declared_type
from netwright.ir.types import spec_of
from netwright.support.errors import NetwrightError, Unsupported

OLDEST_OPSET = 7
"""An older model is accepted only for ops that did not change before this one."""
NEWEST_OPSET = onnx.defs.onnx_opset_version()
RUNTIME_DOMAIN = "com.microsoft"
RUNTIME_NORMS = ("SimplifiedLayerNormalization", "LayerNormalization")
"""ONNX Runtime's tools write these in the standard's domain, also in opsets that lack them."""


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
            raise Unsupported(f"opset {opset} is not supported for this op, only {OLDEST_OPSET} and up")
    if len(node.input) > schema.max_input:
        raise NetwrightError(f"the op takes at most {schema.max_input} inputs in opset {opset}")
    if node.attribute:
        check_attributes(node, attribute_types(schema), opset)


def attribute_types(schema: onnx.defs.OpSchema) -> dict[str, str]:
    return {name: attribute.type.name for name, attribute in schema.attributes.items()}  # type: ignore[attr-defined]


def check_attributes(node: onnx.NodeProto, types: Mapping[str, str], opset: int) -> None:
    # Names that start with two underscores are tools' own notes.
    for attribute in (each for each in node.attribute if not each.name.startswith("__")):
        if attribute.name not in types:
            raise NetwrightError(f"the op has no attribute {attribute.name!r} in opset {opset}")
        if attribute.type != onnx.AttributeProto.AttributeType.Value(kind := types[attribute.name]):
            raise NetwrightError(f"the attribute {attribute.name!r} must be of type {kind}")


def inferred_types(node: onnx.NodeProto, opset: int, inputs: dict[str, onnx.TypeProto]) -> dict[str, onnx.TypeProto]:
    """Of the node's outputs, as far as ONNX's own inference tells them."""
    if (schema := schema_of(node, opset)) and not any(subgraphs(node)):
        with suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
            return onnx.shape_inference.infer_node_outputs(schema, node, inputs)
    return {}


def has_body(schema: onnx.defs.OpSchema | None) -> bool:
    return bool(schema and (schema.has_function or schema.has_context_dependent_function))  # type: ignore[attr-defined]


def standard_body(
    node: onnx.NodeProto, schema: onnx.defs.OpSchema, opset: int, inputs: Sequence[SSAValue | None]
) -> onnx.FunctionProto | None:
    """The standard's own definition of `node`, with the schema's defaults as those of its attributes."""
    source: Any = schema
    if versions := source.context_dependent_function_opset_versions:
        types = [type_proto(value).SerializeToString() for value in inputs]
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


def type_proto(value: SSAValue | None) -> onnx.TypeProto:
    if value is None:
        return onnx.TypeProto()
    spec = spec_of(value)
    shape = [size if isinstance(size, int) else str(size) for size in spec.shape]
    return declared_type(spec.dtype, shape, spec.container)
