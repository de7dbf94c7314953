"""What an export rule sees.

    @export_rule(MyOp)
    def my_op(w: Writer, op: MyOp) -> Wire | None:
        return w.compute("Softplus", op.x)

A rule gives the op's results as wires, or as new `nn` ops, which are written in turn. If it gives None, the rule that
was registered before it is asked, and at last the op's `decompose`. A rule may skip the op that made an operand, and
read that op's operands: nodes that nothing reads are removed, and equal nodes are written once.
"""

import math
from collections import ChainMap, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any, TypeAlias, TypeVar

import numpy as np
import onnx
from numpy.typing import ArrayLike
from xdsl.dialects.builtin import NameLoc, TensorType
from xdsl.ir import Block, Operation, SSAValue

from netwright.dialects import nn
from netwright.formats.onnx.exporter.elements import allows, schema_at, type_code, working_type
from netwright.formats.onnx.exporter.graph import ExportedGraph, ExportedNode, Wire
from netwright.formats.onnx.exporter.sizes import SizeWriter
from netwright.formats.onnx.functions import FunctionKey
from netwright.formats.onnx.interfaces import onnx_export
from netwright.interpret.interpreter import evaluate_op
from netwright.ir.constants import Constant
from netwright.ir.locations import errors_in
from netwright.ir.op import Value, detached_ops, require
from netwright.ir.semantics import (
    decompose,
    is_graph_op,
    needed_sizes,
    rebuilt,
    widens,
)
from netwright.ir.sizes import Size
from netwright.ir.types import TensorSpec, container_of, element_type, spec_of
from netwright.runtime.arrays import I64, Container, DType, bit_width, is_float, widened
from netwright.support.errors import NetwrightError

__all__ = ["EXPORT_RULES", "GraphWriter", "Operand", "Results", "Wire", "export_rule"]

Operand: TypeAlias = Wire | Value
Results: TypeAlias = Operand | Sequence[Operand | None] | None
_Rule = TypeVar("_Rule", bound=Callable[..., Results])

_FEW = 16
"""A constant with more elements keeps its type, since that may be what makes the model small."""

EXPORT_RULES: defaultdict[type[Operation], list[Callable[..., Results]]] = defaultdict(list)
"""By op class, the latest first. A class also has the rules of its bases."""


def export_rule(*kinds: type[Operation]) -> Callable[[_Rule], _Rule]:
    def register(function: _Rule) -> _Rule:
        for kind in kinds:
            EXPORT_RULES[kind].insert(0, function)
        return function

    return register


