"""A module as an ONNX model."""

from collections.abc import Collection
from dataclasses import dataclass

import onnx
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from netwright.dialects import ctrl
from netwright.formats.onnx.exporter import rules  # noqa: F401 (importing the rules registers them)
from netwright.formats.onnx.exporter.element_types import OpsetTooOld
from netwright.formats.onnx.exporter.functions import write_function
from netwright.formats.onnx.exporter.graph import LARGEST_INLINE, Printer, Wire
from netwright.formats.onnx.exporter.node_names import restore_names
from netwright.formats.onnx.exporter.node_upgrade import CAST_LIKE_OPSET, CannotRaise
from netwright.formats.onnx.exporter.opsets import target_opset
from netwright.formats.onnx.exporter.validation import check_written
from netwright.formats.onnx.exporter.writer import GraphWriter
from netwright.formats.onnx.functions import called_functions, function_key
from netwright.formats.onnx.metadata import SourceNode, origin_of, source_nodes
from netwright.formats.onnx.nodes import all_nodes, domain_of, nodes_of_model, opsets_of
from netwright.ir import functions
from netwright.ir.calls import called_by, reachable
from netwright.ir.levels import is_lowered
from netwright.ir.locations import errors_in
from netwright.ir.op import require
from netwright.ir.own_types import held_as
from netwright.ir.sizes import Shape
from netwright.ir.types import container_of, is_own_type, is_typed
from netwright.runtime.arrays import Array
from netwright.transforms.convert_linalg_to_nn import raise_linalg

_IR_OF_FUNCTIONS = 10
"""The first in which a function may state the types of its values."""
_WIDELY_READ_IR = 10
"""A runtime refuses an IR version that is newer than itself, so none above this is stated without need."""


@dataclass(frozen=True)
class Exported:
    """The large initializers are kept apart, since a message would copy them."""

    model: onnx.ModelProto
    weights: dict[str, Array]

    def whole(self) -> onnx.ModelProto:
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        model.graph.initializer.extend(onnx.numpy_helper.from_array(x, name) for name, x in self.weights.items())
        return model


def export(module: ModuleOp, opset: int | None = None) -> Exported:
    """The entry function of a verified module. By default in the opset that it came in, or in 13 if that is older."""
    source = opsets_of(origin_of(module)).get("", 0)
    target = target_opset(source, opset)
    try:
        return _export(module, source, target) if opset or source else _in_first_fitting_opset(module, target)
    except CannotRaise:
        if opset or not source < target < CAST_LIKE_OPSET:
            raise
    # A node of unknown type may need a constant of that type.
    return _export(module, source, CAST_LIKE_OPSET)


def _in_first_fitting_opset(module: ModuleOp, lowest: int) -> Exported:
    try:
        return _export(module, 0, lowest)
    except OpsetTooOld as error:
        return _in_first_fitting_opset(module, error.needed)


def _export(module: ModuleOp, source: int, target: int) -> Exported:
    model = origin_of(module)
    # Import has stored these as `functions_of` reads them. To read them so again could change their opsets.
    writer = GraphWriter(target, source, {function_key(each): each for each in model.functions})
    # Decomposing an op adds users to its operands, so that is done to a copy.
    raise_linalg(copy := module.clone(), strict=True)
    function = functions.entry_function(copy)
    with errors_in(function):
        require(not is_lowered(function), "only a graph of `nn` can be written as ONNX, not lowered IR")
        for each in reachable(function):
            ctrl.drop_edges(each)
        for callee in called_by(function):
            writer.callees[callee] = write_function(callee, writer)
        weights = _write_graph(function, writer, model.graph, source_nodes(module))
    written = {function_key(each.proto): each.proto for each in writer.callees.values()}
    del model.functions[:]
    model.functions.extend(called_functions(model.graph.node, written))
    _state_versions(model, writer.opset)
    check_written(model, weights, {wire.name for wire in writer.opaque})
    return Exported(model, weights)


