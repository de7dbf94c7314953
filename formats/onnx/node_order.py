"""The nodes of a graph, each after those that it needs."""

import heapq
from collections import ChainMap, defaultdict
from collections.abc import Sequence
from typing import Any

import onnx

from netwright.formats.onnx.functions import captured_names
from netwright.support.errors import NetwrightError


def node_name(node: onnx.NodeProto) -> str:
    """A node without a name goes by its first output."""
    return str(node.name or next(filter(None, node.output), node.op_type))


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
