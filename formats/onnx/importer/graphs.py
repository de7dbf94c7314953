"""Importing nodes into blocks: by a rule, by a function body, or else as opaque ops."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import onnx
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.opaque import REFUSAL, unsupported_ops
from netwright.formats.onnx import functions
from netwright.formats.onnx.external_data import DataFolder
from netwright.formats.onnx.functions import domain_of
from netwright.formats.onnx.importer import rules  # noqa: F401 (importing the rules registers them)
from netwright.formats.onnx.importer.expansion import OpLimit
from netwright.formats.onnx.importer.guessed_types import Guess
from netwright.formats.onnx.importer.kept_nodes import keep
from netwright.formats.onnx.importer.known_values import KnownValues, NeedsBinding
from netwright.formats.onnx.importer.node import CONTAINER_RULES, RULES, UNOFFICIAL, Node, Rule
from netwright.formats.onnx.importer.opaque import import_opaque
from netwright.formats.onnx.interfaces import IMPORTS
from netwright.formats.onnx.node_order import node_name, sorted_nodes
from netwright.formats.onnx.protos import initializers, tensor_array
from netwright.ir.locations import node_location
from netwright.ir.op import Value, as_values, detached_ops, require
from netwright.ir.sizes import SizeExpr, symbol
from netwright.ir.types import container_of, is_typed
from netwright.runtime.arrays import Array
from netwright.support import limits
from netwright.support.errors import NetwrightError, Unsupported, errors_at


@dataclass
class Shared:
    """What all graphs of one model have in common."""

    folder: DataFolder | None
    local_functions: Mapping[tuple[str, str, str], onnx.FunctionProto]
    may_bind: bool
    """Whether the model is about to run, so that the caller can answer a NeedsBinding."""
    opset: int
    keeps_nodes: bool
    """Whether the import is for export; see `keeping`."""
    op_limit: OpLimit
    between_layers: Container[str]
    """The results of nodes that stand after one layer of the model, and before another."""
    guess: Guess | None = None
    verbatim: list[onnx.NodeProto] = field(default_factory=list)
    """The nodes that export will write as they are."""
    input_symbols: set[str] = field(default_factory=set)
    known: KnownValues = field(default_factory=KnownValues)
    new_symbols: list[str] = field(default_factory=list)
    """The names given to sizes so far, oldest first."""
    unknown_ops: list[str] = field(default_factory=list)
    work: int = 0
    """The ops made so far, or else the nodes that made none. Those of an attempt that was dropped count too."""
    has_failed_attempts: bool = False
    """Whether a rule gave up, and so may have left ops outside the graph that still use its values."""
    _counts: Counter[str] = field(default_factory=Counter)

    def count_work(self, amount: int) -> None:
        self.work += amount
        self.op_limit.check(self.work)

    def fresh_size(self, hint: str) -> SizeExpr:
        while True:
            name = f"{hint}{self._counts[hint]}"
            self._counts[hint] += 1
            if name not in self.input_symbols:
                self.new_symbols.append(name)
                return symbol(name)


def rule_for(proto: onnx.NodeProto) -> Rule | None:
    return IMPORTS.get((domain_of(proto), proto.op_type)) or RULES.get((domain_of(proto), proto.op_type))


def is_understood(proto: onnx.NodeProto, opset: int) -> bool:
    """Whether the op has a rule, or a body in the standard."""
    schema: Any = functions.schema_of(proto, opset)
    return bool(rule_for(proto) or (schema and (schema.has_function or schema.has_context_dependent_function)))


@dataclass
class ImportScope:
    """The names of one graph or function, and the block that its ops go to."""

    shared: Shared
    block: Block
    opsets: Mapping[str, int]
    names: ChainMap[str, SSAValue | Callable[[], SSAValue] | None] = field(default_factory=ChainMap)
    """An initializer is read when it is first used. None is an optional input that a call left out."""
    annotations: ChainMap[str, onnx.TypeProto] = field(default_factory=ChainMap)
    caller: str | None = None
    """The node that the ops of a function body of the standard are named after."""
    depth: int = 0

    def nested(self, block: Block) -> ImportScope:
        limits.CALL_NESTING.check(self.depth + 1)
        return replace(
            self,
            block=block,
            names=self.names.new_child(),
            annotations=self.annotations.new_child(),
            depth=self.depth + 1,
        )

    def emit(self, values: Value | Sequence[Value], name: str) -> list[SSAValue]:
        """Add the new ops behind `values` to the block."""
        results = as_values(values)
        for op in detached_ops(values if isinstance(values, Sequence) else [values]):
            op.location = node_location(self.caller or name)
            self.block.add_op(op)
            self.shared.count_work(1)
            self.shared.known.learn(op)
        return results

    def value(self, name: str) -> SSAValue | None:
        entry = self.names[name] if name else None
        return entry() if callable(entry) else entry

    def _declare(self, tensor: onnx.TensorProto, weights: Mapping[str, Array] | None) -> None:
        def read() -> SSAValue:
            if tensor.data_type == tensor.STRING:
                (value,) = self._import_node(onnx.helper.make_node("Constant", [], [tensor.name], value=tensor))
            else:
                (value,) = self.emit(nn.constant(tensor_array(tensor, self.shared.folder, weights)), tensor.name)
            self.names[tensor.name] = value
            return value

        self.names[tensor.name] = read

    def import_graph(
        self, graph: onnx.GraphProto, inputs: Mapping[str, SSAValue], weights: Mapping[str, Array] | None = None
    ) -> list[SSAValue]:
        """The graph's outputs. `inputs` take the place of initializers of the same name."""
        # Of two initializers with one name, runtimes take the later.
        for tensor in initializers(graph):
            self._declare(tensor, weights)
        self.names.update(inputs)
        self.annotations.update({info.name: info.type for info in (*graph.value_info, *graph.output)})
        return self._import_nodes(graph.node, [output.name for output in graph.output])

    def _import_nodes(self, nodes: Sequence[onnx.NodeProto], outputs: Sequence[str]) -> list[SSAValue]:
        for node in sorted_nodes(nodes, self.names):
            with errors_at(None if self.caller else f"node {node_name(node)!r} ({node.op_type})"):
                work = self.shared.work
                try:
                    results = self._import_node(node)
                except NeedsBinding as need:
                    need.outputs = node.output
                    raise
                self.shared.count_work(self.shared.work == work)
                for index, name in enumerate(node.output):
                    if name:
                        require(index < len(results), f"output {index} ({name!r}) is not supported")
                        self.names[name] = results[index]
        values = [self.value(name) if name in self.names else None for name in outputs]
        if None in values:
            raise NetwrightError(f"the output {outputs[values.index(None)]!r} is never defined")
        return list(filter(None, values))

    def _import_node(self, proto: onnx.NodeProto) -> Sequence[SSAValue]:
        domain = domain_of(proto)
        added = IMPORTS.get((domain, proto.op_type))
        rule = rule_for(proto)
        node = Node(proto, self.opsets.get(domain, 1), list(map(self.value, proto.input)), self)
        if function := self.shared.local_functions.get((domain, proto.op_type, proto.overload)):
            return self._inline(function, node, is_local=True)
        schema = functions.schema_of(proto, node.opset)
        is_defined = schema or domain or added or proto.op_type in UNOFFICIAL
        require(is_defined or not rule, f"opset {node.opset} has no such op")
        if not is_understood(proto, node.opset):
            self.shared.unknown_ops.append(node.kind)
            return node.emit(import_opaque(node))
        read = [*node.inputs, *map(self.value, functions.captured_names(proto))]
        if not all(value is None or is_typed(value.type) for value in read):
            return node.emit(import_opaque(node, untyped_input=True))
        for name, value in zip(proto.input, node.inputs) if rule and rule not in CONTAINER_RULES else ():
            require(not (value and container_of(value.type)), f"the input {name!r} must be a tensor")
        return self._apply(node, rule) if self.shared.may_bind or self.caller else self._apply_or_pass_on(node, rule)

    def _apply_or_pass_on(self, node: Node, rule: Rule | None) -> Sequence[SSAValue]:
        """A node that may be valid, but that only a run could import, or nothing can, stays as it is."""
        last = self.block.last_op
        try:
            results = self._apply(node, rule)
        except NetwrightError as error:
            # A subgraph may hold an op whose result has no known type, which no region can yield.
            if not isinstance(error, NeedsBinding | Unsupported) and not any(functions.subgraphs(node.proto)):
                raise
            for op in reversed(self._ops_after(last)):
                if isinstance(op, nn.ReadSizesOp):
                    self.shared.known.pop(op.x, None)
                self.block.erase_op(op, safe_erase=False)
            self.shared.has_failed_attempts = True
            opaque = import_opaque(node)
            opaque.attributes[REFUSAL] = StringAttr(str(error))
            return node.emit(opaque)
        return keep(node, self._ops_after(last), results) if self.shared.keeps_nodes else results

    def _ops_after(self, last: Operation | None) -> list[Operation]:
        return list(takewhile(lambda op: op is not last, reversed(self.block.ops)))[::-1]

    def _apply(self, node: Node, rule: Rule | None) -> Sequence[SSAValue]:
        mark = len(self.shared.unknown_ops)
        try:
            if schema := functions.schema_of(node.proto, node.opset):
                functions.check_against_schema(node.proto, schema, node.opset)
            return node.emit(rule(node) if rule else self.expand(node))
        except NetwrightError as error:
            # An unknown op in a subgraph, whose types are not stated, is the likelier cause.
            if (kinds := self.shared.unknown_ops[mark:]) and not isinstance(error, NeedsBinding):
                raise unsupported_ops(kinds) from error
            raise

    def expand(self, node: Node) -> list[SSAValue]:
        """Import `node` by the standard's definition of it."""
        schema = functions.schema_of(node.proto, node.opset)
        body = functions.standard_body(node.proto, schema, node.opset, node.inputs) if schema else None
        if body is None:
            raise Unsupported("this form of the op is not supported")
        return self._inline(body, node, is_local=False)

    def _inline(self, function: onnx.FunctionProto, call: Node, is_local: bool) -> list[SSAValue]:
        require(len(call.inputs) <= len(function.input), f"the function takes at most {len(function.input)} inputs")
        arguments: dict[str, Any] = {name: call.optional(index) for index, name in enumerate(function.input)}
        # The body may hold a subgraph of the call, as that of SequenceMap does.
        captured: dict[str, Any] = {name: self.value(name) for name in functions.captured_names(call.proto)}
        inner = replace(
            self.nested(self.block),
            opsets={**self.opsets, **{domain_of(entry): entry.version for entry in function.opset_import}},
            names=ChainMap(arguments, captured),
            annotations=ChainMap({info.name: info.type for info in function.value_info}),
            caller=self.caller or (None if is_local else node_name(call.proto)),
        )
        # A body leaves out the outputs that the call does not ask for.
        wanted = [index for index in range(len(function.output)) if call.wants_output(index)]
        absent = [name for name, value in inner.names.items() if value is None]
        nodes = functions.instantiate(function, call.proto, absent)
        results = inner._import_nodes(nodes, [function.output[i] for i in wanted])
        by_index = dict(zip(wanted, results))
        return [by_index.get(index, results[0]) for index in range(max(wanted, default=-1) + 1)]
