"""A fused op has the name of the last node that it replaced. Its parts get the names of the others back."""

from collections.abc import Iterator, Mapping
from functools import cache

from netwright.frontends.onnx.export.graph import Graph, Node
from netwright.frontends.onnx.origin import SourceNode


def _all_nodes(graph: Graph) -> Iterator[Node]:
    for node in graph.nodes:
        for inner in node.graphs.values():
            yield from _all_nodes(inner)
        yield node


def restore_names(graph: Graph, sources: Mapping[str, SourceNode]) -> None:
    nodes = list(_all_nodes(graph))
    places, order, taken = {node.place for node in nodes}, {name: i for i, name in enumerate(sources)}, set[str]()

    @cache
    def replaced_by(place: str) -> list[str]:
        """That node, and those before it that have left no trace of their own. The latest comes first."""
        found, pending = {place}, [place]
        for name in pending:
            new = {each for each in sources[name].producers if each in sources and each not in places} - found
            found |= new
            pending += new
        return sorted(found, key=order.__getitem__, reverse=True)

    for node in reversed(nodes):
        names = replaced_by(node.place) if node.place in sources else ()
        fitting = (name for name in names if sources[name].op_type == node.proto.op_type and name not in taken)
        fallback = f"{node.place}_{node.proto.op_type}" if node.name in taken else node.name
        node.name = next(fitting, fallback)
        taken.add(node.name)
