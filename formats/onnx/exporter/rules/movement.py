"""Constants, sizes, and ops that move elements."""

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.formats.onnx.exporter.graph import Wire
from netwright.formats.onnx.exporter.rules.attention import attention_with_merged_heads
from netwright.formats.onnx.exporter.sizes import to_expand_by
from netwright.formats.onnx.exporter.writer import GraphWriter, Results
from netwright.formats.onnx.interfaces import onnx_export
from netwright.ir.sizes import Shape, Size, minimum, never_equal, product, static_shape, substitute, symbol_name
from netwright.ir.types import spec_of
from netwright.runtime.arrays import BOOL, F32, I64
from netwright.support.errors import NetwrightError


@onnx_export
def constant(w: GraphWriter, op: nn.ConstantOp) -> Wire:
    return w.constant(op.data)


@onnx_export
def sizes(w: GraphWriter, op: nn.SizesOp) -> Wire:
    return w.sizes.scalar(op.values[0]) if op.scalar else w.ints(op.values)


@onnx_export
def shape(w: GraphWriter, op: nn.ShapeOp) -> Wire:
    return w.node("Shape", op.x, gives=I64)


@onnx_export
def read_sizes(w: GraphWriter, op: nn.ReadSizesOp) -> Wire:
    """An empty tensor of these sizes, so that a runtime too refuses a negative one."""
    wanted = w.node("Concat", Term(op.x).cast(I64).reshape(len(op.sizes)), w.ints([0]), axis=0)
    return w.cast(w.node("ConstantOfShape", wanted, gives=F32), BOOL)


@onnx_export
def iota(w: GraphWriter, op: nn.IotaOp) -> Results:
    if len(op.shape) != 1:
        return Term.iota(product(op.shape)).reshape(*op.shape)
    return w.node("Range", *map(w.sizes.scalar, (0, op.shape[0], 1)))


def _added_ones(short: Shape, long: Shape) -> list[int] | None:
    """The axes of `long` without which it is `short`, if all have size 1."""
    rest, axes = list(short), []
    for axis, size in enumerate(long):
        if rest[:1] == [size]:
            del rest[0]
        elif size == 1:
            axes.append(axis)
        else:
            return None
    return None if rest else axes


def _literal_target(source: Shape, target: Shape) -> list[int] | None:
    """`target` with 0 for the sizes that stay and -1 for one other, if that is right at every size."""
    entries = [
        size if isinstance(size, int) and size else 0 if source[axis : axis + 1] == (size,) else -1
        for axis, size in enumerate(target)
    ]
    others = product(size for size, entry in zip(target, entries) if entry != -1)
    return entries if -1 not in entries or (entries.count(-1) == 1 and never_equal(others, 0)) else None


def _zero_copies_zero(size: Size, copied: Shape) -> bool:
    """Whether a 0 in the place of `size` would come out as 0, although it means a copy."""
    if never_equal(size, 0) or copied == (size,):
        return True
    try:
        return bool(copied) and (name := symbol_name(size)) is not None and substitute(copied[0], {name: 0}) == 0
    except NetwrightError:
        return False


@onnx_export
def reshape(w: GraphWriter, op: nn.ReshapeOp) -> Results:
    if (attention := attention_with_merged_heads(w, op)) is not None:
        return attention
    source, target = spec_of(op.x).shape, spec_of(op).shape
    if source == target:
        return op.x
    if axes := _added_ones(source, target):
        return w.compute("Unsqueeze", op.x, w.ints(axes))
    if axes := _added_ones(target, source):
        return w.compute("Squeeze", op.x, w.ints(axes))
    if (entries := _literal_target(source, target)) is not None:
        return w.compute("Reshape", op.x, w.ints(entries))
    for axis in range(len(source) + 1):
        if target == (product(source[:axis]), product(source[axis:])):
            return w.compute("Flatten", op.x, axis=axis)
    if not op.allow_zero and (static_shape(op.shape) or -1 in op.shape or w.opset < 14):
        return w.compute("Reshape", op.x, w.ints(op.shape))
    if all(_zero_copies_zero(size, source[axis : axis + 1]) for axis, size in enumerate(target)):
        return w.compute("Reshape", op.x, w.ints(target))
    if w.opset >= 14:
        return w.compute("Reshape", op.x, w.ints(target), allowzero=1)
    # Opset 13 has no allowzero. An empty tensor is first made empty on every axis, so that each 0 copies a 0.
    padded = (*source, *[1] * (len(target) - len(source)))
    ends = w.node("Mul", w.ints(padded), w.ints([minimum(product(source), 1)]))
    emptied = w.compute("Slice", Term(op.x).reshape(*padded), w.ints([0] * len(padded)), ends)
    return w.compute("Reshape", emptied, w.ints(target))


@onnx_export
def transpose(w: GraphWriter, op: nn.TransposeOp) -> Results:
    if isinstance(inner := op.x.owner, nn.TransposeOp):
        return nn.TransposeOp(inner.x, perm=[inner.perm[axis] for axis in op.perm])
    return op.x if list(op.perm) == sorted(op.perm) else w.compute("Transpose", op.x, perm=op.perm)


@onnx_export
def broadcast_(w: GraphWriter, op: nn.BroadcastOp) -> Wire:
    source = spec_of(op.x).shape
    padded = (1,) * (len(op.shape) - len(source)) + source
    needed = tuple(map(to_expand_by, padded, op.shape))
    is_cheaper = static_shape(needed) is None and w.sizes.is_one_node(op.shape)
    return w.compute("Expand", op.x, w.ints(op.shape if is_cheaper else needed))


@onnx_export
def concat(w: GraphWriter, op: nn.ConcatOp) -> Wire:
    return w.compute("Concat", *op.operands, axis=op.axis)


@onnx_export
def pad(w: GraphWriter, op: nn.PadOp) -> Results:
    return w.compute("Pad", op.x, w.ints(op.low + op.high), op.value) if op.low else op.x
