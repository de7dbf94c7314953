"""Attention is a call of a function on buffers, which equal layers share; see `online_softmax`."""

from collections.abc import Hashable, Sequence

from xdsl.ir import Operation, SSAValue

from netwright.dialects import nn
from netwright.ir.placement import native_target
from netwright.ir.sizes import Shape, always_at_least
from netwright.ir.structure import label
from netwright.ir.types import spec_of
from netwright.loops.buffer_builder import BufferBuilder, arrays_in, axes_of, call_on_buffers, with_arrays
from netwright.loops.builder import LoopBuilder
from netwright.loops.scalars import Load, Loop, LoopTensor, Scalar
from netwright.lowering.interface import LOWERINGS, lowering, lowering_of
from netwright.lowering.online_softmax import Attention, AttentionAxes
from netwright.lowering.rules.elementwise import BODIES
from netwright.runtime.arrays import F32

LONGEST_MASK = 16
"""How many ops of a mask are computed again for each block."""
DEEPEST_HEAD = 1024
"""A task keeps its queries and its results on the stack."""

_MASK_OPS = (
    *(nn.EqualOp, nn.LessOp, nn.LessEqualOp, nn.NotOp, nn.AndOp, nn.OrOp, nn.XorOp, nn.SelectOp, nn.CastOp),
    *(nn.AddOp, nn.SubOp, nn.MulOp, nn.NegOp, nn.AbsOp, nn.MinOp, nn.MaxOp),
)


def _along(loops: Sequence[Loop], shape: Shape) -> list[Loop]:
    """The loops of an operand of `shape` that broadcasts to `loops`."""
    pairs = zip(shape, loops[len(loops) - len(shape) :])
    return [Loop(1) if size == 1 and loop.extent != 1 else loop for size, loop in pairs]


class _Reader:
    """Reads each operand at its source, so that no transpose, repeated head or S x T mask is written to memory."""

    def __init__(self, b: LoopBuilder, op: nn.AttentionOp, axes: AttentionAxes) -> None:
        self.b, self.op, self.axes = b, op, axes
        self.steps: list[Hashable] = []
        """What it has looked through, in order."""

    def array(self, value: SSAValue, loops: Sequence[Loop]) -> Load:
        """Both axes of the matrix remain, and the last stays the last."""
        loops = _along(loops, spec_of(value).shape)
        source = self._source(value, loops)
        if source and source[1][-1:] == loops[-1:] and {self.axes.row, self.axes.key} & {*loops} <= {*source[1]}:
            return self.array(*source)
        return self._load(value, loops)

    def mask(self, value: SSAValue, loops: Sequence[Loop]) -> Scalar:
        loops, maker = _along(loops, spec_of(value).shape), value.owner
        if {self.axes.row, self.axes.key} <= {loop for loop in loops if loop.extent != 1}:
            if source := self._source(value, loops):
                return self.mask(*source)
            if isinstance(maker, _MASK_OPS) and self._can_inline(maker) and self._fits(value, loops):
                self.steps.append(label(maker)[:2])  # type: ignore[index]
                operands = [self.mask(x, loops) for x in maker.operands]
                return operands[0].cast(maker.to) if isinstance(maker, nn.CastOp) else BODIES[type(maker)](*operands)
        element = self._load(value, loops)
        self.steps.append(None if element.literal is None else element.literal.tobytes())
        return element

    def _can_inline(self, maker: Operation) -> bool:
        is_plain = lowering_of(maker) is LOWERINGS.of(maker) and len(self.steps) < LONGEST_MASK
        return is_plain and native_target(self.op) in (None, native_target(maker))

    def _source(self, value: SSAValue, loops: list[Loop]) -> tuple[SSAValue, list[Loop]] | None:
        """What `value` only rearranges, and the loops along that."""
        maker = value.owner
        if not isinstance(maker, nn.TransposeOp | nn.BroadcastOp | nn.ReshapeOp) or not self._fits(value, loops):
            return None
        shape = spec_of(maker.x).shape
        if isinstance(maker, nn.TransposeOp):
            return maker.x, [loops[maker.perm.index(axis)] for axis in range(len(shape))]
        if isinstance(maker, nn.BroadcastOp):
            return maker.x, _along(loops, shape)
        old, new = ([self.b.sizes.literal(n) for n in spec_of(x).shape if n != 1] for x in (maker.x, value))
        # With one size in doubt, the reshape's own check of the count proves it.
        if len(old) != len(new) or sum(a != b for a, b in zip(old, new)) > 1:
            return None
        moving = (loop for loop, size in zip(loops, spec_of(value).shape) if size != 1)
        return maker.x, [Loop(1) if size == 1 else next(moving) for size in shape]

    def _fits(self, value: SSAValue, loops: list[Loop]) -> bool:
        """Whether `value` can be taken to have the extents of `loops`. If so, that is guarded."""
        pairs = [(size, loop.extent) for size, loop in zip(spec_of(value).shape, loops) if size != loop.extent]
        if any(self.b.sizes.depends_on_data(*pair) or always_at_least(1, pair[0]) for pair in pairs):
            return False
        for pair in pairs:
            self.b.sizes.assume_equal(*pair)
        return True

    def _load(self, value: SSAValue, loops: list[Loop]) -> Load:
        x = self.b.stretched(self.b.lowered(value), loops)
        loops = _along(loops, x.shape)
        for size, loop in zip(x.shape, loops):
            self.b.sizes.assume_equal(size, loop.extent)
        return x[*loops]


