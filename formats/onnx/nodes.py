"""ONNX nodes and their subgraphs: walking, ordering and renaming them."""

import heapq
from collections import ChainMap, Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import onnx

from netwright.support.errors import NetwrightError


def domain_of(proto: onnx.NodeProto | onnx.FunctionProto | onnx.OperatorSetIdProto) -> str:
    return "" if proto.domain == "ai.onnx" else str(proto.domain)


def kind_of(node: onnx.NodeProto) -> str:
    """Such as "Relu" or "com.example.Rope"."""
    return ".".join(filter(None, (domain_of(node), node.op_type)))


def node_name(node: onnx.NodeProto) -> str:
    """A node without a name goes by its first output."""
    return str(node.name or next(filter(None, node.output), node.op_type))


def opsets_of(proto: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {domain_of(entry): entry.version for entry in proto.opset_import}


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    """In an order that does not depend on that of the attributes."""
    holders = (attribute for attribute in node.attribute if attribute.HasField("g") or attribute.graphs)
    for attribute in sorted(holders, key=lambda attribute: attribute.name):
        yield from [attribute.g] if attribute.HasField("g") else attribute.graphs


def all_nodes(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph.node)


def nodes_of_model(model: onnx.ModelProto) -> Iterator[onnx.NodeProto]:
    """Those of its subgraphs and functions too."""
    return all_nodes([*model.graph.node, *(node for function in model.functions for node in function.node)])


def op_counts(model: onnx.ModelProto) -> Counter[str]:
    return Counter(node.op_type for node in nodes_of_model(model))


def _initializers(graph: onnx.GraphProto) -> list[onnx.TensorProto]:
    return [*graph.initializer, *(sparse.values for sparse in graph.sparse_initializer)]


def _defined_in(graph: onnx.GraphProto) -> dict[str, None]:
    given = (value.name for values in (graph.input, _initializers(graph)) for value in values)
    return dict.fromkeys(filter(None, (*given, *(name for node in graph.node for name in node.output))))


def captured_names(node: onnx.NodeProto) -> list[str]:
    """The outer values that the subgraphs of `node` read."""
    names: list[str] = []
    for graph in subgraphs(node):
        own = _defined_in(graph)
        read = [name for inner in graph.node for name in (*inner.input, *captured_names(inner))]
        names += [name for name in (*read, *(output.name for output in graph.output)) if name and name not in own]
    return list(dict.fromkeys(names))


def names_inside(node: onnx.NodeProto) -> set[str]:
    """Of all values that the subgraphs of `node` define or read, at any depth."""
    graphs = (graph for inner in all_nodes([node]) for graph in subgraphs(inner))
    return {*captured_names(node), *(name for graph in graphs for name in _defined_in(graph))}


def rename(node: onnx.NodeProto, names: Mapping[str, str], fresh: Callable[[str], str]) -> None:
    for listed in (node.input, node.output):
        listed[:] = [names.get(name, name) for name in listed]
    rename_inside(node, names, fresh)


def rename_inside(node: onnx.NodeProto, outer: Mapping[str, str], fresh: Callable[[str], str]) -> None:
    """Give the values that the subgraphs of `node` define `fresh` names, and those that they read `outer` ones."""
    for graph in subgraphs(node):
        names = {**outer, **{name: fresh(name) for name in _defined_in(graph)}}
        for values in (graph.input, graph.output, graph.value_info, _initializers(graph)):
            for value in values:
                value.name = names.get(value.name, value.name)
        for inner in graph.node:
            rename(inner, names, fresh)


def sorted_nodes(graph: Sequence[onnx.NodeProto], given: ChainMap[str, Any]) -> list[onnx.NodeProto]:
    """The file's own order wherever that is valid. `given` names the values that no node produces."""
    nodes = list(graph)
    producers: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if name in producers or name in given.maps[0]:
                raise NetwrightError(f"the value {name!r} is defined twice", f"node {node_name(node)!r}")
            producers[name] = index

    users: defaultdict[int, list[int]] = defaultdict(list)
    waiting = [0] * len(nodes)
    for index, node in enumerate(nodes):
        for name in filter(None, (*node.input, *captured_names(node))):
            if name in producers:
                users[producers[name]].append(index)
                waiting[index] += 1
            elif name not in given:
                raise NetwrightError(f"the input {name!r} is never defined", f"node {node_name(node)!r}")

    ready, order = [index for index, count in enumerate(waiting) if not count], []
    while ready:
        index = heapq.heappop(ready)
        order.append(nodes[index])
        for user in users[index]:
            waiting[user] -= 1
            if not waiting[user]:
                heapq.heappush(ready, user)
    for node, count in zip(nodes, waiting):
        if count:
            raise NetwrightError("the node depends on a cycle in the graph", f"node {node_name(node)!r}")
    return order
