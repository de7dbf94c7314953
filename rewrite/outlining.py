"""Moving ops into a function of their own, with a call in their place."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import chain, count, filterfalse

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsTerminator

from netwright.dialects import ctrl
from netwright.dialects.nn.terms import Term
from netwright.ir.effects import is_pure
from netwright.ir.functions import symbol_of
from netwright.ir.op import as_values, detached_ops, require
from netwright.ir.semantics import defined_sizes, needed_sizes
from netwright.ir.sizes import symbol, symbol_name, symbols_in
from netwright.ir.types import spec_of, symbols_of
from netwright.support.errors import NetwrightError


def outline(ops: Iterable[Operation], name: str) -> CallOp:
    """Replace `ops`, which are in one block, by a call of a new private function. `name` gets a number if it is taken.

    They need not be neighbours, but no path may leave them and come back. After an error nothing has changed.
    """
    return outline_each([ops], name)[0]


def outline_each(groups: Iterable[Iterable[Operation]], name: str) -> list[CallOp]:
    """`outline` for several groups of one block, in one walk of it. The calls come in program order."""
    group_of = {op: number for number, ops in enumerate(groups) for op in ops}
    blocks = {op.parent for op in group_of}
    block = blocks.pop() if len(blocks) == 1 else None
    if block is None or not isinstance(module := block.get_toplevel_object(), ModuleOp):
        raise NetwrightError("the ops to outline must be in one block of a module")
    steps = _schedule(block, group_of)
    parts = [step for step in steps if step[0] in group_of]
    for part in parts:
        _check_border(part, block)
    for op in chain.from_iterable(steps):
        op.detach()
        block.add_op(op)
    taken = set(map(symbol_of, module.ops))
    names = (f"{name}_{number}" if number else name for number in count())
    return [_replace_by_call(part, module, free) for part, free in zip(parts, filterfalse(taken.__contains__, names))]


def _replace_by_call(ops: Sequence[Operation], module: ModuleOp, name: str) -> CallOp:
    inputs, outputs = _border(ops)
    for unbound in sorted(_sizes_read(ops) - _sizes_defined(ops) - _axis_names(inputs)):
        # An empty tensor brings a size that no input's axis has. One for all would be too large at a slice's 2^63 - 1.
        carrier = Term.of(False).broadcast(symbol(unbound), 0)
        Rewriter.insert_op(detached_ops([carrier]), InsertPoint.before(ops[0]))
        inputs += as_values(carrier)
    call = CallOp(name, inputs, [y.type for y in outputs])
    Rewriter.insert_op(call, InsertPoint.before(ops[0]))
    body = Block(arg_types=call.operand_types)
    arguments = dict(zip(inputs, body.args))
    for op in ops:
        op.detach()
        body.add_op(op)
        for inner in op.walk():
            inner.operands = [arguments.get(x, x) for x in inner.operands]
    for old, result in zip(outputs, call.results):
        result.name_hint = old.name_hint
        old.replace_uses_with_if(result, lambda use: not body.is_ancestor(use.operation))
    body.add_op(ReturnOp(*outputs))
    function = FuncOp(name, (call.operand_types, call.result_types), Region(body), "private")
    function.location = call.location = ops[-1].location
    module.body.block.add_op(function)
    return call


def _border(ops: Sequence[Operation]) -> tuple[list[SSAValue], list[SSAValue]]:
    """The values that enter `ops`, and those that leave."""
    inner = {each for op in ops for each in op.walk()}
    inputs = dict.fromkeys(x for op in ops for x in _reads(op) if x.owner not in inner)
    return list(inputs), [y for op in ops for y in op.results if any(use.operation not in inner for use in y.uses)]


def _check_border(ops: Sequence[Operation], block: Block) -> None:
    inputs, outputs = _border(ops)
    is_cut = any(isinstance(value.type, ctrl.TokenType) for value in (*inputs, *outputs))
    require(not is_cut, "a control edge cannot cross the border of a function")
    require(not any(op.has_trait(IsTerminator, value_if_unregistered=False) for op in ops), "a terminator must stay")
    if own := _sizes_defined(ops):
        # A call can define only the sizes of its results' axes.
        sizes = (size for y in outputs if isinstance(y.type, TensorType) for size in spec_of(y).shape)
        hidden = (own & _sizes_read(set(block.ops).difference(ops)) - _axis_names(outputs)).union(
            *(own & symbols_in(size) for size in sizes if not symbol_name(size))
        )
        require(not hidden, f"the size {min(hidden, default='')!r} comes from data, and is needed outside")


def _reads(op: Operation) -> list[SSAValue]:
    return [*op.operands, *ctrl.data_inputs(op)] if op.regions else list(op.operands)


def _sizes_read(ops: Iterable[Operation]) -> set[str]:
    inner = [each for op in ops for each in op.walk()]
    types = (type for op in inner for type in (*op.operand_types, *op.result_types))
    return symbols_of(types).union(*map(needed_sizes, inner))


def _sizes_defined(ops: Iterable[Operation]) -> set[str]:
    return {name for op in ops for inner in op.walk() for name in defined_sizes(inner)}


def _axis_names(values: Iterable[SSAValue]) -> set[str | None]:
    return {symbol_name(size) for x in values if isinstance(x.type, TensorType) for size in spec_of(x).shape}


def predecessors(block: Block) -> dict[Operation, set[Operation]]:
    """The ops of `block`, each with those that must come before it: for a value, a named size or an effect."""
    found: dict[Operation, set[Operation]] = {}
    definers: dict[str, Operation] = {}
    last_effect: list[Operation] = []
    for op in block.ops:
        found[op] = {x.owner for x in _reads(op) if isinstance(x.owner, Operation) and x.owner in found}
        found[op].update(definers[name] for name in (_sizes_read([op]) if definers else ()) if name in definers)
        definers.update(dict.fromkeys(defined_sizes(op), op))
        if not is_pure(op):
            found[op].update(last_effect)
            last_effect = [op]
    return found


def _schedule(block: Block, group_of: Mapping[Operation, int]) -> list[list[Operation]]:
    """The groups, each in the place of its last op, and the other ops, each alone and as little later as it can be."""
    ops = list(block.ops)
    ends = {group_of.get(op): index for index, op in enumerate(ops)}
    step_of = {op: ends[group_of[op]] if op in group_of else index for index, op in enumerate(ops)}
    steps: defaultdict[int, list[Operation]] = defaultdict(list)
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for op, earlier in predecessors(block).items():
        steps[step_of[op]].append(op)
        sorter.add(step_of[op], *{step_of[each] for each in earlier} - {step_of[op]})
    try:
        sorter.prepare()
    except CycleError as cycle:
        outside = min(cycle.args[1], key=lambda step: ops[step] in group_of)
        raise NetwrightError(f"a path leaves the ops to outline, and comes back after '{ops[outside].name}'") from None
    ready: list[int] = []
    order = []
    while sorter.is_active():
        for step in sorter.get_ready():
            heappush(ready, step)
        sorter.done(step := heappop(ready))
        order.append(steps[step])
    return order
