"""A function that the model calls, as a local function of ONNX. It is generic in its sizes there too."""

import onnx
from xdsl.dialects.func import FuncOp

from netwright.formats.onnx.exporter.graph import LARGEST_INLINE, ExportedFunction, Printer, Wire
from netwright.formats.onnx.exporter.writer import GraphWriter
from netwright.ir.locations import errors_in
from netwright.ir.op import require
from netwright.ir.types import spec_of

_DOMAIN = "netwright"


def write_function(function: FuncOp, caller: GraphWriter) -> ExportedFunction:
    """Those that it calls must be among `caller.callees` already."""
    w = GraphWriter(caller.opset, caller.source_opset, caller.functions)
    w.callees, w.opaque = caller.callees, caller.opaque
    graph, printer = w.graph, Printer()
    with errors_in(function):
        require(len(function.body.blocks) == 1, "ONNX has no form of a function with several blocks")
        graph.inputs = [Wire(spec_of(x).dtype, hint=x.name_hint or "input") for x in function.args]
        # ONNX wants one output at least.
        for wire in w.write_block(function.body.block, graph.inputs) or [w.constant(True)]:
            w.add_output(wire)
    used: dict[Wire | None, None] = {}
    graph.prune(used)

    proto, weights = onnx.FunctionProto(domain=_DOMAIN, name=function.sym_name.data), []
    proto.input.extend(map(printer.name, graph.inputs))
    for wire in filter(None, reversed(used)):
        if wire.constant and wire.constant.array.nbytes > LARGEST_INLINE:
            proto.input.append(printer.name(wire))
            weights.append(wire.constant)
        elif wire.constant:
            value = onnx.numpy_helper.from_array(wire.constant.array)
            proto.node.append(onnx.helper.make_node("Constant", [], [printer.name(wire)], value=value))
    printer.add_nodes(graph, proto)
    proto.output.extend(map(printer.name, graph.outputs))
    return ExportedFunction(proto, weights, graph.has_effect)
