"""Writing ops by their export rules. This is what a rule sees.

    @onnx_export
    def my_op(w: GraphWriter, op: MyOp) -> Wire | None:
        return w.compute("Softplus", op.x)

A rule gives the op's results as wires, or as new `nn` ops, which are written in turn. If it gives None, the rule of a
base class is asked, and at last the op's `decompose`. A rule may skip the op that made an operand, and read that op's
operands: nodes that nothing reads are removed.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

import onnx
from xdsl.dialects.builtin import NameLoc, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.exporter.graph import ExportedFunction, ExportedGraph, ExportedNode, Wire
from netwright.formats.onnx.exporter.node_writer import FEW, NodeWriter, Operand
from netwright.formats.onnx.exporter.sizes import SizeWriter
from netwright.formats.onnx.functions import FunctionKey
from netwright.formats.onnx.interfaces import onnx_export
from netwright.interpret.interpreter import evaluate_op
from netwright.ir.locations import errors_in
from netwright.ir.op import detached_ops, require
from netwright.ir.own_types import held_as
from netwright.ir.semantics import decompose, is_graph_op, needed_sizes, rebuilt, widens
from netwright.ir.sizes import Size
from netwright.ir.types import TensorSpec, container_of, spec_of
from netwright.ir.values import as_value
from netwright.runtime.arrays import widened
from netwright.support.errors import NetwrightError
from netwright.support.registry import is_ours

Results: TypeAlias = Operand | Sequence[Operand | None] | None


class GraphWriter(NodeWriter):
    def __init__(self, opset: int, source_opset: int, functions: Mapping[FunctionKey, onnx.FunctionProto]) -> None:
        super().__init__(opset)
        self.source_opset, self.functions, self.sizes = source_opset, functions, SizeWriter(self)
        self.opaque: list[Wire] = []
        """What the nodes give that import did not understand."""
        self.callees: dict[FuncOp, ExportedFunction] = {}
        self._wires: dict[SSAValue, Wire] = {}

    def __getitem__(self, operand: Operand) -> Wire:
        if isinstance(operand, Wire):
            return operand
        value = as_value(operand)
        if value not in self._wires:
            for op in detached_ops([value]):
                if not any(result in self._wires for result in op.results) and not self._fold(op):
                    self._write(op)
        return self._wires[value]

    def _fold(self, op: Operation) -> bool:
        """For the new ops of rules, which no pass has seen."""
        arrays = [data.array for x in op.operands if (data := self._wires[x].constant)]
        if not (isinstance(op, nn.TensorOp) and arrays and len(arrays) == len(op.operands) and spec_of(op).is_static):
            return False
        largest = max(array.size for array in arrays)
        if (
            needed_sizes(op)
            or math.prod(spec_of(op).static_shape) > largest
            or (isinstance(op, nn.CastOp) and largest > FEW)
        ):
            return False
        self.bind(op.result, self.constant(evaluate_op(op, arrays)[0]))
        return True

    def bind(self, value: SSAValue, wire: Wire) -> None:
        self._wires[value], wire.container = wire, container_of(value.type)
        if isinstance(value.type, TensorType):
            self.sizes.learn(wire, spec_of(value).shape)

    def held(self, value: SSAValue) -> TensorSpec:
        """The spec of `value` in ONNX, where a plugin's type is the tensor of its conversion."""
        return held_as(value.type, f"value{len(self._wires)}_{getattr(value, 'index', 0)}")

    def as_value(self, wire: Wire, spec: TensorSpec) -> SSAValue:
        """`wire` as an operand for new `nn` ops."""
        (value,) = Block(arg_types=[spec.type]).args
        self._wires[value] = wire
        return value

    def ints(self, sizes: Iterable[Size]) -> Wire:
        """An i64 vector."""
        return self.sizes.vector(tuple(sizes))

    def custom_node(self, op: Operation, kind: str, *operands: Operand | None, **attributes: Any) -> list[Wire]:
        """A node of another domain, whose outputs are the results of `op`. Nothing can infer their types."""
        domain, _, op_type = kind.rpartition(".")
        require(domain, f"a custom node is called like 'com.example.Op', not {kind!r}")
        inputs = [None if operand is None else self[operand] for operand in operands]
        outputs = [Wire(spec.dtype, spec.shape) for spec in map(self.held, op.results)]
        self.add(onnx.helper.make_node(op_type, [], [], domain=domain, **attributes), inputs, outputs)
        return outputs

    def write_block(self, block: Block, arguments: Sequence[Wire]) -> list[Wire]:
        """What the block's terminator takes."""
        for argument, wire in zip(block.args, arguments, strict=True):
            self.bind(argument, wire)
        *ops, terminator = block.ops
        outer = self._place
        for op in ops:
            self._place = op.location.desc.data if isinstance(op.location, NameLoc) else ""
            count = len(self.graph.nodes)
            with errors_in(op):
                self._write(op)
            self._name_after(op, self.graph.nodes[count:])
        self._place = outer
        return [self[value] for value in terminator.operands]

    def _name_after(self, op: Operation, new_nodes: list[ExportedNode]) -> None:
        """The op's name goes to the node or initializer that gives its result, or to a layer before its epilogue."""
        wire = self._wires.get(op.results[0]) if op.results and self._place else None
        layers = [node for node in new_nodes if node.proto.op_type in ("Conv", "Gemm", "MatMul")]
        if wire and layers and isinstance(op, nn.FcOp | nn.ConvOp) and op.has_epilogue:
            layers[0].name = self._place
        elif wire and wire.producer in new_nodes and wire.producer:
            wire.producer.name = self._place
        elif wire and wire.constant and wire.hint == f"{self._place}_constant":
            wire.hint = self._place

    def _write(self, op: Operation) -> None:
        # A plugin's rule comes first, even that for a base class.
        rules = sorted(onnx_export.all_of(op), key=lambda rule: is_ours(rule.__module__))
        results: Results = None if self.source_opset else _without_bf16(op)
        results = results or next((made for rule in rules if (made := rule(self, op)) is not None), None)
        results = _parts_of(op) if results is None else results
        if isinstance(results, Operation):
            results = results.results
        for old, new in zip(op.results, results if isinstance(results, Sequence) else [results], strict=True):
            if new is not None:
                self.bind(old, self[new])

    @contextmanager
    def inside(self, graph: ExportedGraph) -> Iterator[None]:
        """Write into a subgraph. What is written there cannot be used afterwards."""
        outer = self.graph, self._nodes, self.sizes
        self.graph, self._nodes, self.sizes = graph, self._nodes.new_child(), self.sizes.nested()
        try:
            yield
        finally:
            self.graph, self._nodes, self.sizes = outer


