"""How large and how deep a model is once its functions are inlined, found without inlining them."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import onnx

from netwright.frontends.onnx.functions import domain_of, subgraphs
from netwright.frontends.onnx.ordering import node_name
from netwright.ir import limits
from netwright.runtime.errors import NetwrightError

_Key: TypeAlias = tuple[str, str, str]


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
        return max(sum(node.ByteSize() for body in bodies for node in body), 1)

    def check(self, ops: int) -> None:
        limits.OPS.check(ops)
        if ops > limits.FREE_OPS:
            limits.OPS_PER_BYTE.check(math.ceil((ops - limits.FREE_OPS) / self._bytes))


def check_expansion(graph: onnx.GraphProto, functions: Mapping[_Key, onnx.FunctionProto], limit: OpLimit) -> None:
    _Counter(functions, limit).count(graph.node, _Nesting(), ())


class _Counter:
    def __init__(self, functions: Mapping[_Key, onnx.FunctionProto], limit: OpLimit) -> None:
        self._functions, self._limit = functions, limit
        self._counts: dict[tuple[_Key, _Nesting], int] = {}

    def count(self, nodes: Sequence[onnx.NodeProto], nesting: _Nesting, callers: tuple[_Key, ...]) -> int:
        total = 0
        for node in nodes:
            try:
                total += self._count_node(node, nesting, callers)
                self._limit.check(total)
            except NetwrightError as error:
                error.where = error.where or f"node {node_name(node)!r} ({node.op_type})"
                raise
        return total

    def _count_node(self, node: onnx.NodeProto, nesting: _Nesting, callers: tuple[_Key, ...]) -> int:
        total = 0
        for graph in subgraphs(node):
            inner = _Nesting(
                nesting.calls + 1, nesting.controls + 1, nesting.loops + (node.op_type in ("Loop", "Scan"))
            )
            total += self.count(graph.node, _checked(inner), callers)
        if not self._functions or (key := (domain_of(node), node.op_type, node.overload)) not in self._functions:
            return total + 1
        if key in callers:
            cycle = " -> ".join(name for _, name, _ in (*callers[callers.index(key) :], key))
            raise NetwrightError(f"the function {node.op_type!r} calls itself: {cycle}")
        inner = _checked(nesting._replace(calls=nesting.calls + 1))
        if (key, inner) not in self._counts:
            self._counts[key, inner] = self.count(self._functions[key].node, inner, (*callers, key))
        return total + max(self._counts[key, inner], 1)


def _checked(nesting: _Nesting) -> _Nesting:
    limits.LOOP_NESTING.check(nesting.loops)
    limits.CONTROL_NESTING.check(nesting.controls)
    limits.CALL_NESTING.check(nesting.calls)
    return nesting
