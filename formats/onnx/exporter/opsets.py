"""Which opset to write, and how nodes that are written as they came get there from another one."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache

import onnx
from onnx import TensorProto

from netwright.formats.onnx.exporter.element_types import type_name
from netwright.formats.onnx.exporter.graph import Names
from netwright.formats.onnx.exporter.node_upgrade import Facts, Raising
from netwright.formats.onnx.exporter.op_versions import CONVERSIONS, HARMLESS
from netwright.formats.onnx.functions import FunctionKey, function_key, inlined
from netwright.formats.onnx.nodes import domain_of, opsets_of, subgraphs
from netwright.formats.onnx.schemas import NEWEST_OPSET, inferred_types, schema_of
from netwright.ir.op import require

OLDEST_TARGET = 13
DEFAULT_OPSET = 18
"""For a graph that did not come from ONNX."""
_OVERFLOW_IN_18 = ("Softplus", "ReduceLogSumExp")
"""In f16 and that opset alone, ONNX Runtime runs their function bodies, whose exponentials overflow."""


def target_opset(source: int, wanted: int | None) -> int:
    require(source <= NEWEST_OPSET, f"opset {source} is not supported; the newest is {NEWEST_OPSET}")
    if wanted is None:
        return max(source, OLDEST_TARGET) if source else DEFAULT_OPSET
    is_known = isinstance(wanted, int) and OLDEST_TARGET <= wanted <= NEWEST_OPSET
    require(is_known, f"the opset must lie between {OLDEST_TARGET} and {NEWEST_OPSET}, but is {wanted!r}")
    require(wanted >= source, f"the model has opset {source}, which cannot be lowered to {wanted}")
    return wanted


@cache
def _version(op_type: str, opset: int) -> int:
    """That of the op in `opset`, or 0 if there is none."""
    return onnx.defs.get_schema(op_type, opset).since_version if onnx.defs.has(op_type, opset) else 0


def _convert(r: Raising) -> None:
    if r.source > r.target:
        is_same = _version(r.node.op_type, r.source) == _version(r.node.op_type, r.target)
        r.ensure(is_same, "an opset cannot be lowered")
    for version in range(r.source + 1, r.target + 1):
        if conversion := CONVERSIONS.get((r.node.op_type, version)):
            conversion(r)
        elif _version(r.node.op_type, version) == version:
            r.ensure((r.node.op_type, version) in HARMLESS, f"version {version} is not known to give the same")
    if r.source < r.target == 18 and r.node.op_type in _OVERFLOW_IN_18 and r.facts(0).element == TensorProto.FLOAT16:
        r[0] = r.helper("Cast", r[0], to=TensorProto.FLOAT)
        r.then(0, "Cast", to=TensorProto.FLOAT16)
    if r.source < r.target and (schema := schema_of(r.node, r.target)):
        for attribute in r.node.attribute:
            r.ensure(attribute.name in schema.attributes, f"it has no attribute {attribute.name!r} there")
        for position, formal in enumerate(schema.inputs):
            element = r.facts(position).element
            r.ensure(not element or type_name(element) in formal.types, f"it has lost the type of {formal.name!r}")


@dataclass(frozen=True)
class Converter:
    """Brings nodes to the opset `target`, with their subgraphs. It inlines `functions`, which have their own opsets."""

    target: int
    functions: Mapping[FunctionKey, onnx.FunctionProto]
    names: Names
    """Those that are taken, in all graphs."""
    known: ChainMap[str, Facts]

    def nodes(self, nodes: Iterable[onnx.NodeProto], source: int) -> list[onnx.NodeProto]:
        """What takes the place of `nodes`, which are changed."""
        return [new for node in nodes for new in self._node(node, source)]

    def _node(self, node: onnx.NodeProto, source: int) -> list[onnx.NodeProto]:
        if function := self.functions.get(function_key(node)):
            return self.nodes(inlined(function, node, self.names.fresh), opsets_of(function).get("", source))
        for graph in subgraphs(node):
            self._graph(graph, source)
        if domain_of(node):
            return [node]
        node.ClearField("domain")
        if source < self.target:
            self._learn(node, source)
        _convert(raising := Raising(node, source, self.target, self.known, self.names))
        return [*raising.before, node, *raising.after]

    def _graph(self, graph: onnx.GraphProto, source: int) -> None:
        """The shapes that a graph states may be stale, but runtimes insist on its element types."""
        infos = (*graph.input, *graph.value_info, *graph.output)
        stated = {info.name: Facts(info.type.tensor_type.elem_type) for info in infos}
        stated |= {tensor.name: Facts(tensor.data_type) for tensor in graph.initializer}
        nodes = replace(self, known=self.known.new_child(stated)).nodes(list(graph.node), source)
        replacement = onnx.GraphProto(node=nodes)
        graph.ClearField("node")
        graph.MergeFrom(replacement)

    def _learn(self, node: onnx.NodeProto, opset: int) -> None:
        """The element types of the node's outputs, where ONNX can infer them."""
        elements = {name: self.known.get(name, Facts()).element for name in node.input if name}
        if all(elements.values()):
            types = {name: onnx.helper.make_tensor_type_proto(element, None) for name, element in elements.items()}
            inferred = inferred_types(node, opset, types)
            self.known.update({name: Facts(type.tensor_type.elem_type) for name, type in inferred.items() if name})
