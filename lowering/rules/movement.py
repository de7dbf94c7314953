"""Ops that make or move elements."""

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.ir.sizes import Shape, minimum, never_equal, product
from netwright.ir.types import TensorSpec, spec_of
from netwright.loops.builder import LoopBuilder
from netwright.loops.scalars import Counter, Loop, LoopTensor, SizeValue
from netwright.lowering.interface import lowering
from netwright.runtime import kernels
from netwright.runtime.arrays import I64


@lowering
def lower_constant(b: LoopBuilder, op: nn.ConstantOp) -> LoopTensor:
    return LoopTensor(op.data.spec, op.data)


@lowering
def lower_sizes(b: LoopBuilder, op: nn.SizesOp) -> LoopTensor:
    if op.scalar:
        return b.compute([], SizeValue(I64, op.values[0]))
    sizes = b.empty(TensorSpec(I64, (len(op.values),)))
    for index, size in enumerate(op.values):
        sizes = b.place(b.compute([Loop(1)], SizeValue(I64, size)), sizes, [index])
    return sizes


@lowering
def lower_iota(b: LoopBuilder, op: nn.IotaOp) -> LoopTensor:
    position = Loop(product(op.shape))
    return b.reshape(b.compute([position], Counter(I64, position)), op.shape)


@lowering
def lower_reshape(b: LoopBuilder, op: nn.ReshapeOp, x: LoopTensor) -> LoopTensor:
    if -1 in op.shape:
        # Where the other sizes hold no element, any size would fit, though the type's division has cancelled.
        for size in with_size(spec_of(op).shape, op.shape.index(-1), 1):
            b.sizes.assume_different(size, 0)
    for axis, size in enumerate(op.shape):
        # A symbolic entry that turns out to be 0 copies the input's size, which the type did not foresee.
        if op.allow_zero or size == 0 or x.shape[axis : axis + 1] == (size,) or never_equal(size, 0):
            continue
        if axis < len(x.shape) and b.sizes.depends_on_data(size):
            # It does no harm if the copied size is 0 as well.
            b.sizes.assume_at_least(size, minimum(x.shape[axis], 1))
        else:
            b.sizes.assume_different(size, 0)
    return b.reshape(x, spec_of(op).shape)


@lowering
def lower_transpose(b: LoopBuilder, op: nn.TransposeOp, x: LoopTensor) -> LoopTensor:
    loops = b.loops(x.shape)
    return b.compute([loops[axis] for axis in op.perm], x[*loops])


@lowering
def lower_slice(b: LoopBuilder, op: nn.SliceOp, x: LoopTensor) -> LoopTensor:
    return b.slice(x, op.ranges)


@lowering
def lower_concat(b: LoopBuilder, op: nn.ConcatOp, *parts: LoopTensor) -> LoopTensor:
    whole, axis = b.empty(spec_of(op)), op.axis
    starts: Shape = (0,) * len(whole.shape)
    for part in parts:
        for size, expected in zip(part.shape, with_size(whole.shape, axis, part.shape[axis])):
            b.sizes.assume_equal(size, expected)
        whole = b.place(part, whole, starts)
        starts = with_size(starts, axis, starts[axis] + part.shape[axis])
    return whole


@lowering
def lower_pad(b: LoopBuilder, op: nn.PadOp, x: LoopTensor, value: LoopTensor) -> LoopTensor:
    if (literal := value[()].literal) is not None:
        return b.pad(x, op.low, op.high, literal)
    return b.place(x, b.compute(b.loops(spec_of(op).shape), value[()]), op.low)


@lowering
def lower_update_cache(b: LoopBuilder, op: nn.UpdateCacheOp, *operands: LoopTensor) -> list[LoopTensor]:
    return b.call(kernels.indexing.update_cache, operands, spec_of(op))
