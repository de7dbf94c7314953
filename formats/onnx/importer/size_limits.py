"""How large and how deep a model is once its functions are inlined, found without inlining them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import onnx

from netwright.formats.onnx.functions import FunctionKey, called_functions, function_key
from netwright.formats.onnx.nodes import all_nodes, node_name, subgraphs
from netwright.support import limits
from netwright.support.errors import NetwrightError


class _Nesting(NamedTuple):
    calls: int = 0
    controls: int = 0
    loops: int = 0


class OpLimit:
    """Functions and unrolled nodes must not make a large graph of a small file."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model

    @cached_property
    def _bytes(self) -> int:
        bodies = (self._model.graph.node, *(function.node for function in self._model.functions))
        return sum(node.ByteSize() for body in bodies for node in body)

    def check(self, ops: int) -> None:
        limits.OPS.check(ops)
        if ops > limits.OPS_PER_BYTE.free and ops > limits.OPS_PER_BYTE.allowance(self._bytes):
            raise limits.OPS_PER_BYTE.exceeded()


def check_no_recursion(graph: onnx.GraphProto, functions: Mapping[FunctionKey, onnx.FunctionProto]) -> None:
    called = called_functions(graph.node, functions)
    calls = {function_key(each): list(map(function_key, all_nodes(each.node))) for each in called}
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        cycle = [name for _, name, _ in reversed(error.args[1])]
        raise NetwrightError(f"the function {cycle[0]!r} calls itself: {' -> '.join(cycle)}") from None


def check_expansion(
    graph: onnx.GraphProto, functions: Mapping[FunctionKey, onnx.FunctionProto], limit: OpLimit
) -> None:
    if functions:
        check_no_recursion(graph, functions)
    _Counter(functions, limit).count(graph.node, _Nesting())


class _Counter:
    def __init__(self, functions: Mapping[FunctionKey, onnx.FunctionProto], limit: OpLimit) -> None:
        self._functions, self._limit = functions, limit
        self._counts: dict[tuple[FunctionKey, _Nesting], int] = {}

    def count(self, nodes: Sequence[onnx.NodeProto], nesting: _Nesting) -> int:
        total = 0
        for node in nodes:
            try:
                total += self._count_node(node, nesting)
                self._limit.check(total)
            except NetwrightError as error:
                error.where = error.where or f"node {node_name(node)!r} ({node.op_type})"
                raise
        return total

    def _count_node(self, node: onnx.NodeProto, nesting: _Nesting) -> int:
        total = 0
        for graph in subgraphs(node):
            inner = _Nesting(
                nesting.calls + 1, nesting.controls + 1, nesting.loops + (node.op_type in ("Loop", "Scan"))
            )
            total += self.count(graph.node, _checked(inner))
        if not self._functions or (key := function_key(node)) not in self._functions:
            return total + 1
        inner = _checked(nesting._replace(calls=nesting.calls + 1))
        if (key, inner) not in self._counts:
            self._counts[key, inner] = self.count(self._functions[key].node, inner)
        return total + max(self._counts[key, inner], 1)


def _checked(nesting: _Nesting) -> _Nesting:
    limits.LOOP_NESTING.check(nesting.loops)
    limits.CONTROL_NESTING.check(nesting.controls)
    limits.CALL_NESTING.check(nesting.calls)
    return nesting