def _widened(op: Operation) -> list[Term]:
    wide = rebuilt(op, *(Term(x).widened() for x in op.operands))
    return [Term(new).cast(spec_of(old).dtype) for new, old in zip(wide.results, op.results)]


def _without_bf16(op: Operation) -> list[Term] | None:
    """ONNX Runtime's CPU does little more with bf16 than move it. A model from ONNX keeps its author's choice."""
    kinds = nn.ElementwiseOp | nn.ReduceMaxOp | nn.ReduceMinOp | nn.BroadcastOp | nn.PadOp | nn.ScatterNdOp
    computes = (widens(op) or isinstance(op, kinds)) and not isinstance(op, nn.CastOp | nn.BitcastOp)
    computes = computes and is_ours(type(op).__module__)
    return _widened(op) if computes and "bfloat16" in (spec_of(x).dtype.name for x in op.operands) else None


def _parts_of(op: Operation) -> Results:
    if is_graph_op(op):
        dtypes = [spec_of(operand).dtype for operand in op.operands]
        # The parts of an epilogue are ops in their own right, which a runtime computes well in any type.
        if widens(op) and not isinstance(op, nn.FcOp | nn.ConvOp) and any(widened(each) != each for each in dtypes):
            return _widened(op)
        if (parts := decompose(op)) is not None:
            return parts
    raise NetwrightError(f"ONNX has no form of '{op.name}' like this one")
