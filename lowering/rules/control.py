"""Branches and loops become `scf` ops on tensors. Ops with a library kernel become calls."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import IndexType, UnitAttr
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from netwright.dialects import kept, nn
from netwright.ir.functions import FIXED_SIZES
from netwright.ir.placement import native_target
from netwright.ir.sizes import Size, maximum, minimum, symbol, symbol_name
from netwright.ir.types import TensorSpec, is_own_type, spec_of, symbols_of
from netwright.loops.builder import LoopBuilder
from netwright.loops.cursor import builtin_type
from netwright.loops.scalars import LoopTensor, constant_op
from netwright.lowering.interface import lowering
from netwright.runtime.arrays import BOOL, I64
from netwright.runtime.kernels import sequences

_WITHOUT_CODE = (nn.ConstantOp, nn.ReshapeOp, nn.SliceOp, nn.ConcatOp, nn.SizesOp, nn.GatherOp)
CHUNK_ELEMENTS, CHUNK_TRIPS = 1 << 18, 256
_Carry: TypeAlias = Callable[..., Sequence[SSAValue]]


class _Chunked(LoopTensor):
    """A sequence whose loop gathers the new items, and appends them a chunk at a time."""


@lowering
def lower_kernel_op(b: LoopBuilder, op: nn.KernelOp, *operands: LoopTensor) -> list[LoopTensor]:
    specs = [spec_of(result) for result in op.results]
    results = b.define(op, b.call_allocating(op.kernel, operands, specs, op.keywords), specs)
    for result in results:
        for axis, size in enumerate(result.shape):
            if not isinstance(size, int) and symbol_name(size) not in op.new_symbols:
                b.assume_axis(result, axis)
    return results


def _only_grows(x: SSAValue) -> bool:
    """Whether a loop carries the sequence `x` just to append to it. That needs no copy in each trip."""
    op = x.get_user_of_unique_use()
    if not (isinstance(x, BlockArgument) and isinstance(op, nn.SequenceInsertOp) and op.position is None):
        return False
    loop = x.block.parent_op()
    uses = [(use.operation, use.index) for use in op.result.uses if not isinstance(use.operation, nn.SequenceLengthOp)]
    is_handed_on = uses == [(x.block.last_op, x.index + isinstance(loop, nn.WhileOp))]
    return isinstance(loop, nn.LoopOp | nn.WhileOp) and is_handed_on


def _on_sequence(
    b: LoopBuilder, kernel: Callable[..., object], sequence: LoopTensor, *others: LoopTensor
) -> LoopTensor:
    return LoopTensor(sequence.spec, *b.call_allocating(kernel, [sequence, *others], [sequence.spec], {}))


@lowering
def lower_sequence_insert(b: LoopBuilder, op: nn.SequenceInsertOp, *operands: LoopTensor) -> list[LoopTensor]:
    if isinstance(operands[0], _Chunked):
        return [operands[0]]
    if _only_grows(op.sequence):
        return [_on_sequence(b, sequences.sequence_grow, *operands)]
    return lower_kernel_op(b, op, *operands)


def _starts(b: LoopBuilder, body: Region, initial: Sequence[LoopTensor]) -> list[LoopTensor]:
    pairs = zip(initial, body.block.args)
    return [_on_sequence(b, sequences.sequence_to_grow, x) if _only_grows(carried) else x for x, carried in pairs]


def _handed_over(
    b: LoopBuilder, op: nn.ControlOp, values: Sequence[LoopTensor], specs: Sequence[TensorSpec]
) -> list[SSAValue]:
    """`values` in the types of `specs`, as a region's border needs them."""
    return [b.conform(value, spec, except_for=op.new_symbols) for value, spec in zip(values, specs, strict=True)]


