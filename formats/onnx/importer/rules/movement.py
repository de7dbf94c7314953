"""Ops that move elements. Their shape operands become size expressions."""

from collections.abc import Sequence
from itertools import accumulate, cycle

from xdsl.ir import Operation

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.conventions import ENDLESS, sliced_range
from netwright.formats.onnx.importer.known_values import NeedsBinding
from netwright.formats.onnx.importer.node import Node
from netwright.formats.onnx.importer.rules.positions import wrapped
from netwright.formats.onnx.interfaces import onnx_import
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axes, normalize_axis
from netwright.ir.sizes import Size, always_at_least, broadcast_shapes, ceildiv, maximum, minimum, never_equal, product
from netwright.ir.types import spec_of
from netwright.runtime.arrays import I64

_LARGEST = 2**31 - 1, 2**63 - 1


def flattened(x: Value, axis: int) -> Value:
    """`x` as a matrix whose rows hold the axes from `axis` on."""
    shape = spec_of(x).shape
    require(-len(shape) <= axis <= len(shape), f"axis {axis} is out of range for rank {len(shape)}")
    return Term(x).reshape(product(shape[:axis]), product(shape[axis:]))


@onnx_import("Flatten")
def flatten(node: Node) -> Value:
    return flattened(node[0], node.attribute("axis", 1))


@onnx_import("Squeeze")
def squeeze(node: Node) -> Value:
    x = node.spec()
    if not (listed := node.ints(1, "axes", None)):
        if not all(size == 1 or never_equal(size, 1) for size in x.shape):
            raise NeedsBinding("without axes, the rank would depend on which symbolic sizes are 1")
        listed = [axis for axis, size in enumerate(x.shape) if size == 1]
    axes = {normalize_axis(axis, x.rank) for axis in listed}
    for axis in axes:
        require(not never_equal(x.shape[axis], 1), f"axis {axis} has size {x.shape[axis]}, not 1")
    return Term(node[0]).reshape(*(size for axis, size in enumerate(x.shape) if axis not in axes))


@onnx_import("Unsqueeze")
def unsqueeze(node: Node) -> Value:
    shape, axes = list(node.spec().shape), node.ints(1, "axes")
    for axis in sorted(normalize_axes(axes, len(shape) + len(axes))):
        shape.insert(axis, 1)
    return Term(node[0]).reshape(*shape)


@onnx_import("Transpose")
def transpose(node: Node) -> Value:
    return nn.TransposeOp(node[0], perm=node.attribute("perm", range(node.spec().rank)[::-1]))


@onnx_import("Expand")
def expand(node: Node) -> Value:
    return Term(node[0]).broadcast(*broadcast_shapes(node.spec().shape, tuple(node.sizes(1))))


@onnx_import("Tile")
def tile(node: Node) -> Value:
    shape, repeats = node.spec().shape, node.sizes(1)
    require(len(repeats) == len(shape), f"there are {len(repeats)} repeats for rank {len(shape)}")
    spaced = Term(node[0]).reshape(*(entry for size in shape for entry in (1, size)))
    copies = spaced.broadcast(*(entry for pair in zip(repeats, shape) for entry in pair))
    return copies.reshape(*(count * size for count, size in zip(repeats, shape)))


@onnx_import("Concat")
def concat(node: Node) -> Value:
    return nn.ConcatOp(*node.operands, axis=normalize_axis(node.attribute("axis"), node.spec().rank))


def _splits_a_symbolic_length(node: Node, ops: Sequence[Operation]) -> bool:
    """Export makes one Split again only of slices whose bounds are numbers."""
    return not isinstance(node.spec().shape[node.attribute("axis", 0)], int) and len(ops) > 1


@onnx_import("Split", keep=_splits_a_symbolic_length)
def split(node: Node) -> list[Value]:
    axis = normalize_axis(node.attribute("axis", 0), node.spec().rank)
    length, count = node.spec().shape[axis], len(node.proto.output)
    require(count and node.attribute("num_outputs", count) == count, "num_outputs is not the number of outputs")
    if not (sizes := node.sizes(1, "split", None)):
        part = ceildiv(length, count)
        # Only since opset 18 may the last part be smaller.
        sizes = [part] * (count - 1) + [length - part * (count - 1) if node.opset >= 18 else part]
    require(len(sizes) == count, f"there are {len(sizes)} sizes for {count} outputs")
    # The reshape is what refuses, at run time, a symbolic length that the sizes do not add up to.
    require(not never_equal(sum(sizes), length), f"the sizes {sizes} do not add up to {length}")
    whole = Term(node[0]).reshape(*with_size(node.spec().shape, axis, sum(sizes)))
    return [whole.slice(axis, start, size) for start, size in zip(accumulate([0, *sizes]), sizes)]


