"""Sequences and optionals. Where the tensors of a sequence and a position are known, the tensor is read directly.

Passes gain by seeing those tensors, so such nodes are not kept.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.importer.container_contents import Contents
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.positions import fitted, row
from netwright.formats.onnx.interfaces import onnx_import
from netwright.formats.onnx.protos import dtype_of_code, held_type
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size
from netwright.ir.types import spec_of
from netwright.runtime.arrays import F32, I64, Container
from netwright.support import limits


def _holding(node: Node, op: Value, contents: Contents) -> SSAValue:
    (value,) = node.emit(op)
    node.known.contents[value] = contents
    return value


def _stated(node: Node, shape: Sequence[Size | None] | None) -> dict[str, Any]:
    """The parameters of an op that takes a tensor of this shape out of a container."""
    if shape is None:
        raise NeedsBinding("the rank of the tensors inside is not known")
    sizes = [node.fresh_size("item") if size is None else size for size in shape]
    return {"shape": sizes, "new_sizes": [size for size, known in zip(sizes, shape) if known is None]}


def _sequence(node: Node) -> Contents:
    require(node.spec().container == Container.SEQUENCE, "input 0 must be a sequence")
    return node.known.contents[node[0]]


def _position(node: Node, index: int) -> SSAValue:
    """The last, if the input is left out."""
    (position,) = node.emit(Term(node.optional(index) or nn.constant(-1, I64)).reshape())
    return position


def _known_index(node: Node, position: SSAValue, items: Sequence[SSAValue] | None, beyond: int = 0) -> int | None:
    """Counted from the front. `beyond` is how many places after the last item count too."""
    index = node.known[position].item() if position in node.known else None
    if items is None or not isinstance(index, int):
        return None
    length = len(items)
    require(-length <= index < length + beyond, f"position {index} is out of range for a sequence of {length} tensors")
    return index + length if index < 0 else index


@onnx_import("SequenceEmpty", "SequenceConstruct")
def construct(node: Node) -> Value:
    tensors = node.operands if node.kind == "SequenceConstruct" else []
    dtype = node.spec().dtype if tensors else node.type_attribute("dtype", F32)
    return _holding(node, nn.SequenceOp(*tensors, of=dtype), Contents.of(tensors))


def _known_parts(node: Node, sizes: SSAValue, axis: int, keep_dims: bool) -> list[Value] | None:
    shape = node.spec().shape
    length, listed = shape[axis], node.known[sizes].tolist() if sizes in node.known else None
    if isinstance(listed, int) and isinstance(length, int) and listed > 0 and length <= listed * limits.PARTS.most:
        listed = [min(listed, length - start) for start in range(0, length, listed)]
    if not isinstance(listed, list) or len(listed) > limits.PARTS.most:
        return None
    whole = fitted("the input", node[0], with_size(shape, axis, sum(listed)))
    parts = zip(accumulate([0, *listed]), listed)
    return [Term(whole).slice(axis, start, size) if keep_dims else row(whole, start, axis) for start, size in parts]


@onnx_import("SplitToSequence", keep=False)
def split(node: Node) -> Value:
    shape = node.spec().shape
    axis = normalize_axis(node.attribute("axis", 0), len(shape))
    (sizes,) = node.emit(node.optional(1) or nn.constant(1, I64))
    keep_dims = bool(node.optional(1) or node.attribute("keepdims", 1))
    op = nn.SplitSequenceOp(node[0], sizes, axis=axis, keep_dims=keep_dims)
    if (parts := _known_parts(node, sizes, axis, keep_dims)) is not None:
        return _holding(node, op, Contents.of(node.emit(parts)))
    part = [None if node.optional(1) else 1] * keep_dims
    return _holding(node, op, Contents((*shape[:axis], *part, *shape[axis + 1 :])))


@onnx_import("SequenceLength", takes_containers=True)
def length(node: Node) -> Value:
    items = _sequence(node).items
    return nn.SequenceLengthOp(node[0]) if items is None else nn.constant(len(items), I64)


@onnx_import("SequenceAt", takes_containers=True, keep=False)
def at(node: Node) -> Value:
    require(node.optional(1), "the position is missing")
    contents, position = _sequence(node), _position(node, 1)
    if (index := _known_index(node, position, contents.items)) is not None and contents.items:
        return contents.items[index]
    return nn.SequenceAtOp(node[0], position, **_stated(node, contents.shape))


def inserted(node: Node, sequence: SSAValue, x: SSAValue, position: SSAValue | None = None) -> SSAValue:
    op, contents = nn.SequenceInsertOp(sequence, x, position), node.known.contents[sequence]
    items = list(contents.items or ())
    index = _known_index(node, position, contents.items, beyond=1) if position else len(items)
    joined = contents.joined(Contents(spec_of(x).shape))
    if contents.items is None or index is None or len(items) >= limits.PARTS.most:
        return _holding(node, op, joined)
    return _holding(node, op, Contents(joined.shape, items=(*items[:index], x, *items[index:])))


@onnx_import("SequenceInsert", takes_containers=True, keep=False)
def insert(node: Node) -> Value:
    return inserted(node, node[0], node[1], node.optional(2) and _position(node, 2))


@onnx_import("SequenceErase", takes_containers=True, keep=False)
def erase(node: Node) -> Value:
    contents, position = _sequence(node), _position(node, 1)
    op, items = nn.SequenceEraseOp(node[0], position), contents.items or ()
    if (index := _known_index(node, position, contents.items)) is None:
        return _holding(node, op, contents.outside(()))
    return _holding(node, op, Contents.of(items[:index] + items[index + 1 :]))


def concatenated(node: Node, sequence: SSAValue, axis: int, new_axis: bool) -> Value:
    contents = node.known.contents[sequence]
    require(contents.items != (), "the sequence is empty")
    if contents.shape is None:
        raise NeedsBinding("the rank of the tensors inside is not known")
    axis = normalize_axis(axis, len(contents.shape) + new_axis)
    if contents.items:
        shapes = ((*(shape := spec_of(x).shape)[:axis], *[1] * new_axis, *shape[axis:]) for x in contents.items)
        return nn.ConcatOp(*(Term(x).reshape(*to) for x, to in zip(contents.items, shapes)), axis=axis)
    joined = (*contents.shape[:axis], None, *contents.shape[axis + (not new_axis) :])
    return nn.ConcatSequenceOp(sequence, axis=axis, new_axis=new_axis, **_stated(node, joined))


@onnx_import("ConcatFromSequence", takes_containers=True, keep=False)
def concat(node: Node) -> Value:
    _sequence(node)
    return concatenated(node, node[0], node.attribute("axis"), bool(node.attribute("new_axis", 0)))


def as_optional(node: Node, value: SSAValue) -> SSAValue:
    spec = spec_of(value)
    if Container.OPTIONAL in spec.container:
        return value
    contents = node.known.contents[value].outside(()) if spec.container else Contents(spec.shape)
    return _holding(node, nn.OptionalOp(value, of=spec.dtype, of_sequence=bool(spec.container)), contents)


def unwrapped(node: Node, value: SSAValue) -> SSAValue:
    container, contents = spec_of(value).container, node.known.contents[value]
    if Container.OPTIONAL not in container:
        return value
    if Container.SEQUENCE in container:
        return _holding(node, nn.ValueOfOp(value), contents)
    return node.emit(nn.ValueOfOp(value, **_stated(node, contents.shape)))[0]


@onnx_import("Optional", takes_containers=True)
def optional(node: Node) -> Value:
    if node.optional(0):
        return as_optional(node, node[0])
    container, tensor = held_type(node.attribute("type"))
    op = nn.OptionalOp(of=dtype_of_code(tensor.elem_type), of_sequence=bool(container))
    return _holding(node, op, Contents(is_empty=True))


@onnx_import("OptionalHasElement", takes_containers=True)
def has_element(node: Node) -> Value:
    is_optional = node.optional(0) and Container.OPTIONAL in node.spec().container
    return nn.HasValueOp(node[0]) if is_optional else nn.constant(node.optional(0) is not None)


@onnx_import("OptionalGetElement", takes_containers=True)
def get_element(node: Node) -> Value:
    return unwrapped(node, node[0])