def _order_of_its_reader(op: nn.AttentionOp) -> Sequence[int]:
    """A result that is only transposed is written that way at once."""
    reader, last = op.result.get_user_of_unique_use(), spec_of(op).rank - 1
    return reader.perm if isinstance(reader, nn.TransposeOp) and reader.perm[-1] == last else range(last + 1)


@lowering
def lower_attention(
    b: LoopBuilder, op: nn.AttentionOp, query: LoopTensor, key: LoopTensor, value: LoopTensor, *_: LoopTensor
) -> LoopTensor:
    spec = spec_of(op)
    if spec.count == 0 or value.shape[-2] == 0:
        return b.full(spec, 0)
    b.sizes.assume_equal(query.shape[-1], key.shape[-1])
    *batch, row, column = loops = b.loops(spec.shape)
    axes = AttentionAxes(batch, row, Loop(value.shape[-2]), Loop(b.sizes.literal(query.shape[-1])), column)
    reader = _Reader(b, op, axes)
    rows_and_columns = (row, axes.depth), (axes.key, axes.depth), (axes.key, column)
    inputs = [reader.array(x, [*batch, *last]) for x, last in zip(op.operands, rows_and_columns)]
    mask = reader.mask(op.mask, [*batch, row, axes.key]) if op.mask else None
    inputs += arrays_in(mask) if mask else []

    depths = axes.depth.extent, column.extent
    has_tasks = native_target(op) and spec.dtype == F32 and all(always_at_least(DEEPEST_HEAD, n) for n in depths)
    build = Attention.in_tasks if has_tasks else Attention.in_batches

    def body(b: BufferBuilder, result: Load, *arrays: Load) -> None:
        inner_mask = mask and with_arrays(mask, dict(zip(inputs, arrays)))
        build(Attention(op, axes, result, arrays[0], arrays[1], arrays[2], inner_mask), b)

    names = [*loops, axes.key, axes.depth]
    layouts = tuple(tuple(names.index(loop) if loop in names else None for loop in axes_of(x)) for x in inputs)
    order = _order_of_its_reader(op)
    kind = label(op)[1:3], tuple(reader.steps), layouts, tuple(order), row.extent != axes.key.extent  # type: ignore[index]
    result = call_on_buffers(b, "attention", kind, body, [loops[axis] for axis in order], inputs)
    return result.tensor if list(order) == sorted(order) else b.compute(loops, result)
