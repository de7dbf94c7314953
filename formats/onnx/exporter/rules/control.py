"""If, Loop and calls."""

from collections.abc import Sequence

import onnx
from xdsl.dialects.builtin import UnrealizedConversionCastOp
from xdsl.dialects.func import CallOp
from xdsl.ir import Block

from netwright.dialects import nn
from netwright.formats.onnx.exporter.graph import ExportedGraph, Wire
from netwright.formats.onnx.exporter.writer import GraphWriter
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.calls import callee_of
from netwright.ir.op import require
from netwright.ir.sizes import never_equal, static_shape
from netwright.ir.types import TensorSpec, spec_of
from netwright.runtime.arrays import BOOL, I64


def _declared(spec: TensorSpec) -> Wire:
    return Wire(spec.dtype, spec.shape, container=spec.container)


def _add(
    w: GraphWriter, op: nn.ControlOp, op_type: str, inputs: Sequence[Wire | None], **graphs: ExportedGraph
) -> list[Wire]:
    outputs = [Wire(w.held(result).dtype) for result in op.results]
    # ONNX wants one output at least.
    w.add(onnx.NodeProto(op_type=op_type), inputs, outputs or [Wire(BOOL)]).graphs = graphs
    return outputs


def _yield(w: GraphWriter, block: Block, arguments: Sequence[Wire]) -> None:
    specs = map(w.held, block.last_op.operands if block.last_op else ())
    for wire, spec in zip(w.write_block(block, arguments), specs):
        w.add_output(wire).shape = spec.shape


def _yield_a_filler(w: GraphWriter, op: nn.ControlOp) -> None:
    if not op.results:
        w.add_output(w.constant(True)).shape = ()


@onnx_export
def if_(w: GraphWriter, op: nn.IfOp) -> list[Wire]:
    branches = {"then_branch": ExportedGraph(), "else_branch": ExportedGraph()}
    for graph, region in zip(branches.values(), op.regions):
        with w.inside(graph):
            _yield(w, region.block, [])
            _yield_a_filler(w, op)
    return _add(w, op, "If", [w[op.condition]], **branches)


def _body(w: GraphWriter, op: nn.LoopOp | nn.WhileOp) -> ExportedGraph:
    carried = (_declared(w.held(argument)) for argument in op.body.block.args)
    return ExportedGraph([Wire(I64, (), hint="iteration"), Wire(BOOL, (), hint="condition"), *carried])


@onnx_export
def loop(w: GraphWriter, op: nn.LoopOp) -> list[Wire]:
    body, trips = _body(w, op), w.sizes.scalar(op.trips[0])
    with w.inside(body):
        w.sizes.define(op.counter[0], body.inputs[0])
        w.add_output(body.inputs[1]).shape = ()
        _yield(w, op.body.block, body.inputs[2:])
        _yield_a_filler(w, op)
    results = _add(w, op, "Loop", [trips, None, *(w[value] for value in op.initial)], body=body)
    for index, spec in enumerate(map(spec_of, op.results)):
        if index >= len(op.initial) and not never_equal(op.trips[0], 0) and static_shape(spec.shape[1:]) is None:
            # After no trips, a runtime cannot know the shape of a row.
            results[index] = w.compute(
                "Reshape", results[index], w.ints(spec.shape), allowzero=1 if w.opset > 13 else None
            )
    return results


@onnx_export
def while_(w: GraphWriter, op: nn.WhileOp) -> list[Wire]:
    body = _body(w, op)
    with w.inside(body):
        _yield(w, op.body.block, body.inputs[2:])
        _yield_a_filler(w, op)
    return _add(w, op, "Loop", [None, *(w[value] for value in op.operands)], body=body)


@onnx_export
def call(w: GraphWriter, op: CallOp) -> list[Wire] | None:
    if (callee := callee_of(op)) is None:
        return None
    # Callees are written before their callers.
    require(callee in w.callees, f"{op.callee} is recursive, which no function of ONNX may be")
    function, outputs = w.callees[callee], [Wire(w.held(result).dtype) for result in op.results]
    proto = onnx.NodeProto(domain=function.proto.domain, op_type=function.proto.name)
    inputs = [*(w[operand] for operand in op.operands), *map(w.constant, function.weights)]
    w.add(proto, inputs, outputs or [Wire(BOOL)]).has_effect = function.has_effect
    return outputs


@onnx_export
def conversion(w: GraphWriter, op: UnrealizedConversionCastOp) -> Wire:
    return w.node("Identity", op.inputs[0])
