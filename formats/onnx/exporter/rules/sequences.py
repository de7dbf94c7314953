"""Sequences and optionals."""

import onnx

from netwright.dialects import nn
from netwright.formats.onnx.exporter.element_types import type_code
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.writer import GraphWriter
from netwright.formats.onnx.interfaces import onnx_export
from netwright.formats.onnx.protos import declared_type
from netwright.ir.op import require
from netwright.ir.types import spec_of
from netwright.runtime.arrays import Container

_PLAIN = {
    nn.SequenceInsertOp: "SequenceInsert",
    nn.SequenceEraseOp: "SequenceErase",
    nn.SequenceAtOp: "SequenceAt",
    nn.SequenceLengthOp: "SequenceLength",
    nn.HasValueOp: "OptionalHasElement",
    nn.ValueOfOp: "OptionalGetElement",
}


def plain(w: GraphWriter, op: nn.ContainerOp) -> Wire:
    return w.node(_PLAIN[type(op)], *op.operands, gives=spec_of(op).dtype)


onnx_export.attach(plain, *_PLAIN)


@onnx_export
def sequence(w: GraphWriter, op: nn.SequenceOp) -> Wire:
    if op.tensors:
        return w.node("SequenceConstruct", *op.tensors)
    return w.node("SequenceEmpty", None, gives=op.of, dtype=type_code(op.of))


@onnx_export
def split_sequence(w: GraphWriter, op: nn.SplitSequenceOp) -> Wire:
    sizes = nn.constant_array(op.sizes)
    if sizes is not None and sizes.tolist() == 1:
        return w.node("SplitToSequence", op.x, axis=op.axis, keepdims=int(op.keep_dims))
    require(op.keep_dims, "ONNX drops the axis only where the size of the parts is the constant 1")
    return w.node("SplitToSequence", op.x, op.sizes, axis=op.axis)


@onnx_export
def concat_sequence(w: GraphWriter, op: nn.ConcatSequenceOp) -> Wire:
    return w.node("ConcatFromSequence", op.sequence, axis=op.axis, new_axis=int(op.new_axis))


@onnx_export
def optional(w: GraphWriter, op: nn.OptionalOp) -> Wire:
    inner = Container.SEQUENCE if op.of_sequence else Container.TENSOR
    stated: onnx.TypeProto | None = None if op.value else declared_type(op.of, None, inner)
    return w.node("Optional", op.value, gives=op.of, type=stated)
