"""A graph, a subgraph or a function's body, from which any run of nodes can be taken as a model of its own."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import onnx

from netwright.formats.onnx.functions import function_key, functions_of, instantiate
from netwright.formats.onnx.importer.model import OnnxModel
from netwright.formats.onnx.nodes import captured_names, domain_of, opsets_of, sorted_nodes
from netwright.formats.onnx.protos import declared_type, initializers, tensor_array
from netwright.runtime.arrays import Array
from netwright.runtime.signature import Input
from netwright.support.errors import NetwrightError


def _reads(nodes: Iterable[onnx.NodeProto]) -> dict[str, None]:
    return dict.fromkeys(name for node in nodes for name in (*node.input, *captured_names(node)) if name)


@dataclass(frozen=True)
class SourceGraph:
    source: OnnxModel
    opsets: Mapping[str, int]
    inputs: Sequence[str]
    captured: Sequence[str]
    """The values that it reads from outside, other than constants."""
    constants: Mapping[str, Array]
    nodes: Sequence[onnx.NodeProto]
    """In an order in which they can run."""
    outputs: Sequence[str]
    annotations: Sequence[onnx.ValueInfoProto]
    _read: dict[tuple[int, int], list[str]] = field(default_factory=dict, init=False)

    def read_by(self, start: int, end: int) -> list[str]:
        """The values that these nodes need from earlier ones or from outside, other than constants."""
        if (start, end) not in self._read:
            own = {name for node in self.nodes[start:end] for name in node.output}
            names = _reads(self.nodes[start:end])
            self._read[start, end] = [name for name in names if name not in own and name not in self.constants]
        return self._read[start, end]

    def read_from(self, start: int) -> list[str]:
        return self.read_by(start, len(self.nodes))

    def producer_of(self, outputs: Sequence[str]) -> tuple[int, onnx.NodeProto]:
        return next((index, node) for index, node in enumerate(self.nodes) if list(node.output) == list(outputs))

    def calls_a_function(self, node: onnx.NodeProto) -> bool:
        return function_key(node) in functions_of(self.source.proto)

    def part(self, start: int, end: int, inputs: Sequence[Input]) -> OnnxModel:
        """Its outputs are the values that are needed later."""
        nodes, later = self.nodes[start:end], {*_reads(self.nodes[end:]), *self.outputs}
        results = [name for node in nodes for name in node.output if name]
        graph = onnx.GraphProto(node=nodes, value_info=self.annotations)
        for input in inputs:
            graph.input.add(name=input.name, type=declared_type(input.dtype, input.sizes, input.container))
        stated = {info.name: info for info in self.annotations}
        # A model needs an output, even if no later node does.
        for name in [name for name in results if name in later] or results:
            graph.output.append(stated.get(name, onnx.ValueInfoProto(name=name)))
        opsets = [onnx.helper.make_opsetid(*pair) for pair in self.opsets.items()]
        proto = onnx.ModelProto(ir_version=onnx.IR_VERSION, graph=graph, opset_import=opsets)
        proto.functions.extend(self.source.proto.functions)
        weights = {name: self.constants[name] for name in _reads(nodes) if name in self.constants}
        weights |= {x.name: x.default for x in inputs if x.default is not None}
        return replace(self.source, proto=proto, weights={}, freeze_initializers=False).with_weights(weights)

    def inner(self, node: onnx.NodeProto, attribute: str | None) -> SourceGraph:
        """The subgraph of `node` under that name, or else the body of the function that it calls."""
        if attribute is not None:
            graph = onnx.helper.get_node_attr_value(node, attribute)
            outer = replace(self, captured=captured_names(node))
            return _graph(outer, graph, [input.name for input in graph.input], {})
        function = functions_of(self.source.proto)[function_key(node)]
        given = [name for name, actual in zip(function.input, node.input) if actual]
        body = onnx.GraphProto(
            node=instantiate(function, node, [name for name in function.input if name not in given]),
            output=[onnx.ValueInfoProto(name=name) for name in function.output[: len(node.output)]],
            value_info=function.value_info,
        )
        outer = replace(self, opsets={**self.opsets, **opsets_of(function)}, constants={}, captured=())
        return _graph(outer, body, function.input, {})


def whole_graph(source: OnnxModel) -> SourceGraph:
    outer = SourceGraph(source, opsets_of(source.proto), (), (), {}, (), (), ())
    signature = source.signature()
    graph = _graph(outer, source.proto.graph, [input.name for input in signature.inputs], source.weights)
    return replace(graph, outputs=signature.outputs)


def _graph(
    outer: SourceGraph, proto: onnx.GraphProto, inputs: Collection[str], weights: Mapping[str, Array]
) -> SourceGraph:
    folder = outer.source.folder
    own = {x.name: tensor_array(x, folder, weights) for x in initializers(proto) if x.name not in inputs}
    visible = ChainMap(dict.fromkeys([*inputs, *own]), dict.fromkeys(outer.captured))
    nodes = []
    for node in sorted_nodes(proto.node, visible):
        if (domain_of(node), node.op_type, *(x.name for x in node.attribute)) == ("", "Constant", "value"):
            own[node.output[0]] = tensor_array(node.attribute[0].t, folder)
        else:
            nodes.append(node)
    defined = {*inputs, *own, *(name for node in nodes for name in node.output)}
    outputs = [output.name for output in proto.output]
    for name in set(outputs) - defined - set(outer.captured):
        raise NetwrightError(f"the output {name!r} is never defined")
    outside = [name for name in outer.captured if name not in defined]
    return SourceGraph(
        outer.source,
        outer.opsets,
        list(inputs),
        [name for name in outside if name not in outer.constants],
        {name: outer.constants[name] for name in outside if name in outer.constants} | own,
        nodes,
        outputs,
        [*proto.value_info, *proto.output],
    )
