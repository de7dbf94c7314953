"""The type of an unknown op's result. What a model states may be stale, as when its batch was changed afterwards."""

from contextlib import suppress

import onnx
from xdsl.dialects.builtin import TensorType

from netwright.dialects.nn.opaque import OPAQUE_KERNELS
from netwright.frontends.onnx.functions import schema_of, subgraphs, type_proto
from netwright.frontends.onnx.node import Node


def _inferred(node: Node, name: str) -> onnx.TypeProto:
    """By ONNX's own rule for the op, if it has one."""
    inputs = {input: value for input, value in zip(node.proto.input, node.inputs) if input}
    is_typed = all(value and isinstance(value.type, TensorType) for value in inputs.values())
    if is_typed and not any(subgraphs(node.proto)) and (schema := schema_of(node.proto, node.opset)):
        types = {input: type_proto(value) for input, value in inputs.items()}
        with suppress(onnx.shape_inference.InferenceError, onnx.checker.ValidationError):
            return onnx.shape_inference.infer_node_outputs(schema, node.proto, types).get(name, onnx.TypeProto())
    return onnx.TypeProto()


def _drop_stale_sizes(node: Node, shape: onnx.TensorShapeProto) -> None:
    """A shape of numbers alone may date from before the inputs got other sizes, on the axes where they differ."""
    first = node.optional(0)
    if first and isinstance(first.type, TensorType) and all(dim.HasField("dim_value") for dim in shape.dim):
        for dim, given in zip(shape.dim, type_proto(first).tensor_type.shape.dim):
            if dim.dim_value != given.dim_value and (given.dim_param or dim.dim_value == 1):
                dim.Clear()


def result_type(node: Node, name: str) -> onnx.TypeProto:
    """A runtime only warns of a stated size that is wrong, but a pass would build on it."""
    stated, inferred = onnx.TypeProto(), _inferred(node, name).tensor_type
    stated.CopyFrom(node.scope.annotations.get(name, onnx.TypeProto()))
    is_vague = stated.WhichOneof("value") in (None, "tensor_type") and not stated.tensor_type.HasField("shape")
    if is_vague and (guess := node.scope.shared.guess) and node.kind in node.scope.shared.unknown_ops[-1:]:
        first = node.optional(0)
        guess.complete(
            stated.tensor_type, type_proto(first if first and isinstance(first.type, TensorType) else None).tensor_type
        )
        return stated
    if not stated.tensor_type.HasField("shape") or node.kind in OPAQUE_KERNELS:
        return stated
    shape = stated.tensor_type.shape
    _drop_stale_sizes(node, shape)
    if inferred.HasField("shape") and len(inferred.shape.dim) != len(shape.dim):
        shape.CopyFrom(inferred.shape)
    for dim, known in zip(shape.dim, inferred.shape.dim):
        if known.WhichOneof("value"):
            dim.CopyFrom(known)
    return stated
