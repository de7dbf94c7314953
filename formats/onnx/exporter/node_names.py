"""A fused op has the name of one node that it replaced. Its parts get the names of the others back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice

from netwright.formats.onnx.exporter.graph import ExportedGraph, ExportedNode
from netwright.formats.onnx.metadata import SourceNode

FARTHEST = 64
"""How many nodes are searched from each. Many may lie beside one long run of nodes that are gone."""


def _all_nodes(graph: ExportedGraph) -> Iterator[ExportedNode]:
    for node in graph.nodes:
        for inner in node.graphs.values():
            yield from _all_nodes(inner)
        yield node


def restore_names(graph: ExportedGraph, sources: Mapping[str, SourceNode]) -> None:
    nodes = list(_all_nodes(graph))
    places, order = {node.place for node in nodes}, {name: index for index, name in enumerate(sources)}
    producers = {name: [each for each in source.producers if each in sources] for name, source in sources.items()}
    readers: defaultdict[str, list[str]] = defaultdict(list)
    for name, earlier in producers.items():
        for each in earlier:
            readers[each].append(name)

    def traceless(place: str, neighbours: Mapping[str, list[str]]) -> list[str]:
        found, pending = {place}, [place]
        for name in islice(pending, FARTHEST):
            new = [
                each for each in dict.fromkeys(neighbours[name][:FARTHEST]) if each not in places and each not in found
            ]
            found.update(new)
            pending += new
        return sorted(found, key=order.__getitem__)

    @cache
    def replaced_by(place: str) -> list[str]:
        """That node, and those around it that have left no trace of their own. The likeliest comes first."""
        return traceless(place, producers)[::-1] + traceless(place, readers) if place in sources else []

    owners: dict[str, ExportedNode] = {}
    for node in reversed(nodes):
        fitting = (name for name in replaced_by(node.place) if sources[name].op_type == node.proto.op_type)
        if free := next((name for name in fitting if name not in owners), None):
            node.name, owners[free] = free, node
    for node in nodes:
        if owners.get(node.name, node) is not node:
            node.name = f"{node.place}_{node.proto.op_type}"
