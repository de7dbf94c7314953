"""What an ONNX model says besides its computation. A module carries it along, so that export can say it again."""

import json
import re
from collections.abc import Mapping
from numbers import Integral
from typing import NamedTuple

import onnx
from google.protobuf import text_format
from google.protobuf.message import Message
from xdsl.dialects.builtin import ModuleOp, StringAttr, TensorType
from xdsl.ir import Attribute

from netwright.dialects.kept import NODES
from netwright.formats.onnx.functions import inlined_opsets
from netwright.formats.onnx.nodes import all_nodes, node_name
from netwright.ir.functions import entry_function, output_names, signature_of
from netwright.ir.types import spec_of
from netwright.support.errors import NetwrightError

ORIGIN = "nw.onnx"
"""On a module: the ONNX model without its nodes and weights, in protobuf's text format. Export restores it."""

_MODEL_FIELDS = {"ir_version", "producer_name", "producer_version", "domain", "model_version"}
_GRAPH_FIELDS = {"name", "input", "output"}
_NOTES = {"doc_string", "metadata_props"}


def message_text(message: Message) -> str:
    """With single quotes, since the IR would print double ones as escapes."""
    text = text_format.MessageToString(message, as_one_line=True, use_short_repeated_primitives=True)
    return re.sub(r'(\\.)|"', lambda match: match[1] or "'", text)


def read_message(text: str, into: Message) -> None:
    try:
        text_format.Parse(text, into)
    except (text_format.ParseError, ValueError) as error:
        raise NetwrightError(f"the text of an ONNX {type(into).__name__} is damaged: {str(error)[:200]}") from None


def _fields(message: Message, names: set[str]) -> dict[str, object]:
    """Protobuf gives bytes for a string that is not UTF-8, and does not take them back."""
    fields = ((field.name, value) for field, value in message.ListFields() if field.name in names)
    return {name: value.decode(errors="replace") if isinstance(value, bytes) else value for name, value in fields}


def origin_attr(model: onnx.ModelProto, functions: list[onnx.FunctionProto], with_node_notes: bool) -> Attribute:
    """`functions` are those of the model's own that are still called. Only an export needs the notes of nodes, and
    PyTorch's take megabytes."""
    graph = onnx.GraphProto(**_fields(model.graph, _GRAPH_FIELDS | _NOTES))  # type: ignore[arg-type]
    if model.ir_version < 4:
        weights = {tensor.name for tensor in model.graph.initializer}
        del graph.input[:]
        graph.input.extend(input for input in model.graph.input if input.name not in weights)
    for node in all_nodes(model.graph.node) if with_node_notes else ():
        if node.doc_string or node.metadata_props:
            graph.node.add(name=node_name(node), **_fields(node, _NOTES))
    fields = _fields(model, _MODEL_FIELDS | _NOTES)
    fields["opset_import"] = [onnx.helper.make_opsetid(*entry) for entry in inlined_opsets(model).items()]
    return StringAttr(message_text(onnx.ModelProto(graph=graph, functions=functions, **fields)))  # type: ignore[arg-type]


def origin_of(module: ModuleOp) -> onnx.ModelProto:
    """An empty model, for a module that did not come from ONNX."""
    model, text = onnx.ModelProto(), module.attributes.get(ORIGIN)
    if isinstance(text, StringAttr):
        read_message(text.data, model)
    return model


class SourceNode(NamedTuple):
    op_type: str
    producers: list[str]


def nodes_attr(model: onnx.ModelProto) -> Attribute:
    nodes = [(node_name(node), node) for node in all_nodes(model.graph.node) if node.op_type != "Constant"]
    producers = {output: name for name, node in nodes for output in node.output if output}
    sources = {
        name: SourceNode(node.op_type, [producers[x] for x in node.input if x in producers]) for name, node in nodes
    }
    return StringAttr(json.dumps(sources, separators=(",", ":"), default=str))


def source_nodes(module: ModuleOp) -> dict[str, SourceNode]:
    text = module.attributes.get(NODES)
    try:
        entries = json.loads(text.data) if isinstance(text, StringAttr) else {}
        return {name: SourceNode(op_type, list(map(str, producers))) for name, (op_type, producers) in entries.items()}
    except (ValueError, TypeError, AttributeError):
        raise NetwrightError(f"the attribute {NODES} is damaged") from None


def state_fixed_sizes(module: ModuleOp, sizes: Mapping[str, int]) -> None:
    """Declare as numbers both `sizes` and every size of an input or output that has become one."""
    model, function = origin_of(module), entry_function(module)
    inputs = zip((input.name for input in signature_of(function).inputs), function.function_type.inputs)
    types = dict([*inputs, *zip(output_names(function), function.function_type.outputs)])
    for info in (*model.graph.input, *model.graph.output):
        type = types.get(info.name)
        actual = dict(enumerate(spec_of(type).shape if isinstance(type, TensorType) else ()))
        for axis, dim in enumerate(info.type.tensor_type.shape.dim):
            number = actual.get(axis) if isinstance(actual.get(axis), int) else sizes.get(dim.dim_param)
            if isinstance(number, Integral):
                dim.dim_value = int(number)
    module.attributes[ORIGIN] = StringAttr(message_text(model))
