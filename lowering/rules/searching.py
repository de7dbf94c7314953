"""Top-k and non-maximum suppression. Native code keeps the indices of its candidates in a binary heap."""

from collections.abc import Callable
from dataclasses import dataclass

from netwright.dialects import nn
from netwright.ir.sizes import always_at_least
from netwright.ir.types import TensorSpec, spec_of
from netwright.loops.builder import MAXIMUM, MINIMUM, LoopBuilder
from netwright.loops.procedures import Integer, Memory, Procedure, call_procedure, integer
from netwright.loops.scalars import Counter, LoopTensor, Scalar
from netwright.lowering.interface import lowering, native_lowering
from netwright.lowering.rules.cumulative import around
from netwright.lowering.rules.indexing import LONG_ROW, is_worth_compiling
from netwright.runtime.arrays import I32, I64
from netwright.runtime.kernels import searching

SPARSE_CHOICE = 16
"""If more than one in so many elements is wanted, NumPy's vectorised sort is faster than a heap."""


@lowering
def lower_top_k(b: LoopBuilder, op: nn.TopKOp, x: LoopTensor) -> list[LoopTensor]:
    # The kernel reads k, which may be symbolic, from the array that it fills.
    return b.call(searching.top_k, [x], spec_of(op), axis=op.axis, largest=op.largest)


def _precedes(x: Scalar, i: Scalar, y: Scalar, j: Scalar, descending: bool, nan_first: bool) -> Scalar:
    """Whether element `i`, which is `x`, is sorted before element `j`. Equal ones keep their order."""

    def is_before(x: Scalar, y: Scalar) -> Scalar:
        nan, number = (x, y) if nan_first else (y, x)
        return (y < x if descending else x < y) | (~nan.equals(nan) & number.equals(number))

    return is_before(x, y) | (~is_before(y, x) & (i < j))


@dataclass(frozen=True)
class _Heap:
    """Each of its `entries` is above its two children. `at` gives the subscripts of a slot."""

    p: Procedure
    entries: Memory
    at: Callable[[Integer], tuple[Integer, ...]]
    is_above: Callable[[Scalar, Scalar], Scalar]

    def __getitem__(self, slot: Integer) -> Scalar:
        return self.entries[self.at(slot)]

    def __setitem__(self, slot: Integer, entry: Scalar) -> None:
        self.entries[self.at(slot)] = entry

    def sink(self, entry: Scalar, start: Integer, size: Scalar) -> None:
        """Put `entry` in the place of the one at `start`, and let it sink to where it belongs."""
        p = self.p
        slot, end = p.variable(start), p.variable(size)
        with p.repeat(lambda: slot.value * 2 + 1 < end.value):
            left = slot.value * 2 + 1
            right = (left + 1).minimum(size - 1)
            child = self.is_above(self[right], self[left]).select(right, left)
            rises = self.is_above(higher := self[child], entry)
            self[slot.value] = higher
            slot.value, end.value = rises.select(child, slot.value), rises.select(size, 0)
        self[slot.value] = entry

    def arrange(self, size: Scalar) -> None:
        with self.p.loop(parents := size >> 1) as count:
            self.sink(self[parents - 1 - count], parents - 1 - count, size)

    def pop(self, size: Scalar) -> Scalar:
        top = self[0]
        self.sink(self[size - 1], 0, size - 1)
        return top


def _top_k(p: Procedure, y: Memory, x: Memory, largest: bool) -> None:
    """The worst of the best k so far is on top."""
    (batches, length, width), k = x.shape, y.shape[1]
    with p.tasks(batches) as batch, p.loop(width) as column:

        def is_worse(i: Scalar, j: Scalar) -> Scalar:
            return _precedes(x[batch, j, column], j, x[batch, i, column], i, largest, nan_first=largest)

        heap = _Heap(p, y, lambda slot: (batch, slot, column), is_worse)
        with p.loop(k) as i:
            heap[i] = i
        heap.arrange(k)
        worst = p.variable(x[batch, heap[0], column])
        with p.loop(length, k) as i:
            element = x[batch, i, column]
            with p.when(~(element <= worst.value if largest else worst.value <= element)), p.when(is_worse(heap[0], i)):
                heap.sink(i, 0, k)
                worst.value = x[batch, heap[0], column]
        with p.loop(k - 1) as done:
            heap[k - 1 - done] = heap.pop(k - done)


