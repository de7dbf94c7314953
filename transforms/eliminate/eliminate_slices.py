"""x[a:][b:] = x[a+b:], and a slice that lies inside one part of a concatenation, or inside a padding, reads that."""

import numpy as np

from netwright.dialects import nn
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.ir.sizes import Size, always_at_least, always_less
from netwright.ir.types import spec_of
from netwright.rewrite.driver import PatternPass
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.patterns import Decline, Pattern, Replacement, constant, ensure, pattern, producer
from netwright.rewrite.replacements import sliced


def _lies_in(span: tuple[Size, Size, int], offset: Size, length: Size) -> bool:
    start, size, step = span
    low, high = (start, start + (size - 1) * step)[:: 1 if step > 0 else -1]
    return always_at_least(low, offset) and always_less(high, offset + length)


@pattern(exact=True)
def slices_compose(outer: nn.SliceOp) -> Replacement:
    inner = producer(outer.x, nn.SliceOp)
    pairs = list(zip(inner.ranges, outer.ranges))
    starts = tuple(start + skipped * step for (start, _, step), (skipped, _, _) in pairs)
    steps = tuple(1 if size == 1 else step * stride for (_, _, step), (_, size, stride) in pairs)
    ensure(all(abs(step) < 2**31 for step in steps), "a step would be too large")
    return sliced(inner.x, starts, outer.sizes, steps)


@pattern(exact=True)
def slice_inside_a_part_reads_that_part(op: nn.SliceOp) -> Replacement:
    concat = producer(op.x, nn.ConcatOp)
    axis = concat.axis
    offset: Size = 0
    for part in concat.operands:
        length = spec_of(part).shape[axis]
        if _lies_in(op.ranges[axis], offset, length):
            return sliced(part, with_size(op.starts, axis, op.starts[axis] - offset), op.sizes, op.steps)
        offset += length
    raise Decline("the slice may span several parts")


@pattern(exact=True)
def slice_inside_the_padding_reads_the_source(op: nn.SliceOp) -> Replacement:
    pad = producer(op.x, nn.PadOp)
    ensure(all(map(_lies_in, op.ranges, pad.low, spec_of(pad.x).shape)), "the slice may reach the padding")
    return sliced(pad.x, tuple(start - low for start, low in zip(op.starts, pad.low)), op.sizes, op.steps)


@pattern(exact=True)
def consecutive_indices_are_a_slice(op: nn.GatherOp) -> Replacement:
    indices, table = constant(op.indices, "the index tensor"), spec_of(op.table)
    length, count = table.shape[op.axis], indices.size
    first = int(indices.flat[0]) if count else -1
    is_run = first >= 0 and np.array_equal(indices.reshape(-1), np.arange(first, first + count))
    ensure(is_run, "the indices do not count up from zero or more")
    ensure(table.is_static and always_at_least(length, first + count), "a size is symbolic, or an index out of range")
    ensure(indices.ndim == 1 or count == length, "it would take both a slice and a reshape")
    starts, sizes = with_size((0,) * table.rank, op.axis, first), with_size(table.shape, op.axis, count)
    return Term(sliced(op.table, starts, sizes)).reshape(*spec_of(op).shape)


@define_pass("eliminate-slices")
class EliminateSlices(PatternPass):
    """Slice the source of a slice, a concatenation or a padding directly, and turn gathers of a range into slices."""

    def patterns(self) -> list[Pattern]:
        return [
            slices_compose,
            slice_inside_a_part_reads_that_part,
            slice_inside_the_padding_reads_the_source,
            consecutive_indices_are_a_slice,
        ]
