"""Moving ops into a function of their own, with a call in their place."""

from collections.abc import Iterable, Sequence, Set
from itertools import count

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import CallOp, FuncOp, ReturnOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsTerminator, SymbolTable

from netwright.dialects import ctrl
from netwright.dialects.nn.terms import Term
from netwright.ir.effects import is_pure
from netwright.ir.op import as_values, detached_ops, require
from netwright.ir.semantics import defined_sizes, needed_sizes
from netwright.ir.sizes import symbol, symbol_name, symbols_in
from netwright.ir.types import spec_of, symbols_of
from netwright.support.errors import NetwrightError


def outline(ops: Iterable[Operation], name: str) -> CallOp:
    """Replace `ops`, which are in one block, by a call of a new private function. `name` gets a number if it is taken.

    They need not be neighbours, but no path may leave them and come back. After an error nothing has changed.
    """
    chosen = set(ops)
    blocks = {op.parent for op in chosen}
    block = blocks.pop() if len(blocks) == 1 else None
    if block is None or not isinstance(module := block.get_toplevel_object(), ModuleOp):
        raise NetwrightError("the ops to outline must be in one block of a module")
    inside, delayed = _in_order(block, chosen)
    inputs = list(dict.fromkeys(x for op in inside for x in _reads(op) if x.owner not in chosen))
    outputs = [
        y
        for op in inside
        for y in op.results
        if any(block.find_ancestor_op_in_block(use.operation) not in chosen for use in y.uses)
    ]
    is_cut = any(isinstance(value.type, ctrl.TokenType) for value in (*inputs, *outputs))
    require(not is_cut, "a control edge cannot cross the border of a function")
    require(not any(op.has_trait(IsTerminator, value_if_unregistered=False) for op in inside), "a terminator must stay")
    own_sizes = {name for op in inside for inner in op.walk() for name in defined_sizes(inner)}
    _check_sizes_that_leave(own_sizes, outputs, [op for op in block.ops if op not in chosen])

    end = InsertPoint.after(inside[-1])
    if unbound := _sizes_read(inside) - own_sizes - _axis_names(inputs):
        # An empty tensor brings the sizes that are the size of no input's axis.
        carrier = Term.of(False).broadcast(*map(symbol, sorted(unbound)), 0)
        Rewriter.insert_op(detached_ops([carrier]), end)
        inputs += as_values(carrier)
    names = (f"{name}_{number}" if number else name for number in count())
    call = CallOp(next(n for n in names if not SymbolTable.lookup_symbol(module, n)), inputs, [y.type for y in outputs])
    call.location = inside[-1].location
    for op in (*inside, *delayed):
        op.detach()
    Rewriter.insert_op([call, *delayed], end)
    function = _function_of(call, inside, outputs)
    module.body.block.add_op(function)
    return call


def _function_of(call: CallOp, ops: Sequence[Operation], outputs: Sequence[SSAValue]) -> FuncOp:
    body = Block(ops, arg_types=call.operand_types)
    for old, argument in zip(call.operands, body.args):
        argument.name_hint = old.name_hint
        old.replace_uses_with_if(argument, lambda use: body.is_ancestor(use.operation))
    for old, result in zip(outputs, call.results):
        result.name_hint = old.name_hint
        old.replace_uses_with_if(result, lambda use: not body.is_ancestor(use.operation))
    body.add_op(ReturnOp(*outputs))
    function = FuncOp(call.callee.string_value(), (call.operand_types, call.result_types), Region(body), "private")
    function.location = call.location
    return function


def _reads(op: Operation) -> list[SSAValue]:
    return [*op.operands, *ctrl.data_inputs(op)] if op.regions else list(op.operands)


def _sizes_read(ops: Iterable[Operation]) -> set[str]:
    inner = [each for op in ops for each in op.walk()]
    types = (type for op in inner for type in (*op.operand_types, *op.result_types))
    return symbols_of(types).union(*map(needed_sizes, inner))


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


def _in_order(block: Block, chosen: Set[Operation]) -> tuple[list[Operation], list[Operation]]:
    """The chosen ops, and those between them that must wait for the call."""
    inside: list[Operation] = []
    delayed: dict[Operation, None] = {}
    for op, earlier in predecessors(block).items():
        if len(inside) == len(chosen):
            break
        waits = any(each in delayed for each in earlier)
        if op in chosen:
            require(not waits, f"a path leaves the ops to outline, and comes back at '{op.name}'")
            inside.append(op)
        elif waits or earlier & chosen:
            delayed[op] = None
    return inside, list(delayed)


def _check_sizes_that_leave(own: set[str], outputs: Sequence[SSAValue], others: Iterable[Operation]) -> None:
    """A call can define only the sizes of its results' axes."""
    if own:
        sizes = (size for y in outputs if isinstance(y.type, TensorType) for size in spec_of(y).shape)
        hidden = (own & _sizes_read(others) - _axis_names(outputs)).union(
            *(own & symbols_in(size) for size in sizes if not symbol_name(size))
        )
        require(not hidden, f"the size {min(hidden, default='')!r} comes from data, and is needed outside")
