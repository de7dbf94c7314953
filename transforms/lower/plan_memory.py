"""One arena for a function's temporary buffers, shared between those whose lifetimes do not overlap.

Large buffers are placed first, each in the lowest gap that fits. That is done with a guess for each
dynamic size and fixes only which buffer lies above which; the offsets themselves are computed at run time.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import reduce

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr, MemRefType, ModuleOp, NoneAttr, i8, i64
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator

from netwright.ir.functions import defined_functions
from netwright.ir.nests import VIEW_OPS, element_type_of, shape_of
from netwright.ir.types import builtin_shape, dtype_of
from netwright.transforms.lower.indices import Index, IndexBuilder, dynamic

ALIGNMENT = 64
GUESSED_SIZE = 32


@dataclass(eq=False)
class _Buffer:
    alloc: memref.AllocOp
    first_use: int | None = None
    last_use: int = 0
    neighbours: list["_Buffer"] = field(default_factory=list)
    """The buffers that are alive at the same time."""
    guessed_start: int | None = None

    def __post_init__(self) -> None:
        self.shape = shape_of(self.alloc.memref)
        self.item_size = dtype_of(element_type_of(self.alloc.memref)).itemsize
        count = math.prod(GUESSED_SIZE if size == DYNAMIC_INDEX else size for size in self.shape)
        self.guessed_bytes = max(-(-count * self.item_size // ALIGNMENT), 1) * ALIGNMENT

    def bytes(self, indices: IndexBuilder) -> Index:
        fixed = self.item_size * math.prod(size for size in self.shape if size != DYNAMIC_INDEX)
        exact = indices.product([fixed, *self.alloc.dynamic_sizes])
        if fixed % ALIGNMENT == 0:
            return exact
        return indices.mul(indices.floordiv(indices.add(exact, ALIGNMENT - 1), ALIGNMENT), ALIGNMENT)


def _temporaries(block: Block) -> list[_Buffer]:
    """The buffers that never leave the function, and whose sizes are known before the first of them."""
    owners: dict[SSAValue, _Buffer] = {}
    escaped: set[_Buffer] = set()
    too_late: set[SSAValue] = set()
    for time, top in enumerate(block.ops):
        if isinstance(top, memref.AllocOp):
            owners[top.memref] = _Buffer(top)
            is_plain = isinstance(top.memref.type.layout, NoneAttr)
            if not (is_plain and too_late.isdisjoint(top.dynamic_sizes)):
                escaped.add(owners[top.memref])
        elif owners:
            too_late.update(top.results)
        for op in top.walk():
            for buffer in [owners[operand] for operand in op.operands if operand in owners]:
                buffer.first_use = time if buffer.first_use is None else buffer.first_use
                buffer.last_use = time
                if isinstance(op, VIEW_OPS):
                    owners[op.results[0]] = buffer
                elif _may_keep_an_operand(op):
                    escaped.add(buffer)
    return [b for b in dict.fromkeys(owners.values()) if b not in escaped and b.first_use is not None]


def _may_keep_an_operand(op: Operation) -> bool:
    gives_buffers = any(isinstance(type, MemRefType) for type in op.result_types)
    return gives_buffers or op.has_trait(IsTerminator) or isinstance(op, memref.DeallocOp)


def _guess_layout(buffers: list[_Buffer]) -> None:
    alive: list[_Buffer] = []
    for buffer in sorted(buffers, key=lambda buffer: buffer.first_use or 0):
        alive = [other for other in alive if other.last_use >= (buffer.first_use or 0)]
        for other in alive:
            buffer.neighbours.append(other)
            other.neighbours.append(buffer)
        alive.append(buffer)
    for buffer in sorted(buffers, key=lambda buffer: -buffer.guessed_bytes):
        start = 0
        taken = [
            (other.guessed_start, other.guessed_bytes) for other in buffer.neighbours if other.guessed_start is not None
        ]
        for other_start, other_bytes in sorted(taken):
            if start + buffer.guessed_bytes <= other_start:
                break
            start = max(start, other_start + other_bytes)
        buffer.guessed_start = start


class _Offsets:
    """Offset arithmetic that leaves out of a maximum what is known to lie below another of its arguments."""

    def __init__(self, indices: IndexBuilder) -> None:
        self.indices = indices
        self.below: defaultdict[Index, set[Index]] = defaultdict(set)

    def highest(self, ends: list[Index]) -> Index:
        literal = max((end for end in ends if isinstance(end, int)), default=0)
        candidates: list[Index] = [*dict.fromkeys(dynamic(ends)), *([literal] if literal else [])]
        needed = [end for end in candidates if not any(end in self.below[other] for other in candidates)]
        return reduce(self.indices.max, needed or [0])

    def stack(self, size: Index, ends: list[Index]) -> tuple[Index, Index]:
        """The start and end of `size` bytes above all of `ends`."""
        start = self.highest(ends)
        end = self.indices.add(start, size)
        if isinstance(end, SSAValue) and end is not start:
            self.below[end].update(ends, *(self.below[other] for other in ends))
        return start, end


def _plan(block: Block) -> None:
    buffers = _temporaries(block)
    if not buffers:
        return
    _guess_layout(buffers)
    first = next(op for op in block.ops if isinstance(op, memref.AllocOp))
    indices = IndexBuilder(lambda op: block.insert_op_before(op, first))
    offsets = _Offsets(indices)
    starts: dict[_Buffer, SSAValue] = {}
    ends: dict[_Buffer, Index] = {}
    for buffer in sorted(buffers, key=lambda buffer: buffer.guessed_start or 0):
        under = [ends[other] for other in buffer.neighbours if other in ends]
        start, ends[buffer] = offsets.stack(buffer.bytes(indices), under)
        starts[buffer] = indices.value(start)
    total = [offsets.highest(list(ends.values()))]
    arena = memref.AllocOp(dynamic(total), [], MemRefType(i8, builtin_shape(total)), IntegerAttr(ALIGNMENT, i64))
    arena.memref.name_hint = "arena"
    block.insert_op_before(arena, first)
    for buffer, offset in starts.items():
        view = memref.ViewOp(arena, offset, buffer.alloc.dynamic_sizes, buffer.alloc.memref.type)
        view.location = buffer.alloc.location
        Rewriter.replace_op(buffer.alloc, view)
    assert block.last_op is not None
    block.insert_op_before(memref.DeallocOp.get(arena), block.last_op)


@dataclass(frozen=True)
class PlanMemory(ModulePass):
    """Place temporary buffers in one arena, reusing memory by lifetime."""

    name = "plan-memory"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in defined_functions(op):
            # A region has an arena of its own. Those of nests hold no buffers.
            for region in [r for each in function.walk() for r in each.regions if len(r.blocks) == 1]:
                _plan(region.block)