@lowering
def lower_if(b: LoopBuilder, op: nn.IfOp, condition: LoopTensor) -> list[LoopTensor]:
    specs, test = [spec_of(result) for result in op.results], b.element(condition)
    branches = [Block(), Block()]
    for branch, region in zip(branches, op.regions):
        with b.inside(branch):
            b.insert(scf.YieldOp(*_handed_over(b, op, b.lower_block(region.block, []), specs)))
    branching = scf.IfOp(test, list(map(builtin_type, specs)), Region(branches[0]), Region(branches[1]))
    return b.define(op, b.insert(branching).results, specs)


@lowering
def lower_kept_node(b: LoopBuilder, op: kept.KeptNodeOp, *operands: LoopTensor) -> list[LoopTensor]:
    specs = [spec_of(result) for result in op.results]
    return b.define(op, _handed_over(b, op, b.lower_block(op.meaning.block, operands), specs), specs)


def _inserted(b: LoopBuilder, op: nn.LoopOp | nn.WhileOp, loop: Operation) -> Sequence[SSAValue]:
    if not op.new_sizes and not any(map(is_own_type, op.result_types)):
        loop.attributes[FIXED_SIZES] = UnitAttr()
    return b.insert(loop).results


def _chunked_rows(b: LoopBuilder, op: nn.LoopOp | nn.WhileOp) -> dict[int, SSAValue]:
    """What a loop of native ops appends to each of its sequences, if that is all that keeps it in Python."""
    inserts = {x.index: x.get_user_of_unique_use() for x in op.body.block.args if spec_of(x).container}
    work = [x for x in op.body.walk() if x not in inserts.values() and x.results]
    if (
        op.new_sizes
        or not any(map(native_target, work))
        or not all(native_target(x) or isinstance(x, _WITHOUT_CODE) for x in work)
    ):
        return {}
    rows = {
        index: insert.operands[1]
        for index, insert in inserts.items()
        if insert and _only_grows(op.body.block.args[index]) and insert.results[0].has_one_use()
    }
    are_known = all(map(b.sizes.is_defined, symbols_of(row.type for row in rows.values())))
    return rows if are_known and len(rows) == len(inserts) else {}


class _Chunk:
    """For so many `trips` of a loop, a tensor stands in for each sequence that only grows by one of `rows`."""

    def __init__(
        self, b: LoopBuilder, op: nn.LoopOp | nn.WhileOp, rows: dict[int, SSAValue], trips: Size, starts: list[SSAValue]
    ) -> None:
        self.b, self.op, self.rows, self.specs = b, op, rows, [spec_of(result) for result in op.results]
        self.sequences = {index: _Chunked(self.specs[index], starts[index]) for index in rows}
        for index, row in rows.items():
            self.specs[index] = spec_of(row).with_shape([trips, *spec_of(row).shape])
        self.starts = [b.value(b.empty(self.specs[i])) if i in rows else x for i, x in enumerate(starts)]

    def trip(self, counter: Size, values: Sequence[SSAValue]) -> tuple[list[LoopTensor], list[SSAValue]]:
        """The condition, if the body gives one, and the next values."""
        b, body, skipped = self.b, self.op.body.block, isinstance(self.op, nn.WhileOp)
        state = b.define(self.op, values, self.specs)
        yielded = b.lower_block(body, [self.sequences.get(i, x) for i, x in enumerate(state[: len(body.args)])])
        updated = yielded[skipped:]
        for index in (*self.rows, *range(len(body.args), len(state))):
            row = b.lowered(self.rows[index]) if index in self.rows else updated[index]
            updated[index] = b.place(b.reshape(row, (1, *row.shape)), state[index], (counter,) + (0,) * row.spec.rank)
        return yielded[:skipped], _handed_over(b, self.op, updated, self.specs)

    def results(self, trips: Size, values: Sequence[SSAValue]) -> list[SSAValue]:
        results = list(values)
        for index, sequence in self.sequences.items():
            operands = sequence, LoopTensor(self.specs[index], values[index]), trips
            (results[index],) = self.b.call_allocating(sequences.sequence_extend, operands, [sequence.spec], {})
        return results