def _write_graph(
    function: FuncOp, writer: GraphWriter, proto: onnx.GraphProto, sources: dict[str, SourceNode]
) -> dict[str, Array]:
    signature, graph = functions.signature_of(function), writer.graph
    graph.inputs = [
        Wire(input.dtype, _shape(argument, input.name), input.name)
        for input, argument in zip(signature.inputs, function.args)
    ]
    results = writer.write_block(function.body.block, graph.inputs)
    values = function.body.block.last_op.operands if function.body.block.last_op else ()
    input_names = {input.name for input in signature.inputs}
    for name, wire, value in zip(signature.outputs, results, values):
        _add_output(writer, name, wire, value, input_names)
    used: dict[Wire | None, None] = {}
    graph.prune(used)
    restore_names(graph, sources)

    declared = {info.name: info for info in proto.input}, {info.name: info for info in proto.output}
    notes = {node.name: node for node in proto.node}
    reserved = [*(input.name for input in signature.inputs), *signature.outputs]
    printer = Printer(reserved, signature.size_names)
    ends = [
        [_as_declared(printer.info(x), old) for x in xs] for xs, old in zip((graph.inputs, graph.outputs), declared)
    ]
    if declared[1].keys() == set(signature.outputs):
        # The source may list an output twice.
        by_name = dict(zip(signature.outputs, ends[1]))
        ends[1] = [by_name[info.name] for info in proto.output]
    for field, infos in zip((proto.input, proto.output), ends):
        del field[:]
        field.extend(infos)

    arrays = {input.name: input.default for input in signature.inputs if input.default is not None}
    arrays |= {printer.name(wire): wire.constant.array for wire in reversed(used) if wire and wire.constant}
    proto.name = proto.name or function.sym_name.data
    del proto.node[:]
    printer.add_nodes(graph, proto)
    for node in all_nodes(proto.node):
        if node.name in notes:
            del node.metadata_props[:]
            node.MergeFrom(notes[node.name])
    small = [name for name, array in arrays.items() if array.nbytes <= LARGEST_INLINE]
    proto.initializer.extend(onnx.numpy_helper.from_array(arrays.pop(name), name) for name in small)
    return arrays


def _shape(value: SSAValue, name: str) -> "Shape | None":
    return held_as(value.type, name).shape if is_typed(value.type) or is_own_type(value.type) else None


def _add_output(writer: GraphWriter, name: str, wire: Wire, value: SSAValue, input_names: Collection[str]) -> None:
    if name in input_names:
        require(wire.name == name, f"an input and an output are both called {name!r}, but differ")
        writer.graph.outputs.append(wire)
    else:
        output = writer.add_output(wire)
        output.name, output.shape = name, None if container_of(value.type) else _shape(value, name)


def _as_declared(ours: onnx.ValueInfoProto, declared: dict[str, onnx.ValueInfoProto]) -> onnx.ValueInfoProto:
    """What the source said of an input or output, as far as it is still true, and what we know besides."""
    if ours.name not in declared:
        return ours
    info = onnx.ValueInfoProto()
    info.CopyFrom(declared[ours.name])
    stated, known = info.type.tensor_type, ours.type.tensor_type
    kind = ours.type.WhichOneof("value")
    if not kind or (kind == info.type.WhichOneof("value") and not known.HasField("shape")):
        return info
    if not stated.HasField("shape") or (stated.elem_type, len(stated.shape.dim)) != (
        known.elem_type,
        len(known.shape.dim),
    ):
        info.type.CopyFrom(ours.type)
        return info
    for dim, own in zip(stated.shape.dim, known.shape.dim):
        if own.HasField("dim_value") and not dim.dim_param:
            dim.dim_value = own.dim_value
        elif dim.dim_value < 0:
            dim.ClearField("dim_value")
    return info


def _state_versions(model: onnx.ModelProto, opset: int) -> None:
    versions = opsets_of(model) | {"": opset}
    domains = sorted({"", *map(domain_of, nodes_of_model(model))})
    for imports in (model.opset_import, *(function.opset_import for function in model.functions)):
        del imports[:]
        imports.extend(onnx.helper.make_opsetid(domain, versions.get(domain, 1)) for domain in domains)
    needed = onnx.helper.find_min_ir_version_for(model.opset_import, ignore_unknown=True)
    if not model.ir_version:
        model.producer_name = "netwright"
    model.ir_version = max(needed, min(model.ir_version, _WIDELY_READ_IR), _IR_OF_FUNCTIONS if model.functions else 0)
