"""A cache nearly always grows at its end, by the same entries for each sequence of the batch:

    update_cache(past, new, held) = concat(past, new)    if held = P and length = P + S

A concatenation is a loop nest, and can grow in place. Only a run can tell `held`, so a guard checks the condition.
"""

from collections import defaultdict
from collections.abc import Callable

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.ir.functions import entry_points, signature_of
from netwright.ir.sizes import Size, substitute, symbol, symbol_name, symbols_in
from netwright.ir.specialize import assume_equal_sizes
from netwright.ir.types import spec_of
from netwright.rewrite.pass_registry import define_pass
from netwright.rewrite.replacements import insert_before

_CLAIM = "the compiled code needs a cache that is as long as each of its sequences, with no padding or spare room"


def _past_length(op: nn.UpdateCacheOp) -> Size:
    return spec_of(op.past).shape[2]


def _spare_room(op: nn.UpdateCacheOp) -> Size:
    return op.length[0] - _past_length(op) - spec_of(op.new).shape[2]


def may_append(op: Operation) -> bool:
    """A past of a fixed length is most likely a buffer with room to spare."""
    if not (isinstance(op, nn.UpdateCacheOp) and op.dropped is None and isinstance(op.past, BlockArgument)):
        return False
    return _spare_room(op) == 0 or not (isinstance(_spare_room(op), int) or isinstance(_past_length(op), int))


def _guard(updates: list[nn.UpdateCacheOp], shared: dict[str, Size]) -> nn.AssertOp:
    """For updates with the same `held`."""

    def distinct(measure: Callable[[nn.UpdateCacheOp], Size]) -> Term:
        return Term(nn.SizesOp(values=list(dict.fromkeys(substitute(measure(op), shared) for op in updates))))

    lengths, room = distinct(_past_length), distinct(_spare_room)
    is_held = Term(updates[0].held).reshape(spec_of(updates[0].held).count, 1) == lengths
    holds = is_held.apply(nn.ReduceMinOp, axes=[0, 1]) & (room == 0).apply(nn.ReduceMinOp, axes=[0])
    return nn.AssertOp(holds, message=_CLAIM, is_guard=True)


def _groups(function: FuncOp) -> list[list[nn.UpdateCacheOp]]:
    """One guard stands before all the layers of a group, so the sizes that come from data must be the same in each."""
    of_inputs = {name for input in signature_of(function).inputs for name in input.sizes or ()}
    groups = defaultdict(list)
    for op in function.body.ops:
        if isinstance(op, nn.UpdateCacheOp) and may_append(op):
            groups[op.held, frozenset(symbols_in(_spare_room(op)) - of_inputs)].append(op)
    return list(groups.values())


def _shared_sizes(updates: list[nn.UpdateCacheOp]) -> dict[str, Size]:
    """Each past has names of its own for its sizes. With one set of names, all layers share their size arithmetic."""
    equal = defaultdict(set)
    for update in updates:
        for axis, (old, new) in enumerate(zip(spec_of(update.past).shape, spec_of(update.new).shape)):
            if name := symbol_name(old):
                equal[axis, new].add(name)
    # Unlike the first name, a repeated one gives way to the sizes of the new entries in a concatenation.
    return {name: symbol(max(names)) for names in equal.values() for name in names}


def _concatenate(updates: list[nn.UpdateCacheOp]) -> None:
    grown: dict[tuple[SSAValue, SSAValue], nn.ConcatOp] = {}
    for update in updates:
        if (parts := (update.past, update.new)) not in grown:
            grown[parts] = nn.ConcatOp(*parts, axis=2)
            insert_before(update, grown[parts])
        Rewriter.replace_op(update, [], grown[parts].results)


@define_pass("assume-appended-caches")
class AssumeAppendedCaches(ModulePass):
    """Make each `nn.update_cache` of an input a concatenation, with a guard that fails if a batch has padding."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in entry_points(op):
            groups = _groups(function)
            shared = {name: size for updates in groups for name, size in _shared_sizes(updates).items()}
            for updates in groups:
                insert_before(updates[0], _guard(updates, shared))
                _concatenate(updates)
            if groups:
                # This also gives the ops after each concatenation their new types.
                assume_equal_sizes(function, shared)