class GraphWriter:
    def __init__(self, opset: int, source_opset: int, functions: Mapping[FunctionKey, onnx.FunctionProto]) -> None:
        self.opset, self.source_opset, self.functions = opset, source_opset, functions
        self.graph = ExportedGraph()
        self.sizes = SizeWriter(self)
        self.opaque: list[Wire] = []
        """What the nodes give that import did not understand."""
        self._wires: dict[SSAValue, Wire] = {}
        self._constants: dict[Constant, Wire] = {}
        self._nodes: ChainMap[Hashable, list[Wire]] = ChainMap()
        self._place = ""

    def __getitem__(self, operand: Operand) -> Wire:
        if isinstance(operand, Wire):
            return operand
        value = SSAValue.get(operand)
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
            or (isinstance(op, nn.CastOp) and largest > _FEW)
        ):
            return False
        self.bind(op.result, self.constant(evaluate_op(op, arrays)[0]))
        return True

    def bind(self, value: SSAValue, wire: Wire) -> None:
        self._wires[value], wire.container = wire, container_of(value.type)
        if isinstance(value.type, TensorType):
            self.sizes.learn(wire, spec_of(value).shape)

    def as_value(self, wire: Wire, spec: TensorSpec) -> SSAValue:
        """`wire` as an operand for new `nn` ops."""
        (value,) = Block(arg_types=[spec.type]).args
        self._wires[value] = wire
        return value

    def constant(self, values: ArrayLike | Constant, dtype: DType | None = None) -> Wire:
        """Equal constants are one initializer."""
        data = values if isinstance(values, Constant) else Constant(np.asarray(values, dtype))
        if data not in self._constants:
            self._constants[data] = Wire(data.spec.dtype, hint=f"{self._place or 'a'}_constant", constant=data)
        return self._constants[data]

    def ints(self, sizes: Iterable[Size]) -> Wire:
        """An i64 vector."""
        return self.sizes.vector(tuple(sizes))

    def add(self, proto: onnx.NodeProto, inputs: Sequence[Wire | None], outputs: Sequence[Wire | None]) -> ExportedNode:
        """A node that is shared with no other."""
        if proto.op_type in ("Div", "Mod") and len(inputs) == 2 and (divisor := inputs[1]) and _holds_a_zero(divisor):
            # ONNX Runtime does not load a file with such an initializer, even in a branch that never runs.
            inputs = inputs[0], self.node("Identity", divisor)
        name = "_".join(filter(None, (self._place, proto.op_type)))
        node = ExportedNode(proto, tuple(inputs), tuple(outputs), name, self._place)
        for wire in filter(None, outputs):
            wire.producer = node
            self.graph.inner.add(wire)
        self.graph.nodes.append(node)
        return node

    def nodes(
        self, op_type: str, operands: Sequence[Operand | None], dtypes: Sequence[DType | None], **attributes: Any
    ) -> list[Wire]:
        """The outputs of a pure node. An attribute that is None or empty is left out."""
        schema_at(op_type, self.opset)
        inputs = [None if operand is None else self[operand] for operand in operands]
        while inputs and inputs[-1] is None:
            inputs.pop()
        given = {name: value for name, value in attributes.items() if value is not None and value not in ((), [])}
        proto = onnx.helper.make_node(op_type, [], [], **given)
        key = proto.SerializeToString(), tuple(inputs), len(dtypes)
        if key not in self._nodes:
            self._nodes[key] = [Wire(dtype) for dtype in dtypes]
            self.add(proto, inputs, self._nodes[key])
        return self._nodes[key]

    def node(self, op_type: str, *operands: Operand | None, gives: DType | None = None, **attributes: Any) -> Wire:
        """A pure node with one output, which by default has the element type of the first input."""
        first = operands[0]
        dtype = self[first].dtype if gives is None and first is not None else gives
        return self.nodes(op_type, operands, [dtype], **attributes)[0]

    def custom_node(self, op: Operation, kind: str, *operands: Operand | None, **attributes: Any) -> list[Wire]:
        """A node of another domain, whose outputs are the results of `op`. Nothing can infer their types."""
        domain, _, op_type = kind.rpartition(".")
        require(domain, f"a custom node is called like 'com.example.Op', not {kind!r}")
        inputs = [None if operand is None else self[operand] for operand in operands]
        outputs = [Wire(spec.dtype, spec.shape) for spec in map(spec_of, op.results)]
        self.add(onnx.helper.make_node(op_type, [], [], domain=domain, **attributes), inputs, outputs)
        return outputs

    def compute(
        self, op_type: str, *operands: Operand | None, gives: DType | None = None, data: int = 0, **attributes: Any
    ) -> Wire:
        """Like `node`, but in a wider element type if the op lacks that of input `data`."""
        wires = [None if operand is None else self[operand] for operand in operands]
        dtype = self.dtype(wires[data])
        wide = working_type(op_type, self.opset, dtype, data)
        if wide != dtype:
            kinds = [input.type_str for input in schema_at(op_type, self.opset).inputs]
            kinds += kinds[-1:] * len(wires)
            wires = [self.cast(x, wide) if x and kind == kinds[data] else x for x, kind in zip(wires, kinds)]
        y = self.node(op_type, *wires, gives=wide if gives is None else gives, **attributes)
        return self.cast(y, dtype) if gives is None else y

    def dtype(self, operand: Operand | None) -> DType:
        dtype = None if operand is None else self[operand].dtype
        if dtype is None:
            raise NetwrightError("the element type of an operand is not known")
        return dtype

    def cast(self, operand: Operand, to: DType) -> Wire:
        """As `nn.cast` does it."""
        x, source = self[operand], self.dtype(operand)
        if source == to:
            return x
        if x.constant and x.constant.array.size <= _FEW:
            return self.constant(evaluate_op(nn.CastOp(nn.ConstantOp(data=x.constant), to=to), [x.constant.array])[0])
        for dtype in (source, to):
            require(allows("Cast", self.opset, dtype), f"opset {self.opset} has no {element_type(dtype)} elements")
        if is_float(source) and not is_float(to) and 1 < bit_width(to) < 8:
            # ONNX rounds to the nearest of such integers.
            x = self.cast(x, I64)
        saturate = 0 if is_float(to) and bit_width(to) == 8 else None
        round_mode = "nearest" if to.name == "float8_e8m0fnu" else None
        return self.node("Cast", x, gives=to, to=type_code(to), saturate=saturate, round_mode=round_mode)

    def write_block(self, block: Block, arguments: Sequence[Wire]) -> list[Wire]:
        """What the block's terminator takes."""
        for argument, wire in zip(block.args, arguments, strict=True):
            self.bind(argument, wire)
        *ops, terminator = block.ops
        outer = self._place
        for op in ops:
            self._place, count = (
                op.location.desc.data if isinstance(op.location, NameLoc) else "",
                len(self.graph.nodes),
            )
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
        ours = (rule for kind in type(op).__mro__ for rule in EXPORT_RULES.get(kind, ()))
        rules = chain(onnx_export.all_of(op), ours)
        results = next((made for rule in rules if (made := rule(self, op)) is not None), None)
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

    def add_output(self, wire: Wire) -> Wire:
        """Make `wire` an output of the present graph, which needs a node of its own there for each."""
        if (node := wire.producer) and node.proto.op_type in ("Optional", "SequenceEmpty") and not any(node.inputs):
            # Being empty, it fits any shape. A runtime would hold its other readers to the one that is declared here.
            self.add(deepcopy(node.proto), [], [wire := replace(wire, name="")])
        elif wire not in self.graph.inner:
            wire = self._copy(wire)
        self.graph.inner.remove(wire)
        self.graph.outputs.append(wire)
        return wire

    def _copy(self, wire: Wire) -> Wire:
        copy, op_type = Wire(wire.dtype, container=wire.container), "Identity"
        if wire.container == Container.SEQUENCE and self.opset < 14:
            # Identity takes only tensors there.
            wire, op_type = self.node("SequenceInsert", wire, self.constant(0, wire.dtype)), "SequenceErase"
        self.add(onnx.NodeProto(op_type=op_type), [wire], [copy])
        return copy


def _holds_a_zero(wire: Wire) -> bool:
    return wire.constant is not None and wire.constant.array.dtype.kind in "iu" and not wire.constant.array.all()


def _parts_of(op: Operation) -> Results:
    if is_graph_op(op):
        dtypes = [spec_of(operand).dtype for operand in op.operands]
        # The parts of an epilogue are ops in their own right, which a runtime computes well in any type.
        if widens(op) and not isinstance(op, nn.FcOp | nn.ConvOp) and any(widened(each) != each for each in dtypes):
            wide = rebuilt(op, *map(nn.cast, op.operands, map(widened, dtypes)))
            return [nn.cast(new, spec_of(old).dtype) for new, old in zip(wide.results, op.results)]
        if (parts := decompose(op)) is not None:
            return parts
    raise NetwrightError(f"ONNX has no form of '{op.name}' like this one")
