"""An ONNX node inside an op, so that export can write it as it was.

Its inputs are the op's first operands, and the outer values that its subgraphs read come next.
"""

from collections.abc import Mapping
from typing import Any

import onnx

from netwright.formats.onnx.external_data import DataFolder
from netwright.formats.onnx.nodes import domain_of
from netwright.formats.onnx.protos import external_tensors, tensor_array

NODE = "nw.node"
"""On an opaque op: the node in protobuf's text format, unless the op's kind and attributes say it all."""
OPSET = "nw.opset"
"""On an opaque op: the version of the standard domain where the node stood, if that is not the model's."""


def anonymous(node: onnx.NodeProto, folder: DataFolder | None) -> onnx.NodeProto:
    """A copy that needs no other file, and is equal for nodes that do the same."""
    copy = onnx.NodeProto(
        op_type=node.op_type,
        domain=domain_of(node) or None,
        overload=node.overload or None,
        input=[name and "x" for name in node.input],
        output=[name and "y" for name in node.output],
        attribute=sorted(node.attribute, key=lambda attribute: attribute.name),
    )
    for tensor in external_tensors(copy):
        tensor.CopyFrom(onnx.numpy_helper.from_array(tensor_array(tensor, folder), tensor.name))
    return copy


def plain_node(kind: str, keywords: Mapping[str, Any], inputs: int, outputs: int) -> onnx.NodeProto:
    """The node that an opaque op stands for, going by its kind and attributes alone."""
    domain, _, op_type = kind.rpartition(".")
    absent = keywords.get("absent_inputs", ())
    names = ["" if index in absent else "x" for index in range(inputs + len(absent))]
    node = onnx.NodeProto(op_type=op_type, domain=domain or None, input=names, output=["y"] * outputs)
    for name, value in sorted(keywords.items()):
        if name != "absent_inputs":
            ints = onnx.AttributeProto.INTS if value == () else None
            node.attribute.append(onnx.helper.make_attribute(name, value, attr_type=ints))
    return node
