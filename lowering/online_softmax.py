"""Attention in blocks, as a function on buffers. Its memory does not grow with the number of queries or keys.

    for each block of queries:
        largest, total, mixed = lowest, 0, 0
        for each block of keys, unless all its weights are 0:
            scores = keys @ queries^T, masked
            higher = max(largest, max(scores))
            weights, decay = exp(scores - higher), exp(largest - higher)
            largest, total, mixed = higher, total * decay + sum(weights), mixed * decay + weights^T @ values
        result = mixed / total

The scores have the queries on their last axis. So keys and values are read where they lie, and the maxima and sums
need no step across the lanes of a vector.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from xdsl.dialects import arith, memref
from xdsl.dialects.math import ExpOp, TanhOp
from xdsl.ir import SSAValue

from netwright.dialects import nn
from netwright.loops.buffer_builder import BufferBuilder, Ranges, axes_of, buffer_in, loops_in
from netwright.loops.builder import MAXIMUM, SUM, Reduction
from netwright.loops.indices import Index
from netwright.loops.scalars import Load, Loop, Scalar
from netwright.runtime.arrays import BOOL

TASK_ROWS, TASK_KEYS = 64, 128
"""A block of one head, which stays in the first level of the cache."""
FEW_ROWS, KEYS_FOR_ONE_ROW = 8, 1024
"""Fewer queries than this would leave most lanes empty, and go one at a time."""
BATCH_ROWS, BATCH_SCORES = 256, 256 * 256
"""For each head, where a block spans all heads and each nest is a call from Python."""


@dataclass(frozen=True)
class AttentionAxes:
    batch: Sequence[Loop]
    row: Loop
    key: Loop
    depth: Loop
    column: Loop

    def __iter__(self) -> Iterator[Loop]:
        return iter((*self.batch, self.row, self.key, self.depth, self.column))


@dataclass(frozen=True)
class Attention:
    """`op` on arrays."""

    op: nn.AttentionOp
    axes: AttentionAxes
    result: Load
    query: Load
    key: Load
    value: Load
    mask: Scalar | None

    def part(self, b: BufferBuilder, ranges: Ranges) -> "Attention":
        result, query, key, value = (b.part(x, ranges) for x in (self.result, self.query, self.key, self.value))
        return Attention(self.op, self.axes, result, query, key, value, self.mask and b.parts(self.mask, ranges))

    @property
    def has_cache(self) -> bool:
        """Otherwise there are as many keys as queries."""
        return self.axes.row.extent != self.axes.key.extent

    @property
    def may_be_causal(self) -> bool:
        return self.mask is not None and {self.axes.row, self.axes.key} <= {*loops_in(self.mask)}

    def size(self, b: BufferBuilder, loop: Loop) -> Index:
        return b.size(next(x for x in (self.result, self.value, self.query) if loop in axes_of(x)), loop)

    def in_batches(self, b: BufferBuilder) -> None:
        """Each nest works on all heads."""
        row, key, indices = self.axes.row, self.axes.key, b.indices
        room = {loop: self.size(b, loop) for loop in self.axes}
        rows, height = room[row], indices.max(indices.min(room[row], BATCH_ROWS), 1)
        room |= {row: height, key: indices.max(indices.min(room[key], indices.floordiv(BATCH_SCORES, height)), 1)}

        def block(inner: BufferBuilder, start: Index, _: object) -> None:
            queries = self.part(inner, {row: (start, _length(inner, start, height, rows))})
            _Queries(inner, queries, room, on_stack=False).attend(inner)

        b.loop((0, rows, height), block)

    def in_tasks(self, b: BufferBuilder) -> None:
        """A task is a block of queries of one head."""
        rows = self.size(b, self.axes.row)
        single = partial(self._tasks, 1, KEYS_FOR_ONE_ROW)
        height = min(rows, TASK_ROWS) if isinstance(rows, int) else TASK_ROWS
        # Square blocks follow the diagonal of a causal mask most closely.
        blocks = partial(self._tasks, height, TASK_ROWS if self.may_be_causal else TASK_KEYS)
        if isinstance(rows, int) or not self.has_cache:
            (single if isinstance(rows, int) and rows < FEW_ROWS else blocks)(b)
        else:
            b.branch(b.indices.compare("slt", rows, FEW_ROWS), single, blocks)

    def _tasks(self, height: int, width: int, b: BufferBuilder) -> None:
        row, key = self.axes.row, self.axes.key
        rows, keys, heads = self.size(b, row), self.size(b, key), {loop: self.size(b, loop) for loop in self.axes.batch}
        blocks = b.indices.ceildiv(rows, height) if height > 1 else rows

        def task(b: BufferBuilder, number: Index) -> None:
            number, block = b.indices.divmod(number, blocks)
            start = b.indices.mul(block, height)
            ranges = {row: (start, _length(b, start, height, rows))}
            for loop, count in reversed(heads.items()):
                number, head = b.indices.divmod(number, count)
                ranges[loop] = head, 1
            queries = self.part(b, ranges)
            room = {loop: queries.size(b, loop) for loop in self.axes}
            room |= {row: height, key: min(keys, width) if isinstance(keys, int) else width}
            _Queries(b, queries, room, on_stack=True).attend(b)

        b.parallel([b.indices.product([*heads.values(), blocks])], task)


def _length(b: BufferBuilder, start: Index, step: Index, stop: Index) -> Index:
    """Of the block at `start`. The last may be shorter."""
    is_even = step == 1 or (isinstance(stop, int) and isinstance(step, int) and stop % step == 0)
    return step if is_even else b.indices.min(b.indices.sub(stop, start), step)


@dataclass(frozen=True)
class _Keys:
    key: Load
    value: Load
    mask: Scalar | None
    scores: Load


class _Queries:
    """One block of queries, which goes over the keys. `room` has the largest size of a block along each loop."""

    def __init__(self, b: BufferBuilder, whole: Attention, room: dict[Loop, Index], on_stack: bool) -> None:
        self.whole, self.op, self.axes, self.dtype = whole, whole.op, whole.axes, whole.result.dtype
        *batch, row, key, depth, column = whole.axes
        self.room, self.on_stack, self.rows = room, on_stack, whole.size(b, row)
        self.query, self.mixed = self.scratch(b, *batch, depth, row), self.scratch(b, *batch, row, column)
        self.largest, self.total = self.scratch(b, *batch, row), self.scratch(b, *batch, row)
        self.scores, self.mask = self.scratch(b, *batch, key, row), None
        if whole.mask and whole.may_be_causal and room[row] != 1:
            # It is computed once for the test and for all heads, and in the order of the scores.
            loops = (loop for loop in (*batch, key, row) if loop in loops_in(whole.mask))
            self.mask = self.scratch(b, *loops, like=whole.mask)

    def scratch(self, b: BufferBuilder, *loops: Loop, like: Scalar | None = None) -> Load:
        """For each query, and with room for a whole block of keys. The stack takes only literal sizes."""
        sizes = {loop: self.room[loop] if self.on_stack or loop is not self.axes.row else self.rows for loop in loops}
        memory = b.scratch(like.dtype if like else self.dtype, sizes, self.on_stack)
        return b.part(memory, {self.axes.row: (0, self.rows)})

    def attend(self, b: BufferBuilder) -> None:
        whole, keys, width = self.whole, self.whole.size(b, self.axes.key), self.room[self.axes.key]
        b.set(self.query, whole.query if self.op.scale == 1 else whole.query * self.op.scale)
        self.start(self.keys(b, 0, b.indices.min(keys, width)), b)

        def step(b: BufferBuilder, start: Index, _: object) -> None:
            block = self.keys(b, start, _length(b, start, width, keys))
            if self.mask:
                b.branch(self.is_hidden(block, b), lambda _: None, partial(self.update, block))
            else:
                self.update(block, b)

        b.loop((width, keys, width), step)
        if self.op.zero_rows == "none" and whole.has_cache and not isinstance(keys, int):
            b.only_if(b.indices.compare("eq", keys, 0), lambda b: b.fill(self.total, 1))
        b.set(whole.result, self.mixed / self.divisor(b))

    def keys(self, b: BufferBuilder, start: Index, count: Index) -> _Keys:
        block, used = self.whole.part(b, {self.axes.key: (start, count)}), {self.axes.key: (0, count)}
        mask = block.mask
        if self.mask and block.mask:
            b.set(mask := b.part(self.mask, used), block.mask)
        return _Keys(block.key, block.value, mask, b.part(self.scores, used))

    def weigh(self, block: _Keys, b: BufferBuilder, largest: Load, floor: Scalar | float, total: Load) -> None:
        """Turn the block's scores into weights, and give the `largest` score of each row and its `total`."""
        scores, mask = block.scores, block.mask
        b.reduce(SUM, scores, block.key * self.query)
        score = (scores / cap).apply(TanhOp) * cap if (cap := self.op.softcap) else scores
        if mask is not None:
            score = mask.select(score, self.op.fill) if mask.dtype == BOOL else score + mask
        if score is not scores:
            b.set(scores, score)
        b.reduce(MAXIMUM, largest, scores)
        b.set(largest, largest.maximum(floor))
        b.set(scores, self.power(scores - largest))
        b.reduce(SUM, total, scores)

    def start(self, block: _Keys, b: BufferBuilder) -> None:
        # A finite floor keeps the weight of a score of -inf at 0. The total is then 0, or else at least 1.
        self.weigh(block, b, self.largest, float(np.finfo(self.dtype).min), self.total)
        b.reduce(SUM, self.mixed, block.scores * block.value)

    def update(self, block: _Keys, b: BufferBuilder) -> None:
        higher, added = (self.scratch(b, *axes_of(self.total)) for _ in range(2))
        self.weigh(block, b, higher, self.largest, added)
        b.set(decay := self.largest, self.power(self.largest - higher))
        b.set(self.total, self.total * decay + added)
        b.set(self.mixed, self.mixed * decay)
        b.add_to(self.mixed, block.scores * block.value)
        b.set(self.largest, higher)

    def power(self, x: Scalar) -> Scalar:
        """A row with a NaN may have to be zeroed. All its weights are 0 then, and so is its total."""
        power = x.apply(ExpOp)
        return power.apply(arith.MaxnumfOp, None, None, 0) if self.op.zero_rows in ("nan", "masked") else power

    def divisor(self, b: BufferBuilder) -> Scalar:
        """Where the total is 0, the division makes the NaN of a softmax, and a divisor of 1 makes a zero row."""
        if self.op.zero_rows == "masked" and self.whole.mask:
            is_masked = self.ceiling(b, self.whole.mask).equals(-math.inf)
            b.set(self.total, is_masked.select(self.total.like(1), self.total))
        elif self.op.zero_rows != "none":
            b.set(self.total, self.total.maximum(1))
        return self.total

    def ceiling(self, b: BufferBuilder, mask: Scalar) -> Load:
        """For each row, the most that `mask` adds to a score or puts in its place. It is infinite for a kept one."""
        ceiling = self.scratch(b, *(loop for loop in axes_of(self.total) if loop in loops_in(mask)))
        b.reduce(MAXIMUM, ceiling, mask.select(ceiling.like(math.inf), self.op.fill) if mask.dtype == BOOL else mask)
        return ceiling

    def is_hidden(self, block: _Keys, b: BufferBuilder) -> SSAValue:
        """Whether the block changes nothing: each weight underflows to 0, and no score or value would make a NaN."""
        assert block.mask is not None
        mask, underflow = block.mask, b.number(self.dtype, 2 * math.log(np.finfo(self.dtype).smallest_subnormal))

        def number(b: BufferBuilder, reduction: Reduction, term: Scalar) -> SSAValue:
            b.reduce(reduction, result := self.scratch(b), term)
            return b.add(memref.LoadOp.get(buffer_in(result), [])).res

        def with_any_scores(b: BufferBuilder) -> list[SSAValue]:
            # The sum of all squares is at least twice any product of a query and a key.
            squares = [] if mask.dtype == BOOL else [self.query * self.query, block.key * block.key]
            sums = [number(b, SUM, term) for term in (block.value * 0, *squares)]
            bound = reduce(lambda x, y: b.add(arith.AddfOp(x, y)).result, sums, excess)
            return [b.add(arith.CmpfOp(bound, underflow, "olt")).result]

        excess = number(b, MAXIMUM, self.ceiling(b, mask) - self.largest)
        is_low = b.add(arith.CmpfOp(excess, underflow, "olt")).result
        return b.branch(is_low, with_any_scores, lambda _: [is_low])[0]
