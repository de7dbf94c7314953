"""Branches, loops, composites and tuples."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import func
from xdsl.ir import Operation, Region
from xdsl.rewriter import Rewriter

from netwright.dialects import nn
from netwright.dialects.nn.terms import Term
from netwright.dialects.stablehlo.definition import HloOp
from netwright.ir.op import require
from netwright.ir.sizes import Size, maximum
from netwright.lowering.stablehlo.converter import HloConverter, HloNode, complex_conversion, conversion, converts
from netwright.lowering.stablehlo.regions import kind_of_op, returned
from netwright.lowering.stablehlo.values import Parts, leaves, regrouped
from netwright.runtime.arrays import is_integer

_ANY_PARTS = conversion, complex_conversion

converts("tuple", *_ANY_PARTS)(lambda node, *parts: parts)
converts("after_all create_token")(lambda node, *tokens: ())
converts("optimization_barrier", *_ANY_PARTS)(lambda node, *values: list(values))


@converts("get_tuple_element", *_ANY_PARTS)
def get_tuple_element(node: HloNode, parts: Parts) -> Parts:
    require(isinstance(parts, tuple) and 0 <= node["index"] < len(parts), f"there is no element {node['index']}")
    assert isinstance(parts, tuple)
    return parts[int(node["index"])]


def call(node: HloNode, *operands: Parts) -> list[Parts]:
    return node.converter.call(node.op, node.get("callee") or node["decomposition"], *operands)


for _interface in _ANY_PARTS:
    _interface.attach(call, func.CallOp)
converts("composite", *_ANY_PARTS, elementwise=True)(call)


def _first_that_holds(converter: HloConverter, conditions: Sequence[Term], branches: Sequence[Region]) -> list[Parts]:
    """The last branch has no condition."""
    if not conditions:
        return converter.run(branches[0])
    results: list[tuple[Parts, ...]] = []

    def branch(conditions: Sequence[Term], branches: Sequence[Region]) -> Region:
        def build() -> list[Term]:
            results.append(tuple(_first_that_holds(converter, conditions, branches)))
            return leaves(results[-1])

        return converter.block([], build)

    # Halving keeps the nesting shallow.
    half = len(branches) // 2
    regions = [branch(conditions[: half - 1], branches[:half]), branch(conditions[half:], branches[half:])]
    return list(regrouped(results[0], map(Term, nn.IfOp(conditions[half - 1], regions=regions).results)))


@converts("if", *_ANY_PARTS)
def if_(node: HloNode, condition: Term) -> list[Parts]:
    return _first_that_holds(node.converter, [condition], node.op.regions)


@converts("case", *_ANY_PARTS)
def case(node: HloNode, index: Term) -> list[Parts]:
    """An index that is out of range takes the last branch."""
    require(node.op.regions, "there must be a branch")
    conditions = [index.is_between(0, last) for last in range(len(node.op.regions) - 1)]
    return _first_that_holds(node.converter, conditions, node.op.regions)


def _count(node: HloNode, initial: Sequence[Any]) -> tuple[int, Size, Size] | None:
    """For `while i < n: i += 1`, where the start and n are known: which value is i, the start and the trips."""
    converter, (test, body) = node.converter, node.op.regions
    (condition,), updated = returned(test), returned(body)
    if kind_of_op(condition) != "LT" or not isinstance(condition.owner, Operation):
        return None
    counter, limit = condition.owner.operands
    index = next((index for index, argument in enumerate(test.block.args) if argument is counter), None)
    if index is None or kind_of_op(updated[index]) != "add" or not is_integer(initial[index].dtype):
        return None
    # With the values that the loop changes unknown, what is known holds in every trip.
    is_fixed = [new is old for new, old in zip(updated, body.block.args)]

    def probe(*unknown: Term) -> list[Term]:
        values = [a if fixed else b for a, b, fixed in zip(initial, regrouped(tuple(initial), iter(unknown)), is_fixed)]
        converter.run(test, *values)
        return []

    converter.block(leaves(tuple(initial)), probe).drop_all_references()
    start, end = converter.number(initial[index]), converter.number(converter.values[limit])
    match updated[index].owner:
        case Operation(operands=[old, step]) if old is body.block.args[index] and None not in (start, end):
            is_one = isinstance(step.owner, HloOp) and step.owner.get("value") == (1,)
            return (index, start, maximum(end - start, 0)) if is_one and kind_of_op(step) == "constant" else None
    return None


@converts("while", *_ANY_PARTS)
def while_(node: HloNode, *initial: Any) -> list[Parts]:
    converter, (test, body) = node.converter, node.op.regions
    require(len(returned(test)) == 1, "the condition must give one value")
    require(len(returned(body)) == len(body.block.args) == len(initial), f"the body must carry {len(initial)} values")
    counted, results = _count(node, initial), list(initial)
    changing = [index for index, (new, old) in enumerate(zip(returned(body), body.block.args)) if new is not old]
    changing = [index for index in changing if not counted or index != counted[0]]
    like = tuple(initial[index] for index in changing)

    def with_carried(values: Sequence[Parts], carried: Sequence[Term]) -> list[Parts]:
        changed = dict(zip(changing, regrouped(like, iter(carried))))
        return [changed.get(index, value) for index, value in enumerate(values)]

    def carried_of(values: Sequence[Parts]) -> list[Term]:
        return leaves(tuple(values[index] for index in changing))

    if not counted:

        def step(*carried: Term) -> list[Term]:
            updated = converter.run(body, *with_carried(initial, carried))
            return [*converter.run(test, *updated), *carried_of(updated)]

        region = converter.block(leaves(like), step)
        loop = nn.WhileOp(*converter.run(test, *initial), *leaves(like), regions=[region])
        return with_carried(initial, list(map(Term, loop.results)))

    index, start, trips = counted
    counter = converter.new_counter(trips)

    def counted_step(*carried: Term) -> list[Term]:
        results[index] = Term.of(start + counter, initial[index].dtype)
        return carried_of(converter.run(body, *with_carried(results, carried)))

    final = _scan(converter, converter.block(leaves(like), counted_step), leaves(like), counter, trips)
    results[index] = Term.of(start + trips, initial[index].dtype)
    return with_carried(results, final)


def _scan(converter: HloConverter, body: Region, initial: Sequence[Term], counter: Size, trips: Size) -> list[Term]:
    """A carried tensor of which each trip only writes the next row is stacked instead."""
    block, rows, backwards = body.block, {}, set()
    updated = returned(body)
    for index, (argument, value) in enumerate(zip(block.args, updated)):
        write = value.owner
        if isinstance(write, nn.ScatterNdOp) and write.x is argument and argument.has_one_use() and value.has_one_use():
            position = Term(write.indices[0])
            is_row = write.reduction == "none" and len(write.indices) == 1 and position.shape == ()
            if (
                is_row
                and initial[index].shape[0] == trips
                and converter.number(position) in (counter, trips - 1 - counter)
            ):
                rows[index] = write
                backwards |= {index} if converter.number(position) != counter else set()
    kept = [index for index in range(len(initial)) if index not in rows]
    assert block.last_op
    block.last_op.operands = [*(updated[index] for index in kept), *(write.updates for write in rows.values())]
    for index, write in reversed(rows.items()):
        Rewriter.erase_op(write)
        block.erase_arg(block.args[index])
    loop = nn.LoopOp(*(initial[index] for index in kept), regions=[body], trips=[trips], counter=[counter])
    results = dict(zip([*kept, *rows], map(Term, loop.results)))
    return [results[index].reversed(0) if index in backwards else results[index] for index in range(len(initial))]
