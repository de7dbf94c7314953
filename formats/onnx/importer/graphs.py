"""Importing nodes into blocks: by a rule, by a function body, or else as opaque ops."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import onnx
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.opaque import REFUSAL, unsupported_ops
from netwright.formats.onnx.functions import function_key, instantiate
from netwright.formats.onnx.importer.kept_functions import InlinedCall
from netwright.formats.onnx.importer.kept_nodes import keep_if_useful
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.opaque import import_opaque
from netwright.formats.onnx.importer.scope import ImportScope
from netwright.formats.onnx.interfaces import IMPORTS, ImportRule
from netwright.formats.onnx.nodes import captured_names, domain_of, node_name, opsets_of, sorted_nodes, subgraphs
from netwright.formats.onnx.protos import initializers, tensor_array
from netwright.formats.onnx.schemas import check_against_schema, check_attributes, has_body, standard_body
from netwright.ir.op import Value, require
from netwright.ir.types import container_of, is_typed
from netwright.runtime.arrays import Array
from netwright.support.errors import NetwrightError, Unsupported, errors_at
from netwright.support.registry import is_ours


def import_graph(
    scope: ImportScope,
    graph: onnx.GraphProto,
    inputs: Mapping[str, SSAValue],
    weights: Mapping[str, Array] | None = None,
) -> list[SSAValue]:
    """The graph's outputs. `inputs` take the place of initializers of the same name."""
    # Of two initializers with one name, runtimes take the later.
    scope.names.update({x.name: partial(_import_initializer, scope, x, weights) for x in initializers(graph)})
    scope.names.update(inputs)
    scope.annotations.update({info.name: info.type for info in (*graph.value_info, *graph.output)})
    return _import_nodes(scope, graph.node, [output.name for output in graph.output])


def import_subgraph(node: Node, graph: onnx.GraphProto, inputs: Sequence[Value]) -> list[SSAValue]:
    """Its ops go into the block of `node`."""
    require(len(inputs) == len(graph.input), f"a subgraph takes {len(graph.input)} inputs, not {len(inputs)}")
    values = dict(zip((input.name for input in graph.input), node.emit(inputs)))
    return import_graph(node.scope.nested(node.scope.block), graph, values)


def import_standard_body(node: Node) -> list[SSAValue]:
    """The results by the standard's own definition of the op."""
    body = standard_body(node.proto, node.schema, node.opset, node.inputs) if node.schema else None
    if body is None:
        raise Unsupported("this form of the op is not supported")
    return _inline(body, node, caller=node_name(node.proto))


_BY_STANDARD_BODY = ImportRule(import_standard_body, attributes=None, takes_containers=True, keep=None)


def rule_for(proto: onnx.NodeProto, schema: onnx.defs.OpSchema | None) -> ImportRule | None:
    return IMPORTS.get((domain_of(proto), proto.op_type)) or (_BY_STANDARD_BODY if has_body(schema) else None)


def import_as(
    node: Node, kind: str, inputs: Sequence[Value | None], opset: int, **attributes: object
) -> list[SSAValue]:
    """The results of the standard's op `kind`. It gets `attributes`, and those of `node` that it knows."""
    proto = onnx.helper.make_node(kind, ["x" * (x is not None) for x in inputs], node.proto.output, node.proto.name)
    standard = replace(node, proto=proto, opset=opset, inputs=[x if x is None else node.emit(x)[0] for x in inputs])
    rule = rule_for(proto, standard.schema)
    if not (rule and standard.schema):
        raise Unsupported(f"the op {kind!r} is not supported in opset {opset}")
    known = standard.schema.attributes.keys() - attributes.keys()
    proto.attribute.extend(each for each in node.proto.attribute if each.name in known)
    proto.attribute.extend(onnx.helper.make_attribute(name, value) for name, value in attributes.items())
    return list(_apply(standard, rule))


def _import_initializer(scope: ImportScope, tensor: onnx.TensorProto, weights: Mapping[str, Array] | None) -> SSAValue:
    if tensor.data_type == tensor.STRING:
        (value,) = _import_node(scope, onnx.helper.make_node("Constant", [], [tensor.name], value=tensor))
    else:
        (value,) = scope.emit(nn.constant(tensor_array(tensor, scope.shared.folder, weights)), tensor.name)
    scope.names[tensor.name] = value
    return value


def _import_nodes(scope: ImportScope, nodes: Sequence[onnx.NodeProto], outputs: Sequence[str]) -> list[SSAValue]:
    for node in sorted_nodes(nodes, scope.names):
        with errors_at(None if scope.caller else f"node {node_name(node)!r} ({node.op_type})"):
            work = scope.shared.work
            try:
                results = _import_node(scope, node)
            except NeedsBinding as need:
                need.outputs = node.output
                raise
            scope.shared.count_work(scope.shared.work == work)
            for index, name in enumerate(node.output):
                if name:
                    require(index < len(results), f"output {index} ({name!r}) is not supported")
                    scope.names[name] = results[index]
    values = [scope.value(name) if name in scope.names else None for name in outputs]
    if None in values:
        raise NetwrightError(f"the output {outputs[values.index(None)]!r} is never defined")
    return list(filter(None, values))


