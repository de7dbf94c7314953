"""A node that nothing defines becomes `nn.opaque`, with the types that the model states for it."""

from typing import Any

import onnx
from xdsl.dialects.builtin import IntegerAttr, StringAttr, TensorType, i64
from xdsl.ir import Attribute, Operation

from netwright.dialects import nn
from netwright.dialects.nn.opaque import OPAQUE_KERNELS
from netwright.formats.onnx.embedded_nodes import NODE, OPSET, anonymous, plain_node
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.stated_types import result_type
from netwright.formats.onnx.metadata import message_text
from netwright.formats.onnx.protos import dtype_of_code
from netwright.ir.functions import ATTRIBUTES
from netwright.ir.keywords import keywords_attr
from netwright.ir.sizes import Size, symbol
from netwright.ir.types import TensorSpec, UnknownType, spec_of
from netwright.runtime.signature import numbered_symbol
from netwright.support.errors import NetwrightError


def _plain_value(attribute: onnx.AttributeProto) -> Any:
    """Tensors and graphs are kept too, as the hexadecimal text of the attribute's message."""
    value = onnx.helper.get_attribute_value(attribute)
    items = [
        item.decode(errors="replace") if isinstance(item, bytes) else item
        for item in (value if isinstance(value, list) else [value])
    ]
    if not all(isinstance(item, int | float | str) for item in items):
        return attribute.SerializeToString().hex()
    return tuple(items) if isinstance(value, list) else items[0]


def _stated_type(node: Node, name: str, new_sizes: list[Size]) -> Attribute:
    shared, stated = node.scope.shared, result_type(node, name).tensor_type

    def size(dim: onnx.TensorShapeProto.Dimension) -> Size:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return int(dim.dim_value)
        # Of several axes with one name, any could be meant.
        if dim.dim_param in shared.input_symbols and numbered_symbol(dim.dim_param, 2) not in shared.input_symbols:
            return symbol(dim.dim_param)
        new_sizes.append(shared.fresh_size("size"))
        return new_sizes[-1]

    try:
        dtype = dtype_of_code(stated.elem_type)
    except NetwrightError:
        return UnknownType()
    return TensorSpec(dtype, tuple(map(size, stated.shape.dim))).type if stated.HasField("shape") else UnknownType()


def import_opaque(node: Node, untyped_input: bool = False) -> Operation:
    proto, kind, operands = node.proto, node.kind, node.reads
    attributes = {attribute.name: _plain_value(attribute) for attribute in proto.attribute}
    last_given = max((index for index, value in enumerate(node.inputs) if value), default=0)
    if absent := tuple(index for index, value in enumerate(node.inputs[:last_given]) if value is None):
        attributes["absent_inputs"] = absent

    kernel = OPAQUE_KERNELS.get(kind)
    new_sizes: list[Size] = []
    if kernel and kernel.infer and all(isinstance(operand.type, TensorType) for operand in operands):
        specs = kernel.infer(*map(spec_of, operands), **attributes)
        types: list[Attribute] = [spec.type for spec in ([specs] if isinstance(specs, TensorSpec) else specs)]
    else:
        types = [_stated_type(node, name, new_sizes) for name in proto.output]
    op = nn.OpaqueOp(*operands, kind=kind, untyped_input=untyped_input, new_sizes=new_sizes)
    op.set_result_types(types)
    if attributes:
        op.attributes[ATTRIBUTES] = keywords_attr(attributes)
    verbatim = anonymous(proto, node.scope.shared.folder)
    if verbatim != plain_node(kind, attributes, len(operands), len(types)):
        op.attributes[NODE] = StringAttr(message_text(verbatim))
    if (opset := node.scope.opsets.get("", 0)) != node.scope.shared.opset:
        op.attributes[OPSET] = IntegerAttr(opset, i64)
    node.scope.shared.verbatim.append(proto)
    return op
