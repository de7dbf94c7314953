"""Writing ONNX nodes. Equal ones are written once, and in an element type that runtimes have."""

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Hashable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike

from netwright.dialects import nn
from netwright.formats.onnx.exporter.element_types import allows, lacking, schema_at, type_code, working_type
from netwright.formats.onnx.exporter.graph import ExportedGraph, ExportedNode, Wire
from netwright.formats.onnx.nodes import kind_of
from netwright.interpret.interpreter import evaluate_op
from netwright.ir.constants import Constant
from netwright.ir.op import Value
from netwright.ir.types import element_type
from netwright.runtime.arrays import I64, Container, DType, bit_width, is_float
from netwright.support.errors import NetwrightError

Operand: TypeAlias = Wire | Value


FEW = 16
"""A constant with more elements keeps its type, since that may be what makes the model small."""


class NodeWriter(ABC):
    def __init__(self, opset: int) -> None:
        self.opset, self.graph = opset, ExportedGraph()
        self._constants: dict[Constant, Wire] = {}
        self._nodes: ChainMap[Hashable, list[Wire]] = ChainMap()
        self._place = ""

    @abstractmethod
    def __getitem__(self, operand: Operand) -> Wire:
        """The wire that carries `operand`."""

    def constant(self, values: ArrayLike | Constant, dtype: DType | None = None) -> Wire:
        """Equal constants are one initializer."""
        data = values if isinstance(values, Constant) else Constant(np.asarray(values, dtype))
        if data not in self._constants:
            self._constants[data] = Wire(data.spec.dtype, hint=f"{self._place or 'a'}_constant", constant=data)
        return self._constants[data]

    def add(self, proto: onnx.NodeProto, inputs: Sequence[Wire | None], outputs: Sequence[Wire | None]) -> ExportedNode:
        """A node that is shared with no other."""
        if kind_of(proto) in ("Div", "Mod") and len(inputs) == 2 and (divisor := inputs[1]) and _holds_a_zero(divisor):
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
        if x.constant and x.constant.array.size <= FEW:
            return self.constant(evaluate_op(nn.CastOp(nn.ConstantOp(data=x.constant), to=to), [x.constant.array])[0])
        for dtype in (source, to):
            if not allows("Cast", self.opset, dtype):
                raise lacking(self.opset, f"{element_type(dtype)} elements", partial(allows, "Cast", dtype=dtype))
        if is_float(source) and not is_float(to) and 1 < bit_width(to) < 8:
            # ONNX rounds to the nearest of such integers.
            x = self.cast(x, I64)
        saturate = 0 if is_float(to) and bit_width(to) == 8 else None
        round_mode = "nearest" if to.name == "float8_e8m0fnu" else None
        return self.node("Cast", x, gives=to, to=type_code(to), saturate=saturate, round_mode=round_mode)

    def add_output(self, wire: Wire) -> Wire:
        """Make `wire` an output of the present graph, which needs a node of its own there for each."""
        if (node := wire.producer) and kind_of(node.proto) in ("Optional", "SequenceEmpty") and not any(node.inputs):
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