def _import_node(scope: ImportScope, proto: onnx.NodeProto) -> Sequence[SSAValue]:
    node = Node(proto, scope.opsets.get(domain_of(proto), 1), list(map(scope.value, proto.input)), scope)
    if function := scope.shared.local_functions.get(function_key(proto)):
        return _import_call(function, node)
    if (rule := rule_for(proto, node.schema)) is None:
        scope.shared.unknown_ops.append(node.kind)
        return node.emit(import_opaque(node))
    # A plugin may have a rule for the very reason that a model has an op too early.
    is_defined = node.schema or domain_of(proto) or rule.attributes is not None or not is_ours(rule.apply.__module__)
    require(is_defined, f"opset {node.opset} has no such op")
    if not all(is_typed(value.type) for value in node.reads):
        return node.emit(import_opaque(node, untyped_input=True))
    for name, value in () if rule.takes_containers else zip(proto.input, node.inputs):
        require(not (value and container_of(value.type)), f"the input {name!r} must be a tensor")
    return _apply(node, rule) if scope.shared.may_bind or scope.caller else _apply_or_pass_on(node, rule)


def _apply_or_pass_on(node: Node, rule: ImportRule) -> Sequence[SSAValue]:
    """A node that may be valid, but that only a run could import, or nothing can, stays as it is."""
    scope, last = node.scope, node.scope.block.last_op
    try:
        results = _apply(node, rule)
    except NetwrightError as error:
        # A subgraph may hold an op whose result has no known type, which no region can yield.
        if not isinstance(error, NeedsBinding | Unsupported) and not any(subgraphs(node.proto)):
            raise
        scope.erase_after(last)
        opaque = import_opaque(node)
        opaque.attributes[REFUSAL] = StringAttr(str(error))
        return node.emit(opaque)
    if not scope.shared.keeps_nodes or (scope.shared.only_standard and not node.schema):
        return results
    return keep_if_useful(node, rule.keep, scope.ops_after(last), results)


def _apply(node: Node, rule: ImportRule) -> Sequence[SSAValue]:
    unknown_ops, mark = node.scope.shared.unknown_ops, len(node.scope.shared.unknown_ops)
    try:
        if node.schema:
            check_against_schema(node.proto, node.schema, node.opset)
        elif rule.attributes is not None:
            check_attributes(node.proto, rule.attributes, node.opset)
        return node.emit(rule.apply(node))
    except NeedsBinding:
        raise
    except NetwrightError as error:
        if unknown_ops[mark:]:
            # An unknown op in a subgraph, whose types are not stated, is the likelier cause.
            raise unsupported_ops(unknown_ops[mark:]) from error
        if node.schema or rule.attributes is None:
            raise
        # Without a schema, nothing says that a form which the rule refuses is invalid.
        raise Unsupported(str(error)) from error


def _import_call(function: onnx.FunctionProto, node: Node) -> list[SSAValue]:
    calls, last = node.scope.shared.calls, node.scope.block.last_op
    mark, results = len(calls), _inline(function, node, caller=None)
    calls[mark:] = [InlinedCall(node.proto, node.scope.ops_after(last), calls[mark:])]
    return results


def _inline(function: onnx.FunctionProto, call: Node, caller: str | None) -> list[SSAValue]:
    require(len(call.inputs) <= len(function.input), f"the function takes at most {len(function.input)} inputs")
    scope = call.scope
    arguments: dict[str, Any] = {name: call.optional(index) for index, name in enumerate(function.input)}
    # The body may hold a subgraph of the call, as that of SequenceMap does.
    captured: dict[str, Any] = {name: scope.value(name) for name in captured_names(call.proto)}
    inner = replace(
        scope.nested(scope.block),
        opsets={**scope.opsets, **opsets_of(function)},
        names=ChainMap(arguments, captured),
        annotations=ChainMap({info.name: info.type for info in function.value_info}),
        caller=scope.caller or caller,
    )
    # A body leaves out the outputs that the call does not ask for.
    wanted = [index for index in range(len(function.output)) if call.wants_output(index)]
    absent = [name for name, value in inner.names.items() if value is None]
    results = _import_nodes(inner, instantiate(function, call.proto, absent), [function.output[i] for i in wanted])
    by_index = dict(zip(wanted, results))
    return [by_index.get(index, results[0]) for index in range(max(wanted, default=-1) + 1)]
