"""If, Loop and Scan."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import onnx
from xdsl.ir import Region, SSAValue

from netwright.dialects import nn
from netwright.dialects.nn.control import yielded_specs
from netwright.dialects.nn.movement import with_size
from netwright.dialects.nn.terms import Term
from netwright.frontends.onnx.known import NeedsBinding
from netwright.frontends.onnx.node import Node, rule
from netwright.frontends.onnx.rules.positions import row
from netwright.ir.op import Value, require
from netwright.ir.params import normalize_axis
from netwright.ir.sizes import Size, maximum, symbols_in
from netwright.ir.types import spec_of
from netwright.runtime.arrays import I64
from netwright.runtime.errors import NetwrightError


def _is_known_true(node: Node, value: SSAValue | None) -> bool:
    return value is None or (value in node.known and bool(node.known[value].all()))


@rule("If")
def if_(node: Node) -> Sequence[Value]:
    graphs = [node.attribute(name) for name in ("then_branch", "else_branch")]
    (condition,) = node.emit(nn.reshape(node[0], ()))
    if condition in node.known:
        return node.inline(graphs[0 if node.known[condition] else 1], [])
    try:
        return _branches(node, condition, graphs)
    except NetwrightError as error:
        # Exporters write branches of different ranks, or valid for only some sizes, and choose by a shape.
        inputs = node.known.inputs_that_decide(condition)
        if inputs is None or isinstance(error, NeedsBinding):
            raise
        raise NeedsBinding(error.message, inputs) from None


def _branches(node: Node, condition: SSAValue, graphs: Sequence[onnx.GraphProto]) -> Sequence[Value]:
    branches = [node.region([], partial(Node.inline, graph=graph, inputs=[])) for graph in graphs]
    then, otherwise = (yielded_specs(branch) for branch in branches)
    require(
        [(s.dtype, s.rank) for s in then] == [(s.dtype, s.rank) for s in otherwise],
        "the branches differ in rank or type",
    )
    pairs = [pair for a, b in zip(then, otherwise) for pair in zip(a.shape, b.shape)]
    shapes = [a if a == b else node.fresh_size("branch") for a, b in pairs]
    new_sizes = [size for size, (a, b) in zip(shapes, pairs) if a != b]
    return nn.IfOp(condition, regions=branches, shapes=shapes if new_sizes else (), new_sizes=new_sizes).results


def _carrying_body(
    node: Node, initial: Sequence[Value], build: Callable[..., Sequence[Value]], skip: int = 0, stacks: int = 0
) -> tuple[Region, list[Size]]:
    """A body whose arguments fit both the initial and the yielded values, and the sizes that vary.

    `skip` values are yielded before the carried ones. The last `stacks` values are known to grow along their first
    axis, which saves one attempt at the body, and so at all the loops inside it.
    """
    specs = [spec_of(value) for value in initial]
    varying: list[Size] = [node.fresh_size("carried") for _ in range(stacks)]
    for index, size in enumerate(varying, len(specs) - stacks):
        specs[index] = specs[index].with_shape(with_size(specs[index].shape, 0, size))
    while True:
        body, count = node.region(specs, build), len(varying)
        updated = yielded_specs(body)[skip:]
        require(len(updated) >= len(specs), "the body gives too few outputs")
        for index, (spec, new) in enumerate(zip(specs, updated)):
            require(spec.rank == new.rank, f"carried value {index} changes its rank from {spec.rank} to {new.rank}")
            shape = [a if a == b or a in varying else node.fresh_size("carried") for a, b in zip(spec.shape, new.shape)]
            varying += [size for size, old in zip(shape, spec.shape) if size != old]
            specs[index] = spec.with_shape(shape)
        if len(varying) == count:
            return body, varying
        body.drop_all_references()


def counted_loop(
    node: Node, trips: Size, initial: Sequence[Value], step: Callable[..., Sequence[Value]]
) -> list[SSAValue]:
    """`step(inner node, counter, *carried)` gives the next carried values, and then the values to stack.

    What `step` reads from outside must have gone through `node.emit`.
    """
    starts, mark = node.emit(initial), len(node.scope.shared.new_symbols)
    counter = node.fresh_size("step")
    body, varying = _carrying_body(node, starts, lambda inner, *carried: step(inner, counter, *carried))
    if any(_is_named_since(node, mark, size) for spec in yielded_specs(body)[len(starts) :] for size in spec.shape):
        body.drop_all_references()
        raise _NotCounted("a stacked value must have the same shape in every iteration")
    return node.emit(nn.LoopOp(*starts, regions=[body], trips=[trips], counter=[counter], new_sizes=varying))


class _NotCounted(NetwrightError):
    """The loop may stop early, or the shape of what it stacks is known only inside it."""


def _is_named_since(node: Node, mark: int, size: Size) -> bool:
    return not symbols_in(size).isdisjoint(node.scope.shared.new_symbols[mark:])


@rule("Loop")
def loop(node: Node) -> Sequence[Value]:
    graph, initial = node.attribute("body"), [node[index] for index in range(2, len(node.inputs))]
    require(len(graph.input) == len(initial) + 2, f"the body must take {len(initial) + 2} inputs")

    def step(inner: Node, counter: Size, *carried: Value) -> Sequence[Value]:
        again, *outputs = inner.inline(graph, [nn.size_scalar(counter), nn.constant(True), *carried])
        # Without a condition input, the loop ignores the condition that its body gives.
        if node.optional(1) and not _is_known_true(inner, again):
            raise _NotCounted("the loop may stop early")
        return outputs

    if node.optional(0) and _is_known_true(node, node.optional(1)):
        with suppress(_NotCounted):
            return counted_loop(node, maximum(node.size_of(node[0]), 0), initial, step)
    require(node.optional(0) or node.optional(1), "the loop has neither a trip count nor a condition, and never ends")
    return _conditional_loop(node, graph, initial)


def _appended(stack: Value, item: Value) -> Value:
    """The reshape gives an empty stack the shape of its first row, and refuses a later row of another size."""
    shape = spec_of(item).shape
    return nn.ConcatOp(nn.reshape(stack, (spec_of(stack).shape[0], *shape)), nn.reshape(item, (1, *shape)), axis=0)


def _conditional_loop(node: Node, graph: onnx.GraphProto, initial: Sequence[Value]) -> Sequence[Value]:
    """A while loop. It carries its counter, and the stacked outputs, which grow by one row at a time."""
    (limit,) = node.emit(nn.reshape(node[0], ())) if node.optional(0) else [None]

    def within_limit(condition: Value, count: Value) -> Value:
        condition = nn.reshape(condition, ())
        return nn.AndOp(condition, nn.LessOp(count, limit)) if limit else condition

    def run_body(inner: Node, count: Value, *carried: Value) -> Sequence[Value]:
        return inner.inline(graph, [count, nn.constant(True), *carried[: len(initial)]])

    def step(inner: Node, count: Value, *carried: Value) -> Sequence[Value]:
        again: Value
        again, *outputs = run_body(inner, count, *carried)
        stacks = map(_appended, carried[len(initial) :], outputs[len(initial) :])
        again = again if node.optional(1) else nn.constant(True)
        following = nn.AddOp(count, nn.constant(1, I64))
        return [within_limit(again, following), following, *outputs[: len(initial)], *stacks]

    starts = node.emit([nn.constant(0, I64), *initial])
    if len(graph.output) > len(initial) + 1:
        # A first import of the body tells the shapes of the rows.
        mark = len(node.scope.shared.new_symbols)
        trial = node.region([spec_of(start) for start in starts], run_body)
        for spec in yielded_specs(trial)[len(initial) + 1 :]:
            shape = (0 if _is_named_since(node, mark, size) else size for size in spec.shape)
            starts += node.emit(nn.broadcast(nn.constant(0, spec.dtype), (0, *shape)))
        trial.drop_all_references()
    (condition,) = node.emit(within_limit(node.optional(1) or nn.constant(True), starts[0]))
    body, varying = _carrying_body(node, starts, step, skip=1, stacks=len(starts) - len(initial) - 1)
    return node.emit(nn.WhileOp(condition, *starts, regions=[body], new_sizes=varying))[1:]


def _scan(node: Node, operands: Sequence[Value], directions: Sequence[int]) -> list[Value]:
    graph, count = node.attribute("body"), node.attribute("num_scan_inputs")
    require(0 < count <= len(operands) == len(graph.input), "num_scan_inputs or the body does not fit the inputs")
    states, sequences = operands[:-count], operands[-count:]
    listed = node.attribute("scan_input_axes", [0] * count)
    require(len(listed) == len(directions or listed) == count, "each scan input needs one axis and one direction")
    axes = [normalize_axis(axis, spec_of(x).rank) for axis, x in zip(listed, sequences)]
    trips = spec_of(sequences[0]).shape[axes[0]]
    # The reshape refuses a sequence of another length.
    inputs = node.emit([nn.reshape(x, with_size(spec_of(x).shape, axis, trips)) for x, axis in zip(sequences, axes)])

    def step(inner: Node, counter: Size, *carried: Value) -> Sequence[Value]:
        indices = (trips - 1 - counter if backwards else counter for backwards in directions or [0] * count)
        return inner.inline(graph, [*carried, *map(row, inputs, indices, axes)])

    results: list[Value] = list(counted_loop(node, trips, states, step))
    stacked = len(results) - len(states)
    output_axes, flips = (node.attribute(f"scan_output_{name}", [0] * stacked) for name in ("axes", "directions"))
    require(len(output_axes) == len(flips) == stacked, "each scan output needs one axis and one direction")
    for index, (axis, backwards) in enumerate(zip(output_axes, flips), len(states)):
        y = Term(results[index]).reversed(0).value if backwards else results[index]
        perm = list(range(1, spec_of(y).rank))
        perm.insert(normalize_axis(axis, spec_of(y).rank), 0)
        results[index] = nn.TransposeOp(y, perm=perm) if perm[0] else y
    return results


@rule("Scan")
def scan(node: Node) -> Sequence[Value]:
    if node.opset >= 9:
        return _scan(node, node.operands, node.attribute("scan_input_directions", []))
    # In opset 8 every input and output has a batch axis first.
    require(node.optional(0) is None, "sequence_lens is not supported")
    operands, directions = [node[index] for index in range(1, len(node.inputs))], node.attribute("directions", [])
    return counted_loop(
        node,
        node.spec(1).shape[0],
        [],
        lambda inner, item: _scan(inner, inner.emit([row(x, item) for x in operands]), directions),
    )
