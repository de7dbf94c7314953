"""call f(x) = the body of f, at the sizes of x."""

from collections.abc import Iterator
from itertools import count

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, TensorType, UnknownLoc
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from netwright.dialects import ctrl, nn
from netwright.dialects.nn.terms import Term
from netwright.ir.calls import bound_sizes, called_by, calls_in, reachable, sizes_from_data
from netwright.ir.functions import defined_functions, is_private
from netwright.ir.levels import is_graph_type
from netwright.ir.locations import errors_in, where
from netwright.ir.op import detached_ops
from netwright.ir.placement import PLACE
from netwright.ir.semantics import defined_sizes, is_graph_op
from netwright.ir.sizes import substitute, symbol
from netwright.ir.specialize import specialize
from netwright.ir.types import spec_of, symbols_of
from netwright.rewrite.pass_registry import define_pass
from netwright.support import limits

NO_INLINE = "no_inline"


def _may_inline(function: FuncOp) -> bool:
    is_pinned = function.attributes.keys() & {NO_INLINE, PLACE}
    return not is_pinned and len(function.body.blocks) == 1


def _recursive(callees_first: list[FuncOp]) -> set[FuncOp]:
    position = {function: index for index, function in enumerate(callees_first)}
    if all(position[callee] < position[caller] for caller in callees_first for _, callee in calls_in(caller)):
        return set()
    return {function for function in callees_first if function in called_by(function)}


def _names_defined_in(function: FuncOp) -> set[str]:
    return set[str]().union(*map(defined_sizes, function.walk()))


def _unused(name: str, taken: set[str]) -> str:
    names: Iterator[str] = (f"{name}_{number}" if number else name for number in count())
    taken.add(found := next(each for each in names if each not in taken))
    return found


def _in_type_of(value: SSAValue, like: SSAValue) -> SSAValue:
    """Sizes that are equal may be spelled differently on the two sides of a call."""
    is_alike = value.type == like.type or not isinstance(value.type, TensorType)
    return value if is_alike else Term(value).reshape(*spec_of(like).shape).value


def _inline(call: CallOp, callee: FuncOp, taken: set[str], is_ordered: bool) -> None:
    copy, from_data = callee.clone(), {}
    if is_graph_op(call):
        sizes = {name: symbol(_unused(name, taken)) for name in sorted(_names_defined_in(callee))}
        from_data = {
            name: substitute(size, sizes | bound_sizes(call, callee))
            for name, size in sizes_from_data(call, callee).items()
        }
        # The calls that remain in the copy look their callees up in the module.
        Rewriter.insert_op(copy, InsertPoint.after(callee))
        specialize(copy, sizes | bound_sizes(call, callee))
        copy.detach()
    body = copy.body.block
    operands = list(map(_in_type_of, call.operands, body.args))
    for argument, operand in zip(body.args, operands):
        argument.replace_all_uses_with(operand)
    *ops, end = body.ops
    results: list[SSAValue] = list(end.operands)
    Rewriter.erase_op(end)
    for op in ops:
        op.detach()
    if from_data:
        values = nn.SizesOp(values=list(from_data.values()))
        ops += [values, nn.ReadSizesOp(values, sizes=list(map(symbol, from_data)))]
    results = list(map(_in_type_of, results, call.results))
    ops = detached_ops([*operands, *ops, *results])
    for op in ops:
        op.location = call.location if isinstance(op.location, UnknownLoc) else op.location
    if is_ordered:
        # A control edge may rely on each result coming after every operand.
        node = ctrl.NodeOp(regions=[Region(Block([*ops, ctrl.NodeYieldOp(*results, *call.operands)]))])
        ops, results = [node], list(node.values[: len(results)])
    Rewriter.replace_op(call, ops, results)


def _inline_all(callees_first: list[FuncOp]) -> None:
    inlinable = set(filter(_may_inline, callees_first)) - _recursive(callees_first)
    calls = {caller: [pair for pair in calls_in(caller) if pair[1] in inlinable] for caller in callees_first}
    sizes: dict[FuncOp, int] = {}
    for caller in callees_first:
        sizes[caller] = sum(1 for _ in caller.walk()) + sum(sizes[callee] for _, callee in calls[caller])
        limits.OPS.check(sizes[caller], where(caller))
    for caller in filter(calls.get, callees_first):
        taken = _names_defined_in(caller) | symbols_of(filter(is_graph_type, caller.function_type.inputs))
        is_ordered = any(isinstance(op, ctrl.NodeOp) for op in caller.walk())
        for call, callee in calls[caller]:
            with errors_in(call):
                _inline(call, callee, taken, is_ordered)


@define_pass("inline")
class Inline(ModulePass):
    """Replace each call by its callee's body, and remove the private functions that this leaves unused.

    A function stays if it is recursive, has a place of its own, or has the attribute `no_inline`.
    """

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        called = {callee for _, callee in calls_in(op)}
        if called:
            _inline_all(reachable(*defined_functions(op)))
            used = reachable(*(each for each in defined_functions(op) if not (each in called and is_private(each))))
            for function in called.difference(used):
                Rewriter.erase_op(function)
