"""Building scf loops from Python callbacks, with index arithmetic that is folded and shared."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Self, TypeVar

from xdsl.dialects import scf
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Block, Operation, Region, SSAValue

from netwright.loops.indices import Index, IndexBuilder

_Op = TypeVar("_Op", bound=Operation)


class BlockBuilder:
    """Appends to a block. What an outer builder has computed is reused."""

    def __init__(self, block: Block, outer: BlockBuilder | None = None) -> None:
        self.block = block
        self.indices: IndexBuilder = outer.indices.nested(self.add) if outer else IndexBuilder(self.add)

    def add(self, op: _Op) -> _Op:
        self.block.add_op(op)
        return op

    def loop(
        self,
        bounds: tuple[Index, Index, Index],
        body: Callable[[Self, Index, Sequence[SSAValue]], Sequence[SSAValue] | None],
        initial: Sequence[SSAValue] = (),
    ) -> Sequence[SSAValue]:
        """`body` takes the counter and the carried values, and gives the next ones. A single trip is inlined."""
        start, stop, step = bounds
        if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int) and stop - start <= step:
            return body(self, start, initial) or () if start < stop else initial
        lower, upper, stride = map(self.indices.value, bounds)
        inner = type(self)(Block(arg_types=[IndexType(), *(value.type for value in initial)]), self)
        inner.add(scf.YieldOp(*body(inner, inner.block.args[0], inner.block.args[1:]) or ()))
        return self.add(scf.ForOp(lower, upper, stride, initial, inner.block)).results

    def parallel(
        self, counts: Sequence[Index], body: Callable[..., scf.ReduceOp | None], initial: Sequence[SSAValue] = ()
    ) -> scf.ParallelOp:
        """`body` takes a builder and a counter for each count."""
        zeros, ones = ([self.indices.value(number)] * len(counts) for number in (0, 1))
        uppers, inner = (
            list(map(self.indices.value, counts)),
            type(self)(Block(arg_types=[IndexType()] * len(counts)), self),
        )
        inner.add(body(inner, *inner.block.args) or scf.ReduceOp())
        return self.add(scf.ParallelOp(zeros, uppers, ones, Region(inner.block), initial))

    def only_if(self, condition: SSAValue, body: Callable[[Self], object]) -> None:
        body(inner := type(self)(Block(), self))
        inner.add(scf.YieldOp())
        self.add(scf.IfOp(condition, [], Region(inner.block)))

    def branch(self, condition: SSAValue, *bodies: Callable[[Self], Sequence[SSAValue] | None]) -> Sequence[SSAValue]:
        """What the first of two `bodies` gives if `condition` holds, and otherwise what the second gives."""
        blocks = Block(), Block()
        for block, body in zip(blocks, bodies, strict=True):
            block.add_op(end := scf.YieldOp(*body(type(self)(block, self)) or ()))
        return self.add(scf.IfOp(condition, end.operand_types, Region(blocks[0]), Region(blocks[1]))).results
