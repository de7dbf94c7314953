"""An ONNX graph while it is being written. Nothing in it has its final name until the unused nodes are gone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import onnx

from netwright.formats.onnx.nodes import rename_inside
from netwright.formats.onnx.protos import declared_type
from netwright.ir.constants import Constant
from netwright.ir.sizes import Shape, Size, symbol_name
from netwright.runtime.arrays import OBJECT, Container, DType
from netwright.runtime.signature import declared_name

LARGEST_INLINE = 1024
"""Shape inference reads the values of small constants, so those are in the message. In bytes."""


@dataclass(eq=False)
class Wire:
    """A value of the graph. An opaque op may give one that has no known element type."""

    dtype: DType | None
    shape: Shape | None = None
    """Where the graph must state it."""
    name: str = ""
    """Empty until it is final."""
    hint: str = ""
    producer: ExportedNode | None = None
    constant: Constant | None = None
    container: Container = Container.TENSOR


@dataclass(eq=False)
class ExportedNode:
    proto: onnx.NodeProto
    """The op type and the attributes."""
    inputs: Sequence[Wire | None]
    outputs: Sequence[Wire | None]
    name: str
    place: str
    """The name of the op that the node is written for."""
    graphs: dict[str, ExportedGraph] = field(default_factory=dict)
    captures: dict[str, Wire] = field(default_factory=dict)
    """What the subgraphs in `proto` read from outside, by the names that they know."""
    has_effect: bool = False


@dataclass(eq=False)
class ExportedGraph:
    inputs: list[Wire] = field(default_factory=list)
    nodes: list[ExportedNode] = field(default_factory=list)
    outputs: list[Wire] = field(default_factory=list)
    inner: set[Wire] = field(default_factory=set)
    """What the nodes give, as far as it is no output yet."""

    def prune(self, used: dict[Wire | None, None]) -> None:
        """Remove the nodes that no output needs, and add what the others read to `used`."""
        used.update(dict.fromkeys(self.outputs))
        needed = []
        for node in reversed(self.nodes):
            if _has_effect(node) or any(wire and wire in used for wire in node.outputs):
                needed.append(node)
                used.update(dict.fromkeys([*node.captures.values(), *reversed(node.inputs)]))
                for graph in node.graphs.values():
                    graph.prune(used)
        self.nodes = needed[::-1]

    @property
    def has_effect(self) -> bool:
        return any(map(_has_effect, self.nodes))


def _has_effect(node: ExportedNode) -> bool:
    return node.has_effect or any(graph.has_effect for graph in node.graphs.values())


@dataclass(frozen=True)
class ExportedFunction:
    proto: onnx.FunctionProto
    weights: list[Constant]
    """A function has no initializers, so it takes these as its last inputs."""
    has_effect: bool


class Names:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken, self._counts = set(taken), Counter[str]()

    def fresh(self, wish: str) -> str:
        name = wish
        while name in self._taken:
            self._counts[wish] += 1
            name = f"{wish}_{self._counts[wish]}"
        self._taken.add(name)
        return name


class Printer:
    """Turns graphs into messages, with names that are unique in a whole model or function."""

    def __init__(self, reserved: Iterable[str] = (), size_names: Collection[str] = ()) -> None:
        """Only `size_names`, those of the model's inputs, are stated in types."""
        self._values, self._nodes, self._size_names = Names(reserved), Names(), size_names

    def name(self, wire: Wire | None) -> str:
        if wire and not wire.name:
            wire.name = self._values.fresh(wire.hint or (wire.producer.name if wire.producer else "value"))
        return wire.name if wire else ""

    def info(self, wire: Wire) -> onnx.ValueInfoProto:
        if wire.dtype is None or wire.dtype == OBJECT:
            return onnx.ValueInfoProto(name=self.name(wire))
        shape = None if wire.shape is None else list(map(self._stated, wire.shape))
        return onnx.ValueInfoProto(name=self.name(wire), type=declared_type(wire.dtype, shape, wire.container))

    def _stated(self, size: Size) -> int | str | None:
        if isinstance(size, int):
            return size
        name = declared_name(symbol_name(size) or "")
        return name if name in self._size_names else None

    def add_nodes(self, graph: ExportedGraph, proto: onnx.GraphProto | onnx.FunctionProto) -> None:
        outputs = set(graph.outputs)
        for node in graph.nodes:
            written = proto.node.add()
            written.CopyFrom(node.proto)
            written.name = self._nodes.fresh(node.name)
            written.input[:], written.output[:] = map(self.name, node.inputs), map(self.name, node.outputs)
            rename_inside(written, {old: self.name(wire) for old, wire in node.captures.items()}, self._values.fresh)
            for name, inner in node.graphs.items():
                body = written.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
                body.name = f"{written.name}_{name}"
                body.input.extend(map(self.info, inner.inputs))
                self.add_nodes(inner, body)
                body.output.extend(map(self.info, inner.outputs))
            stated = (wire for wire in node.outputs if wire and wire.shape is not None and wire not in outputs)
            proto.value_info.extend(map(self.info, stated))
