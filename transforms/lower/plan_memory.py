"""One arena for a function's temporary buffers, shared between those whose lifetimes do not overlap.

The plan fixes only which buffer lies above which; the offsets themselves are computed at run time.
A size that comes from data is not known at the start, so the buffers from there on get another arena.
"""

import math
import operator
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice, repeat

from xdsl.context import Context
from xdsl.dialects import arith, cf, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, ModuleOp, NoneAttr, i8, i64
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator

from netwright.ir.functions import ALLOCATES, defined_functions
from netwright.ir.types import builtin_shape, dtype_of
from netwright.loops.arena_layout import Skyline, stacking_order
from netwright.loops.indices import Index, IndexBuilder, as_index, dynamic
from netwright.loops.nests import element_type_of, shape_of
from netwright.rewrite.pass_registry import define_pass

ALIGNMENT = 64
GUESSES, GUESSED_SIZES = 12, (1, 8, 32, 64, 128, 256, 512)
KNOWN_BELOW = 64
"""How many lower offsets are remembered for each. All of them would be quadratic in a tall pile."""

_ARITHMETIC: dict[type[Operation], Callable[[int, int], int]] = {
    arith.AddiOp: operator.add,
    arith.SubiOp: operator.sub,
    arith.MuliOp: operator.mul,
    arith.FloorDivSIOp: lambda a, b: a // (b or 1),
    arith.MaxSIOp: max,
    arith.MinSIOp: min,
    arith.SelectOp: max,  # Between sizes that broadcast.
}


