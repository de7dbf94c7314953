"""Branches and loops become `scf` ops on tensors. Ops with a library kernel become calls."""

from collections.abc import Callable, Sequence

from xdsl.dialects import scf
from xdsl.dialects.builtin import IndexType, i1
from xdsl.ir import Block, BlockArgument, Region, SSAValue

from netwright.dialects import kept, nn
from netwright.ir.sizes import symbol_name
from netwright.ir.types import TensorSpec, spec_of
from netwright.loops.builder import LoopBuilder
from netwright.loops.cursor import builtin_type
from netwright.loops.scalars import LoopTensor
from netwright.lowering.interface import lowering
from netwright.runtime.kernels import sequences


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


@lowering
def lower_loop(b: LoopBuilder, op: nn.LoopOp, *initial: LoopTensor) -> list[LoopTensor]:
    specs, carried = [spec_of(result) for result in op.results], len(initial)
    starts = _handed_over(b, op, [*_starts(b, op.body, initial), *map(b.empty, specs[carried:])], specs)
    bounds = [b.sizes.indices.value(bound) for bound in (0, b.sizes.extent(op.trips[0]), 1)]
    body = Block(arg_types=[IndexType(), *map(builtin_type, specs)])
    with b.inside(body):
        b.sizes.define(str(symbol_name(op.counter[0])), body.args[0])
        state = b.define(op, body.args[1:], specs)
        yielded = b.lower_block(op.body.block, state[:carried])
        stacks = (
            b.place(b.reshape(row, (1, *row.shape)), stack, op.counter + (0,) * row.spec.rank)
            for row, stack in zip(yielded[carried:], state[carried:])
        )
        b.insert(scf.YieldOp(*_handed_over(b, op, [*yielded[:carried], *stacks], specs)))
    return b.define(op, b.insert(scf.ForOp(bounds[0], bounds[1], bounds[2], starts, body)).results, specs)


@lowering
def lower_while(b: LoopBuilder, op: nn.WhileOp, condition: LoopTensor, *initial: LoopTensor) -> list[LoopTensor]:
    specs = [spec_of(result) for result in op.results]
    types = list(map(builtin_type, specs))
    starts = [b.element(condition), *_handed_over(b, op, _starts(b, op.body, initial), specs)]
    test, body = Block(arg_types=[i1, *types]), Block(arg_types=types)
    test.add_op(scf.ConditionOp(*test.args))
    with b.inside(body):
        again, *updated = b.lower_block(op.body.block, b.define(op, body.args, specs))
        b.insert(scf.YieldOp(b.element(again), *_handed_over(b, op, updated, specs)))
    return b.define(op, b.insert(scf.WhileOp(starts, types, Region(test), Region(body))).results, specs)