def _ends(node: Node, strides: list[int]) -> list[Size]:
    """To ONNX Runtime, and so to the files made for it, the largest integer is the far end in either direction."""
    if min(strides, default=0) >= 0:
        return node.signed_sizes(2, "ends")
    known = node.known_sizes(node[2])
    if None not in known or len(known) != len(strides):
        ends = node.signed_sizes_of(node[2])
        return [-ENDLESS if step < 0 and end in _LARGEST else end for end, step in zip(ends, cycle(strides))]
    given = Term(node[2]).cast(I64)
    is_largest = nn.OrOp(*(given == largest for largest in _LARGEST))
    turns = nn.AndOp(is_largest, nn.constant([step < 0 for step in strides]))
    return node.signed_sizes_of(nn.SelectOp(turns, nn.constant(-ENDLESS, I64), given))


@onnx_import("Slice")
def slice_(node: Node) -> Value:
    x = node.spec()
    firsts = node.signed_sizes(1, "starts")
    axes = normalize_axes(node.ints(3, "axes", range(len(firsts))), x.rank)
    strides = node.ints(4, None, [1] * len(firsts))
    ends = _ends(node, strides)
    require(len(firsts) == len(ends) == len(axes) == len(strides), "starts, ends, axes and steps differ in length")
    require(0 not in strides, "a step must not be 0")
    starts: list[Size] = [0] * x.rank
    sizes, steps = list(x.shape), [1] * x.rank
    for axis, first, end, step in zip(axes, firsts, ends, strides):
        starts[axis], sizes[axis] = sliced_range(x.shape[axis], first, end, step)
        # With at most one element the step means nothing, and exporters write huge ones.
        steps[axis] = 1 if always_at_least(1, sizes[axis]) else step
    return nn.SliceOp(node[0], starts=starts, sizes=sizes, steps=steps if set(steps) != {1} else ())


@onnx_import("Gather")
def gather(node: Node) -> Value:
    return nn.GatherOp(node[0], node[1], axis=normalize_axis(node.attribute("axis", 0), node.spec().rank))


def _source_of(index: Value, length: Size, mode: str) -> Value:
    if mode == "edge":
        return nn.MinOp(nn.ReluOp(index), Term.of(length - 1))
    if mode == "wrap":
        return wrapped(index, length)
    phase = wrapped(index, 2 * length - 2)
    return nn.MinOp(phase, Term.of(2 * length - 2) - phase)


def _padded_from_itself(x: Value, axis: int, before: Size, after: Size, mode: str) -> Value:
    """Negative amounts are cut off first, so that the padding repeats only what stays."""
    length = spec_of(x).shape[axis] + minimum(before, 0) + minimum(after, 0)
    if length != spec_of(x).shape[axis]:
        x = Term(x).slice(axis, maximum(-before, 0), length)
    before, after = maximum(before, 0), maximum(after, 0)
    if before == after == 0:
        return x
    if mode == "reflect" and always_at_least(length, maximum(before, after) + 1):
        borders = [Term(x).slice(axis, *part).reversed(axis) for part in ((1, before), (length - 1 - after, after))]
    else:
        positions = Term.iota(before) - before, Term.iota(after) + length
        borders = [Term(x).take(Term(_source_of(index, length, mode)), axis) for index in positions]
    return nn.ConcatOp(*borders[:1] * (before != 0), x, *borders[1:] * (after != 0), axis=axis)


@onnx_import("Pad")
def pad(node: Node) -> Value:
    x, mode = node.spec(), node.attribute("mode", "constant")
    require(mode in ("constant", "edge", "reflect", "wrap"), f"the mode {mode!r} is not supported")
    pads, axes = node.signed_sizes(1, "pads"), normalize_axes(node.ints(3, None, range(x.rank)), x.rank)
    require(len(pads) == 2 * len(axes), f"there are {len(pads)} pads for {len(axes)} axes")
    before, after = (
        [dict(zip(axes, side)).get(axis, 0) for axis in range(x.rank)] for side in (pads, pads[len(axes) :])
    )
    if mode != "constant":
        y: Value = node[0]
        for axis in axes:
            y = _padded_from_itself(y, axis, before[axis], after[axis], mode)
        return y
    value = node.optional(2) or nn.constant_like(node.attribute("value", 0), node[0])
    padded = nn.PadOp(
        node[0], Term(value).reshape(), low=[maximum(a, 0) for a in before], high=[maximum(a, 0) for a in after]
    )
    if all(always_at_least(amount, 0) for amount in pads):
        return padded
    sizes = [a + size + b for a, size, b in zip(before, x.shape, after)]
    return nn.SliceOp(padded, starts=[maximum(-amount, 0) for amount in before], sizes=sizes)
