"""Sequences whose length is known at import. They dissolve into their tensors, and leave no op behind."""

from collections.abc import Sequence
from itertools import accumulate

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.frontends.onnx.known import NeedsBinding
from netwright.frontends.onnx.node import Node, TensorSequence, rule
from netwright.frontends.onnx.rules.positions import fitted, row
from netwright.ir import limits
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size
from netwright.ir.types import spec_of
from netwright.runtime.arrays import I64


def _sequence(node: Node, tensors: Sequence[Value]) -> TensorSequence:
    require(len({spec_of(x).dtype for x in tensors}) <= 1, "the tensors of a sequence must have one element type")
    return TensorSequence(tuple(node.emit(tensors)))


def _position(node: Node, index: int, length: int, last: int) -> int:
    """Input `index`, counted from the front. Without that input, `last`."""
    positions = node.ints(index, None, [last])
    require(len(positions) == 1, f"expected one position, but got {len(positions)}")
    (position,) = positions
    require(-length <= position <= last, f"position {position} is out of range for a sequence of {length} tensors")
    return position + length if position < 0 else position


@rule("SequenceEmpty", "SequenceConstruct")
def construct(node: Node) -> TensorSequence:
    return _sequence(node, [node[index] for index in range(len(node.inputs))])


@rule("SplitToSequence")
def split(node: Node) -> TensorSequence:
    shape = node.spec().shape
    axis = normalize_axis(node.attribute("axis", 0), len(shape))
    length = shape[axis]
    sizes: list[Size]
    if node.optional(1) and node.spec(1).rank:
        sizes = node.sizes(1)
    elif not isinstance(length, int):
        raise NeedsBinding("the length of the sequence would depend on a symbolic size")
    elif not node.optional(1) and not node.attribute("keepdims", 1):
        limits.PARTS.check(length)
        return _sequence(node, [row(node[0], index, axis) for index in range(length)])
    else:
        (step,) = node.ints(1, None, [1])
        require(step > 0, f"the size of the parts must be positive, but is {step}")
        limits.PARTS.check(-(-length // step))
        sizes = [min(step, length - start) for start in range(0, length, step)]
    whole = fitted("the input", node[0], with_size(shape, axis, sum(sizes)))
    return _sequence(node, [nn.slice_axis(whole, axis, *part) for part in zip(accumulate([0, *sizes]), sizes)])


@rule("SequenceLength", reads_sequence=True)
def length(node: Node) -> Value:
    return nn.constant(len(node.sequence), I64)


@rule("SequenceAt", reads_sequence=True)
def at(node: Node) -> Value:
    tensors = node.sequence
    require(node.optional(1), "the position is missing")
    return tensors[_position(node, 1, len(tensors), len(tensors) - 1)]


@rule("SequenceInsert", reads_sequence=True)
def insert(node: Node) -> TensorSequence:
    tensors = list(node.sequence)
    tensors.insert(_position(node, 2, len(tensors), len(tensors)), node[1])
    return _sequence(node, tensors)


@rule("SequenceErase", reads_sequence=True)
def erase(node: Node) -> TensorSequence:
    tensors = list(node.sequence)
    del tensors[_position(node, 1, len(tensors), len(tensors) - 1)]
    return _sequence(node, tensors)


@rule("ConcatFromSequence", reads_sequence=True)
def concat(node: Node) -> Value:
    tensors: Sequence[Value] = node.sequence
    require(tensors, "the sequence is empty")
    stacks = bool(node.attribute("new_axis", 0))
    axis = normalize_axis(node.attribute("axis"), spec_of(tensors[0]).rank + stacks)
    if stacks:
        tensors = [nn.reshape(x, (*spec_of(x).shape[:axis], 1, *spec_of(x).shape[axis:])) for x in tensors]
    return nn.ConcatOp(*tensors, axis=axis)
