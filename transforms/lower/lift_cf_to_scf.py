"""From blocks and branches to one block, so that the passes after this one need to know only `scf`.

A counter holds the number of the block whose turn it is, and each block becomes an `scf.if` on that number. The counter
and the values that pass between blocks are the variables of those ifs, and of an `scf.while` if a branch leads back.
This works for any graph of blocks, with loops that have several entries too.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from xdsl.context import Context
from xdsl.dialects import arith, memref, scf, tensor
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    ModuleOp,
    NoneAttr,
    TensorType,
    UnknownLoc,
)
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects.upstream.cf import Branch, Edge, edges
from netwright.ir.control_flow import reachable_blocks, successors
from netwright.ir.levels import check_has_one_block, needs_lowering
from netwright.ir.locations import errors_in, where
from netwright.rewrite.pass_registry import define_pass
from netwright.support.errors import NetwrightError

_State: TypeAlias = dict[SSAValue | None, SSAValue]
"""What now stands for each value of the old blocks. Under None is the counter."""
_INDEX = IndexType()


def _add(block: Block, op: Operation) -> SSAValue:
    block.add_op(op)
    return op.results[0]


def _number(block: Block, number: int, type: Any = _INDEX) -> SSAValue:
    return _add(block, arith.ConstantOp(IntegerAttr(number, type)))


def _placeholder(block: Block, type: Attribute) -> SSAValue:
    """For a variable that is not set yet. Nothing reads it, since a definition dominates its uses."""
    if isinstance(type, IntegerType | IndexType):
        return _number(block, 0, type)
    if isinstance(type, AnyFloat):
        return _add(block, arith.ConstantOp(FloatAttr(0, type)))
    if isinstance(type, TensorType) or (isinstance(type, MemRefType) and isinstance(type.layout, NoneAttr)):
        sizes = [_number(block, 0) for size in type.get_shape() if size == DYNAMIC_INDEX]
        return _add(
            block, tensor.EmptyOp(sizes, type) if isinstance(type, TensorType) else memref.AllocOp(sizes, [], type)
        )
    raise NetwrightError(f"cannot pass a value of type {type} from block to block")


def _if_equal(block: Block, x: SSAValue, number: int, *sides: tuple[Block, _State], state: _State) -> _State:
    """Each side is a block and the variables that it sets. The first runs if `x` is `number`, and else the second."""
    changes = {key: value for _, own in sides for key, value in own.items()}
    for side, own in sides:
        side.add_op(scf.YieldOp(*(own.get(key, state[key]) for key in changes)))
    holds = _add(block, arith.CmpiOp(x, _number(block, number, x.type), "eq"))
    then, otherwise = (Region(side) for side, _ in sides)
    block.add_op(branch := scf.IfOp(holds, [x.type for x in changes.values()], then, otherwise))
    return dict(zip(changes, branch.results))


def _is_read_elsewhere(value: SSAValue, block: Block) -> bool:
    return not all(block.is_ancestor(use.operation) for use in value.uses)


class _Lifter:
    def __init__(self, region: Region, result_types: Sequence[Attribute]) -> None:
        self.entry, *self.blocks = reachable_blocks(region)
        self.exit = Block(arg_types=result_types)
        self.numbers = {block: number for number, block in enumerate([*self.blocks, self.exit])}

    def lift(self) -> list[SSAValue]:
        """Make the first block do the work of all, and give the results."""
        into = self.entry
        last = into.detach_op(list(into.ops)[-1])
        shared = (x for block in self.blocks for op in block.ops for x in op.results if _is_read_elsewhere(x, block))
        variables = [*(x for block in self.numbers for x in block.args), *shared]
        state: _State = {None: _number(into, 0), **{x: _placeholder(into, x.type) for x in variables}}
        state |= self.jump(last, into, state, {})
        has_loop = any(self.numbers[to] <= self.numbers[at] for at in self.blocks for to in successors(at))
        state = self.repeat(into, state) if has_loop else self.run_blocks(into, state)
        last.erase()
        return [state[result] for result in self.exit.args]

    def repeat(self, into: Block, state: _State) -> _State:
        types = [x.type for x in state.values()]
        test, body = Block(arg_types=types), Block(arg_types=types)
        goes_on = _add(test, arith.CmpiOp(test.args[0], _number(test, self.numbers[self.exit]), "ne"))
        test.add_op(scf.ConditionOp(goes_on, *test.args))
        body.add_op(scf.YieldOp(*self.run_blocks(body, dict(zip(state, body.args))).values()))
        into.add_op(loop := scf.WhileOp(list(state.values()), types, [test], [body]))
        return dict(zip(state, loop.results))

    def run_blocks(self, into: Block, state: _State) -> _State:
        for number, block in enumerate(self.blocks):
            *ops, last = block.ops
            values = {old: new for old, new in state.items() if old}
            body = Block([op.clone(values) for op in ops])
            changes: _State = {x: values[x] for op in ops for x in op.results if x in state}
            changes |= self.jump(last, body, state, values)
            state |= _if_equal(into, state[None], number, (body, changes), (Block(), {}), state=state)
        return state

    def jump(self, last: Operation, into: Block, state: _State, values: dict[SSAValue, SSAValue]) -> _State:
        """Set the counter and the next block's arguments. Those of the blocks that are not next may still be read."""

        def along(edge: Edge) -> _State:
            arguments: _State = {argument: values.get(x, x) for argument, x in zip(edge[0].args, edge[1])}
            return {None: _number(into, self.numbers[edge[0]]), **arguments}

        default, cases = edges(last) if isinstance(last, Branch) else ((self.exit, last.operands), [])
        changes = along(default)
        for number, edge in cases:
            flag = values.get(last.operands[0], last.operands[0])
            changes = _if_equal(into, flag, number, (Block(), along(edge)), (Block(), changes), state=state)
        return changes


def _lift(op: FuncOp | scf.ExecuteRegionOp) -> None:
    (region,) = op.regions
    if isinstance(op, FuncOp) and needs_lowering(op):
        check_has_one_block(region)
    for last in (block.last_op for block in region.blocks):
        if not isinstance(last, Branch | ReturnOp | scf.YieldOp):
            raise NetwrightError("a block must end in a branch of `cf`, or give the results", where(last))
    if len(region.blocks) > 1:
        results = _Lifter(region, op.function_type.outputs.data if isinstance(op, FuncOp) else op.result_types).lift()
        for block in list(region.blocks)[1:]:
            region.erase_block(block, safe_erase=False)
        region.block.add_op(ReturnOp(*results) if isinstance(op, FuncOp) else scf.YieldOp(*results))
        for new in (inner for inner in region.walk() if isinstance(inner.location, UnknownLoc)):
            new.location = op.location
    if isinstance(op, scf.ExecuteRegionOp):
        done = region.block.detach_op(list(region.ops)[-1])
        Rewriter.inline_block(region.block, InsertPoint.before(op))
        Rewriter.replace_op(op, [], done.operands)
        done.erase()


@define_pass("lift-cf-to-scf")
class LiftCfToScf(ModulePass):
    """Turn the blocks and branches of a function, or of an `scf.execute_region`, into `scf.if` and `scf.while`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for inner in list(op.walk(region_first=True)):
            if isinstance(inner, scf.ExecuteRegionOp) or (isinstance(inner, FuncOp) and len(inner.body.blocks) > 1):
                with errors_in(inner):
                    _lift(inner)