@dataclass(eq=False)
class _Buffer:
    alloc: memref.AllocOp
    first_use: int | None = None
    last_use: int = 0
    may_be_negative: bool = False
    """Whether a guard, which could be about its size, comes only after its arena is allocated."""

    def __post_init__(self) -> None:
        item_size = dtype_of(element_type_of(self.alloc.memref)).itemsize
        self.factor = item_size * math.prod(size for size in shape_of(self.alloc.memref) if size != DYNAMIC_INDEX)

    def bytes(self, indices: IndexBuilder) -> Index:
        exact = indices.product([self.factor, *self.alloc.dynamic_sizes])
        exact = indices.max(exact, 0) if self.may_be_negative else exact
        if self.factor % ALIGNMENT == 0:
            return exact
        return indices.mul(indices.ceildiv(exact, ALIGNMENT, is_signed=True), ALIGNMENT)

    def guessed_bytes(self, guess: "_Guess") -> int:
        exact = self.factor * math.prod(max(guess[size], 1) for size in self.alloc.dynamic_sizes)
        return max(-(-exact // ALIGNMENT), 1) * ALIGNMENT


def _constant(value: SSAValue) -> int | None:
    return number if isinstance(number := as_index(value), int) else None


class _Guess(dict[SSAValue, int]):
    """The value of each index, if those that are not computed from others come from `draw`."""

    def __init__(self, draw: Callable[[], int]) -> None:
        self._draw = draw

    def __missing__(self, wanted: SSAValue) -> int:
        stack = [wanted]  # A sum of sizes can be too long for recursion.
        while stack:
            value = stack.pop()
            op, number = value.owner, _constant(value)
            if isinstance(op, Operation) and type(op) in _ARITHMETIC:
                lhs, rhs = op.operands[-2:]
                if missing := [operand for operand in (lhs, rhs) if operand not in self]:
                    stack += [value, *missing]
                    continue
                number = _ARITHMETIC[type(op)](self[lhs], self[rhs])
            self.setdefault(value, self._draw() if number is None else number)
        return self[wanted]


def _guesses(buffers: list[_Buffer]) -> list[list[int]]:
    draws = random.Random(0)
    guesses = [_Guess(repeat(size).__next__) for size in GUESSED_SIZES]
    guesses += [_Guess(lambda: draws.choice(GUESSED_SIZES)) for _ in range(GUESSES - len(guesses))]
    sizes = (tuple(buffer.guessed_bytes(guess) for buffer in buffers) for guess in guesses)
    return list(map(list, dict.fromkeys(sizes)))


def _temporaries(block: Block) -> list[_Buffer]:
    """The buffers that never leave `block`, in order. Whatever may be one of them, such as a view, keeps it alive."""
    buffers: dict[Operation, _Buffer] = {}
    # An op that allocates or passes buffers on stands for them. Listing them for each would be quadratic in a chain.
    sources: dict[Operation | Block, set[Operation | Block]] = {}
    last_use: dict[Operation | Block, int] = {}
    escaped: set[Operation | Block] = set()
    for time, top in enumerate(block.ops):
        if isinstance(top, memref.AllocOp) and isinstance(top.memref.type.layout, NoneAttr):
            buffers[top], sources[top] = _Buffer(top), set()
        passed_on: set[Operation | Block] = set()
        frees = top is block.last_op
        for op in top.walk():
            used = {operand.owner for operand in op.operands if operand.owner in sources and _is_buffer(operand)}
            for owner in used:
                last_use[owner] = time
                if isinstance(owner, memref.AllocOp) and buffers[owner].first_use is None:
                    buffers[owner].first_use = time
            frees |= isinstance(op, memref.DeallocOp) and not _is_allocated_in(top, op.memref)
            if used and _passes_buffers_on(op):
                passed_on |= used
        if frees:
            escaped |= passed_on
        if passed_on:
            sources[top] = passed_on
    for holder in reversed(sources):
        for source in sources[holder]:
            last_use[source] = max(last_use[source], last_use.get(holder, 0))
        if holder in escaped:
            escaped |= sources[holder]
    used_here = {alloc: buffer for alloc, buffer in buffers.items() if alloc in last_use and alloc not in escaped}
    for alloc, buffer in used_here.items():
        buffer.last_use = last_use[alloc]
    return list(used_here.values())


def _is_allocated_in(op: Operation, buffer: SSAValue) -> bool:
    return isinstance(buffer.owner, memref.AllocOp) and op.is_ancestor(buffer.owner)


def _is_buffer(value: SSAValue) -> bool:
    return isinstance(value.type, MemRefType)


def _passes_buffers_on(op: Operation) -> bool:
    gives_buffers = any(map(_is_buffer, op.results)) and ALLOCATES not in op.attributes
    return gives_buffers or op.has_trait(IsTerminator) or isinstance(op, memref.DeallocOp)


def _can_run_early(op: Operation) -> bool:
    if isinstance(op, arith.FloorDivSIOp):
        return bool(_constant(op.rhs))
    return type(op) in _ARITHMETIC or isinstance(op, arith.ConstantOp | arith.CmpiOp | memref.DimOp)


def _stages(block: Block, buffers: list[_Buffer]) -> Iterator[list[_Buffer]]:
    """Runs of buffers whose sizes are known before the first of the run. Their arithmetic is moved there."""
    by_alloc = {buffer.alloc: buffer for buffer in buffers}
    stage: list[_Buffer] = []
    unknown: set[SSAValue] = set()
    is_past_a_guard = False
    for op in list(block.ops):
        is_known = unknown.isdisjoint(op.operands)
        if isinstance(op, memref.AllocOp) and op in by_alloc:
            if stage and not is_known:
                yield stage
                stage, unknown, is_past_a_guard = [], set(), False
            by_alloc[op].may_be_negative = is_past_a_guard
            stage.append(by_alloc[op])
        if stage and is_known and _can_run_early(op):
            op.detach()
            block.insert_op_before(op, stage[0].alloc)
        elif stage:
            unknown.update(op.results)
            is_past_a_guard |= isinstance(op, cf.AssertOp)
    if stage:
        yield stage


class _Offsets:
    """Offset arithmetic that leaves out of a maximum what is known to lie below another of its arguments."""

    def __init__(self, indices: IndexBuilder) -> None:
        self.indices = indices
        self.below: defaultdict[Index, dict[Index, None]] = defaultdict(dict)

    def highest(self, ends: list[Index]) -> Index:
        literal = max((end for end in ends if isinstance(end, int)), default=0)
        candidates: list[Index] = [*dict.fromkeys(dynamic(ends)), *([literal] if literal else [])]
        lower = set[Index]().union(*(self.below[end] for end in candidates))
        return reduce(self.indices.max, [end for end in candidates if end not in lower] or [0])

    def stack(self, size: Index, ends: list[Index]) -> tuple[Index, Index]:
        """The start and end of `size` bytes above all of `ends`."""
        start = self.highest(ends)
        end = self.indices.add(start, size)
        if isinstance(end, SSAValue) and end is not start:
            known = chain(ends, *(self.below[other] for other in ends))
            self.below[end].update(dict.fromkeys(islice(known, KNOWN_BELOW)))
        return start, end


def _plan(block: Block) -> None:
    if not any(isinstance(op, memref.AllocOp) for op in block.ops):
        return
    buffers, ops = _temporaries(block), list(block.ops)
    for stage in list(_stages(block, buffers)):
        arena = _share_an_arena(block, stage)
        block.insert_op_after(memref.DeallocOp.get(arena), ops[max(buffer.last_use for buffer in stage)])


def _share_an_arena(block: Block, buffers: list[_Buffer]) -> memref.AllocOp:
    lifetimes = [range(buffer.first_use or 0, buffer.last_use + 1) for buffer in buffers]
    skyline, first = Skyline[Index](0), buffers[0].alloc
    indices = IndexBuilder(lambda op: block.insert_op_before(op, first))
    offsets = _Offsets(indices)
    starts: dict[_Buffer, SSAValue] = {}
    for number in stacking_order(lifetimes, _guesses(buffers)):
        start, end = offsets.stack(buffers[number].bytes(indices), skyline.under(lifetimes[number]))
        skyline.cover(lifetimes[number], end)
        starts[buffers[number]] = indices.value(start)
    total = [offsets.highest(skyline.under(range(max(lifetime.stop for lifetime in lifetimes))))]
    arena = memref.AllocOp(dynamic(total), [], MemRefType(i8, builtin_shape(total)), IntegerAttr(ALIGNMENT, i64))
    arena.memref.name_hint = "arena"
    block.insert_op_before(arena, first)
    for buffer, offset in starts.items():
        view = memref.ViewOp(arena, offset, buffer.alloc.dynamic_sizes, buffer.alloc.memref.type)
        view.location = buffer.alloc.location
        Rewriter.replace_op(buffer.alloc, view)
    return arena


@define_pass("plan-memory")
class PlanMemory(ModulePass):
    """Place temporary buffers in one arena, reusing memory by lifetime."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in defined_functions(op):
            # A region has an arena of its own. Those of nests hold no buffers.
            for region in [r for each in function.walk() for r in each.regions if len(r.blocks) == 1]:
                _plan(region.block)
