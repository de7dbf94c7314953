"""Ops that carry an ONNX node, which is written as it came."""

from collections.abc import Sequence

import onnx
from xdsl.dialects.builtin import IntegerAttr, StringAttr, TensorType
from xdsl.ir import Operation

from netwright.dialects import kept, nn
from netwright.frontends.onnx.export.graph import Node
from netwright.frontends.onnx.export.opsets import CannotRaise, raise_node, raised_inputs
from netwright.frontends.onnx.export.writer import Wire, Writer, export_rule
from netwright.frontends.onnx.functions import captured_names, domain_of
from netwright.frontends.onnx.origin import read_message
from netwright.frontends.onnx.verbatim import NODE, OPSET, plain_node
from netwright.ir.op import require
from netwright.ir.types import spec_of


def _write(w: Writer, op: Operation, proto: onnx.NodeProto, opset: int) -> tuple[Node, list[Wire]]:
    require(opset <= w.opset, f"the node has opset {opset}, which cannot be lowered to {w.opset}")
    given, captured = sum(map(bool, proto.input)), captured_names(proto)
    require(
        given + len(captured) <= len(op.operands),
        f"the node reads {given + len(captured)} values, more than the op does",
    )
    first = op.operands[0].type if op.operands else None
    raising = raise_node(
        proto, opset or w.opset, w.opset, spec_of(first).rank if isinstance(first, TensorType) else None
    )
    operands = (w[operand] for operand in op.operands)
    inputs = raised_inputs(raising, [next(operands) if name else None for name in proto.input], w.constant, None)
    results = [Wire(spec_of(type).dtype if isinstance(type, TensorType) else None) for type in op.result_types]
    outputs: Sequence[Wire | None] = [wire if name else None for wire, name in zip(results, proto.output)]
    node = w.add(proto, inputs, outputs)
    node.captures = dict(zip(captured, operands))
    return node, results


def _state_types(op: Operation, results: Sequence[Wire]) -> None:
    for wire, type in zip(results, op.result_types):
        wire.shape = spec_of(type).shape if isinstance(type, TensorType) else None


@export_rule(kept.NodeOp)
def kept_node(w: Writer, op: kept.NodeOp) -> list[Wire]:
    read_message(op.node, proto := onnx.NodeProto())
    try:
        _, results = _write(w, op, proto, op.opset)
    except CannotRaise:
        return w.write_block(op.meaning.block, [w[operand] for operand in op.operands])
    if domain_of(proto):
        _state_types(op, results)
    return results


@export_rule(nn.OpaqueOp)
def opaque(w: Writer, op: nn.OpaqueOp) -> list[Wire]:
    text, opset = op.attributes.get(NODE), op.attributes.get(OPSET)
    if isinstance(text, StringAttr):
        read_message(text.data, proto := onnx.NodeProto())
    else:
        proto = plain_node(op.kind, op.keywords, len(op.operands), len(op.results))
    node, results = _write(w, op, proto, opset.value.data if isinstance(opset, IntegerAttr) else w.source_opset)
    node.has_effect = True
    _state_types(op, results)
    return results