def _arg_max(b: LoopBuilder, x: LoopTensor) -> LoopTensor:
    """The first position of the maximum along the middle axis. Two reductions can be vectorised, and have no branch."""
    outer, i, inner = b.loops(x.shape)
    dtype = I32 if always_at_least(2**31 - 1, i.extent) else I64
    positions = b.compute([i], Counter(I64, i).cast(dtype))
    element = x[outer, i, inner]
    wins = element.equals(b.reduce(MAXIMUM, [outer, inner], [i], element)[outer, inner]) | ~element.equals(element)
    first = b.reduce(MINIMUM, [outer, inner], [i], wins.select(positions[i], MINIMUM.neutral(dtype)))
    return b.compute([outer, inner], first[outer, inner].cast(I64))


def _suits_loops(op: nn.TopKOp) -> bool:
    (k,), shape = op.k, spec_of(op.x).shape
    is_argmax_of_rows = k == 1 and op.axis == len(shape) - 1 and always_at_least(shape[-1], LONG_ROW)
    if not isinstance(k, int) or is_argmax_of_rows or not is_worth_compiling(op):
        return False
    return k <= SPARSE_CHOICE or not always_at_least(SPARSE_CHOICE * k, shape[op.axis])


@native_lowering(_suits_loops)
def top_k_in_loops(b: LoopBuilder, op: nn.TopKOp, x: LoopTensor) -> LoopTensor:
    if not always_at_least(x.shape[op.axis], op.k[0]):
        b.call(searching.check_top_k, [op.k[0], x.shape[op.axis], op.axis])
    rows = around(b, x, op.axis)
    if op.k == (1,) and op.largest:
        return b.reshape(_arg_max(b, rows), spec_of(op).shape)
    y = b.empty(TensorSpec(I64, (rows.shape[0], op.k[0], rows.shape[2])))
    return b.reshape(call_procedure(b, _top_k, [y], rows, largest=op.largest)[0], spec_of(op).shape)


def _suppresses(a: list[Scalar], b: list[Scalar], iou_threshold: Scalar) -> Scalar:
    height, width = ((a[axis + 2].minimum(b[axis + 2]) - a[axis].maximum(b[axis])).maximum(0) for axis in (0, 1))
    shared = height * width
    return iou_threshold < shared / (a[4] + b[4] - shared)


def _suppress(
    p: Procedure,
    boxes: Memory,
    counts: Memory,
    kept: Memory,
    corners: Memory,
    scores: Memory,
    limit: Memory,
    *thresholds: Memory,
) -> None:
    """A class has a row of `boxes`. Its heap shrinks at the front, and its `counts` chosen ones grow from the end.

    `kept` has the corners of those side by side.
    """
    (batches, classes, length), (iou_threshold, *score_threshold) = scores.shape, [x.value for x in thresholds]
    with p.loop(batches) as batch, p.loop(classes) as label:

        def is_better(i: Scalar, j: Scalar) -> Scalar:
            return _precedes(scores[batch, label, i], i, scores[batch, label, j], j, True, nan_first=False)

        heap = _Heap(p, boxes, lambda slot: (batch, label, slot), is_better)
        size, count = p.variable(0), p.variable(0)
        with p.loop(length) as box:
            heap[size.value] = box
            size.value += (score_threshold[0] < scores[batch, label, box]).cast(I64) if score_threshold else 1
        heap.arrange(size.value)
        with p.repeat(lambda: (integer(0) < size.value) & (count.value < limit.value.cast(I64))):
            best = heap.pop(size.value)
            size.value -= 1
            own = [corners[batch, side, best] for side in range(5)]
            with p.when(
                ~p.any(count.value, lambda n: _suppresses([kept[side, n] for side in range(5)], own, iou_threshold))
            ):
                heap[length - 1 - count.value] = best
                for side, number in enumerate(own):
                    kept[side, count.value] = number
                count.value += 1
        counts[batch, label] = count.value


@native_lowering(lambda op: is_worth_compiling(op) and spec_of(op.limit).dtype == I64)
def suppress_in_loops(
    b: LoopBuilder, op: nn.NonMaxSuppressionOp, boxes: LoopTensor, scores: LoopTensor, *scalars: LoopTensor
) -> list[LoopTensor]:
    (batches, classes, length), specs = scores.shape, [spec_of(op)]
    sides = boxes.spec.with_shape([batches, 5, length])
    (corners,) = b.call(searching.box_corners, [boxes, scores, scalars[1]], sides, centered=op.centered)
    outputs = [b.empty(TensorSpec(I64, shape)) for shape in (scores.shape, (batches, classes))]
    kept = b.empty(boxes.spec.with_shape([5, length]))
    *chosen, _ = call_procedure(b, _suppress, [*outputs, kept], corners, scores, *scalars)
    return b.define(op, b.call_allocating(searching.chosen_boxes, chosen, specs, {}), specs)
