"""The type of an unknown op's result. What a model states may be stale, as when its batch was changed afterwards."""

from functools import partial

import onnx
from xdsl.dialects.builtin import TensorType
from xdsl.ir import SSAValue

from netwright.dialects.nn.opaque import OPAQUE_KERNELS
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.schemas import inferred_types, type_proto
from netwright.ir.types import spec_of


def _inferred(node: Node, name: str) -> onnx.TypeProto:
    """By ONNX's own rule for the op, if it has one."""
    inputs = {input: value for input, value in zip(node.proto.input, node.inputs) if input}
    if not all(value and isinstance(value.type, TensorType) for value in inputs.values()):
        return onnx.TypeProto()
    types = {input: type_proto(value) for input, value in inputs.items()}
    return inferred_types(node.proto, node.opset, types).get(name, onnx.TypeProto())


def _is_contradicted(node: Node, name: str, value: SSAValue | None) -> bool:
    """Whether the model states a shape for an operand that is not, or not always, its shape."""
    stated = node.scope.annotations.get(name, onnx.TypeProto()).tensor_type
    if not (value and isinstance(value.type, TensorType) and stated.HasField("shape")):
        return False
    dims, shape = stated.shape.dim, spec_of(value).shape
    return len(dims) != len(shape) or any(dim.dim_value > 0 and dim.dim_value != size for dim, size in zip(dims, shape))


def _drop_stale_sizes(node: Node, stated: onnx.TypeProto.Tensor) -> None:
    """A shape may date from before the inputs got other sizes. The operands show whether it is in doubt."""
    first, dims = node.optional(0), stated.shape.dim
    is_stale = any(map(partial(_is_contradicted, node), node.proto.input, node.inputs))
    is_numbers = all(dim.HasField("dim_value") for dim in dims)
    if not (first and isinstance(first.type, TensorType) and (is_stale or is_numbers)):
        return
    operand = spec_of(first)
    if len(dims) != operand.rank and (is_stale or not operand.is_static):
        return stated.ClearField("shape")
    for axis, (dim, size) in enumerate(zip(dims, operand.shape)):
        if dim.dim_value != size and (is_stale or axis == 0 or dim.dim_value == 1 or not isinstance(size, int)):
            dim.ClearField("dim_value")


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
    _drop_stale_sizes(node, stated.tensor_type)
    shape = stated.tensor_type.shape
    if inferred.HasField("shape") and len(inferred.shape.dim) != len(shape.dim):
        shape.CopyFrom(inferred.shape)
    for dim, known in zip(shape.dim, inferred.shape.dim):
        if known.WhichOneof("value"):
            dim.CopyFrom(known)
    return stated