@lowering
def lower_loop(b: LoopBuilder, op: nn.LoopOp, *initial: LoopTensor) -> list[LoopTensor]:
    specs, (trips,) = [spec_of(result) for result in op.results], op.trips
    starts = _handed_over(b, op, [*_starts(b, op.body, initial), *map(b.empty, specs[len(initial) :])], specs)
    bounds = [b.sizes.indices.value(bound) for bound in (0, b.sizes.extent(trips), 1)]
    chunk = _Chunk(b, op, _chunked_rows(b, op), trips, starts)
    with b.inside(body := Block(arg_types=[IndexType(), *map(builtin_type, chunk.specs)])):
        b.sizes.define_counter(str(symbol_name(op.counter[0])), body.args[0], trips)
        b.insert(scf.YieldOp(*chunk.trip(op.counter[0], body.args[1:])[1]))
    loop = scf.ForOp(bounds[0], bounds[1], bounds[2], chunk.starts, body)
    return b.define(op, chunk.results(trips, _inserted(b, op, loop)), specs)


def _while(b: LoopBuilder, starts: Sequence[SSAValue], test: _Carry, step: _Carry) -> scf.WhileOp:
    """`test` gives the condition and what `step` takes, which gives the next values in the place of `starts`."""
    with b.inside(before := Block(arg_types=[x.type for x in starts])):
        types = b.insert(scf.ConditionOp(*test(*before.args))).operand_types[1:]
    with b.inside(body := Block(arg_types=types)):
        b.insert(scf.YieldOp(*step(*body.args)))
    return scf.WhileOp(starts, types, Region(before), Region(body))


def _some_trips(b: LoopBuilder, op: nn.WhileOp, rows: dict[int, SSAValue], *carried: SSAValue) -> list[SSAValue]:
    """As many as fill a chunk. Gives the condition and the carried values."""
    elements = maximum(sum(spec_of(row).count for row in rows.values()), 1)
    trips, counter = maximum(minimum(CHUNK_ELEMENTS // elements, CHUNK_TRIPS), 1), "trip of a chunk"
    chunk = _Chunk(b, op, rows, trips, list(carried))

    def as_index(count: SSAValue) -> SSAValue:
        return b.insert(arith.IndexCastOp(count, IndexType())).result

    def test(again: SSAValue, count: SSAValue, *state: SSAValue) -> list[SSAValue]:
        has_room = b.sizes.indices.compare("slt", as_index(count), b.sizes.index(trips))
        return [b.insert(arith.AndIOp(again, has_room)).result, again, count, *state]

    def step(_: SSAValue, count: SSAValue, *state: SSAValue) -> list[SSAValue]:
        b.sizes.define_counter(counter, as_index(count), trips, may_stop_early=True)
        (again,), updated = chunk.trip(symbol(counter), state)
        return [b.element(again), b.insert(arith.AddiOp(count, b.insert(constant_op(I64, 1)))).result, *updated]

    starts = [b.insert(constant_op(BOOL, True)).result, b.insert(constant_op(I64, 0)).result, *chunk.starts]
    again, count, *results = _inserted(b, op, _while(b, starts, test, step))
    b.sizes.define(counter, as_index(count))
    return [again, *chunk.results(symbol(counter), results)]


@lowering
def lower_while(b: LoopBuilder, op: nn.WhileOp, condition: LoopTensor, *initial: LoopTensor) -> list[LoopTensor]:
    specs, rows = [spec_of(result) for result in op.results], _chunked_rows(b, op)

    def step(*carried: SSAValue) -> list[SSAValue]:
        if rows:
            return _some_trips(b, op, rows, *carried)
        again, *updated = b.lower_block(op.body.block, b.define(op, carried, specs))
        return [b.element(again), *_handed_over(b, op, updated, specs)]

    starts = [b.element(condition), *_handed_over(b, op, _starts(b, op.body, initial), specs)]
    return b.define(op, _inserted(b, op, _while(b, starts, lambda *carried: carried, step)), specs)
