"""Ops that carry an ONNX node, which is written as it came."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import suppress

import onnx
from xdsl.dialects.builtin import IntegerAttr, StringAttr, TensorType
from xdsl.ir import Operation, SSAValue

from netwright.dialects import kept, nn
from netwright.formats.onnx.embedded_nodes import NODE, OPSET, plain_node
from netwright.formats.onnx.exporter.element_types import type_code
from netwright.formats.onnx.exporter.graph import ExportedNode, Names, Wire
from netwright.formats.onnx.exporter.node_upgrade import CannotRaise, Facts
from netwright.formats.onnx.exporter.opsets import Converter
from netwright.formats.onnx.exporter.writer import GraphWriter
from netwright.formats.onnx.interfaces import onnx_export
from netwright.formats.onnx.metadata import read_message
from netwright.formats.onnx.nodes import all_nodes, captured_names, domain_of, names_inside
from netwright.formats.onnx.protos import tensor_array
from netwright.formats.onnx.schemas import NEWEST_OPSET, RUNTIME_NORMS, schema_of, type_proto
from netwright.ir.op import require
from netwright.ir.types import is_typed, spec_of
from netwright.support import limits
from netwright.support.errors import NetwrightError


def _facts(value: SSAValue) -> Facts:
    if not isinstance(value.type, TensorType):
        return Facts()
    return Facts(type_code(spec_of(value).dtype), spec_of(value).shape, nn.constant_array(value))


def _check(
    nodes: Sequence[onnx.NodeProto], inputs: Mapping[str, SSAValue], outputs: Mapping[str, SSAValue], opset: int
) -> None:
    """Runtimes take nodes that ONNX's checker refuses, such as deprecated ones. A valid file has their meaning."""
    if any(map(domain_of, all_nodes(nodes))):
        return
    if all(node.op_type in RUNTIME_NORMS and not schema_of(node, opset) for node in nodes):
        return
    graph = onnx.GraphProto(name="node", node=nodes)
    for infos, values in ((graph.input, inputs), (graph.output, outputs)):
        infos.extend(onnx.helper.make_value_info(name, type_proto(value)) for name, value in values.items() if name)
    for name, value in inputs.items():
        # Shape inference reads axes and sizes.
        if (array := nn.constant_array(value)) is not None and array.size <= limits.RANK.most:
            graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    try:
        onnx.checker.check_model(
            onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)]), full_check=True
        )
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        raise CannotRaise(str(error)) from None


def _write(w: GraphWriter, op: Operation, proto: onnx.NodeProto, opset: int) -> tuple[list[ExportedNode], list[Wire]]:
    require(0 <= opset <= NEWEST_OPSET, f"there is no opset {opset}")
    names, captured = Names(names_inside(proto)), captured_names(proto)
    for listed in (proto.input, proto.output):
        listed[:] = [name and names.fresh(name) for name in listed]
    read = [*filter(None, proto.input), *captured]
    require(len(read) <= len(op.operands), f"the node reads {len(read)} values, more than the op does")
    results = [Wire(spec_of(type).dtype if is_typed(type) else None) for type in op.result_types]
    wires = dict(zip(read, (w[operand] for operand in op.operands))) | dict(zip(proto.output, results))
    known = ChainMap(dict(zip(read, map(_facts, op.operands))))
    converted, nodes = Converter(w.opset, w.functions, names, known).nodes([proto], opset or w.opset), []
    if isinstance(op, kept.KeptNodeOp):
        _check(converted, dict(zip(read, op.operands)), dict(zip(proto.output, op.results)), w.opset)
        if isinstance(op.parent_op(), nn.ControlOp):
            # ONNX's inference sees no outer constants there, and takes a Resize's sizes of unknown length for none.
            operands = [x for x in op.operands if isinstance(x.type, TensorType) and spec_of(x).is_static]
            for operand in operands:
                w[operand].shape = spec_of(operand).shape
    for new in converted:
        if new is not proto and new.op_type == "Constant" and new.attribute[0].name == "value":
            with suppress(NetwrightError):
                wires[new.output[0]] = w.constant(tensor_array(new.attribute[0].t, None))
                continue
        inputs, outputs = (
            [wires.setdefault(x, Wire(None)) if x else None for x in xs] for xs in (new.input, new.output)
        )
        nodes.append(w.add(new, inputs, outputs))
        nodes[-1].captures = {name: wires[name] for name in captured_names(new)}
    return nodes, results


def _state_types(op: Operation, results: Sequence[Wire]) -> None:
    for wire, type in zip(results, op.result_types):
        wire.shape = spec_of(type).shape if isinstance(type, TensorType) else None


@onnx_export
def kept_node(w: GraphWriter, op: kept.KeptNodeOp) -> list[Wire]:
    read_message(op.node, proto := onnx.NodeProto())
    with suppress(CannotRaise):
        _, results = _write(w, op, proto, op.opset)
        if domain_of(proto):
            _state_types(op, results)
        return results
    return w.write_block(op.meaning.block, [w[operand] for operand in op.operands])


@onnx_export
def opaque(w: GraphWriter, op: nn.OpaqueOp) -> list[Wire]:
    text, opset = op.attributes.get(NODE), op.attributes.get(OPSET)
    if isinstance(text, StringAttr):
        read_message(text.data, proto := onnx.NodeProto())
    else:
        proto = plain_node(op.kind, op.keywords, len(op.operands), len(op.results))
    nodes, results = _write(w, op, proto, opset.value.data if isinstance(opset, IntegerAttr) else w.source_opset)
    for node in nodes:
        node.has_effect = True
        w.opaque += filter(None, node.outputs)
    _state_types(op, results)
    return results
